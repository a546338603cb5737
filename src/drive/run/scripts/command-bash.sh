# shellcheck shell=bash
# Runs the command in bash. The shell keeps a copy of what `9>&-` closes, which no program inherits.
#
# bash 3.2, which macOS has, hides only its copies of the standard descriptors from programs. So
# there the FIFO is stdin for an instant, while descriptor 7 stands in for that.
if { \command test "${BASH_VERSINFO-}" = 3; } 2>/dev/null; then
    # shellcheck disable=SC2261
    { { \exec 7<&- 9>&-; } 2>/dev/null; @source.sh@; } 7<&0 <&9 <&7
else
    @source.sh@ 9>&-
fi
