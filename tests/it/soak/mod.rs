//! Endurance. The short forms run with the suite, and
//! `cargo test --release --test it soak -- --ignored` runs the long ones.

mod jobs;
mod limits;
mod mixed;
mod watches;
