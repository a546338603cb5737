# Runs the command in zsh. The shell keeps a copy of what `9>&-` closes, which no program inherits.
#
# zsh can leave `$?` at 0 after an interrupted loop, so Ctrl-C is reported here.
{
    @source.sh@ 9>&-
} always {
    { if (( TRY_BLOCK_INTERRUPT > 0 )); then _tmuxkit=130; @report.sh@; fi; } 2>/dev/null
}
