# shellcheck shell=sh
# Has the terminal print lines as they are, which a full-screen program that was killed has not.
# Not every `stty` knows the modes in the second command.
{
    \command -p stty opost onlcr || @builtin@ :
    \command -p stty -ocrnl -olcuc || @builtin@ :
} 2>/dev/null
