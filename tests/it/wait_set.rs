//! Many waits from one thread.
