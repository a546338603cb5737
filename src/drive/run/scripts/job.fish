# What fish sources to run one job. It lets no function be called `set`, `status` or `test`.
set -e i_tmuxkit _tmuxkit
# fish gives no status for a job that Ctrl-Z has stopped, so those are counted.
set -l __tmuxkit_stopped (builtin jobs | builtin string match -e stopped | builtin count)
# It drops job control while sourcing, and tmux would then not see what is in front.
set -l __tmuxkit_jobs (status is-interactive-job-control; and builtin echo yes)
set -q __tmuxkit_jobs[1]; and status job-control full
# It cannot open a FIFO without waiting for the other end. So `sh` does the handshake, and provides
# a reader on `held` until fish has that open. The reader is then killed, because one that started
# late would wait for ever for fish to come back.
set -l __tmuxkit_reader (command /bin/sh -c '(exec >/dev/null 2>&1; read -r _ <"$1") & echo $!' sh @stage@/held)
set -l __tmuxkit_opened
begin
    set __tmuxkit_opened yes
    builtin printf @start@ >/dev/tty
    if set -l __tmuxkit_text (command /bin/sh -c @receive.sh@ sh $__tmuxkit_reader | builtin string collect -N)
        builtin eval $__tmuxkit_text
        set -l ended $status
        test (builtin jobs | builtin string match -e stopped | builtin count) -gt $__tmuxkit_stopped; and set ended 148
        test -d @stage@; and builtin echo $ended >>@stage@/log
        builtin printf @end@ $ended >/dev/tty
    end
    # It keeps a block's file open even once the redirection is replaced.
end 2>@stage@/held 2>&1
set -q __tmuxkit_opened[1]; or command /bin/sh -c 'kill "$1" 2>/dev/null' sh $__tmuxkit_reader
set -q __tmuxkit_jobs[1]; and status job-control interactive
builtin true
