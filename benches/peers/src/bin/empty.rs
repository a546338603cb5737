//! The least that a program can cost.

fn main() {}
