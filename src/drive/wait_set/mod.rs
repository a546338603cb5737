//! Waiting on many panes and jobs from one thread.
