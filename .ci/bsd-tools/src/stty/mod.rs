//! `stty`: its command line (`stty.c`) and the operands that are more than one mode (`key.c`).

mod settings;
mod show;

use std::io;
use std::os::fd::AsFd;
use std::process::ExitCode;

use rustix::fs::{Mode, OFlags};
use rustix::termios::{self, OptionalActions};

use crate::failure::{Failure, Result, not_modelled, refused};
use crate::system::{System, lists};
use settings::Settings;

/// The operands that every system has and that are not modelled.
const OTHER_OPERANDS: &str = "brk crt crtbs crterase crtkill cs5 cs6 cs7 ctlecho dec decctlq ek \
    evenp extproc flow flush hup ispeed kerninfo litout new newcrt nl oddp old ospeed oxtabs \
    parity pass8 prterase rprnt speed tabs tandem tty";

pub fn run(system: System, args: &[String], output: &mut Vec<u8>) -> Result<ExitCode> {
    let mut args = args.iter().map(String::as_str).peekable();
    let (mut format, mut path) = (None, None);
    // An option is a word of these letters alone, so `-echo` is none, and neither is `-f/dev/tty`.
    let is_option = |arg: &&str| arg.starts_with('-') && arg.chars().all(|c| "-aefg".contains(c));
    while let Some(option) = args.next_if(is_option) {
        match option {
            "-a" | "-e" => format = Some(option),
            "-f" => path = Some(value("f", &mut args)?),
            _ => return not_modelled(format!("the option {option}")),
        }
    }
    let name = path.unwrap_or("stdin");
    let failed = |cause| Failure::Refused(format!("{name}: {cause}"));
    let flags = OFlags::RDONLY | OFlags::NONBLOCK | OFlags::NOCTTY;
    let file = path.map(|path| rustix::fs::open(path, flags, Mode::empty()));
    let (file, stdin) = (file.transpose().map_err(failed)?, io::stdin());
    let tty = file.as_ref().map_or(stdin.as_fd(), AsFd::as_fd);
    let Ok(modes) = termios::tcgetattr(tty) else {
        return refused(format!("{name} isn't a terminal"));
    };
    let mut settings = Settings::new(system, modes, termios::tcgetwinsize(tty).map_err(failed)?);
    match format {
        Some("-a") => output.extend(show::posix(&settings).bytes()),
        Some(_) => output.extend(show::traditional(&settings).bytes()),
        None if args.peek().is_none() => return not_modelled("a call without arguments"),
        None => {}
    }
    apply(&mut settings, &mut args, output)?;
    if settings.modes_changed {
        // Unlike GNU's, it does not wait for output to drain.
        termios::tcsetattr(tty, OptionalActions::Now, &settings.modes).map_err(failed)?;
    }
    if settings.size_changed {
        termios::tcsetwinsize(tty, settings.size).map_err(failed)?;
    }
    Ok(ExitCode::SUCCESS)
}

fn apply(
    settings: &mut Settings,
    operands: &mut dyn Iterator<Item = &str>,
    output: &mut Vec<u8>,
) -> Result<()> {
    const CBREAK: &str = "brkint ixon imaxbel opost isig iexten -icanon";
    let facts = settings.system.facts();
    while let Some(operand) = operands.next() {
        match operand {
            "all" | "everything" => output.extend(show::traditional(settings).bytes()),
            "size" => {
                let (rows, columns) = (settings.size.ws_row, settings.size.ws_col);
                output.extend(format!("{rows} {columns}\n").bytes());
            }
            "rows" | "cols" | "columns" => settings.resize(operand, value(operand, operands)?)?,
            "raw" => apply(settings, &mut facts.raw.split(' '), output)?,
            "cbreak" => apply(settings, &mut CBREAK.split(' '), output)?,
            "sane" | "cooked" | "-raw" | "-cbreak" => settings.make_sane(),
            _ if settings.character_names().any(|name| name == operand) => {
                settings.set_character(operand, value(operand, operands)?)?;
            }
            _ => set_mode(settings, operand)?,
        }
    }
    Ok(())
}

fn set_mode(settings: &mut Settings, operand: &str) -> Result<()> {
    let name = operand.strip_prefix('-').unwrap_or(operand);
    let own_operands = match settings.system {
        System::MacOs => {
            "bs0 bs1 cr0 cr1 cr2 cr3 ctsflow ff0 ff1 nl0 nl1 ocrnl ofdel ofill rtsflow tab0 tab1 \
            tab2 tab3 vt0 vt1"
        }
        System::FreeBsd => "ctsflow iutf8 rtsflow tab0 tab3",
        System::OpenBsd => "lcase ostart ostop",
    };
    let is_speed = operand.starts_with(|letter: char| letter.is_ascii_digit());
    let is_other = lists(OTHER_OPERANDS, name) || lists(own_operands, name);
    if is_other || is_speed || operand.starts_with("gfmt1") {
        return not_modelled(format!("the operand {operand}"));
    }
    let shown = settings.system.facts().shown_modes;
    if !shown.iter().any(|names| lists(names, name)) || operand == "-cs8" {
        return refused(format!("illegal option -- {operand}"));
    }
    settings.set_mode(name, name == operand)
}

fn value<'a>(name: &str, args: &mut dyn Iterator<Item = &'a str>) -> Result<&'a str> {
    let missing = || Failure::Refused(format!("option requires an argument -- {name}"));
    args.next().ok_or_else(missing)
}

#[cfg(test)]
mod tests {
    use std::fs::File;

    use super::*;

    /// Applies the operands to the settings of a new terminal.
    fn after(system: System, operands: &str) -> Result<Settings> {
        let tty = File::open("/dev/ptmx").unwrap();
        let size = termios::tcgetwinsize(&tty).unwrap();
        let mut settings = Settings::new(system, termios::tcgetattr(&tty).unwrap(), size);
        apply(&mut settings, &mut operands.split(' '), &mut Vec::new()).map(|()| settings)
    }

    #[test]
    fn raw_also_turns_echo_off_and_sane_turns_it_on() {
        for system in [System::MacOs, System::FreeBsd, System::OpenBsd] {
            let shown = show::posix(&after(system, "raw").unwrap());
            assert!(shown.contains("\nlflags: -icanon -isig -iexten -echo "));
            let shown = show::posix(&after(system, "raw sane").unwrap());
            assert!(shown.contains("\nlflags: icanon isig iexten echo "));
        }
    }

    #[test]
    fn the_size_and_the_characters_are_shown_as_they_were_set() {
        let settings = after(System::MacOs, "rows 5 cols 9 intr ^x eof undef min 3").unwrap();
        let shown = show::posix(&settings);
        assert!(shown.starts_with("speed 38400 baud; 5 rows; 9 columns;\n"));
        for part in ["intr = ^X;", "eof = <undef>;", "min = 3;", "erase = ^?;"] {
            assert!(shown.contains(part), "{part} in {shown}");
        }
    }

    #[test]
    fn a_mode_of_another_system_is_refused() {
        for operand in ["-F", "iuclc", "erase2"] {
            let failure = after(System::MacOs, operand).err();
            assert!(matches!(failure, Some(Failure::Refused(_))), "{operand}");
        }
        let failure = after(System::MacOs, "altwerase").err();
        assert!(matches!(failure, Some(Failure::NotModelled(_))));
    }
}
