//! Hearing from Linux that a folder has changed.
//!
//! A user may have as few as 128 inotify descriptors, for all programs. So the handles of a server
//! share one, and a thread passes on what it tells. Closing it takes milliseconds, which that
//! thread spends too.

use std::collections::HashMap;
use std::mem::MaybeUninit;
use std::net::Shutdown;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::sync::{Arc, Mutex, Weak};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};

use crate::base::fork::Owner;
use crate::base::lock::lock;
use crate::base::thread::Thread;
use crate::host::bell::{Bell, Cord, Signs};

/// A change that comes this soon after the last is quick, and this many in a row are a flood.
const QUICK: Timespec = microseconds(500);
const FLOOD: u32 = 8;
/// In a flood, changes gather for this long. Waking each reader for each write would take the cores
/// that tmux needs.
const GATHERING: Timespec = microseconds(4000);

const fn microseconds(count: i64) -> Timespec {
    Timespec {
        tv_sec: 0,
        tv_nsec: (count * 1000) as _,
    }
}

/// The way to a machine's [`Listener`], which lasts only while it has a cord.
#[derive(Debug, Default)]
pub(super) struct Shared {
    listener: Mutex<Weak<Listener>>,
    owner: Owner,
}

struct Listener {
    /// The thread holds them, so that it is the one to close the descriptor.
    folders: Weak<Folders>,
    /// The thread ends when this does.
    stop: UnixStream,
    owner: Owner,
}

struct Folders {
    inotify: OwnedFd,
    /// Who is to be told of each, by the number that inotify has given it.
    signs: Mutex<HashMap<i32, Vec<Arc<Signs>>>>,
}

struct Tie {
    listener: Arc<Listener>,
    folder: i32,
    signs: Arc<Signs>,
}

impl Shared {
    /// `None` if the folder has gone, or a limit of the system's has been reached.
    pub fn tie(&self, dir: &Path, bell: &Bell) -> Option<Cord> {
        let listener = self.listener()?;
        let (folders, signs) = (listener.folders.upgrade()?, Arc::new(Signs::new(bell)));
        let mut all = lock(&folders.signs);
        let changes = WatchFlags::MODIFY | WatchFlags::CREATE | WatchFlags::DELETE;
        let folder = inotify::add_watch(&folders.inotify, dir, changes).ok()?;
        all.entry(folder).or_default().push(signs.clone());
        drop(all);
        let tie = Tie {
            listener,
            folder,
            signs: signs.clone(),
        };
        let _tie = Box::new(tie);
        Some(Cord { signs, _tie })
    }

    fn listener(&self) -> Option<Arc<Listener>> {
        if !self.owner.is_this_process() {
            return Listener::start();
        }
        let mut known = lock(&self.listener);
        let listener = known.upgrade().or_else(Listener::start)?;
        *known = Arc::downgrade(&listener);
        Some(listener)
    }
}

impl Listener {
    fn start() -> Option<Arc<Self>> {
        let folders = Arc::new(Folders {
            inotify: inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok()?,
            signs: Mutex::default(),
        });
        let (stop, stopped) = UnixStream::pair().ok()?;
        let listener = Arc::new(Self {
            folders: Arc::downgrade(&folders),
            stop,
            owner: Owner::default(),
        });
        Thread::spawn("tmuxkit-listen", move || folders.pass_on(&stopped)).ok()?;
        Some(listener)
    }
}

impl Folders {
    fn pass_on(&self, stop: &UnixStream) {
        let mut buffer = [MaybeUninit::uninit(); 4096];
        let mut events = inotify::Reader::new(&self.inotify, &mut buffer);
        let mut quick_changes = 0u32;
        loop {
            let mut fds = [
                PollFd::new(stop, PollFlags::IN),
                PollFd::new(&self.inotify, PollFlags::IN),
            ];
            // After a signal it simply finds nothing.
            if poll(&mut fds, Some(&QUICK)) == Ok(0) {
                quick_changes = 0;
                let _ = poll(&mut fds, None);
            }
            quick_changes = quick_changes.saturating_add(1);
            if quick_changes > FLOOD {
                let _ = poll(&mut fds[..1], Some(&GATHERING));
            }
            if !fds[0].revents().is_empty() {
                return;
            }
            while let Ok(event) = events.next() {
                self.ring(event.wd(), event.events());
                if events.is_buffer_empty() {
                    break;
                }
            }
        }
    }

    fn ring(&self, folder: i32, what: ReadFlags) {
        let all = lock(&self.signs);
        let ring = |signs: &Arc<Signs>| signs.ring(what != ReadFlags::MODIFY);
        if what.contains(ReadFlags::QUEUE_OVERFLOW) {
            all.values().flatten().for_each(ring);
        } else {
            all.get(&folder).into_iter().flatten().for_each(ring);
        }
    }
}

impl Drop for Tie {
    fn drop(&mut self) {
        let Listener { folders, owner, .. } = &*self.listener;
        let Some(folders) = folders.upgrade().filter(|_| owner.is_this_process()) else {
            return;
        };
        let mut all = lock(&folders.signs);
        let others = all.entry(self.folder).or_default();
        others.retain(|other| !Arc::ptr_eq(other, &self.signs));
        if others.is_empty() {
            all.remove(&self.folder);
            let _ = inotify::remove_watch(&folders.inotify, self.folder);
        }
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        if self.owner.is_this_process() {
            // Closing it would not end it while a child has a copy.
            let _ = self.stop.shutdown(Shutdown::Both);
        }
    }
}
