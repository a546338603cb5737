#!/bin/sh
# Stands in for the user's shell, to which ssh gives `-c 'exec COMMAND'` to reach a jump host. If
# that command is an ssh, it is kept from becoming a master. The user's own sessions would join such
# a master, and would end with our connection.
line=${2#exec }
program=${line%% *}
case $2:$program in
    'exec '*:ssh | 'exec '*:*/ssh) set -- -c "exec $program -o ControlMaster=no${line#"$program"}" ;;
esac
exec @shell@ "$@"
