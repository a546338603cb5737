//! An *entry* is what one run of one of our hooks writes. Here are its format and its parser.
//!
//! An entry is a `!`, fields that each end in `/`, and a `.`. A field of free text has its length
//! before it, so a name can hold any byte and tmux need not quote it.
//!
//! The `hook_` variables name what the hook is about, even if that has gone. All other variables
//! describe the hook's *target* as it is when the hook runs. That is the same object if it is still
//! there, and else any other.

use bstr::ByteSlice;

use super::hooks::Hook;
use crate::base::id::{PaneId, SessionId, WindowId};
use crate::base::text::{Text, digits};
use crate::command::format::{Format, any, each_pane, length_of, plain, variable};
use crate::record::column::stored::as_written;

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Entry {
    /// Entries are numbered from 1, with none left out.
    pub number: u64,
    pub hook: Hook,
    pub session: Option<SessionId>,
    pub window: Option<WindowId>,
    pub pane: Option<PaneId>,
    pub session_name: Text,
    pub window_name: Text,
    /// There is none on a daemon that has no session.
    pub target: Option<Place>,
    /// The target's window, if the hook is about that.
    pub view: Option<View>,
    /// The client's name, which 3.2a does not tell.
    pub client_name: Text,
    /// Its pid, a space and its name. It is empty unless tmux picked that client to run the hook.
    pub client: Text,
    pub client_term: Text,
}

/// A pane, and the way to it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Place {
    pub session: SessionId,
    pub index: u32,
    pub window: WindowId,
    pub pane: PaneId,
}

/// What a window holds at one instant.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct View {
    pub layout: Text,
    pub panes: Vec<PaneView>,
}

#[derive(Debug, Clone, PartialEq)]
pub(super) struct PaneView {
    pub pane: PaneId,
    pub dead: bool,
    pub mode: Option<Text>,
}

/// The format of an entry whose number is `number`.
pub(super) fn format(number: Format) -> Format {
    let same = |first, second| variable(first).equals(variable(second));
    let is_about_target = variable("window_id").and(any(&[
        same("hook_window", "window_id"),
        same("hook_pane", "pane_id"),
        variable("hook").matches("after-*"),
    ]));
    let is_right_client = variable("hook_client").choose(
        same("hook_client", "client_name"),
        same("client_session", "session_name"),
    );
    let has_client = variable("hook").matches("client-*").and(is_right_client);
    let pane = join([variable("pane_id"), plain("_"), variable("pane_dead")]);
    let pane = join([pane, plain("_"), variable("pane_mode"), plain("+")]);
    let view = join([text("window_visible_layout"), each_pane(pane), plain("/")]);
    let client = ["client_name", "client_termname"].map(text);
    join([
        plain("!"),
        number.followed_by("/"),
        join(["hook", "hook_session", "hook_window", "hook_pane"].map(word)),
        join(["hook_session_name", "hook_window_name", "hook_client"].map(text)),
        join(["session_id", "window_index", "window_id", "pane_id"].map(word)),
        is_about_target.choose(plain("w").followed_by(view), ""),
        has_client.choose(join([plain("c"), word("client_pid"), join(client)]), ""),
        // tmux leaves this out if it has given up on the format.
        variable("pid").choose(".", ""),
    ])
}

fn join<const N: usize>(parts: [Format; N]) -> Format {
    parts.into_iter().fold(plain(""), Format::followed_by)
}

fn word(name: &str) -> Format {
    variable(name).followed_by("/")
}

fn text(name: &str) -> Format {
    join([length_of(name), plain("/"), word(name)])
}

/// The entries in `bytes`. One that is not whole is left out, which the numbers then show.
pub(super) fn parse_all(mut bytes: &[u8]) -> Vec<Entry> {
    let mut entries = Vec::new();
    while let Some((_, start)) = bytes.split_once_str("!") {
        let mut reader = Reader(start);
        bytes = match reader.entry() {
            Some(entry) => {
                entries.push(entry);
                reader.0
            }
            None => start,
        };
    }
    entries
}

/// The bytes that are yet to be read.
struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn entry(&mut self) -> Option<Entry> {
        let mut entry = Entry {
            number: digits(self.word()?)?,
            hook: Hook::named(self.word()?)?,
            session: SessionId::from_bytes(self.word()?),
            window: WindowId::from_bytes(self.word()?),
            pane: PaneId::from_bytes(self.word()?),
            session_name: as_written(self.text()?).as_ref().into(),
            window_name: as_written(self.text()?).as_ref().into(),
            client_name: self.text()?.into(),
            target: place([self.word()?, self.word()?, self.word()?, self.word()?]),
            view: None,
            client: Text::default(),
            client_term: Text::default(),
        };
        if self.skip(b"w") {
            entry.view = Some(self.view()?);
        }
        if self.skip(b"c") {
            entry.client = [self.word()?, b" ", self.text()?].concat().into();
            entry.client_term = self.text()?.into();
        }
        self.skip(b".").then_some(entry)
    }

    fn view(&mut self) -> Option<View> {
        let layout = self.text()?.into();
        let panes = self.word()?.strip_suffix(b"+")?.split_str("+");
        let panes = panes.map(pane_view).collect::<Option<_>>()?;
        Some(View { layout, panes })
    }

    fn word(&mut self) -> Option<&'a [u8]> {
        let (word, rest) = self.0.split_once_str("/")?;
        self.0 = rest;
        Some(word)
    }

    fn text(&mut self) -> Option<&'a [u8]> {
        let length = digits(self.word()?)?;
        let (text, rest) = self.0.split_at_checked(length)?;
        self.0 = rest.strip_prefix(b"/")?;
        Some(text)
    }

    /// Passes over `mark`, if that is next.
    fn skip(&mut self, mark: &[u8]) -> bool {
        let rest = self.0.strip_prefix(mark);
        self.0 = rest.unwrap_or(self.0);
        rest.is_some()
    }
}

fn place([session, index, window, pane]: [&[u8]; 4]) -> Option<Place> {
    Some(Place {
        session: SessionId::from_bytes(session)?,
        index: digits(index)?,
        window: WindowId::from_bytes(window)?,
        pane: PaneId::from_bytes(pane)?,
    })
}

fn pane_view(bytes: &[u8]) -> Option<PaneView> {
    let (pane, rest) = bytes.split_once_str("_")?;
    let (dead, mode) = rest.split_once_str("_")?;
    Some(PaneView {
        pane: PaneId::from_bytes(pane)?,
        dead: dead == b"1",
        mode: (!mode.is_empty()).then(|| mode.into()),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const LINKED: &str = "!7/window-linked/$0/@3//1/s/4/!/.w/0//$0/2/@3/%5/w1/x/%5_0_+%6_1_m+/.";

    #[test]
    fn a_name_may_hold_the_marks_of_an_entry() {
        let entries = parse_all(LINKED.as_bytes());
        assert_eq!(entries.len(), 1);
        assert_eq!(entries[0].window_name, "!/.w");
        let panes = &entries[0].view.as_ref().expect("it has a view").panes;
        assert_eq!((panes[1].dead, &panes[1].mode), (true, &Some("m".into())));
    }

    #[test]
    fn an_entry_that_is_cut_short_is_left_out_and_spoils_no_other() {
        let next = LINKED.replace("!7", "!8");
        for length in 0..LINKED.len() {
            let entries = parse_all([&LINKED[..length], &next].concat().as_bytes());
            let numbers = Vec::from_iter(entries.iter().map(|entry| entry.number));
            assert_eq!(numbers, [8], "{length}");
        }
    }
}
