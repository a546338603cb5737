//! What `run` does alike in every shell.
//!
//! Each function here is one behaviour. The macro at the end makes it a test in a module for each
//! shell, such as `run::shells::zsh::ctrl_z_stops_a_program`.

use std::thread;

use crate::fixture::*;

/// An interactive shell in a pane of 40 columns, on a server of its own.
struct Shell {
    name: &'static str,
    pane: Pane,
    _server: TestServer,
}

impl Shell {
    fn start(name: &'static str, startup: &str) -> Outcome<Self> {
        let server = TestServer::new()?;
        let pane = super::shell(&server, name, startup)?;
        Ok(Self {
            name,
            pane,
            _server: server,
        })
    }

    /// Whichever of two spellings of a command this shell understands.
    fn spelling<'a>(&self, posix: &'a str, fish: &'a str) -> &'a str {
        if self.name == "fish" { fish } else { posix }
    }

    /// Asserts that a command ends with this status, and that this is all of its output.
    #[track_caller]
    fn check(&self, command: &str, status: i32, output: &str) -> Outcome {
        let ran = self.pane.run(command)?;
        assert_eq!(ran.output, output, "{command}");
        assert_eq!(ran.status, status, "{command}");
        assert!(!ran.truncated, "{command}");
        Ok(())
    }

    /// Runs a command that prints `started` and then blocks, and presses `key` once it has printed.
    fn interrupt(&self, command: &str, key: Key) -> Outcome<RunOutput> {
        self.pane.wait_for_shell(LONG)?;
        let cursor = self.pane.output_cursor()?;
        thread::scope(|scope| {
            let running = scope.spawn(|| self.pane.run(command));
            let started = Wait::text("started").since(&cursor);
            self.pane.wait_for(started, LONG)?;
            self.pane.send_keys([key])?;
            Ok(running.join().unwrap()?)
        })
    }

    /// Asserts that Ctrl-C ends such a command, and that the shell can be used afterwards.
    fn check_ctrl_c(&self, command: &str) -> Outcome {
        let ran = self.interrupt(command, Key::Ctrl('c'))?;
        assert_eq!(ran.status, 130, "{ran:?}");
        assert!(ran.output.as_bytes().starts_with(b"started\n"), "{ran:?}");
        // The terminal may echo `^C` on a second line.
        assert!(ran.output.lines().count() <= 2, "{ran:?}");
        self.check("echo usable", 0, "usable\n")
    }
}

fn a_slow_start_up_file_is_waited_for(name: &'static str) -> Outcome {
    // That is longer than the second for which `run` puts up with any other program in front.
    let shell = Shell::start(name, "echo Welcome; sleep 1.3\n")?;
    shell.check("true", 0, "")
}

fn the_status_is_the_commands_own(name: &'static str) -> Outcome {
    let shell = Shell::start(name, "")?;
    shell.check("true", 0, "")?;
    shell.check("", 0, "")?;
    shell.check("false", 1, "")?;
    shell.check("sh -c 'echo out; echo err >&2; exit 42'", 42, "out\nerr\n")
}

fn the_output_is_exactly_what_was_printed(name: &'static str) -> Outcome {
    let shell = Shell::start(name, "")?;
    shell.check("printf 'no newline'", 0, "no newline")?;
    shell.check(r"printf '\n\na\n\n'", 0, "\n\na\n\n")?;
    // One line wraps, and the other just fills its row.
    for width in [100, 40] {
        let line = "x".repeat(width);
        shell.check(&format!("echo {line}"), 0, &format!("{line}\n"))?;
    }
    // An escape sequence that is left open must not swallow what the shell prints next.
    shell.check(r"printf '\033]unterminated'", 0, "")
}

fn the_command_arrives_as_written(name: &'static str) -> Outcome {
    let shell = Shell::start(name, "")?;
    let special = r#"echo 'é日本 #{pid} hi! 100%;' "it's" # a comment"#;
    shell.check(special, 0, "é日本 #{pid} hi! 100%; it's\n")?;
    let several_lines = "echo one\r\n\techo two \\\nthree\r\n";
    shell.check(several_lines, 0, "one\ntwo three\n")?;
    // A terminal would cut a line of this length if it were typed.
    let long = format!("echo {} | wc -c | tr -d ' '", "y".repeat(6000));
    shell.check(&long, 0, "6001\n")
}

