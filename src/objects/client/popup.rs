//! Running a program in a box over a client's screen.

use std::ffi::{OsStr, OsString};
use std::time::Duration;

use super::Client;
use super::dialog::label;
use crate::base::error::Result;
use crate::base::release::Since;
use crate::command::format::variable;
use crate::command::{Operate, escape};
use crate::objects::pane::Size;
use crate::objects::program::{Program, program_options};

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

/// A program in a box over a client's screen; see [`Client::popup`]. The default is a shell.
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
    program: Program,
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
    /// border or an environment.
    #[doc(alias = "display-popup")]
    pub fn popup(&self, popup: Popup, timeout: Duration) -> Result<i32> {
        self.operate_waiting(timeout, |client, _| {
            let Popup { title, program, .. } = popup;
            if title.is_some() || popup.border.is_some() || !program.env.is_empty() {
                client.daemon.require(Since::POPUP_DETAILS)?;
            }
            let mut command = client
                .command("display-popup", "-c")
                .arg("-E")
                .opt("-T", title.as_deref().map(label))
                .opt("-b", popup.border.map(Border::name));
            if let Some((left, top)) = popup.corner {
                // tmux is given the row below the popup.
                let below = variable("popup_height").plus(top.min(FARTHEST));
                command = command
                    .args(["-x", &left.min(FARTHEST).to_string(), "-y"])
                    .arg(below);
            }
            if let Some((width, height)) = popup.size {
                command = command.args(["-w", &width.argument()?, "-h", &height.argument()?]);
            }
            let dir = program.checked_dir(client.daemon.host())?;
            let command = command.opt("-d", dir.map(escape::literal));
            let command = program.finish(command)?;
            // With another popup or a menu open, tmux would do nothing and report success.
            let call = client.call()?.support(client.close_command());
            let reply = call.timeout(timeout).then(command).reply();
            Ok(reply.map_err(|error| client.unanswered(error))?.status)
        })
    }

    /// Closes the popup or menu that is open on the client, if there is one.
    ///
    /// # Errors
    /// The [usual errors](crate::Error).
    pub fn close_popup(&self) -> Result<()> {
        self.operate(|client| client.call()?.then(client.close_command()).run())
    }
}
