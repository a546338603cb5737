//! Stand-ins on Linux for the `ps` and `stty` of macOS, FreeBSD and OpenBSD.
//!
//! Copy or hard link the program to `SYSTEM/TOOL`, such as `openbsd/ps`. A symbolic link will not
//! do. What the real tool refuses ends with status 1, as it does there. What the real tool accepts
//! but this one does not model ends with status 70.
//!
//! A file named in a comment is in that system's source of the tool, unless it has a folder.

mod failure;
mod procfs;
mod ps;
mod stty;
mod system;

use std::env;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use failure::{Failure, Result};
use system::System;

fn main() -> ExitCode {
    let file = env::current_exe().unwrap_or_default();
    let tool = last_name(&file);
    let args = env::args_os().skip(1);
    let args = Vec::from_iter(args.map(|arg| arg.to_string_lossy().into_owned()));
    let mut output = Vec::new();
    let outcome = match (file.parent().map(last_name).and_then(System::named), tool) {
        (Some(system), "ps") => ps::run(system, &args, &mut output),
        (Some(system), "stty") => stty::run(system, &args, &mut output),
        _ => Err(Failure::NotModelled(format!(
            "{}, which is not {{macos,freebsd,openbsd}}/{{ps,stty}},",
            file.display()
        ))),
    };
    if io::stdout().write_all(&output).is_err() {
        return ExitCode::FAILURE;
    }
    report(tool, outcome)
}

fn last_name(path: &Path) -> &str {
    let name = path.file_name().and_then(|name| name.to_str());
    name.unwrap_or_default()
}

fn report(tool: &str, outcome: Result<ExitCode>) -> ExitCode {
    outcome.unwrap_or_else(|failure| match failure {
        Failure::Refused(reason) => {
            eprintln!("{tool}: {reason}");
            ExitCode::FAILURE
        }
        Failure::NotModelled(what) => {
            eprintln!("{tool}: {what} is not modelled by this stand-in");
            ExitCode::from(70)
        }
    })
}
