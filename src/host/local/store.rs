//! A [`Store`](crate::host::store::Store) on this machine.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Seek, SeekFrom, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::path::{Path, PathBuf};

use rustix::fs::OFlags;
use rustix::io::Errno;

use super::Local;
use super::fifo::fifo;
use super::files::{failed_to, open_at_once};
use crate::base::error::{Error, Result};
use crate::host::store::{FIFOS, Listing, Stores, Tap, start_of};
use crate::host::stream::{self, Received};
use crate::host::{Bell, Cord, Files};

/// A tap that reads the files itself, and is told when they change.
struct Direct {
    dir: PathBuf,
    _requests: File,
    bell: Bell,
    cord: Cord,
    segment: Option<File>,
}

impl Stores for Local {
    fn make_store(&self, dir: &Path, files: &[(&str, &str)]) -> Result<()> {
        self.make_dir(dir)?;
        for name in FIFOS {
            fifo(&dir.join(name), OFlags::RDWR)?;
        }
        for (name, text) in files {
            let path = dir.join(name);
            write_private(&path, text).map_err(failed_to("write", &path))?;
        }
        Ok(())
    }

    fn list_store(&self, dir: &Path) -> Result<Option<Listing>> {
        let failed = |error| Error::unsent(format!("read the folder {dir:?}"), error);
        loop {
            let listing = list(dir);
            match (listing, dir.join("kept").try_exists().map_err(failed)?) {
                (_, false) => return Ok(None),
                // The newest segment has had time to become an old one.
                (Ok(None), true) => {}
                (listing, true) => return listing.map_err(failed),
            }
        }
    }

    fn post_request(&self, dir: &Path, ticket: &str, text: &str, line: &str) -> Result<()> {
        let post = || {
            let mut requests = open_at_once(&dir.join("requests"), OFlags::RDWR)?;
            write_private(&dir.join(ticket), text)?;
            requests.write_all(line.as_bytes())
        };
        match post() {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
            posted => posted.map_err(failed_to("write to the folder", dir)),
        }
    }

    fn direct_tap(&self, dir: &Path) -> Option<Box<dyn Tap>> {
        let bell = Bell::new().ok()?;
        let cord = self.tie_bell(dir, &bell)?;
        // Files may have come or gone since the caller listed them.
        cord.signs.ring(true);
        Some(Box::new(Direct {
            dir: dir.into(),
            _requests: open_at_once(&dir.join("requests"), OFlags::RDWR).ok()?,
            bell,
            cord,
            segment: None,
        }))
    }

    /// Doing without `/proc` stands for not being Linux, so that the other way can be tested there.
    #[cfg(target_os = "linux")]
    fn tie_bell(&self, dir: &Path, bell: &Bell) -> Option<Cord> {
        self.has_procfs().then(|| self.inotify.tie(dir, bell))?
    }
}

fn write_private(path: &Path, text: &str) -> io::Result<()> {
    use std::os::unix::fs::OpenOptionsExt;
    let mut options = File::options();
    let mut file = options
        .write(true)
        .create_new(true)
        .mode(0o600)
        .open(path)?;
    file.write_all(text.as_bytes())
}

/// `None` if a segment was removed meanwhile, so that it must be listed again.
fn list(dir: &Path) -> io::Result<Option<Listing>> {
    let has = |name| dir.join(name).try_exists();
    // A FIFO that has no reader cannot be opened like this.
    let errno = || Errno::from_io_error(&open_at_once(&dir.join("data"), OFlags::WRONLY).err()?);
    let mut listing = Listing {
        has_lost_its_writer: has("writer")? && errno() == Some(Errno::NXIO),
        is_open: has("open")?,
        is_sound: has("sound")?,
        version: fs::read(dir.join("version"))?,
        keep: fs::read(dir.join("keep"))?,
        ..Listing::default()
    };
    for entry in fs::read_dir(dir)? {
        listing.names.extend(entry?.file_name().into_string());
    }
    let segments = listing.names.iter().filter(|name| start_of(name).is_some());
    if let Some(newest) = segments.max() {
        match fs::metadata(dir.join(newest)) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            about => listing.newest_size = about?.len(),
        }
    }
    Ok(Some(listing))
}

impl Tap for Direct {
    fn turn_to(&mut self, name: &str, skipped: u64) -> Result<()> {
        let path = self.dir.join(name);
        let open = || -> io::Result<File> {
            let mut file = File::open(&path)?;
            file.seek(SeekFrom::Start(skipped)).map(|_| file)
        };
        self.segment = match open() {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            opened => Some(opened.map_err(failed_to("read", &path))?),
        };
        Ok(())
    }

    fn read(&mut self, buffer: &mut [u8]) -> Result<Received> {
        let mut read = || match &self.segment {
            Some(file) => stream::read_some(file, buffer),
            None => Ok(Received::End),
        };
        if let bytes @ Received::Bytes(_) = read()? {
            return Ok(bytes);
        }
        // Whatever is written after the second read rings the bell again.
        self.bell.reset();
        self.cord.has_rung();
        Ok(match read()? {
            Received::End => Received::Nothing,
            received => received,
        })
    }

    fn fd(&self) -> BorrowedFd<'_> {
        self.bell.as_fd()
    }

    fn is_told_of_files(&self) -> bool {
        true
    }

    fn has_other_files(&self) -> bool {
        self.cord.has_other_files()
    }
}
