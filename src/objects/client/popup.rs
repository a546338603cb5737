//! Running a program in a box over a client's screen.

use std::ffi::{OsStr, OsString};
use std::time::Duration;

use super::Client;
use super::dialog::label;
use crate::base::error::Result;
use crate::base::release::Since;
use crate::command::format::variable;
use crate::command::{Command, Operate, escape};
use crate::host::Told;
use crate::objects::pane::Size;
use crate::objects::program::{Launch, Program, program_options, telling};

/// No screen has more cells than this in either direction.
const FARTHEST: u32 = 10_000;

/// The lines round a [`Popup`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Border {
    /// A thin line.
    Single,
    /// A thin line with round corners.
    Rounded,
    /// Two thin lines.
    Double,
    /// A thick line.
    Heavy,
    /// A line of ASCII characters.
    Simple,
    /// Blanks.
    Padded,
    /// No border, so that the program has the whole box.
    None,
}

impl Border {
    fn name(self) -> &'static str {
        match self {
            Self::Single => "single",
            Self::Rounded => "rounded",
            Self::Double => "double",
            Self::Heavy => "heavy",
            Self::Simple => "simple",
            Self::Padded => "padded",
            Self::None => "none",
        }
    }
}

/// A program in a box over a client's screen; see [`Client::popup`] and [`Command::popup`]. The
/// default is a shell.
///
/// ```
/// use tmuxkit::{Popup, Size};
///
/// let editor = Popup::new()
///     .title("Notes")
///     .size(Size::Percent(80), Size::Cells(20))
///     .argv(["vi", "notes.txt"]);
/// # Ok::<(), tmuxkit::Error>(())
/// ```
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Popup {
    title: Option<OsString>,
    size: Option<(Size, Size)>,
    corner: Option<(u32, u32)>,
    border: Option<Border>,
    pub(crate) program: Program,
}

impl Popup {
    /// Describes a shell in a box of half the screen's width and height.
    #[must_use]
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the title in the popup's border.
    #[must_use]
    pub fn title(mut self, title: impl AsRef<OsStr>) -> Self {
        self.title = Some(title.as_ref().into());
        self
    }

    /// Sets the popup's width and height, border included.
    #[must_use]
    pub fn size(mut self, width: Size, height: Size) -> Self {
        self.size = Some((width, height));
        self
    }

    /// Puts the popup's top left corner this many cells from the screen's left and top, as far as
    /// it then fits. The default is the middle of the screen.
    #[must_use]
    pub fn at(mut self, left: u32, top: u32) -> Self {
        self.corner = Some((left, top));
        self
    }

    /// Sets the popup's border. The default is that of the option `popup-border-lines`.
    #[must_use]
    pub fn border(mut self, border: Border) -> Self {
        self.border = Some(border);
        self
    }

    /// Whether it has something that [`Since::POPUP_DETAILS`] brought.
    pub(crate) fn has_details(&self) -> bool {
        self.title.is_some() || self.border.is_some() || !self.program.env.is_empty()
    }

    /// The command that shows it on the client of this name.
    pub(crate) fn command(&self, client: &OsStr) -> Result<Command> {
        let mut command = Command::new("display-popup")
            .args(["-E", "-c"])
            .arg(client)
            .opt("-T", self.title.as_deref().map(label))
            .opt("-b", self.border.map(Border::name))
            .opt("-d", self.program.dir.as_ref().map(escape::literal));
        if let Some((left, top)) = self.corner {
            // tmux is given the row below the popup.
            let below = variable("popup_height").plus(top.min(FARTHEST));
            command = command
                .args(["-x", &left.min(FARTHEST).to_string(), "-y"])
                .arg(below);
        }
        if let Some((width, height)) = self.size {
            command = command.args(["-w", &width.argument()?, "-h", &height.argument()?]);
        }
        self.program.finish(command)
    }
}

program_options!(Popup);

impl Client {
    /// Runs a program in a popup until it ends, and returns its exit status. Any popup or menu that
    /// is already open on the client is closed first.
    ///
    /// ```
    #[doc = crate::objects::example::with_a_client!("How many?" => "3\r")]
    /// // The person types 3, and presses Enter.
    /// let question = tmuxkit::Popup::new().shell("echo 'How many?'; read count; exit $count");
    /// assert_eq!(client.popup(question, patience)?, 3);
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](crate::Error); [`WaitTimedOut`](crate::Error::WaitTimedOut), which
    /// leaves the popup open; [`Unsupported`](crate::Error::Unsupported) on 3.2a for a title, a
    /// border or an environment; [`InvalidInput`](crate::Error::InvalidInput) from inside a popup,
    /// as for a [`menu`](Self::menu).
    #[doc(alias = "display-popup")]
    pub fn popup(&self, mut popup: Popup, timeout: Duration) -> Result<i32> {
        self.operate_waiting(timeout, |client, _| {
            if popup.has_details() {
                client.daemon.require(Since::POPUP_DETAILS)?;
            }
            popup.program.dir = popup.program.checked_dir(client.daemon.host())?;
            client.tell(&mut popup.program)?;
            let show = popup.command(client.name.as_ref())?;
            // With another popup or a menu open, tmux would do nothing and report success.
            let call = client.dialog_call()?.support(client.close_command());
            let reply = call.timeout(timeout).then(show).reply();
            Ok(reply.map_err(|error| client.unanswered(error))?.status)
        })
    }

    /// Has the program of a popup on this client know that as its caller.
    fn tell(&self, program: &mut Program) -> Result<()> {
        let told = format!("{}:::{}", self.daemon.pid(), self.pid);
        if self.daemon.has(Since::POPUP_DETAILS)? {
            program.env.push((Told::VARIABLE.into(), told.into()));
        } else if let Some(launch) = program.run.take() {
            program.run = Some(Launch::Argv(telling(&told, launch.into_argv())?));
        }
        Ok(())
    }

    /// Closes the popup or menu that is open on the client, if there is one.
    ///
    /// # Errors
    /// The [usual errors](crate::Error).
    pub fn close_popup(&self) -> Result<()> {
        self.operate(|client| client.call()?.then(client.close_command()).run())
    }
}
