//! The options that everything which makes a pane has.

use std::ffi::OsStr;
use std::path::Path;

/// The options that [`NewSession`](crate::NewSession), [`NewWindow`](crate::NewWindow),
/// [`Split`](crate::Split) and [`Float`](crate::Float) share, for code that works with any of them.
///
/// Each of those has the same methods of its own, and describes them. No other type can have this
/// trait.
///
/// ```
/// # let server = tmuxkit::testing::TestServer::new()?;
/// use tmuxkit::{Direction, NewPane, NewSession, Split};
///
/// fn worker<T: NewPane>(options: T, queue: &str) -> T {
///     options.env("QUEUE", queue).argv(["sleep", "60"]).drain_on_exit()
/// }
///
/// let first = server.new_session(worker(NewSession::new(), "mail"))?.pane;
/// first.split(worker(Split::new(Direction::Down), "video"))?;
/// # Ok::<(), tmuxkit::Error>(())
/// ```
pub trait NewPane: Sealed + Sized {
    /// Starts the program in this directory.
    #[must_use]
    fn dir(self, dir: impl AsRef<Path>) -> Self;
    /// Sets an environment variable for the program.
    #[must_use]
    fn env(self, name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) -> Self;
    /// Runs this program with these arguments.
    #[must_use]
    fn argv(self, argv: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self;
    /// Runs this command line in tmux's `default-shell`.
    #[must_use]
    fn shell(self, command: impl AsRef<OsStr>) -> Self;
    /// Sets a user option on the new session, window or pane.
    #[must_use]
    fn tag(self, name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) -> Self;
    /// Starts nothing until the pane is released.
    #[must_use]
    fn held(self) -> Self;
    /// Logs the pane's output from the first byte.
    #[must_use]
    fn logged(self) -> Self;
    /// Keeps the pane when the program ends.
    #[must_use]
    fn keep_on_exit(self) -> Self;
    /// Keeps the pane and all of the program's output.
    #[must_use]
    fn drain_on_exit(self) -> Self;
}

pub trait Sealed {}

/// Implements [`NewPane`] with a type's own methods.
macro_rules! implement {
    ($name:ident) => {
        const _: () = {
            use std::ffi::OsStr;
            use std::path::Path;

            impl $crate::objects::new_pane::Sealed for $name {}

            impl $crate::objects::new_pane::NewPane for $name {
                fn dir(self, dir: impl AsRef<Path>) -> Self {
                    self.dir(dir)
                }
                fn env(self, name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) -> Self {
                    self.env(name, value)
                }
                fn argv(self, argv: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
                    self.argv(argv)
                }
                fn shell(self, command: impl AsRef<OsStr>) -> Self {
                    self.shell(command)
                }
                fn tag(self, name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) -> Self {
                    self.tag(name, value)
                }
                fn held(self) -> Self {
                    self.held()
                }
                fn logged(self) -> Self {
                    self.logged()
                }
                fn keep_on_exit(self) -> Self {
                    self.keep_on_exit()
                }
                fn drain_on_exit(self) -> Self {
                    self.drain_on_exit()
                }
            }
        };
    };
}
pub(crate) use implement;
