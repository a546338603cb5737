//! The keywords of `-o` (`keyword.c`).

use crate::failure::{Result, not_modelled};
use crate::system::System::{self, FreeBsd, MacOs, OpenBsd};
use crate::system::lists;

/// The keywords that every system has and that are not modelled.
const OTHER_KEYWORDS: &str = "%cpu %mem acflag acflg blocked cpu cputime f flags gid group inblk \
    inblock jobc ktrace lim login logname majflt minflt msgrcv msgsnd ni nice nivcsw nsignals \
    nsigs nswap nvcsw nwchan oublk oublock paddr pagein pcpu pending pmem pri re rgid rgroup rss \
    ruser sig sigmask sl start svgid svuid tdev time tsiz upr user usrpri vsize vsz xstat";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Field {
    Pid,
    Parent,
    Group,
    GroupInFront,
    Session,
    /// An address in the kernel, which is hidden.
    Address,
    User,
    RealUser,
    State,
    Terminal,
    ShortTerminal,
    WaitChannel,
    Started,
    Elapsed,
    Name,
    FirstArg,
    Args,
    Command,
}

impl Field {
    pub fn is_command_line(self) -> bool {
        matches!(self, Self::FirstArg | Self::Args | Self::Command)
    }

    pub fn is_left_aligned(self, system: System) -> bool {
        match self {
            Self::State | Self::Terminal | Self::WaitChannel | Self::Started | Self::Name => true,
            Self::ShortTerminal => system == OpenBsd,
            _ => self.is_command_line(),
        }
    }
}

#[derive(Debug)]
pub struct Column {
    pub field: Field,
    pub heading: String,
    /// FreeBSD does not use this.
    pub width: usize,
}

/// The keywords in the value of a `-o`, each with the heading that it is given.
pub fn split(system: System, list: &str) -> Vec<(&str, Option<&str>)> {
    let is_separator = |letter| " \t\n,".contains(letter);
    // On FreeBSD, all that follows the first `=` is one heading.
    let (list, last_heading) = match list.split_once('=') {
        Some((list, heading)) if system == FreeBsd => (list, Some(heading)),
        _ => (list, None),
    };
    let items = list.split(is_separator).filter(|item| !item.is_empty());
    let mut keywords = Vec::from_iter(items.map(|item| match item.split_once('=') {
        Some((name, heading)) => (name, Some(heading)),
        None => (item, None),
    }));
    if let Some((_, heading)) = keywords.last_mut() {
        *heading = heading.or(last_heading);
    }
    keywords
}

/// The column for a keyword, or `None` if the system has no such keyword.
pub fn column(system: System, name: &str, heading: Option<&str>) -> Result<Option<Column>> {
    let facts = system.facts();
    let (field, usual_heading, width) = match (name, system) {
        ("pid", _) => (Field::Pid, "PID", 5),
        ("ppid", _) => (Field::Parent, "PPID", 5),
        ("pgid", _) => (Field::Group, "PGID", 5),
        ("tpgid", MacOs) => (Field::GroupInFront, "TPGID", 4),
        ("tpgid", _) => (Field::GroupInFront, "TPGID", 5),
        ("sid", FreeBsd) => (Field::Session, "SID", 0),
        ("sess", OpenBsd) => (Field::Session, "SESS", 5),
        ("sess", MacOs) => (Field::Address, "SESS", 6),
        ("tsess", MacOs) => (Field::Address, "TSESS", 6),
        ("tsess", OpenBsd) => (Field::Address, "TSESS", 16),
        ("uid", _) => (Field::User, "UID", 5),
        ("ruid", _) => (Field::RealUser, "RUID", 5),
        ("stat" | "state", OpenBsd) => (Field::State, "STAT", 6),
        ("stat" | "state", _) => (Field::State, "STAT", 4),
        ("tty", _) => (Field::Terminal, "TTY", 8),
        ("tt", OpenBsd) => (Field::ShortTerminal, "TT", 3),
        ("tt", _) => (Field::ShortTerminal, "TT ", 5),
        ("wchan", OpenBsd) => (Field::WaitChannel, "WCHAN", 7),
        ("wchan", _) => (Field::WaitChannel, "WCHAN", 6),
        ("lstart", _) => (Field::Started, "STARTED", 28),
        ("etime", MacOs) => (Field::Elapsed, "ELAPSED", 20),
        ("etime", _) => (Field::Elapsed, "ELAPSED", 12),
        ("ucomm", _) => (Field::Name, "UCOMM", facts.name_limit),
        ("comm", MacOs) => (Field::FirstArg, "COMM", 16),
        ("comm", _) => (Field::Name, "COMMAND", facts.name_limit),
        ("args", MacOs) => (Field::Args, "ARGS", 64),
        ("args", FreeBsd) => (Field::Args, "COMMAND", 0),
        ("args" | "command", _) => (Field::Command, "COMMAND", 16),
        _ if lists(OTHER_KEYWORDS, name) || lists(facts.other_keywords, name) => {
            return not_modelled(format!("the keyword {name}"));
        }
        _ => return Ok(None),
    };
    Ok(Some(Column {
        field,
        heading: heading.unwrap_or(usual_heading).into(),
        width,
    }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_on_freebsd_does_a_heading_run_past_a_comma() {
        let list = "uid,pid=,args=";
        let apart = [("uid", None), ("pid", Some("")), ("args", Some(""))];
        assert_eq!(split(MacOs, list), apart);
        assert_eq!(split(OpenBsd, list), apart);
        assert_eq!(
            split(FreeBsd, list),
            [("uid", None), ("pid", Some(",args="))]
        );
    }
}
