//! The `tracing` span round each invocation.

use super::{Call, Failure};

#[cfg(not(feature = "tracing"))]
pub(super) fn in_span<T>(
    _call: &Call<'_>,
    send: impl FnOnce() -> Result<T, Failure>,
) -> Result<T, Failure> {
    send()
}

/// Only names go into the span, because an argument or an error's fields may hold the caller's
/// text.
#[cfg(feature = "tracing")]
pub(super) fn in_span<T>(
    call: &Call<'_>,
    send: impl FnOnce() -> Result<T, Failure>,
) -> Result<T, Failure> {
    use tracing::field::Empty;

    let span = tracing::debug_span!(
        "tmux",
        command = Empty,
        transport = Empty,
        duration_us = Empty,
        outcome = Empty
    );
    if span.is_disabled() {
        return send();
    }
    let clock = &call.host().limits().clock;
    let start = clock.now();
    let result = span.in_scope(send);
    let micros = u64::try_from(clock.since(start).as_micros()).unwrap_or(u64::MAX);
    let error = result.as_ref().err().map(Failure::error);
    span.record("duration_us", micros);
    span.record("command", names::command(call));
    span.record("transport", names::transport(call, error));
    span.record("outcome", names::outcome(error));
    result
}

#[cfg(feature = "tracing")]
mod names {
    use std::sync::atomic::Ordering;

    use super::Call;
    use crate::base::error::Error;
    use crate::transport::Transport;

    /// A raw command's name is the caller's text too, so it is given only if it looks like a name.
    pub fn command<'a>(call: &'a Call<'_>) -> &'a str {
        let Some(command) = call.asked().last() else {
            return "display-message";
        };
        let is_name = |name: &&str| {
            name.bytes()
                .all(|byte| byte.is_ascii_lowercase() || byte == b'-')
        };
        str::from_utf8(command.name())
            .ok()
            .filter(is_name)
            .unwrap_or("other")
    }

    pub fn transport(call: &Call<'_>, error: Option<&Error>) -> &'static str {
        let endpoint = &call.tmux.endpoint;
        let has_way = endpoint.host.way_to(endpoint.socket()).is_ok();
        let no_fallback =
            endpoint.speaks.load(Ordering::Relaxed) || error.is_some_and(Error::is_daemon_not_up);
        if endpoint.transport == Transport::Socket && has_way && no_fallback {
            "socket"
        } else {
            "process"
        }
    }

    /// `ok`, or the name of the error's variant.
    pub fn outcome(error: Option<&Error>) -> String {
        match error {
            None => "ok".into(),
            Some(error) => format!("{error:?}")
                .chars()
                .take_while(char::is_ascii_alphabetic)
                .collect(),
        }
    }
}
