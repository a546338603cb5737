#!/bin/sh
# tpm runs each *.tmux file of a plugin whenever the configuration is loaded.
here=$(cd "$(dirname "$0")" && pwd) || exit
program=$here/target/release/switcher
[ -x "$program" ] || cargo build --release --quiet --manifest-path "$here/Cargo.toml" || exit
exec "$program" install