fn the_directory_variables_and_functions_last(name: &'static str) -> Outcome {
    let shell = Shell::start(name, "")?;
    shell.check("cd /usr; export KEPT='a b'", 0, "")?;
    shell.check("echo $PWD $KEPT", 0, "/usr a b\n")?;
    let define = shell.spelling(
        "plain=1; f() { echo f$plain; }",
        "set plain 1; function f; echo f$plain; end",
    );
    shell.check(define, 0, "")?;
    shell.check("f", 0, "f1\n")
}

fn a_broken_command_gives_a_status_and_a_message(name: &'static str) -> Outcome {
    let shell = Shell::start(name, "")?;
    for broken in ["echo 'unclosed", "if then", "echo )", "no-such-program"] {
        let ran = shell.pane.run(broken)?;
        assert_ne!(ran.status, 0, "{broken}: {ran:?}");
        assert!(!ran.output.is_empty(), "{broken}: {ran:?}");
    }
    shell.check("echo usable", 0, "usable\n")
}

fn half_typed_text_is_dropped(name: &'static str) -> Outcome {
    let shell = Shell::start(name, "")?;
    shell.pane.wait_for_shell(LONG)?;
    // The second moves the cursor left, and the third has the shell ask for another line.
    for unfinished in ["echo half typed", "echo half\x1b[D\x1b[D", "echo 'open\r"] {
        shell.pane.send_text(unfinished)?;
        let ran = shell.pane.run("echo whole")?;
        assert_eq!(ran.output, "whole\n", "{unfinished:?}");
    }
    Ok(())
}

fn waiting_for_the_shell_outlasts_a_typed_command(name: &'static str) -> Outcome {
    let shell = Shell::start(name, "")?;
    shell.check("cd /usr", 0, "")?;
    for n in 0..3 {
        // `$PWD` tells the command's output from the echo of its line.
        let line = format!("sleep 0.05; echo slept$PWD/{n}");
        shell.pane.send_line(line)?;
        shell.pane.wait_for_shell(LONG)?;
        assert_contains(shell.pane.capture()?, &format!("slept/usr/{n}"));
    }
    Ok(())
}

fn a_background_job_is_not_waited_for(name: &'static str) -> Outcome {
    let shell = Shell::start(name, "")?;
    let started = shell.pane.run("sleep 100 >/dev/null 2>&1 &")?;
    assert_eq!(started.status, 0, "{started:?}");
    // The job inherits the shell's descriptors, and must not make a later run seem to go on.
    shell.check_ctrl_c("sh -c 'echo started; exec sleep 100'")?;
    // `kill` succeeds only if the job is still there.
    let killed = shell
        .pane
        .run(shell.spelling("kill $!", "kill $last_pid"))?;
    assert_eq!(killed.status, 0, "{killed:?}");
    Ok(())
}

fn ctrl_c_ends_a_program(name: &'static str) -> Outcome {
    Shell::start(name, "")?.check_ctrl_c("sh -c 'echo started; exec sleep 100'")
}

fn ctrl_c_ends_a_loop_in_the_shell_itself(name: &'static str) -> Outcome {
    skip_unless!(
        !is_busybox(name),
        "BusyBox's shell now and then misses Ctrl-C there, even in a typed loop"
    );
    Shell::start(name, "")?.check_ctrl_c(super::endless_loop(name))
}

fn ctrl_c_ends_a_loop_of_programs(name: &'static str) -> Outcome {
    let shell = Shell::start(name, "")?;
    shell.check_ctrl_c(shell.spelling(
        "while :; do sh -c 'echo started; exec sleep 100'; done",
        "while true; sh -c 'echo started; exec sleep 100'; end",
    ))
}

