//! The `tracing` feature.

use std::fmt::Write;
use std::sync::{Arc, Mutex};

use tracing::span::{Attributes, Id, Record};

use crate::fixture::*;

/// Writes down every field of every span.
struct Collector(Arc<Mutex<String>>);

impl tracing::Subscriber for Collector {
    fn enabled(&self, _: &tracing::Metadata<'_>) -> bool {
        true
    }

    fn new_span(&self, span: &Attributes<'_>) -> Id {
        self.record(&Id::from_u64(1), &Record::new(span.values()));
        Id::from_u64(1)
    }

    fn record(&self, _: &Id, values: &Record<'_>) {
        values.record(
            &mut |field: &tracing::field::Field, value: &dyn std::fmt::Debug| {
                write!(self.0.lock().unwrap(), "{field}={value:?} ").unwrap()
            },
        );
    }

    fn record_follows_from(&self, _: &Id, _: &Id) {}
    fn event(&self, _: &tracing::Event<'_>) {}
    fn enter(&self, _: &Id) {}
    fn exit(&self, _: &Id) {}
}

#[test]
fn spans_name_commands_and_hold_no_text() -> Outcome {
    skip_if_far!("it counts or kills this machine's processes");
    // A process can have only one global subscriber, and it would hear from every other test.
    in_own_process(|| {
        let log = Arc::new(Mutex::new(String::new()));
        tracing::subscriber::set_global_default(Collector(log.clone()))?;
        let server = TestServer::with(Server::builder().transport(Transport::Socket))?;
        server.new_session("hunter2")?.pane.send_text("hunter2")?;
        let asks = NewSession::new().shell("stty -echo; cat >/dev/null");
        server.new_session(asks)?.pane.send_secret("hunter2")?;
        fails!(server.new_session("hunter2"), AlreadyExists);
        let log = log.lock().unwrap().clone();
        for part in [
            r#"command="paste-buffer" transport="socket" outcome="ok""#,
            r#"outcome="AlreadyExists""#,
            "duration_us=",
        ] {
            assert_contains(&log, part);
        }
        assert!(!log.contains("hunter2"), "{log}");
        Ok(())
    })
}
