//! A pane's processes: listing them, signalling them and ending them all.
