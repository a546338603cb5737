# shellcheck shell=sh disable=SC2013,SC2046,SC2086,SC3013
# Prints the process group that is in front on the terminal `$1`, whose first process is `$2`. Then
# come the descriptors of that group which are the terminal, the files that tell what each of its
# threads is doing, and the terminal's modes.
# It runs in `/proc`, and `tk_copy` prints files.
tty=$1 files='' seen=' '
tk_stat() {
    last=
    while read -r line; do last=$line; done <"$1/stat"
    set -- ${last##*") "}
    its_group=${3-} in_front=${6-0}
}
tk_stat "$2"
group=$in_front left="$2 $in_front"
printf '%s\000' "$group"
while set -- $left && [ $# -gt 0 ]; do
    left=
    for p; do
        case $seen in *" $p "*) continue ;; esac
        seen="$seen$p " files="$files $p/stat"
        its_group=
        tk_stat "$p"
        for thread in "$p"/task/*; do
            children=
            read -r children <"$thread/children"
            left="$left $children" files="$files $thread/children"
            [ "$its_group" != "$group" ] ||
                files="$files $thread/stat $thread/syscall $thread/wchan"
        done
        [ "$its_group" = "$group" ] || continue
        has_it=
        for fd in "$p"/fd/*; do
            if [ "$fd" -ef "$tty" ] || [ "$fd" -ef /dev/tty ]; then
                printf '%s ' "$fd"
                has_it=yes
            fi
        done
        [ ! "$has_it" ] || files="$files $p/fdinfo/*"
    done
done 2>/dev/null
printf '\000'
tk_copy $files
printf '\000'
(stty -a <"$tty") || :
