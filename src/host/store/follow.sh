# shellcheck shell=sh disable=SC2154
# Holds the store `$1` open, and prints a dot, or a dash if it has gone. Then each line of stdin
# names a segment and how much of it to pass over, and the rest is printed as it grows. A line comes
# only once the whole of the segment before has been received.
#
# It is a subshell, so that it sees the end of stdin even if the shell is killed.
(
    exec 2>/dev/null
    if ! { cd "$1" && [ -p requests ] && command exec 7<>requests; }; then
        printf -
        exit
    fi
    if tail -s 0.02 /dev/null; then
        follow() { exec tail -s 0.02 -f -c +$(($2 + 1)) "$1"; }
    elif tail -s 1 /dev/null; then
        # BusyBox's would look only once a second.
        follow() {
            exec <"$1"
            dd bs=1 skip="$2" count=0
            while dd bs=65536; do sleep 0.02; done
        }
    else
        follow() { exec tail -f -c +$(($2 + 1)) "$1"; }
    fi
    printf .
    copier=
    end() { [ ! "$copier" ] || { kill -KILL "$copier"; wait; }; }
    while read -r name skipped; do
        end
        follow "$name" "$skipped" 7<&- &
        copier=$!
    done
    end
)
exit
