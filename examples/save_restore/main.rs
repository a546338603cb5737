//! Saves a server as JSON, and builds it again on another:
//!
//! ```sh
//! cargo run --example save_restore --features serde -- save OLD_SOCKET >saved.json
//! cargo run --example save_restore --features serde -- restore NEW_SOCKET <saved.json
//! ```
//!
//! It keeps groups, linked windows, layouts, zoom, names, directories and scrollback. Restoring
//! **runs each saved command again**. Without Linux's `/proc`, an argument that has spaces is saved
//! as several, so read the file before you restore it there.
//!
//! `restore` prints a line for each thing that it could not bring back, and then has the status 2.
//! Those are background jobs, inner shells, programs that have changed their titles or do not
//! start, missing directories and, on Linux, a job's variables. What only a shell knows is never
//! saved.

mod programs;

use std::collections::BTreeMap;
use std::error::Error;
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::process::ExitCode;
use std::time::{Duration, Instant};
use std::{env, slice};

use serde::{Deserialize, Serialize};
use tmuxkit::{
    Capture, Direction, Layout, NamedLayout, NewPane, NewSession, NewWindow, Pane, PaneInfo,
    Position, Server, Session, Split, Text, Window, WindowId,
};

use programs::Programs;

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

/// How long the programs have to start.
const STARTING: Duration = Duration::from_secs(10);
/// The status when something is missing.
const INCOMPLETE: u8 = 2;

/// Prints the file `$0`, removes it, and becomes the program.
const REPLAY: &str = r#"cat "$0"; rm "$0"; exec "$@""#;

#[derive(Serialize, Deserialize)]
struct Saved {
    sessions: Vec<SavedSession>,
    /// Each window once, however many sessions have it.
    windows: BTreeMap<WindowId, SavedWindow>,
}

#[derive(Serialize, Deserialize)]
struct SavedSession {
    name: Text,
    group: Option<Text>,
    /// The window at each index.
    links: BTreeMap<u32, WindowId>,
    current: u32,
}

#[derive(Serialize, Deserialize)]
struct SavedWindow {
    name: Text,
    size: (u32, u32),
    layout: Layout,
    zoomed: bool,
    panes: Vec<SavedPane>,
}

#[derive(Serialize, Deserialize)]
struct SavedPane {
    title: Text,
    dir: Option<Text>,
    active: bool,
    #[serde(flatten)]
    programs: Programs,
    scrollback: Text,
}

fn save(server: &Server) -> Outcome<Saved> {
    let snapshot = server.snapshot()?;
    let mut saved = Saved {
        sessions: Vec::new(),
        windows: BTreeMap::new(),
    };
    for info in snapshot.sessions() {
        let links = snapshot
            .links()
            .iter()
            .filter(|link| link.session == info.session);
        saved.sessions.push(SavedSession {
            name: info.name.clone(),
            group: info.group.clone(),
            links: links.map(|link| (link.index, link.window.id())).collect(),
            current: info.active_index,
        });
    }
    for info in snapshot.windows() {
        let window = SavedWindow {
            name: info.name.clone(),
            size: (info.width, info.height),
            layout: info.window.layout()?,
            zoomed: info.zoomed,
            panes: info
                .window
                .panes()?
                .iter()
                .map(save_pane)
                .collect::<Outcome<_>>()?,
        };
        saved.windows.insert(info.window.id(), window);
    }
    Ok(saved)
}

fn save_pane(info: &PaneInfo) -> Outcome<SavedPane> {
    Ok(SavedPane {
        title: info.title.clone(),
        dir: info
            .path
            .as_ref()
            .map(|path| path.as_os_str().as_bytes().into()),
        active: info.active,
        programs: Programs::of(info)?,
        scrollback: scrollback(&info.pane)?,
    })
}

/// The history and the screen. A full-screen program will draw its own again.
fn scrollback(pane: &Pane) -> Outcome<Text> {
    let lines = Capture::new().joined().escapes();
    let details = pane.details()?;
    if !details.alternate {
        return Ok(pane.capture_with(lines.history())?);
    }
    let mut text = Vec::new();
    if details.history_size > 0 {
        text = pane.capture_with(lines.clone().rows(..0))?.into_bytes();
    }
    text.extend(pane.capture_with(lines.alternate())?.into_bytes());
    Ok(text.into())
}

struct Restorer<'a> {
    server: &'a Server,
    saved: &'a Saved,
    /// What each saved window has become.
    windows: BTreeMap<WindowId, Window>,
    /// The new panes, which are held until their windows have their layouts.
    panes: Vec<(Pane, &'a SavedPane)>,
}

