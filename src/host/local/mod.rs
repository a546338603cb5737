//! The machine that this process runs on. It is examined and changed by system calls.

mod fifo;
pub(super) mod files;
#[cfg(target_os = "linux")]
mod inotify;
mod process;
mod procfs;
mod programs;
mod socket;
mod stage;
mod store;

use std::env;
use std::ffi::OsString;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use super::{Host, HostId, Machine};
use crate::base::operation::Limits;

#[derive(Debug, Clone)]
pub(super) struct Local {
    has_procfs: Arc<OnceLock<bool>>,
    limits: Limits,
    #[cfg(target_os = "linux")]
    inotify: Arc<inotify::Shared>,
}

impl Local {
    pub fn new(limits: Limits) -> Self {
        Self {
            has_procfs: Arc::default(),
            limits,
            #[cfg(target_os = "linux")]
            inotify: Arc::default(),
        }
    }

    /// Whether it has Linux's `/proc`, and that may be used.
    fn has_procfs(&self) -> bool {
        let is_mounted = || cfg!(target_os = "linux") && Path::new("/proc/self/stat").exists();
        *(self.has_procfs).get_or_init(|| is_mounted() && super::procfs::may_be_used())
    }
}

impl Machine for Local {
    fn limits(&self) -> &Limits {
        &self.limits
    }

    fn under(&self, limits: Limits) -> Host {
        Host(Arc::new(Self {
            limits,
            ..self.clone()
        }))
    }

    fn id(&self) -> HostId {
        HostId::default()
    }

    fn is_linux(&self) -> bool {
        cfg!(target_os = "linux")
    }

    fn is_cheap_to_ask(&self) -> bool {
        true
    }

    fn user(&self) -> u32 {
        rustix::process::geteuid().as_raw()
    }

    fn environment(&self) -> std::vec::IntoIter<(OsString, OsString)> {
        Vec::from_iter(env::vars_os()).into_iter()
    }
}
