# shellcheck shell=sh disable=SC2094
# Succeeds once the command has been handed over on descriptor 8. Each byte that it writes to
# descriptor 9 wakes the caller.
#
# Opening a FIFO both ways cannot block. With that closed again, the caller is its only writer. A
# shell would keep a copy if the closing were one more redirection of the block.
@printf@ 'ready\n' >>@stage@/log && @printf@ . >&9 &&
    { @close7@; @builtin@ read -r _tmuxkit; } 7<>@stage@/go <@stage@/go &&
    @printf@ 'begun\n' >>@stage@/log && @printf@ . >&9
