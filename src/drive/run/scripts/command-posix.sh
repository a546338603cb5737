# shellcheck shell=sh source=/dev/null
# Runs the command in a POSIX shell. The shell keeps a copy of what `9>&-` closes, which no program
# inherits.
#
# In BusyBox's ash, whatever name that was started by, `command` also catches the error of a child
# that finds its terminal gone, and that child then spins for ever. So there an error ends the
# script, like Ctrl-C.
if { \command test /proc/self/exe -ef /bin/busybox && \command test -f /dev/./fd/8; } 2>/dev/null
then
    \. /dev/./fd/8 9>&-
else
    @source.sh@ 9>&-
fi
