//! Random changes by several callers at once. The events alone must give the server's state.

use std::collections::{BTreeMap, HashSet};
use std::task::Poll;

use super::server::{still_server, stranger};
use super::*;

/// What a reader knows from events.
#[derive(Debug, Default, PartialEq)]
struct Known {
    sessions: BTreeMap<SessionId, Text>,
    links: HashSet<Winlink>,
    names: BTreeMap<WindowId, Text>,
    panes: BTreeMap<PaneId, WindowId>,
}

impl Known {
    fn listed(server: &Server) -> Outcome<Self> {
        let mut known = Self::default();
        for row in server.sessions()?.iter() {
            known.sessions.insert(row.session.id(), row.name.clone());
        }
        for row in server.windows()?.iter() {
            known.links.insert(row.link.clone());
            known.names.insert(row.window.id(), row.name.clone());
        }
        for row in server.panes()?.iter() {
            known.panes.insert(row.pane.id(), row.link.window.id());
        }
        Ok(known)
    }

    /// Takes in an event, and tells whether it fits what is known.
    fn take(&mut self, event: Event) -> bool {
        match event {
            Event::SessionCreated { session, name, .. } => {
                self.sessions.insert(session.id(), name).is_none()
            }
            Event::SessionRenamed { session, name, .. } => {
                self.sessions.insert(session.id(), name).is_some()
            }
            Event::SessionClosed { session, .. } => {
                let is_empty = self.links.iter().all(|link| link.session != session);
                self.sessions.remove(&session.id()).is_some() && is_empty
            }
            Event::WindowLinked { link, name, .. } => {
                self.names.entry(link.window.id()).or_insert(name);
                self.sessions.contains_key(&link.session.id()) && self.links.insert(link)
            }
            Event::WindowUnlinked { link, .. } => self.links.remove(&link),
            Event::WindowRenamed { window, name, .. } => {
                self.names.insert(window.id(), name).is_some()
            }
            Event::PaneAdded { pane, window, .. } => {
                self.panes.insert(pane.id(), window.id()).is_none()
            }
            Event::PaneRemoved { pane, window, .. } => {
                self.panes.remove(&pane.id()) == Some(window.id())
            }
            Event::ActivePaneChanged { pane, window, .. } => {
                self.panes.get(&pane.id()) == Some(&window.id())
            }
            _ => true,
        }
    }
}

/// A change that may well fail. Unless it `rearranges`, it only opens, renames or closes something.
///
/// None renumbers a session, because that can hang tmux if a window is linked there twice.
fn change(dice: &mut Dice, rearranges: bool) -> Command {
    let session = dice.pick(&["a", "b"]);
    let mut place = || format!("{}:{}", dice.pick(&["a", "b"]), dice.roll(3));
    let (here, there) = (place(), place());
    let name = format!("n{}", dice.roll(1000));
    let lines = [
        format!("new-session -d -s {session} -n {name}"),
        format!("new-window -t {here} -n {name}"),
        format!("new-window -d -t {here} -n {name}"),
        format!("split-window -t {here}"),
        format!("rename-window -t {here} {name}"),
        format!("select-window -t {here}"),
        format!("kill-pane -t {here}"),
        format!("kill-window -t {here}"),
        format!("kill-session -t {session}"),
        format!("link-window -s {here} -t {there}"),
        format!("move-window -s {here} -t {there}"),
        format!("swap-window -s {here} -t {there}"),
        format!("swap-pane -s {here} -t {there}"),
        format!("join-pane -s {here} -t {there}"),
        format!("break-pane -s {here} -t {there} -n {name}"),
    ];
    let line = dice.pick(&lines[..if rearranges { lines.len() } else { 9 }]);
    let words = Vec::from_iter(line.split(' '));
    Command::new(words[0]).args(&words[1..])
}

/// Returns the sum of the gaps, and the number of panes that were opened and never told of.
fn follow_random_changes(rearranges: bool) -> Outcome<(usize, usize)> {
    let rounds = std::env::var("PROPTEST_CASES").map_or(Ok(30), |cases| cases.parse())?;
    let (server, _) = still_server()?;
    let mut known = Known::listed(&server)?;
    let mut events = server.events()?;
    let callers = [stranger(&server)?, stranger(&server)?];
    thread::scope(|scope| {
        for (seed, caller) in (1..).zip(&callers) {
            scope.spawn(move || {
                let mut dice = Dice(seed);
                for _ in 0..rounds {
                    let count = 1 + dice.roll(6);
                    let changes = (0..count).map(|_| change(&mut dice, rearranges));
                    let _ = caller.batch(Vec::from_iter(changes));
                }
            });
        }
    });
    let last = server.new_session("last")?.pane.id();
    server.environment().set("LOOK", "x")?;

    let (mut gaps, mut added) = (0, BTreeSet::new());
    loop {
        match events.try_recv() {
            Ok(Poll::Pending) => break,
            Err(Error::Gap { lost, .. }) => gaps += usize::try_from(lost)?,
            Ok(Poll::Ready(Some(event))) => {
                if let Event::PaneAdded { pane, .. } = &event {
                    added.insert(pane.id());
                }
                assert!(known.take(event.clone()), "{event:?} after {known:#?}");
            }
            other => panic!("unexpected {other:?}"),
        }
    }
    let linked = BTreeSet::from_iter(known.links.iter().map(|link| link.window.id()));
    known.names.retain(|window, _| linked.contains(window));
    assert_eq!(known, Known::listed(&server)?);
    assert!(added.len() > 10, "{added:?}");
    Ok((gaps, last.number() as usize - added.len()))
}

#[test]
fn whatever_opens_and_closes_is_told_with_no_gap() -> Outcome {
    assert_eq!(follow_random_changes(false)?, (0, 0));
    Ok(())
}

#[test]
fn whatever_is_rearranged_the_events_fit_together_and_end_at_the_true_state() -> Outcome {
    let (gaps, untold) = follow_random_changes(true)?;
    assert!(untold <= gaps, "{untold} panes, and {gaps} gaps");
    Ok(())
}
