# shellcheck shell=sh disable=SC2094,SC2154
# Keeps a store. tmux runs it in the store's folder, with the pane's output as stdin. The variables
# `first`, `segment`, `for_a_log` and `for_watches` are set before it.
#
#     tmux -> tee -> data -> the writer -> segments
#                 -> copy -> the sink   -> a file, or nowhere
#
# No copier can be stopped and started again without the risk of losing what it has just read. So
# the copy is always made, and only a sink that throws it away is ever replaced.
umask 077
# A signal for all of the daemon's processes must leave these to clear up. They end when it does.
trap '' HUP INT TERM
for tool in dd rm sleep tee wc; do
    command -v $tool || { true >no-$tool; exit; }
done

# Removes each segment that holds none of the bytes which are to be kept.
trim() {
    read -r bytes <keep || return
    set -- [0-9]*
    for newest; do :; done
    while [ $# -gt 1 ] && [ $(($2 + bytes)) -le "$newest" ]; do
        rm -f "$1"
        shift
    done
}

# `dd` counts reads, however short, so the size is looked at only now and then. After a failure the
# output is still taken, or the daemon would keep it.
write() {
    name=$first size=0
    while dd bs=8192 count=256 >>"$name" && now=$(wc -c <"$name"); do
        [ $((now)) -gt "$size" ] || return
        size=$((now))
        if [ "$size" -ge "$segment" ]; then
            name=$((name + size)) size=0
            true >>"$name"
            trim
        fi
    done
    rm -f sound
    dd bs=65536
}

# Gives the readers ten seconds to come to the end.
linger() {
    rm -f open
    for pause in 0.002 0.01 0.04 0.2 0.25 0.5 1 1 1 1 1 1 1 1 1; do
        [ -e kept ] || return
        sleep $pause
    done
    echo quit 1<>requests
    # That is for a keeper which has been killed.
    [ -e kept ] && sleep 1 && [ -e kept ] && rm -f kept && rm -rf "$PWD"
}

drain() {
    exec dd bs=65536 <&5
}

copy() {
    dd bs=65536 <&5 >>"$file"
    drain
}

# Replaces the sink with the command `$1`. If `$2` is `lasting`, the sink holds `requests` open, so
# that the store needs no reader until the output ends.
sink() {
    [ "$file_has_begun" ] && return
    kill -KILL "$sink"
    wait "$sink"
    [ "$2" = lasting ] && exec 4<>requests
    $1 &
    sink=$!
    exec 4<&-
}

# Each FIFO is opened both ways first, so that nothing blocks.
exec 3<&0 4<>requests <requests 4<>copy 5<copy 6>copy 4<>data 8<data 7>data 4<&-
tee data <&3 >&6 5<&- 8<&- &
tee=$!
exec 3<&- 6<&- 7<&-
{ exec <&8 5<&- 8<&-; write; linger; } &
writer=$!
exec 8<&-
drain &
sink=$!
echo $writer >writer

# `requests` ends when nobody has it open, as when the readers have been killed. It does not while
# a child of one has a copy, so they are counted too.
readers=0 wanted=$for_a_log bytes=$for_watches file_has_begun=
while read -r request ticket number; do
    case $request in
        join) readers=$((readers + 1)) ;;
        leave) readers=$((readers - 1)) ;;
        log) true >log && sink drain lasting ;;
        keep) wanted=$number ;;
        stop) rm -f log; wanted=$for_a_log; sink drain ;;
        copy)
            # shellcheck source=/dev/null
            [ ! "$file_has_begun" ] && . "./$ticket" && true >"copy-$ticket" &&
                sink copy lasting && file_has_begun=yes
            ;;
        quit) break ;;
    esac
    if [ -e log ]; then
        now=$wanted
    elif [ $readers -gt 0 ]; then
        now=$for_watches
    elif [ "$file_has_begun" ]; then
        now=0
    else
        break
    fi
    [ "$now" = "$bytes" ] || { echo "$now" >keep; bytes=$now; (trim); }
    rm -f "$ticket"
done

# Only `tee` has the pane's pipe, so tmux closes that before the folder goes.
kill -KILL $tee
wait $tee
rm -f kept
wait $writer
# A caller can add a ticket while the folder is being emptied.
rm -rf "$PWD" || rm -rf "$PWD"
wait
