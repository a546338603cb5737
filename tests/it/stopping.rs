//! A pane's processes, signals to them, and ending them all.
