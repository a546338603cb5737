//! The pool's decisions, on a clock that the test turns by hand.

use std::cell::Cell;
use std::rc::Rc;

use proptest::prelude::*;

use super::*;
use crate::command::answer::Details;

const MS: Duration = Duration::from_millis(1);

/// Stands in for a connection, and tells whether the daemon has kept quiet on it. It is open for as
/// long as anything but the test holds it.
type Connection = Rc<Cell<bool>>;

struct Bench {
    stock: Stock<Connection>,
    now: Instant,
    version: &'static str,
    /// Each connection that has been made, and when.
    made: Vec<(Connection, Instant)>,
    /// Whether the pool's thread would be running.
    has_thread: bool,
}

impl Bench {
    fn new(terms: Terms) -> Self {
        let mut bench = Self {
            stock: Stock::new(terms),
            now: Clock::default().now(),
            version: "3.3a",
            made: Vec::new(),
            has_thread: false,
        };
        bench.note(Workload::Working);
        bench
    }

    fn note(&mut self, workload: Workload) {
        self.stock.note_workload(workload, self.now);
    }

    /// Starts a call, on a connection that is kept or else on a new one.
    fn begin(&mut self) -> (Connection, Lease) {
        self.stock.take().unwrap_or_else(|| {
            let details = Details {
                started: 0,
                version: self.version.parse().unwrap(),
            };
            let connection = Rc::new(Cell::new(true));
            self.made.push((connection.clone(), self.now));
            (
                connection,
                Lease::new(Signature { pid: 7, details }, self.now),
            )
        })
    }

    fn end(&mut self, (connection, lease): (Connection, Lease)) {
        if self.stock.put(connection, lease, self.now) {
            assert!(!self.has_thread, "a second thread was asked for");
            self.has_thread = true;
        }
        self.stock.last_call = Some(self.now);
    }

    fn call(&mut self) {
        let taken = self.begin();
        self.end(taken);
    }

    /// Lets time pass, in which the thread looks at each tick.
    fn pass(&mut self, time: Duration) {
        for _ in 0..time.as_millis() / TICK.as_millis() {
            self.now += TICK;
            self.has_thread = self.has_thread && self.stock.tend(self.now, |it| it.get());
        }
    }

    fn open(&self) -> usize {
        let is_open = |(it, _): &&(Connection, _)| Rc::strong_count(it) > 1;
        self.made.iter().filter(is_open).count()
    }
}

#[test]
fn a_connection_is_worth_keeping_only_just_after_a_call() {
    let mut bench = Bench::new(SHORT);
    assert!(!bench.stock.is_busy(bench.now));
    bench.call();
    assert!(bench.stock.is_busy(bench.now + 99 * MS));
    assert!(!bench.stock.is_busy(bench.now + 100 * MS));
}

#[test]
fn an_unused_connection_is_closed_and_then_the_thread_ends() {
    for (terms, kept) in [(SHORT, 100 * MS), (LONG, 750 * MS)] {
        let mut bench = Bench::new(terms);
        bench.call();
        bench.pass(kept - TICK);
        assert_eq!((bench.open(), bench.has_thread), (1, true));
        bench.pass(TICK);
        assert_eq!((bench.open(), bench.has_thread), (0, false));
        bench.call();
        assert_eq!((bench.open(), bench.has_thread), (1, true));
    }
}

#[test]
fn a_connection_that_is_always_in_use_is_still_replaced() {
    let mut bench = Bench::new(SHORT);
    let start = bench.now;
    for _ in 0..12 {
        bench.call();
        bench.pass(50 * MS);
    }
    let opened = Vec::from_iter(bench.made.iter().map(|(_, at)| *at - start));
    assert_eq!(opened, [Duration::ZERO, 300 * MS]);
}

#[test]
fn a_connection_takes_fewer_calls_where_tmux_limits_sourcing() {
    for (version, calls) in [("3.3a", 200), ("3.7c", 40)] {
        let mut bench = Bench {
            version,
            ..Bench::new(SHORT)
        };
        (1..calls).for_each(|_| bench.call());
        assert_eq!((bench.made.len(), bench.open()), (1, 1), "{version}");
        bench.call();
        assert_eq!((bench.made.len(), bench.open()), (1, 0), "{version}");
    }
}

#[test]
fn the_newest_is_used_first_so_that_spare_ones_go() {
    let mut bench = Bench::new(SHORT);
    let [first, second] = [bench.begin(), bench.begin()];
    bench.end(first);
    bench.end(second);
    for _ in 0..2 {
        bench.pass(50 * MS);
        bench.call();
    }
    assert_eq!((bench.made.len(), bench.open()), (2, 1));
}

#[test]
fn one_on_which_the_daemon_has_spoken_is_closed_at_the_next_look() {
    let mut bench = Bench::new(SHORT);
    bench.call();
    bench.made[0].0.set(false);
    bench.pass(TICK);
    assert_eq!(bench.open(), 0);
}

#[test]
fn none_is_kept_for_a_daemon_that_has_no_work() {
    let mut bench = Bench::new(SHORT);
    bench.note(Workload::Idle);
    bench.call();
    assert_eq!((bench.open(), bench.has_thread), (0, false));
    assert_eq!(bench.stock.holding_back(bench.now), None);
}

#[test]
fn a_daemon_that_is_leaving_loses_its_connections_and_is_left_alone_for_a_while() {
    let mut bench = Bench::new(SHORT);
    let under_way = bench.begin();
    bench.call();
    bench.note(Workload::Leaving);
    assert_eq!(bench.open(), 1);
    bench.end(under_way);
    assert_eq!(bench.open(), 0);
    assert_eq!(bench.stock.holding_back(bench.now + 20 * MS), Some(30 * MS));
    assert_eq!(bench.stock.holding_back(bench.now + 51 * MS), None);
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn whatever_the_calls_no_idle_connection_is_untended_or_outlives_its_lease(
        events in prop::collection::vec(0..8u8, 0..200),
    ) {
        let mut bench = Bench::new(SHORT);
        let mut under_way = Vec::new();
        for event in events {
            match event {
                0 | 1 => under_way.push(bench.begin()),
                2..=4 => under_way.pop().into_iter().for_each(|call| bench.end(call)),
                5 => bench.pass(TICK),
                6 => bench.pass(9 * TICK),
                _ => bench.stock.idle.iter().take(1).for_each(|it| it.0.set(false)),
            }
            prop_assert!(bench.has_thread || bench.stock.idle.is_empty());
            for (_, lease, _) in &bench.stock.idle {
                prop_assert!(bench.now - lease.opened <= SHORT.lifetime);
            }
        }
        bench.pass(SHORT.idle);
        prop_assert_eq!((bench.open(), bench.has_thread), (under_way.len(), false));
    }
}
