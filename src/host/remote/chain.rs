//! Running a tmux client between scripts of our own, all in one round trip.

use std::cell::RefCell;
use std::process::Command;
use std::sync::Mutex;

use super::programs::{script_for, unless_killed};
use super::{Loan, lock, succeeded};
use crate::base::deadline::Deadline;
use crate::base::error::Error;
use crate::host::child::Ran;
use crate::host::script::Script;
use crate::host::shell::Place;
use crate::host::{Fault, Output, Runner};

/// Room for what our own scripts print.
const OWN_OUTPUT: usize = 16 << 20;

/// The scripts go with the first client that it runs. That runs only if the script before it has
/// succeeded, and so does the one after it.
pub(super) struct Chain<'a> {
    loan: &'a Mutex<Loan>,
    /// What an error says could not be done.
    action: &'static str,
    before: (Script, Place),
    /// The client's stdin ends when this does, unless the client has input.
    pub holding_stdin: Option<Script>,
    pub after: Option<Script>,
    /// What the scripts before and after have printed, once it has been used.
    outputs: RefCell<Option<Vec<Output>>>,
}

impl<'a> Chain<'a> {
    pub fn new(loan: &'a Mutex<Loan>, action: &'static str, before: (Script, Place)) -> Self {
        Self {
            loan,
            action,
            before,
            holding_stdin: None,
            after: None,
            outputs: RefCell::default(),
        }
    }

    /// What the script before the client has printed if it has succeeded, and then what the one
    /// after it has, unless another client has run since.
    pub fn into_outputs(self) -> Vec<Output> {
        self.outputs.into_inner().unwrap_or_default()
    }
}

impl Runner for Chain<'_> {
    fn run(&self, client: Command, input: &[u8], limit: usize, deadline: Deadline) -> Ran {
        let (mut loan, mut own) = (lock(self.loan), self.outputs.borrow_mut());
        let mut client = script_for(&client, input);
        if let Some(own) = &mut *own {
            own.truncate(1);
            return unless_killed(
                loan.with(deadline, |shell| shell.run(&client, limit, deadline))?,
            );
        }
        if let Some(source) = self.holding_stdin.as_ref().filter(|_| input.is_empty()) {
            client = client.fed_by(source);
        }
        let mut scripts = vec![(&self.before.0, self.before.1), (&client, Place::Subshell)];
        scripts.extend(self.after.iter().map(|after| (after, Place::Subshell)));
        let (own, limit) = (own.insert(Vec::new()), limit.saturating_add(OWN_OUTPUT));
        let ran = loan.with(deadline, |shell| {
            shell.run_all(&scripts, limit, deadline, own)
        });
        if own.first().is_some_and(|before| before.status != 0) {
            succeeded(own.remove(0)).map_err(|cause| Error::unsent(self.action, cause))?;
        }
        let output = (own.len() > 1).then(|| own.remove(1));
        ran.map_err(|fault| match own.is_empty() {
            true => fault.into_error(self.action, deadline).into(),
            false => fault,
        })?;
        unless_killed(output.ok_or(Fault::Lost)?)
    }
}
