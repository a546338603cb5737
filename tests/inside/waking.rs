//! Output wakes a wait on a pane that has a store. The waits' clock stands still, so no timer can.

use std::sync::{Arc, Mutex, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use crate::base::clock::{Clock, Time};
use crate::base::error::Result;
use crate::base::lock::lock;
use crate::base::sabotage::{Sabotage, Saboteur};
use crate::command::Operate;
use crate::testing::TestServer;
use crate::{NewSession, Pane, Wait, WaitSet};

const LONG: Duration = Duration::from_secs(30);

/// A clock that moves only by a microsecond for each reading, and that counts the steps taken.
#[derive(Debug)]
struct Still {
    now: Mutex<Instant>,
    steps: mpsc::Sender<()>,
}

impl Time for Still {
    fn now(&self) -> Instant {
        let mut now = lock(&self.now);
        *now += Duration::from_micros(1);
        *now
    }

    fn sleep(&self, length: Duration) {
        thread::sleep(length);
    }
}

impl Saboteur for Still {
    fn before_step(&self, _: Duration) -> Option<Sabotage> {
        let _ = self.steps.send(());
        None
    }
}

/// Asserts that `wait`, which is for `found`, ends once that is printed after its first looks.
fn assert_is_woken(wait: fn(&Pane) -> Result<()>) -> Result<()> {
    let server = TestServer::new()?;
    let quiet = NewSession::new().argv(["cat", "-"]).logged();
    let pane = server.new_session(quiet)?.pane;
    let ((steps, stepped), (done, ended)) = (mpsc::channel(), mpsc::channel());
    let still = Arc::new(Still {
        now: Mutex::new(Instant::now()),
        steps,
    });
    let mut limits = pane.limits().clone();
    limits.clock = Clock(still.clone());
    limits.saboteur = Some(still);
    let waiting = pane.under(limits);
    thread::spawn(move || done.send(wait(&waiting)));
    // It looks, starts to listen, and looks again. However soon the text comes, the wait must end.
    stepped.recv_timeout(LONG).expect("it looks");
    while stepped.recv_timeout(Duration::from_millis(200)).is_ok() {}
    pane.send_text("found")?;
    ended.recv_timeout(LONG).expect("the output has woken it")
}

#[test]
fn output_wakes_a_wait() -> Result<()> {
    assert_is_woken(|pane| pane.wait_for_text("found", LONG).map(drop))?;
    assert_is_woken(|pane| (pane.wait_until(|text| text.contains("found"), LONG)).map(drop))
}

#[test]
fn output_wakes_a_set() -> Result<()> {
    assert_is_woken(|pane| {
        let mut waits = WaitSet::new();
        waits.text((), pane, Wait::text("found"));
        waits.next(LONG)?.expect("it has a wait").1.map(drop)
    })
}
