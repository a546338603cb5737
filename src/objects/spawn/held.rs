//! Panes whose program waits to be released.
//!
//! Such a pane runs an idle shell and has its input off. Its program is kept in a pane option, so
//! that any process can start it.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};

use bstr::ByteSlice;

use super::dir;
use crate::base::error::{Error, Result};
use crate::base::text::Text;
use crate::command::format::variable;
use crate::command::{Call, Command, Guard, Operate, refuse_if};
use crate::objects::pane::Pane;
use crate::objects::program::{Launch, Program};
use crate::record::declare::row;

const OPTION: &str = "@tmuxkit-held";

/// Why a held pane cannot take a call.
pub(crate) const IS_HELD: &str = "its program is held; call `release` first";

row! {
    Held {
        program: Option<Text> = "@tmuxkit-held",
    }
}

/// Adds the commands that keep `program` for `pane`.
pub(super) fn hold<'a>(call: Call<'a>, pane: &Pane, program: &Program) -> Result<Call<'a>> {
    let host = pane.daemon.host();
    let mut program = Program {
        dir: program.checked_dir(host)?,
        ..program.clone()
    };
    // tmux would use the `PATH` of whoever releases the pane.
    let own_path = host.environment().filter(|(name, _)| name == "PATH");
    program.env.splice(..0, own_path);
    let keep = pane.command("set-option").args(["-p", OPTION]);
    Ok(call
        .then(keep.secret(write(&program)))
        .support(pane.command("select-pane").arg("-d")))
}

/// Refuses a pane that is held.
pub(crate) fn refuse(pane: &Pane) -> Guard<'_> {
    refuse_if(variable(OPTION), || pane.busy(IS_HELD)).on(pane.target())
}

/// A command that drops the program of `pane`, if that is held, so that it can never be released.
pub(crate) fn abandon(pane: &Pane) -> Result<Command> {
    let commands = [
        pane.command("set-option").args(["-pu", OPTION]),
        pane.command("select-pane").arg("-e"),
    ];
    Command::when(Some(&pane.target()), variable(OPTION), &commands)
}

impl Pane {
    /// Starts the program of a pane that was made [`held`](crate::Split::held). Any process may.
    ///
    /// It reads that program from the pane first.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// use std::io::Read;
    ///
    /// use tmuxkit::NewSession;
    ///
    /// let job = NewSession::new().argv(["echo", "first and last"]);
    /// let pane = server.new_session(job.held().drain_on_exit())?.pane;
    /// let mut watch = pane.watch()?;
    /// pane.release()?;
    ///
    /// let mut output = String::new();
    /// watch.read_to_string(&mut output)?;
    /// assert_eq!(output, "first and last\r\n");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](Error), and [`InvalidInput`](Error::InvalidInput) if the pane is not
    /// held, or no longer is, or if the program's directory has gone.
    pub fn release(&self) -> Result<()> {
        self.operate(|pane| {
            let not_held = || Error::invalid("pane", format!("{pane} is not held"));
            let written = pane.read::<Held>()?.program.ok_or_else(not_held)?;
            let program = read(written.as_bytes()).ok_or_else(|| {
                Error::invalid(
                    "pane",
                    format!("the option {OPTION} of {pane} has been changed"),
                )
            })?;
            dir::require_usable(&pane.daemon)?;
            if program.dir.is_none() {
                dir::require_origin(pane)?;
            }
            let was_released = refuse_if(variable(OPTION).equals(""), not_held);
            let call = pane
                .harmful()?
                .guard(was_released.on_existing(pane.target()));
            program
                .start(call, pane.command("respawn-pane").arg("-k"))?
                .support(pane.command("set-option").args(["-pu", OPTION]))
                .support(pane.command("select-pane").arg("-e"))
                .run()
        })
    }
}

/// `program` as words, each a letter that says what it is and then its bytes in hexadecimal.
fn write(program: &Program) -> String {
    let word = |kind: &str, text: &OsStr| {
        let digits = text.as_bytes().iter().map(|byte| format!("{byte:02x}"));
        String::from_iter([kind.to_owned()].into_iter().chain(digits))
    };
    let mut words = Vec::from_iter(program.dir.iter().map(|dir| word("D", dir.as_ref())));
    for (name, value) in &program.env {
        words.push(word(
            "E",
            &OsString::from_iter([name, OsStr::new("="), value]),
        ));
    }
    match &program.run {
        Some(Launch::Argv(argv)) => words.extend(argv.iter().map(|arg| word("A", arg))),
        Some(Launch::Shell(line)) => words.push(word("S", line)),
        None => {}
    }
    words.join(".")
}

fn read(written: &[u8]) -> Option<Program> {
    let os = |bytes: &[u8]| OsString::from_vec(bytes.into());
    let byte = |digits: &[u8]| u8::from_str_radix(digits.to_str().ok()?, 16).ok();
    let mut program = Program::default();
    let mut argv = Vec::new();
    for word in written.split_str(".") {
        let (kind, digits) = word.split_first()?;
        let text: Vec<u8> = digits.chunks(2).map(byte).collect::<Option<_>>()?;
        match kind {
            b'D' => program.dir = Some(os(&text).into()),
            b'E' => {
                let (name, value) = text.split_once_str("=")?;
                program.env.push((os(name), os(value)));
            }
            b'A' => argv.push(os(&text)),
            b'S' => program.run = Some(Launch::Shell(os(&text))),
            _ => return None,
        }
    }
    program.run.get_or_insert(Launch::Argv(argv));
    Some(program)
}
