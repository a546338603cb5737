//! This machine's processes and terminals.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::Command;

use bstr::ByteSlice;
use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::fs::OFlags;
use rustix::io::Errno;
use rustix::termios::{InputModes, LocalModes, OutputModes, SpecialCodeIndex};

use super::Local;
use super::files::{failed_to, open_at_once};
use super::procfs;
use super::programs::on_path;
use crate::base::error::Result;
use crate::host::front::{LARGEST_SEARCHED, unless_too_slow};
use crate::host::process::Processes;
use crate::host::procfs::Procfs;
use crate::host::signal::to_pid;
use crate::host::step::PROBE_TIME;
use crate::host::{
    CallerIdentity, Delivery, Identity, Output, Programs, Queue, Recipient, Signal, Terminal,
    portable, stream,
};

impl Processes for Local {
    fn procfs(&self) -> Option<&dyn Procfs> {
        self.has_procfs().then_some(self)
    }

    fn caller_pid(&self) -> Option<u32> {
        Some(std::process::id())
    }

    fn caller_variable(&self, name: &str) -> Option<OsString> {
        std::env::var_os(name)
    }

    fn may_hold(&self, caller: &CallerIdentity, socket: &Path, _pid: u32) -> bool {
        caller.may_be_on(Some(socket))
    }

    fn process_exists(&self, process: u32) -> bool {
        to_pid(process)
            .is_some_and(|pid| rustix::process::test_kill_process(pid) != Err(Errno::SRCH))
    }

    fn working_dir_of(&self, process: u32) -> Option<PathBuf> {
        std::fs::read_link(format!("/proc/{process}/cwd")).ok()
    }

    /// On Linux any process may be in the session 0, which rustix cannot return.
    #[cfg(target_os = "linux")]
    fn session_of(&self, process: u32) -> Option<u32> {
        crate::host::procfs::Proc::stat(&procfs::Mounted, process)?.session
    }

    /// OpenBSD refuses to tell. rustix cannot return the session 0, so never ask of the kernel's.
    #[cfg(not(target_os = "linux"))]
    fn session_of(&self, process: u32) -> Option<u32> {
        let session = rustix::process::getsid(Some(to_pid(process)?)).ok()?;
        session.as_raw_pid().try_into().ok()
    }

    fn signal_all(&self, batch: &[(Recipient, Signal)]) -> Result<Vec<Delivery>> {
        let send = |&(recipient, signal): &(Recipient, Signal)| match self.send(recipient, signal) {
            Ok(()) => Delivery::Delivered,
            Err(Errno::SRCH) => Delivery::Gone,
            Err(error) => Delivery::Refused(error.into()),
        };
        Ok(batch.iter().map(send).collect())
    }

    fn kill_parent(&self, parent: Identity) -> Vec<Identity> {
        let recipient = Recipient::Process(parent);
        let is_held = self.has_procfs() && self.send(recipient, Signal::Stop).is_ok();
        let children = is_held.then(|| procfs::children(parent.pid));
        let _ = self.send(recipient, Signal::Kill);
        let children = children.into_iter().flatten();
        children.filter_map(procfs::identity).collect()
    }

    fn mark_in_program(&self, file: &Path, marks: &[&str]) -> Result<Option<usize>> {
        let find = |contents: Vec<u8>| marks.iter().position(|mark| contents.contains_str(mark));
        Ok(read_program(file).and_then(find))
    }

    fn terminal(&self, tty: &Path) -> Result<Option<Terminal>> {
        match open_at_once(tty, OFlags::RDONLY) {
            Ok(tty) if self.has_procfs() => Ok(ask_linux(&tty)),
            Ok(tty) => unless_too_slow(self.ask_stty(tty)),
            Err(_) => Ok(None),
        }
    }

    fn queue(&self, tty: &Path) -> Result<Queue> {
        let tty = open_at_once(tty, OFlags::RDONLY).ok();
        Ok(Queue {
            has_input: tty.as_ref().and_then(has_input),
            has_a_reader: None,
        })
    }