fn ctrl_z_stops_a_program(name: &'static str) -> Outcome {
    let is_openbsds = cfg!(target_os = "openbsd") && name == "sh";
    skip_unless!(!is_openbsds, "this shell then has the status 0");
    let shell = Shell::start(name, "")?;
    let ran = shell.interrupt("sh -c 'echo started; exec sleep 100'", Key::Ctrl('z'))?;
    // The status is 128 plus the signal's number, which differs between systems.
    assert!(ran.status > 128, "{ran:?}");
    Ok(())
}

fn a_job_can_be_interrupted_as_soon_as_it_has_started(name: &'static str) -> Outcome {
    let shell = Shell::start(name, "")?;
    for _ in 0..3 {
        let job = shell.pane.start("sleep 100")?;
        job.interrupt()?;
        assert_eq!(job.wait(LONG)?.status, 130);
    }
    shell.check("echo usable", 0, "usable\n")
}

fn a_job_ends_with_nobody_waiting_for_it(name: &'static str) -> Outcome {
    let shell = Shell::start(name, "")?;
    let token = shell.pane.start("sh -c 'echo out; exit 7'")?.token()?;
    shell.pane.wait_for_shell(LONG)?;
    let ran = shell.pane.server().resume(&token)?.wait(LONG)?;
    assert_eq!((ran.status, ran.output.to_str()), (7, Some("out\n")));
    Ok(())
}

fn the_command_gets_none_of_our_descriptors(name: &'static str) -> Outcome {
    // From 10 up, a shell keeps copies of those that it has closed for a while.
    let open = "sh -c 'for n in 7 8 9 10 11 12 13 14; do test ! -e /dev/fd/$n || echo $n; done'";
    Shell::start(name, "")?.check(open, 0, "")
}

fn the_command_reads_the_shells_own_terminal(name: &'static str) -> Outcome {
    let shell = Shell::start(name, "")?;
    let tty = shell.pane.format("#{pane_tty}")?;
    shell.check("tty", 0, &format!("{tty}\n"))
}

fn a_command_may_end_in_exec(name: &'static str) -> Outcome {
    let shell = Shell::start(name, "")?;
    // In fish, `exec` always takes a program.
    shell.check(shell.spelling("exec 3>file", "true"), 0, "")?;
    let write = shell.spelling("echo kept >&3", "echo kept >file");
    shell.check(&format!("{write}; cat file"), 0, "kept\n")?;
    let replaced = shell.pane.run("exec sh")?;
    assert_eq!(replaced.status, 0, "{}", shell.pane.capture()?);
    shell.check("echo $((6 * 7))", 0, "42\n")
}

/// Makes a module for each shell, with a test for each behaviour.
macro_rules! test_in {
    ([$($shell:ident),*], $behaviours:tt) => {
        $(test_in!($shell, $behaviours);)*
    };
    ($shell:ident, [$($behaviour:ident,)*]) => {
        mod $shell {
            $(
                #[test]
                fn $behaviour() -> crate::fixture::Outcome {
                    skip_unless_installed!(stringify!($shell));
                    super::$behaviour(stringify!($shell))
                }
            )*
        }
    };
}

test_in!(
    [sh, dash, bash, zsh, fish],
    [
        a_slow_start_up_file_is_waited_for,
        the_status_is_the_commands_own,
        the_output_is_exactly_what_was_printed,
        the_command_arrives_as_written,
        the_directory_variables_and_functions_last,
        a_broken_command_gives_a_status_and_a_message,
        half_typed_text_is_dropped,
        waiting_for_the_shell_outlasts_a_typed_command,
        a_background_job_is_not_waited_for,
        ctrl_c_ends_a_program,
        ctrl_c_ends_a_loop_in_the_shell_itself,
        ctrl_c_ends_a_loop_of_programs,
        ctrl_z_stops_a_program,
        a_job_can_be_interrupted_as_soon_as_it_has_started,
        a_job_ends_with_nobody_waiting_for_it,
        the_command_gets_none_of_our_descriptors,
        the_command_reads_the_shells_own_terminal,
        a_command_may_end_in_exec,
    ]
);
