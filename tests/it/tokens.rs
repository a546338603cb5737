//! Handles written down, and picked up by another process.
