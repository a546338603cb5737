//! Who may use a server.

use std::ffi::OsStr;

use bstr::ByteSlice;

use super::Server;
use crate::base::error::Result;
use crate::base::release::Since;
use crate::base::text::{self, Text};
use crate::command::{Command, escape};

/// What another user may do on a server.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Access {
    /// The user may attach and look.
    ReadOnly,
    /// The user may do anything.
    ReadWrite,
}

/// One entry of a server's [access list](Server::access_list).
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct AccessRule {
    /// The user's name.
    pub user: Text,
    /// What the user may do.
    pub access: Access,
}

impl AccessRule {
    /// Reads a line of `server-access -l`, such as `alice (R)`.
    fn parse(line: &[u8]) -> Option<Self> {
        let (user, mode) = line.split_once_str(" (")?;
        let access = if mode.ends_with(b"R)") {
            Access::ReadOnly
        } else {
            Access::ReadWrite
        };
        Some(Self {
            user: user.into(),
            access,
        })
    }
}

impl Server {
    /// Lists the users who may connect to the server. tmux leaves root out of the list.
    ///
    /// This and the other calls on the list read the daemon's release first.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # if server.info()?.version < "3.3".parse()? { return Ok(()); }
    /// server.grant_access("nobody", tmuxkit::Access::ReadWrite)?;
    /// assert!(server.access_list()?.iter().any(|rule| rule.user == "nobody"));
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](crate::Error), and [`Unsupported`](crate::Error::Unsupported) before 3.3.
    #[doc(alias = "server-access")]
    pub fn access_list(&self) -> Result<Vec<AccessRule>> {
        let command = Command::new("server-access").arg("-l");
        let output = self.run_if_supported(Since::ACCESS_LIST, command)?;
        Ok(text::lines(&output).filter_map(AccessRule::parse).collect())
    }

    /// Lets `user` connect, or changes what they may do. The socket's permissions must let them in
    /// too.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # if server.info()?.version < "3.3".parse()? { return Ok(()); }
    /// use tmuxkit::Access;
    ///
    /// server.grant_access("nobody", Access::ReadOnly)?;
    /// let rules = server.access_list()?;
    /// assert!(rules.iter().any(|rule| rule.user == "nobody" && rule.access == Access::ReadOnly));
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`access_list`](Self::access_list); [`Tmux`](crate::Error::Tmux) for an unknown user or
    /// the owner.
    pub fn grant_access(&self, user: impl AsRef<OsStr>, access: Access) -> Result<()> {
        let flag = match access {
            Access::ReadOnly => "-r",
            Access::ReadWrite => "-w",
        };
        self.change_access(flag, user.as_ref())
    }

    /// Takes `user` off the access list and detaches their clients.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # if server.info()?.version < "3.3".parse()? { return Ok(()); }
    /// server.grant_access("nobody", tmuxkit::Access::ReadOnly)?;
    /// server.revoke_access("nobody")?;
    /// assert!(server.access_list()?.iter().all(|rule| rule.user != "nobody"));
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`access_list`](Self::access_list); [`Tmux`](crate::Error::Tmux) if they are not on it.
    pub fn revoke_access(&self, user: impl AsRef<OsStr>) -> Result<()> {
        self.change_access("-d", user.as_ref())
    }

    fn change_access(&self, flag: &str, user: &OsStr) -> Result<()> {
        let command = Command::new("server-access")
            .arg(flag)
            .operand(escape::literal(user));
        self.run_if_supported(Since::ACCESS_LIST, command)?;
        Ok(())
    }

    /// Locks every client, by running the `lock-command` option on its terminal.
    ///
    /// ```
    #[doc = crate::objects::example::with_a_client!()]
    /// // `terminal` shows what an attached client shows.
    /// server.session_options().set("lock-command", "echo locked; read key")?;
    /// server.lock()?;
    /// terminal.wait_for_text("locked", patience)?;
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](crate::Error).
    #[doc(alias = "lock-server")]
    pub fn lock(&self) -> Result<()> {
        self.call().then(Command::new("lock-server")).run()
    }
}
