# shellcheck shell=sh
# What `sh` does for fish: it kills the reader whose pid is `$1`, and prints the command once that
# has been handed over.
exec 2>/dev/null
kill "$1"
exec 9<>@stage@/held 8<@stage@/command
@handshake.sh@ && command -p cat <&8
