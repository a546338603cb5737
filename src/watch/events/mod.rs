//! Streams of events: a session's, from readings alone, and a server's, from hooks.

mod buffers;
mod compare;
mod event;
mod server;
mod session;
mod stream;

pub use event::Event;
pub use stream::Events;