    fn print_on(&self, tty: &Path, text: &str) -> Result<()> {
        let has_gone = |error| matches!(error, Some(Errno::NOENT | Errno::IO));
        let deadline = self.limits.step();
        let open = match open_at_once(tty, OFlags::WRONLY) {
            Err(error) if has_gone(Errno::from_io_error(&error)) => return Ok(()),
            open => open.map_err(failed_to("write to", tty))?,
        };
        let mut rest = text.as_bytes();
        while !rest.is_empty() {
            match rustix::io::write(&open, rest) {
                Ok(count) => rest = &rest[count..],
                Err(Errno::AGAIN | Errno::INTR) => stream::wait_to_write(&open, deadline)
                    .map_err(|fault| fault.into_error("write to a terminal", deadline))?,
                Err(error) if has_gone(Some(error)) => break,
                Err(error) => return Err(failed_to("write to", tty)(error.into())),
            }
        }
        Ok(())
    }

    fn terminal_size(&self, tty: &Path) -> Option<(u32, u32)> {
        let size = rustix::termios::tcgetwinsize(open_at_once(tty, OFlags::RDONLY).ok()?).ok()?;
        Some((size.ws_col.into(), size.ws_row.into()))
    }

    fn terminal_and_ps(&self, tty: &Path, args: &[&OsStr]) -> Result<(Option<Terminal>, Output)> {
        let terminal = self.terminal(tty)?;
        let deadline = self.limits.step_of(PROBE_TIME);
        Ok((terminal, self.run_tool(portable::ps(args), deadline)?))
    }
}

impl Local {
    fn send(&self, recipient: Recipient, signal: Signal) -> Result<(), Errno> {
        let id = recipient.id().ok_or(Errno::PERM)?;
        let (_, number) = signal.spellings();
        let is_replaced = |process| self.has_procfs() && procfs::is_replaced(process);
        let sent = match recipient {
            Recipient::Group(_) => rustix::process::kill_process_group(id, number),
            Recipient::Process(process) if is_replaced(process) => Err(Errno::SRCH),
            Recipient::Process(_) => rustix::process::kill_process(id, number),
        };
        sent.inspect(|()| self.limits.note_change())
    }

    fn ask_stty(&self, tty: File) -> Result<Option<Terminal>> {
        // No standard program tells this.
        let Some(unread) = has_input(&tty) else {
            return Ok(None);
        };
        // The terminal goes on stdin, because the flag that names one differs between systems.
        let mut stty = Command::new("stty");
        stty.arg("-a").stdin(tty);
        let output = self.run_tool(stty, self.limits.step_of(PROBE_TIME))?;
        Ok(Terminal::from_stty(&output.stdout).map(|terminal| Terminal { unread, ..terminal }))
    }
}

fn read_program(file: &Path) -> Option<Vec<u8>> {
    let mut file = open_at_once(&on_path(file)?, OFlags::RDONLY).ok()?;
    let about = file.metadata().ok()?;
    if !about.is_file() || about.len() > LARGEST_SEARCHED {
        return None;
    }
    let mut contents = Vec::new();
    file.read_to_end(&mut contents).ok()?;
    Some(contents)
}

/// On Linux only `poll` counts input that the kernel has taken and not yet passed on. On macOS it
/// does not work on a terminal. It also overlooks fewer bytes than a program has asked to get.
fn has_input(tty: &File) -> Option<bool> {
    let mut input = [PollFd::new(tty, PollFlags::IN)];
    rustix::event::poll(&mut input, Some(&Timespec::default())).ok()?;
    let is_readable = input[0].revents().contains(PollFlags::IN);
    Some(is_readable || rustix::io::ioctl_fionread(tty).ok()? > 0)
}

fn ask_linux(tty: &File) -> Option<Terminal> {
    let unread = has_input(tty)?;
    let modes = rustix::termios::tcgetattr(tty).ok()?;
    // Linux's `OLCUC`, which other systems do not define.
    let capitals = OutputModes::from_bits_retain(2);
    let new_lines = OutputModes::OPOST | OutputModes::ONLCR;
    let watched = new_lines | OutputModes::OCRNL | capitals;
    Some(Terminal {
        canonical: modes.local_modes.contains(LocalModes::ICANON),
        echoes: modes.local_modes.contains(LocalModes::ECHO),
        signals: modes.local_modes.contains(LocalModes::ISIG),
        maps_return: modes.input_modes.contains(InputModes::ICRNL),
        maps_line_feed: modes.input_modes.contains(InputModes::INLCR),
        extended: modes.local_modes.contains(LocalModes::IEXTEN),
        garbles_output: modes.output_modes & watched != new_lines,
        interrupts_on_ctrl_c: modes.special_codes[SpecialCodeIndex::VINTR] == 0x03,
        erases_on_ctrl_u: modes.special_codes[SpecialCodeIndex::VKILL] == 0x15,
        unread,
    })
}
