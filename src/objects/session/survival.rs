//! The options under which tmux ends a session as soon as it is made, because it has no client.

use crate::base::error::{Error, Result};
use crate::command::format::{all, any_session, variable};
use crate::command::{Call, Failure, Obstacle, refuse_if};
use crate::objects::quirks::NO_SUCH_PANE;
use crate::objects::server::Server;

const DESTROY: &str = "destroy-unattached";
const EXIT: &str = "exit-unattached";

/// Whether a new session shares another's windows.
#[derive(Clone, Copy)]
pub(super) enum Company {
    Alone,
    Grouped,
}

/// The checks that a call must make before it creates a session.
#[derive(Clone, Copy)]
pub(super) struct Survival {
    company: Company,
    /// The global `destroy-unattached` has been read, and it spares the session.
    is_spared: bool,
}

impl Survival {
    /// Runs `create`, which must [`check`](Self::check) its call.
    pub fn ensure<T>(
        server: &Server,
        company: Company,
        create: impl Fn(Self) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let unknown = Self {
            company,
            is_spared: false,
        };
        match create(unknown) {
            Err(Failure::Blocked(Obstacle::NoClient, _)) => {}
            created => return created,
        }
        let global = server.session_options().get::<String>(DESTROY)?;
        if !global.is_some_and(|value| company.sparing_values().contains(&value.as_str())) {
            return Err(would_end(DESTROY).into());
        }
        create(Self {
            is_spared: true,
            ..unknown
        })
    }

    /// Adds the guards to `call`.
    pub fn check(self, call: Call<'_>) -> Call<'_> {
        let nobody_is_attached = any_session(variable("session_attached")).equals("");
        let may_exit = variable(EXIT).and(variable("exit-empty"));
        let exits = may_exit.choose(nobody_is_attached, 0);
        let call = call.guard(refuse_if(exits, || would_end(EXIT)));
        if self.is_spared {
            return call;
        }
        // With no pane a guard sees the global value, unless an attached client lends it a session.
        // Then the global value must be read apart.
        let sees_a_session = variable("session_id").differs_from("");
        let hidden = refuse_if(sees_a_session, || would_end(DESTROY)).marked(Obstacle::NoClient);
        let values = self.company.sparing_values().iter();
        let differences: Vec<_> = values
            .map(|value| variable(DESTROY).differs_from(*value))
            .collect();
        let destroys = refuse_if(all(&differences), || would_end(DESTROY));
        call.guard(hidden.on(NO_SUCH_PANE))
            .guard(destroys.on(NO_SUCH_PANE))
    }
}

impl Company {
    /// The values of `destroy-unattached` that leave such a session alive. Up to 3.3a it is a flag,
    /// which a format gives as a number.
    fn sparing_values(self) -> &'static [&'static str] {
        match self {
            Self::Alone => &["0", "off", "keep-last"],
            Self::Grouped => &["0", "off"],
        }
    }
}

fn would_end(option: &'static str) -> Error {
    Error::invalid(
        option,
        "while this option is set, tmux would end the new session at once, because no client is \
         attached to it",
    )
}
