# shellcheck shell=sh
# What a POSIX shell, bash or zsh sources to run one job. It is one block, so that the shell has
# read all of it before the stage can go. Each `2>/dev/null` keeps a shell's trace out of the
# job's output.
{
    @repair.sh@
    # ksh makes its pipes from sockets.
    if {
        @builtin@ test -p /dev/fd/1 -o -S /dev/fd/1 || @builtin@ test -p /dev/fd/2 -o -S /dev/fd/2
    } && @builtin@ test ! /dev/fd/1 -ef /dev/fd/2; then
        @printf@ 'split\n' >>@stage@/log
    fi
    # Output that goes through a program such as `tee` comes late, so the markers follow it.
    if @builtin@ test -p /dev/fd/1 -o -S /dev/fd/1; then
        @printf@ @start@
    else
        @printf@ @start@ >/dev/tty
    fi
    # A POSIX shell keeps what the typed line assigns in front of `.`, under one of these names.
    if { @handshake.sh@ && @builtin@ unset i_tmuxkit _tmuxkit; } 2>/dev/null; then
        @command@
        # The command has kept its own status there, if it came to its end.
        { _tmuxkit=${_tmuxkit-$?}; @report.sh@; } 2>/dev/null
    else
        @builtin@ unset i_tmuxkit _tmuxkit
    fi
} 9<>@stage@/held 8<@stage@/command
