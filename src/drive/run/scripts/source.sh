# shellcheck shell=sh
# Runs what is on descriptor 8. In a POSIX shell, `command` also keeps a syntax error from ending
# the script. FreeBSD has no `/dev/fd/8`. The dot keeps zsh from testing the descriptor instead.
if { @builtin@ test -f /dev/./fd/8; } 2>/dev/null; then
    @builtin@ \. /dev/./fd/8
else
    @builtin@ eval "$(\command -p cat <&8)"
fi
