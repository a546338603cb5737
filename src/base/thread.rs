//! A thread that only the process which started it waits for.

use std::thread::{self, JoinHandle};
use std::{io, mem};

use super::fork::Owner;

/// Dropping it lets the thread run on.
#[derive(Debug)]
pub(crate) struct Thread<T> {
    handle: Option<JoinHandle<T>>,
    owner: Owner,
}

impl<T: Send + 'static> Thread<T> {
    pub fn spawn(name: &str, work: impl FnOnce() -> T + Send + 'static) -> io::Result<Self> {
        let handle = thread::Builder::new().name(name.into()).spawn(work)?;
        Ok(Self {
            handle: Some(handle),
            owner: Owner::default(),
        })
    }

    /// Wakes it if it is parked, and waits for its result. There is none if it has panicked, or is
    /// another process's.
    pub fn join(mut self) -> Option<T> {
        let handle = self.handle.take_if(|_| self.owner.is_this_process())?;
        handle.thread().unpark();
        handle.join().ok()
    }
}

impl<T> Drop for Thread<T> {
    fn drop(&mut self) {
        if !self.owner.is_this_process() {
            // Even detaching a thread that is not there is undefined.
            mem::forget(self.handle.take());
        }
    }
}
