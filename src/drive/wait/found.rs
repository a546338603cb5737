//! What a wait saw, and what matched.

use super::needle::{Match, Submatch};
use crate::base::text::Text;

/// What a wait saw when it ended.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Found {
    /// The text in which the condition held, with wrapped rows joined. It may lack older history.
    pub screen: Text,
    /// Whether the condition held at the first look, and so may be left over from before.
    pub matched_at_entry: bool,
    /// The text that was waited for, or a regex's first match in [`screen`](Self::screen). It is
    /// empty after a wait for quiet, for a closure or for text to go, where no one part matches.
    pub matched: Text,
    /// A regex's groups, from number 1 on.
    groups: Vec<Submatch>,
}

impl Found {
    pub(super) fn new(screen: Text, matched_at_entry: bool) -> Self {
        Self {
            screen,
            matched_at_entry,
            matched: Text::default(),
            groups: Vec::new(),
        }
    }

    pub(super) fn with(self, found: Match) -> Self {
        Self {
            matched: found.text,
            groups: found.groups,
            ..self
        }
    }

    /// Returns what a regex's group matched. Groups count from 1, and 0 gives
    /// [`matched`](Self::matched). `None` means that there is no such group, or that it took no
    /// part in the match.
    ///
    /// A look can come while a line is half printed, so end the pattern with what follows the
    /// group.
    ///
    /// ```
    /// # #[cfg(feature = "regex")] {
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let patience = std::time::Duration::from_secs(30);
    /// use tmuxkit::{NewSession, Wait};
    ///
    /// let web = NewSession::new().shell("echo port 8080 is open; read request");
    /// let pane = server.new_session(web)?.pane;
    /// let found = pane.wait_for(Wait::regex(r"port (\d+) is open")?, patience)?;
    /// assert_eq!(found.group(1).unwrap(), "8080");
    /// assert_eq!(found.group(2), None);
    /// # }
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    #[must_use]
    pub fn group(&self, number: usize) -> Option<&Text> {
        match number.checked_sub(1) {
            None => Some(&self.matched),
            Some(index) => self.groups.get(index)?.text.as_ref(),
        }
    }

    /// As [`group`](Self::group), for a group that is written `(?<name>...)`.
    ///
    /// ```
    /// # #[cfg(feature = "regex")] {
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let patience = std::time::Duration::from_secs(30);
    /// use tmuxkit::{NewSession, Wait};
    ///
    /// let web = NewSession::new().shell("echo port 8080 is open; read request");
    /// let pane = server.new_session(web)?.pane;
    /// let found = pane.wait_for(Wait::regex(r"port (?<port>\d+) is open")?, patience)?;
    /// assert_eq!(found.named("port").unwrap(), "8080");
    /// # }
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    #[must_use]
    pub fn named(&self, name: &str) -> Option<&Text> {
        let has_name = |group: &&Submatch| group.name.as_deref() == Some(name);
        self.groups.iter().find(has_name)?.text.as_ref()
    }
}
