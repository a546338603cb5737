//! What came back from an invocation, and how far its commands got.
//!
//! A client's exit status does not show that. It is 0 if the client was terminated or turned away,
//! and 1 if one of the user's hooks failed beside commands that all ran. So a call ends by printing
//! a mark, and only that counts as its end.

use std::time::Duration;

use bstr::ByteSlice;

use super::Command;
use crate::base::text::digits;
use crate::base::version::Version;
use crate::transport::Reply;

const END: &str = "<tmuxkit-end>";

/// What a call prints last.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Ending {
    /// Nothing, because nothing can follow its commands. The exit status has to do.
    Nothing,
    Mark,
    /// A [`Signature`], and then the mark.
    Signed,
}

impl Ending {
    pub fn command(self) -> Option<Command> {
        match self {
            Self::Nothing => None,
            Self::Mark => Some(Command::print(END)),
            Self::Signed => Some(Command::print([Signature::TEMPLATE, END].concat())),
        }
    }
}

/// The reply to a call, with its ending and what follows that taken off its stdout.
pub(super) struct Answer {
    pub reply: Reply,
    /// Whether its end was seen, which shows that no command failed.
    pub reached_its_end: bool,
    /// The daemon that gave it, if that is known.
    pub signature: Option<Signature>,
    /// The time from sending the call to the end of the reply.
    pub took: Duration,
}

impl Answer {
    pub fn new(mut reply: Reply, took: Duration, ending: Ending) -> Self {
        let end = match ending {
            Ending::Nothing => None,
            Ending::Mark | Ending::Signed => reply.stdout.rfind(END),
        };
        if let Some(end) = end {
            reply.stdout.truncate(end);
        }
        let is_signed = ending == Ending::Signed && end.is_some();
        Self {
            signature: is_signed
                .then(|| Signature::take(&mut reply.stdout))
                .flatten(),
            reply,
            reached_its_end: end.is_some(),
            took,
        }
    }

    /// Whether tmux reported a failure, be it of a command or of a hook.
    pub fn has_complaint(&self) -> bool {
        self.reply.status != 0
    }
}

/// What a daemon says of itself beside its pid.
#[derive(Debug, Clone)]
pub(crate) struct Details {
    /// When it started, in seconds since 1970.
    pub started: u64,
    pub version: Version,
}

/// A row that names the daemon that printed it.
#[derive(Clone)]
pub(super) struct Signature {
    pub pid: u32,
    pub details: Details,
}

impl Signature {
    pub const TEMPLATE: &str = "<tmuxkit-daemon>#{pid}|#{start_time}|#{version}|";
    const TAG: &str = "<tmuxkit-daemon>";

    /// Takes the last signature, and what follows it, off `output`.
    pub fn take(output: &mut Vec<u8>) -> Option<Self> {
        let start = output.rfind(Self::TAG)?;
        let signature = Self::read(&output[start + Self::TAG.len()..])?;
        output.truncate(start);
        Some(signature)
    }

    fn read(columns: &[u8]) -> Option<Self> {
        let (pid, rest) = columns.split_once_str("|")?;
        let (started, rest) = rest.split_once_str("|")?;
        let (version, _) = rest.split_once_str("|")?;
        let details = Details {
            started: digits(started)?,
            version: Version::from_name(version.to_str().ok()?)?,
        };
        Some(Self {
            pid: digits(pid)?,
            details,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn answer(stdout: &str) -> Answer {
        let reply = Reply {
            stdout: stdout.into(),
            ..Reply::default()
        };
        Answer::new(reply, Duration::ZERO, Ending::Signed)
    }

    #[test]
    fn the_last_signature_counts_and_is_taken_off() {
        let text = "<tmuxkit-daemon>1|2|3.4|<tmuxkit-end>\n";
        let answer = answer(&format!(
            "{text}<tmuxkit-daemon>812|17|3.3a|<tmuxkit-end>\nhook\n"
        ));
        assert_eq!(answer.signature.map(|signature| signature.pid), Some(812));
        assert_eq!(answer.reply.stdout.as_bstr(), text);
    }

    #[test]
    fn no_part_of_a_reply_has_reached_its_end() {
        let whole = "row\n<tmuxkit-daemon>812|17|3.3a|<tmuxkit-end>";
        assert!(answer(whole).reached_its_end);
        for length in 0..whole.len() {
            assert!(!answer(&whole[..length]).reached_its_end, "{length}");
        }
    }
}