/// Returns a line for each thing that is missing.
fn restore(server: &Server, saved: &Saved) -> Outcome<Vec<String>> {
    if server.is_alive()? && !server.sessions()?.is_empty() {
        return Err("the server to restore to has sessions already".into());
    }
    let mut restorer = Restorer {
        server,
        saved,
        windows: BTreeMap::new(),
        panes: Vec::new(),
    };
    // Groups go first, since tmux cannot start one whose name a session's name starts with.
    let mut sessions: Vec<_> = saved.sessions.iter().collect();
    sessions.sort_by_key(|session| (session.group.is_none(), &session.group));
    for sharing in sessions.chunk_by(|one, other| one.group.is_some() && one.group == other.group) {
        restorer.sessions(sharing)?;
    }
    let mut places = Vec::new();
    for (pane, _) in &restorer.panes {
        places.push(pane.format("#{session_name}:#{window_index}.#{pane_index}")?);
    }
    for (pane, _) in &restorer.panes {
        pane.release()?;
    }
    let start = |(pane, saved): &(Pane, &SavedPane)| saved.programs.start_job(pane);
    let started = Vec::from_iter(restorer.panes.iter().map(start));

    let (mut lines, deadline) = (Vec::new(), Instant::now() + STARTING);
    for (((pane, saved), started), place) in restorer.panes.iter().zip(started).zip(places) {
        let mut missing = saved.programs.losses.clone();
        if let (Some(dir), None) = (&saved.dir, saved.existing_dir()) {
            missing.push(format!("the directory {dir:?}, which is not there"));
        }
        match started.and_then(|()| saved.programs.missing_from(pane, deadline)) {
            Ok(programs) => missing.extend(programs),
            Err(error) => missing.push(format!("its programs, since {error}")),
        }
        lines.extend(
            missing
                .iter()
                .map(|what| format!("not restored in {place}: {what}")),
        );
    }
    Ok(lines)
}

impl SavedPane {
    fn existing_dir(&self) -> Option<&Text> {
        self.dir.as_ref().filter(|dir| Path::new(dir).is_dir())
    }
}

impl<'a> Restorer<'a> {
    /// Restores one session, or all those of a group.
    fn sessions(&mut self, sharing: &[&SavedSession]) -> Outcome {
        for (number, saved) in sharing.iter().enumerate() {
            let mut options = NewSession::named(&saved.name);
            if let Some(group) = &saved.group {
                options = options.in_group(group);
            }
            let new = self.server.new_session(options)?;
            if number == 0 {
                // The user's config may ask for the gaps between indexes to be closed.
                new.session.options().set("renumber-windows", false)?;
                // A session is born with a window, which keeps out of the way until it can go.
                let spare = saved
                    .links
                    .keys()
                    .chain(slice::from_ref(&new.link.index))
                    .max();
                new.link.move_to(
                    &new.session,
                    Position::Index(spare.map_or(0, |last| last + 1)),
                )?;
                for (&index, &id) in &saved.links {
                    self.link(&new.session, index, id)?;
                }
                new.window.kill()?;
                new.session.options().unset("renumber-windows")?;
            }
            new.session.link_at(saved.current)?.select()?;
        }
        Ok(())
    }

    fn link(&mut self, session: &Session, index: u32, id: WindowId) -> Outcome {
        if let Some(window) = self.windows.get(&id) {
            window.link_into(session, Position::Index(index))?;
            return Ok(());
        }
        let saved = self
            .saved
            .windows
            .get(&id)
            .ok_or("a session has an unknown window")?;
        let (first, rest) = saved.panes.split_first().ok_or("a window has no pane")?;
        let options = NewWindow::named(&saved.name).at(Position::Index(index));
        let new = session.new_window(replaying(options, first)?)?;
        new.window.resize(saved.size.0, saved.size.1)?;

        let mut panes = vec![(new.pane.clone(), first)];
        let mut last = new.pane;
        for saved in rest {
            last = last.split(replaying(Split::new(Direction::Down), saved)?)?;
            new.window.select_layout(NamedLayout::Tiled)?; // This makes room for the next.
            panes.push((last.clone(), saved));
        }
        new.window.apply_layout(&saved.layout)?;
        // Resizing has fixed the size. It should follow clients again.
        new.window.options().unset("window-size")?;
        for (pane, state) in &panes {
            pane.set_title(&state.title)?;
            match (state.active, saved.zoomed) {
                (true, true) => pane.zoom()?,
                (true, false) => pane.select()?,
                (false, _) => {}
            }
        }
        self.panes.extend(panes);
        self.windows.insert(id, new.window);
        Ok(())
    }
}

/// `options` for a pane that prints the saved scrollback, and then runs the saved program.
fn replaying<T: NewPane>(mut options: T, saved: &SavedPane) -> Outcome<T> {
    let (mut file, path) = tempfile::NamedTempFile::new()?.keep()?;
    file.write_all(saved.scrollback.as_bytes())?;
    file.write_all(b"\x1b[m")?;

    let mut argv = Vec::from(["/bin/sh", "-c", REPLAY].map(Text::from));
    argv.push(path.as_os_str().as_bytes().into());
    argv.extend(saved.programs.own_command());
    if let Some(dir) = saved.existing_dir() {
        options = options.dir(dir);
    }
    Ok(options.argv(argv).held())
}

/// Returns a line for each thing that is missing.
fn run() -> Outcome<Vec<String>> {
    match &env::args_os().skip(1).collect::<Vec<_>>()[..] {
        [verb, socket] if verb == "save" => {
            let saved = save(&Server::from_socket(socket)?)?;
            let mut stdout = io::BufWriter::new(io::stdout());
            serde_json::to_writer(&mut stdout, &saved)?;
            stdout.flush()?;
            Ok(Vec::new())
        }
        [verb, socket] if verb == "restore" => {
            let saved = serde_json::from_reader(io::stdin().lock())?;
            restore(&Server::from_socket(socket)?, &saved)
        }
        _ => Err("usage: save_restore save|restore SOCKET".into()),
    }
}

fn main() -> ExitCode {
    let (lines, status) = match run() {
        Ok(missing) if missing.is_empty() => return ExitCode::SUCCESS,
        Ok(missing) => (missing, INCOMPLETE.into()),
        Err(error) => (vec![error.to_string()], ExitCode::FAILURE),
    };
    for line in lines {
        eprintln!("save_restore: {line}");
    }
    status
}
