//! A process's name, arguments and environment.

use std::os::unix::ffi::OsStrExt;

use bstr::ByteSlice;

use super::escape::escape;
use super::keyword::Field;
use super::options::Options;
use crate::procfs::Process;
use crate::system::System::{self, FreeBsd, MacOs, OpenBsd};

const LINUX_NAME_LIMIT: usize = 15;

/// The name that the system's kernel would have for the program.
pub fn name(system: System, process: &Process, args: &[Vec<u8>]) -> Vec<u8> {
    if tmux_role(process).is_some() {
        return b"tmux".into();
    }
    let is_namesake = |arg: &Vec<u8>| {
        let name = file_name(arg.strip_prefix(b"-").unwrap_or(arg));
        name[..name.len().min(LINUX_NAME_LIMIT)] == process.name
    };
    // The first argument has what Linux cut off. It is also the interpreter of a script, and only
    // Linux names the process after the script, which follows with at most one option between.
    let name = match args.first() {
        Some(first) if args.iter().take(3).any(is_namesake) => {
            file_name(first.strip_prefix(b"-").unwrap_or(first))
        }
        _ => &process.name,
    };
    name[..name.len().min(system.facts().name_limit)].into()
}

/// What a column of the command line holds, before it is cut to fit (`print.c`).
pub fn line(options: &Options, process: &Process, field: Field, is_last: bool) -> String {
    let system = options.system;
    if process.is_zombie() && system != OpenBsd {
        return "<defunct>".into();
    }
    let mut args = process.args();
    let name = name(system, process, &args);
    if let Some(role) = tmux_role(process).filter(|_| system != MacOs && !args.is_empty()) {
        // tmux calls `setproctitle` (its `proc.c`), which macOS lacks.
        let socket = tmux_socket(process, &args);
        args = vec![[b"tmux: ", role, b" (", &socket, b")"].concat()];
    }
    if field == Field::FirstArg {
        args.truncate(1);
    }
    let shows_environment = options.environment
        && match system {
            MacOs => field != Field::FirstArg && !args.is_empty() && !is_apples(process),
            // There `args` never has it.
            FreeBsd => field == Field::Command && is_last,
            OpenBsd => true,
        };
    let environment = shows_environment.then(|| process.environment());
    compose(system, &name, &args, environment.as_deref())
}

fn compose(
    system: System,
    name: &[u8],
    args: &[Vec<u8>],
    environment: Option<&[Vec<u8>]>,
) -> String {
    let join = |words: &[Vec<u8>]| {
        // FreeBSD drops empty words (`fmt.c`).
        let kept = (words.iter()).filter(|word| system != FreeBsd || !word.is_empty());
        Vec::from_iter(kept.map(|word| escape(system, word))).join(" ")
    };
    let is_called_by_name = |first: &[u8]| match (system, file_name(first)) {
        (MacOs, _) => true,
        (FreeBsd, called) => &called[..called.len().min(system.facts().name_limit)] == name,
        (OpenBsd, called) => called == name,
    };
    let shown_name = escape(system, name);
    let command = match args.first() {
        None if system == FreeBsd => format!("[{shown_name}]"),
        None => format!("({shown_name})"),
        Some(first) if is_called_by_name(first) => join(args),
        Some(_) => format!("{} ({shown_name})", join(args)),
    };
    match (system, environment) {
        (_, None) | (MacOs | OpenBsd, Some([])) => command,
        (MacOs, Some(environment)) => format!("{command} {}", join(environment)),
        (_, Some(environment)) => format!("{} {command}", join(environment)),
    }
}

fn file_name(path: &[u8]) -> &[u8] {
    path.rsplit_once_str("/").map_or(path, |(_, name)| name)
}

/// Whether it would come with macOS, whose kernel hides the environment of such programs even from
/// root (xnu's `bsd/kern/kern_sysctl.c`).
fn is_apples(process: &Process) -> bool {
    process.program().is_some_and(|file| {
        let folders = ["/bin", "/sbin", "/usr/bin", "/usr/sbin"];
        let name = file_name(file.as_os_str().as_bytes());
        folders.iter().any(|folder| file.starts_with(folder))
            && !matches!(name, b"tmux" | b"fish" | b"fzf")
    })
}

/// On Linux, tmux puts the start of its title in its name.
fn tmux_role(process: &Process) -> Option<&[u8]> {
    let role = process.name.strip_prefix(b"tmux: ");
    role.filter(|role| matches!(*role, b"server" | b"client"))
}

/// The socket that tmux chose, given these arguments.
fn tmux_socket(process: &Process, args: &[Vec<u8>]) -> Vec<u8> {
    if let Some(path) = tmux_option(args, b'S') {
        return path.into();
    }
    let environment = process.environment();
    let variable = |prefix: &str| {
        let mut entries = environment.iter();
        let value = entries.find_map(|entry| entry.strip_prefix(prefix.as_bytes()));
        value.filter(|value| !value.is_empty())
    };
    let label = tmux_option(args, b'L');
    if let (None, Some(outer)) = (label, variable("TMUX=")) {
        return outer.split_str(",").next().unwrap_or(outer).into();
    }
    let root = variable("TMUX_TMPDIR=").unwrap_or(b"/tmp");
    let folder = format!("/tmux-{}/", process.real_user().unwrap_or_default());
    [root, folder.as_bytes(), label.unwrap_or(b"default")].concat()
}

/// The value of one of the options that come before tmux's command.
fn tmux_option(args: &[Vec<u8>], wanted: u8) -> Option<&[u8]> {
    let mut args = args.iter().skip(1).map(Vec::as_slice);
    let mut found = None;
    while let Some([b'-', letters @ ..]) = args.next() {
        let Some(index) = letters.find_byteset("cfLST") else {
            continue;
        };
        let attached = Some(&letters[index + 1..]).filter(|rest| !rest.is_empty());
        let value = attached.or_else(|| args.next());
        if letters[index] == wanted {
            found = value;
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(line: &str) -> Vec<Vec<u8>> {
        line.split(' ').map(Vec::from).collect()
    }

    #[test]
    fn the_name_and_the_environment_go_where_each_system_puts_them() {
        for (system, login, unreadable) in [
            (MacOs, "-sh -i A=1", "(sh)"),
            (FreeBsd, "A=1 -sh -i (sh)", "[sh]"),
            (OpenBsd, "A=1 -sh -i (sh)", "(sh)"),
        ] {
            let (args, environment) = (words("-sh -i"), words("A=1"));
            assert_eq!(compose(system, b"sh", &args, Some(&environment)), login);
            assert_eq!(compose(system, b"sh", &[], None), unreadable);
            assert_eq!(compose(system, b"sh", &words("/bin/sh"), None), "/bin/sh");
        }
    }

    #[test]
    fn a_name_is_the_interpreters_and_is_cut_at_the_systems_limit() {
        for (on_linux, args, expected) in [
            ("job", "/bin/sh -e ./job", "sh"),
            ("sh", "-sh", "sh"),
            ("sleep", "other 1", "sleep"),
            ("tmux: server", "tmux -u", "tmux"),
            ("a23456789012345", "a2345678901234567", "a234567890123456"),
        ] {
            let process = Process {
                name: on_linux.into(),
                ..Process::default()
            };
            assert_eq!(name(MacOs, &process, &words(args)), expected.as_bytes());
        }
    }

    #[test]
    fn the_socket_is_not_taken_from_tmuxs_command() {
        let args = words("tmux -f conf -uS /a capture-pane -S 0");
        assert_eq!(tmux_option(&args, b'S'), Some(&b"/a"[..]));
    }
}
