//! Telling the process that made something from a child that has inherited it by `fork`.
//!
//! Such a child has copies of its parent's descriptors and locks, and none of its threads. It must
//! not talk on a connection, wait for a thread or a lock, or tidy away what its parent still uses.

/// The process that a connection, a thread or a folder belongs to. The default is this one.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Owner(u32);

impl Default for Owner {
    fn default() -> Self {
        Self(std::process::id())
    }
}

impl Owner {
    pub fn is_this_process(self) -> bool {
        self.0 == std::process::id()
    }
}
