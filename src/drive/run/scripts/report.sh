# shellcheck shell=sh disable=SC2154
# Reports the status that is in `_tmuxkit`. The last marker has it too, in case the command has
# removed the stage.
@printf@ '%s\n' "$_tmuxkit" >>@stage@/log
if @builtin@ test -p /dev/fd/1 -o -S /dev/fd/1; then
    @printf@ @end@ "$_tmuxkit"
else
    @printf@ @end@ "$_tmuxkit" >/dev/tty
fi
@builtin@ unset _tmuxkit
