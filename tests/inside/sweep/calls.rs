//! Every public call that reaches tmux, with arguments that make it work.
//!
//! A module is named for a type, and a test for its method. A method with several ways through it
//! has more tests, with longer names.

use std::time::Duration;

use super::scene::command;
use super::{Case, Evidence};
use crate::command::Operate;
use crate::*;

/// Declares tests. Each has its [`Evidence`], its name, perhaps some statements that prepare the
/// [`Scene`](super::scene::Scene), and the call.
macro_rules! calls {
    ($scene:ident; $($type:ident { $(
        $(#[$only:meta])? $evidence:ident $name:ident $({ $($prepare:tt)* })? => $call:expr;
    )* })*) => {$(
        mod $type {
            #[allow(unused_imports, reason = "a module may have tests only with some feature")]
            use super::*;
            $(
                #[test]
                #[ignore = "the sweep takes minutes"]
                $(#[$only])?
                fn $name() -> Result<()> {
                    let case = Case {
                        name: concat!(stringify!($type), "::", stringify!($name)),
                        evidence: Evidence::$evidence,
                        prepares: !stringify!($($($prepare)*)?).is_empty(),
                        play: |$scene| {
                            $($($prepare)*)?
                            $scene.trial(|| $call)
                        },
                    };
                    case.sweep()
                }
            )*
        }
    )*};
}

const CAT: [&str; 2] = ["cat", "-u"];
const SHORT: Duration = Duration::from_millis(1);
/// A job that ends at once, and whose effect tmux shows.
const RETITLE: &str = r"printf '\033]2;ran\007'; echo ready";
/// A job that goes on until it is interrupted, which tmux then shows.
const LASTING: &str =
    r#"sh -c 'trap "printf \"\033]2;cut\007\"; exit" INT; echo ready; read line'"#;
/// A program that asks for a secret. tmux shows that it got one.
const ASKING: &str =
    r"stty -echo; printf 'ready\nPIN:'; read pin; printf '\033]2;%s\007' $pin; exec cat";
const TAKING_KEYS: &str = "stty -icanon; echo ready; exec dd of=/dev/null";
const WAITING: &str = "echo ready; exec cat";
#[cfg(feature = "screen")]
const TRACKING: &str = r"printf '\033[?1000h\033[?1004h\033[?1006hready'; exec dd of=/dev/null";

fn mark() -> Command {
    command("set-option -ga @set +")
}

fn side_by_side() -> LayoutTree {
    LayoutTree::row([(1, LayoutTree::Pane), (1, LayoutTree::Pane)])
}

/// What the first wait of `waits` to end gives.
fn next_of(waits: &mut WaitSet<()>, timeout: Duration) -> Result<Option<Done>> {
    waits.next(timeout)?.map(|((), done)| done).transpose()
}

calls! {
    s;
    server {
        Result access_list => s.server.access_list();
        Change batch => Result::<Vec<_>>::from_iter(s.server.batch([mark(), mark()]));
        None clear_prompt_history => s.server.clear_prompt_history();
        Result caller => s.caller().and_then(|caller| caller.pane());
        Result client_named { let name = s.client()?.name().clone(); } => s.server.client_named(name);
        Result clients { s.client()?; } => s.server.clients();
        Change cmd => s.server.cmd(mark());
        Result events => s.server.events().map(drop);
        Change find_or_create_session => s.server.find_or_create_session("new");
        Result format => s.server.format("#{@set}");
        Change grant_access => s.server.grant_access("nobody", Access::ReadOnly);
        Change group => s.server.group([mark(), command("run-shell true"), mark(), mark()]);
        Change if_shell => s.server.if_shell("true", mark(), None);
        Result info => s.server.info();
        Result is_alive => s.server.is_alive();
        Change kill => s.server.kill();
        None lock => s.server.lock();
        Result messages { s.client()?; } => s.server.messages().map(|log| log.is_empty());
        Change new_session => s.server.new_session("new");
        Change new_session_in_steps => {
            let new = NewSession::named("new").size(90, 30).window_index(5).tag("tag", "x");
            s.server.new_session(new.dir(s.dir()).argv(CAT).drain_on_exit())
        };
        Change new_session_grouped => {
            s.server.new_session(NewSession::named("new").grouped_with(&s.session).tag("tag", "x"))
        };
        Change new_session_in_a_group => s.server.new_session(NewSession::named("new").in_group("g"));
        Change new_session_with_no_daemon { s.witness.kill()?; } => {
            // A new daemon would name the window after whatever it finds running there.
            s.server.new_session(NewSession::named("new").window_name("first"))
        };
        Result pane => s.server.pane(s.pane.id());
        Result panes => s.server.panes();
        Result prompt_history => s.server.prompt_history();
        Result query => s.server.query(PaneInfo::index().eq(1));
        Result query_with => s.server.query_with(PaneInfo::index().eq(1), ["#{@set}"]);
        Result resume { let token = s.pane.token()?; } => s.server.resume(&token);
        Change revoke_access { s.witness.grant_access("nobody", Access::ReadOnly).ok(); } => {
            s.server.revoke_access("nobody")
        };
        Result run_shell => s.server.run_shell("echo ran; exit 3");
        Result session => s.server.session(s.session.id());
        Result session_named => s.server.session_named("work");
        Result sessions => s.server.sessions();
        Result snapshot => s.server.snapshot().map(|snapshot| snapshot.panes().len());
        Change source_file {
            let file = s.dir().join("more.conf");
            s.witness.run_shell(format!("echo 'set -ga @set +' >{}", file.display()))?;
        } => s.server.source_file(&file);
        Result start => s.server.start();
        Result status => s.server.status();
        Result status_with_no_daemon { s.witness.kill()?; } => s.server.status();
        Result user_option => s.server.user_option::<String>("set");
        Result window => s.server.window(s.window.id());
        Result window_named => s.server.window_named("second");
        Result windows => s.server.windows();
    }
    session {
        Result active_link => s.session.active_link();
        Result active_pane => s.session.active_pane();
        None clear_alerts => s.session.clear_alerts();
        Change detach_clients { s.client()?; } => s.other_session.detach_clients();
        Result events => s.session.events().map(drop);
        Result format => s.session.format("#S 100%");
        Result info => s.session.info();
        Change kill => s.session.kill();
        Change kill_others => s.session.kill_others();
        Result link_at => s.session.link_at(2);
        None lock => s.session.lock();
        Change new_window => s.session.new_window("new");
        Change new_window_logged => s.session.new_window(NewWindow::named("new").argv(CAT).logged());
        Change new_window_held => s.session.new_window(NewWindow::named("new").argv(CAT).held());
        Result panes => s.session.panes();
        Change rename => s.session.rename("new");
        Change renumber => s.session.renumber();
        Change select_last { s.tmux("select-window -t work:2")?; } => s.session.select_last();
        Change select_next => s.session.select_next();
        Change select_previous => s.session.select_previous();
        Result token => s.session.token().map(|token| s.witness.resume(&token));
        Result watch_format => s.session.watch_format("#S", SHORT).map(drop);
        Result window_named => s.session.window_named("second");
        Result windows => s.session.windows();
    }
    window {
        Result active_pane => s.window.active_pane();
        Change apply_layout { let layout = side_by_side().fit(80, 24)?; } => {
            s.window.apply_layout(&layout)
        };
        Change arrange => s.window.arrange(&side_by_side());
        Result format => s.window.format("#W");
        Result info => s.window.info();
        Change kill => s.window.kill();
        Result layout => s.window.layout();
        Change link_into => s.window.link_into(&s.other_session, Position::Free);
        Result links => s.window.links();
        Change next_layout => s.window.next_layout();
        Result panes => s.window.panes();
        Change previous_layout { s.tmux("resize-pane -t %0 -y 5")?; } => s.window.previous_layout();
        Change rename => s.window.rename("new");
        Change resize => s.window.resize(60, 20);
        Change respawn => s.window.respawn(Respawn::new().argv(["cat", "-"]));
        Change rotate_down => s.window.rotate_down();
        Change rotate_up => s.window.rotate_up();
        Change select_last_pane { s.tmux("select-pane -t %1")?; } => s.window.select_last_pane();
        Change select_layout => s.window.select_layout(NamedLayout::EvenHorizontal);
        Result session => s.window.session();
        Result token => s.window.token().map(|token| s.witness.resume(&token));
        Change unzoom { s.tmux("resize-pane -Z -t %0")?; } => s.window.unzoom();
        Result watch_format => s.window.watch_format("#W", SHORT).map(drop);
    }
    winlink {
        Change kill_others => s.link.kill_others();
        Change move_to => s.link.move_to(&s.other_session, Position::Free);
        Change select => s.second.select();
        Change swap_with => s.link.swap_with(&s.second);
        Change unlink { s.tmux("link-window -d -s @0 -t other:")?; } => s.link.unlink();
    }
    pane {
        Change break_out => s.pane.break_out(&s.other_session, Position::Free);
        Result capture { s.running(&s.pane, WAITING)?; } => s.pane.capture();
        Result capture_past_a_hook {
            s.running(&s.pane, WAITING)?;
            s.tmux("set-hook -g after-capture-pane 'display-message -p noise'")?;
        } => s.pane.capture();
        Result capture_with => s.pane.capture_with(Capture::new().history());
        Change choose => s.pane.choose(Chooser::Tree);
        None clear_history => s.pane.clear_history();
        #[cfg(feature = "screen")]
        Change click { s.running(&s.keyboard, TRACKING)?; } => s.keyboard.click(Point::new(1, 1));
        Change clock_mode => s.pane.clock_mode();
        Change copy_action { s.tmux("copy-mode -t %0")?; } => {
            s.pane.copy_action(CopyAction::CopySelectionAndLeave)
        };
        Change copy_mode => s.pane.copy_mode();
        Result details => s.pane.details();
        Change even_out { s.tmux("resize-pane -t %0 -y 3")?; } => s.pane.even_out();
        Change find_window => s.pane.find_window("second");
        Change float => s.pane.float(Float::new().argv(CAT));
        Result format => s.pane.format("#D");
        Result info => s.pane.info();
        Result job { s.job(LASTING)?; } => s.pane.job().map(|job| job.is_some());
        Change join => s.stranger.join(&s.pane, Placement::new(Direction::Left).cells(20));
        Change kill => s.pane.kill();
        Change kill_others => s.pane.kill_others();
        Change leave_mode { s.tmux("copy-mode -t %0")?; } => s.pane.leave_mode();
        Change mark => s.pane.mark();
        Result output_cursor => s.pane.output_cursor();
        Change paste => s.keyboard.paste("text");
        Change paste_buffer => s.keyboard.paste_buffer("note");
        Change log => s.pane.log();
        Change log_beside_a_watch { let _watch = s.witness.pane(s.pane.id())?.watch()?; } => {
            s.pane.log()
        };
        #[cfg(feature = "screen")]
        Result mirror => s.pane.mirror().map(|(screen, _)| screen);
        #[cfg(feature = "screen")]
        Result mirror_beside_a_log { s.pane.log()?; } => s.pane.mirror().map(|(screen, _)| screen);
        Change pipe_to_command => s.pane.pipe_to_command("cat >/dev/null");
        Change pipe_to_file => s.pane.pipe_to_file(s.dir().join("log"));
        Result processes => s.pane.processes().map(|processes| processes.len());
        #[cfg(feature = "screen")]
        Result record => s.pane.record("/dev/null").map(drop);
        Change release {
            let held = s.pane.split(Split::new(Direction::Right).argv(CAT).held())?;
        } => held.release();
        Change resize => s.pane.resize(Resize::Height(Size::Cells(5)));
        Result reading { s.at_its_prompt()?; } => s.pane.reading();
        Result repl { s.at_its_prompt()?; } => s.pane.repl(Wait::text("$ ")).map(drop);
        Change respawn => s.pane.respawn(Respawn::new().argv(["cat", "-"]).dir(s.dir()));
        Change run { s.shell()?; } => s.pane.run(Run::new(RETITLE).timeout(s.patience()));
        Change run_logged { s.shell()?; } => s.pane.run(Run::new(RETITLE).logged().timeout(s.patience()));
        Change run_typed { s.shell()?; } => {
            s.pane.run(Run::new(RETITLE).assume_shell().timeout(s.patience()))
        };
        #[cfg(feature = "screen")]
        Result screen { s.running(&s.pane, "printf '¶ ready'; exec cat")?; } => s.pane.screen();
        Change select => s.neighbour.select();
        Change select_keeping_zoom => s.neighbour.select_keeping_zoom();
        Change select_toward => s.pane.select_toward(Direction::Down);
        Change send => {
            let input = Input::new().text("a").key(Key::Escape).text("b");
            s.spending(Duration::from_secs(3));
            s.keyboard.send(input.after_escape(SHORT))
        };
        Change send_bytes => s.keyboard.send_bytes(b"bytes");
        #[cfg(feature = "screen")]
        Change send_focus { s.running(&s.keyboard, TRACKING)?; } => s.keyboard.send_focus(true);
        Change send_keys => s.keyboard.send_keys([Key::Char('a'), Key::Up]);
        Change send_keys_synchronized { s.tmux("set-option -w -t %4 synchronize-panes on")?; } => {
            s.keyboard.send_keys([Key::Char('a')])
        };
        Change send_line => s.keyboard.send_line("line");
        Change send_line_with_pause => s.keyboard.send_line_with_pause("line", s.spending(SHORT));
        #[cfg(feature = "screen")]
        Change send_mouse { s.running(&s.keyboard, TRACKING)?; } => {
            s.keyboard.send_mouse(Mouse::wheel_up(Point::new(1, 1)))
        };
        Change send_prefix => s.keyboard.send_prefix();
        Change send_secret { s.asked(s.running(&s.pane, ASKING)?)?; } => s.pane.send_secret("word");
        Change send_text => s.keyboard.send_text("text");
        Result session => s.pane.session();
        Change set_input => s.pane.set_input(false);
        Change set_title => s.pane.set_title("new");
        Change signal { s.running(&s.pane, WAITING)?; } => s.pane.signal(Signal::Terminate);
        Change split => s.pane.split(Split::new(Direction::Right).cells(20).argv(CAT));
        Change split_kept => s.pane.split(Split::new(Direction::Right).dir(s.dir()).keep_on_exit());
        Change start { s.shell()?; } => s.pane.start(Run::new(RETITLE).timeout(s.patience())).map(drop);
        Change stop_pipe { s.tmux("pipe-pane -t %0 'cat >/dev/null'")?; } => s.pane.stop_pipe();
        Change submit => s.keyboard.submit("line");
        Change submit_as_keys { s.running(&s.keyboard, TAKING_KEYS)?; } => s.keyboard.submit("keys");
        Change swap_keeping_zoom => s.pane.swap_keeping_zoom(&s.neighbour);
        Change swap_with => s.pane.swap_with(&s.stranger);
        Change terminate { s.running(&s.pane, WAITING)?; } => {
            s.pane.terminate(s.spending(Duration::from_secs(10)))
        };
        Result token => s.pane.token().map(|token| s.witness.resume(&token));
        Change unmark { s.tmux("select-pane -m -t %0")?; } => s.pane.unmark();
        Result wait_for { s.running(&s.pane, WAITING)?; } => {
            s.pane.wait_for(Wait::text("ready").on_screen(), s.patience())
        };
        Result wait_for_in_vain => s.pane.wait_for(Wait::text("never").only_new(), s.moment());
        Result wait_for_exit {
            s.running(&s.pane, "echo ready; read line; exit 3")?;
            s.tmux("send-keys -t %0 Enter")?;
            s.witness.pane(s.pane.id())?.wait_for_exit(s.patience())?;
        } => s.pane.wait_for_exit(s.patience());
        Result wait_for_quiet => s.pane.wait_for_quiet(SHORT, s.patience()).map(drop);
        #[cfg(feature = "screen")]
        Result wait_for_screen => s.pane.wait_for_screen(|_| true, s.patience());
        Result wait_for_shell { s.shell()?; } => s.pane.wait_for_shell(s.patience());
        Result wait_for_shell_in_vain => s.pane.wait_for_shell(s.moment());
        Result wait_for_text { s.running(&s.pane, WAITING)?; } => {
            s.pane.wait_for_text("ready", s.patience())
        };
        Result wait_until => s.pane.wait_until(|_| true, s.patience());
        Result watch => s.pane.watch().map(drop);
        Result watch_format => s.pane.watch_format("#D", SHORT).map(drop);
        Result watch_with => s.pane.watch_with(WatchOptions::new()).map(drop);
        Result window => s.pane.window();
        Change zoom => s.pane.zoom();
    }
    job {
        Change interrupt { let job = s.job(LASTING)?; } => job.interrupt();
        Result output { let job = s.job(LASTING)?; } => job.output();
        Result try_wait {
            let job = s.finished_job("echo ready")?;
            s.witness.resume(&job.token()?)?.wait(s.patience())?;
            s.spending(Duration::ZERO);
        } => job.try_wait();
        Result try_wait_in_vain { let job = s.job(LASTING)?; } => job.try_wait();
        Result wait { let job = s.finished_job("echo ready")?; } => job.wait(s.patience());
        Result wait_in_vain { let job = s.job(LASTING)?; } => job.wait(s.moment());
        Result wait_logged { let job = s.finished_job(Run::new("echo ready").logged())?; } => job.wait(s.patience());
        Result wait_or_question { let job = s.asked(s.job(ASKING)?)?; s.slowly(); } => job.wait_or_question(s.patience());
        Result watch { let job = s.job(Run::new(LASTING).logged())?; } => job.watch().map(drop);
    }
    repl {
        Change eval { let repl = s.repl()?; } => repl.eval(RETITLE, s.patience());
        Change interrupt {
            let repl = s.repl()?;
            let pane = s.witness.pane(s.pane.id())?;
            pane.send_line(LASTING)?;
            pane.wait_for_text("ready\n", s.patience())?;
            s.spending(Duration::ZERO);
        } => repl.interrupt();
    }
    output_cursor {
        Result read {
            let mut cursor = s.keyboard.output_cursor()?;
            s.tmux("send-keys -t %4 new Enter")?;
        } => cursor.read().map(|new| (new.text.contains("new"), new.lost));
    }
    wait_set {
        Result next {
            s.running(&s.pane, WAITING)?;
            let mut waits = WaitSet::new();
            waits.exit((), &s.neighbour);
            waits.text((), &s.pane, Wait::text("ready"));
        } => next_of(&mut waits, s.patience());
        Result next_job {
            let mut waits = WaitSet::new();
            waits.job((), &s.finished_job("echo ready")?);
        } => next_of(&mut waits, s.patience());
        Result next_question {
            let (mut waits, job) = (WaitSet::new(), s.asked(s.job(ASKING)?)?);
            // A set rests for a second after each step that hangs, so the first look is taken here.
            assert!(job.wait_or_question(Duration::ZERO).is_err());
            waits.job_or_question((), &job);
            s.slowly();
        } => next_of(&mut waits, s.patience());
        Result next_quiet { let mut waits = WaitSet::new(); waits.quiet((), &s.pane, SHORT); s.slowly(); } => {
            next_of(&mut waits, s.patience())
        };
        Result text { let mut waits = WaitSet::new(); } => {
            waits.text((), &s.pane, Wait::text("never").only_new());
            next_of(&mut waits, Duration::ZERO)
        };
    }
    client {
        None close_popup { let client = s.client()?; } => client.close_popup();
        Result confirm { let client = s.client()?; } => client.confirm("sure?", s.moment());
        None copy_to_clipboard { let client = s.client()?; } => client.copy_to_clipboard("note");
        Change detach { let client = s.client()?; } => client.detach();
        Result format { let client = s.client()?; } => client.format("#S 100%");
        Result info { let client = s.client()?; } => client.info();
        None lock {
            s.tmux("set-option -g lock-command true")?;
            let client = s.client()?;
        } => client.lock();
        Result menu { let client = s.client()?; } => client.menu("pick", ["one"], s.moment());
        None message { let client = s.client()?; } => client.message("hello");
        Result popup { let client = s.client()?; } => {
            client.popup(Popup::new().shell("exit 3").dir(s.dir()), s.patience())
        };
        Result prompt { let client = s.client()?; } => client.prompt("name?", s.moment());
        None refresh { let client = s.client()?; } => client.refresh();
        None refresh_status { let client = s.client()?; } => client.refresh_status();
        None show_pane_numbers { let client = s.client()?; } => client.show_pane_numbers();
        Unsure suspend { let client = s.client()?; } => client.suspend();
        Change switch_to { let (client, session) = (s.client()?, s.keyboard.session()?); } => {
            client.switch_to(&session)
        };
        Change switch_to_pane { let client = s.client()?; } => client.switch_to_pane(&s.keyboard);
        Change switch_to_shared_window {
            s.tmux("link-window -d -s @1 -t other:")?;
            let client = s.client()?;
        } => client.switch_to_window(&s.second.window);
        Change switch_to_window { let (client, window) = (s.client()?, s.keyboard.window()?); } => {
            client.switch_to_window(&window)
        };
    }
    buffers {
        Change append => s.server.buffers().append("note", b"with \0");
        Change delete => s.server.buffers().delete("note");
        Result get => s.server.buffers().get("note");
        Result list => s.server.buffers().list();
        Change load { s.witness.buffers().save("note", s.file())?; } => {
            s.server.buffers().load("new", s.file())
        };
        Change push => s.server.buffers().push("new");
        Change rename => s.server.buffers().rename("note", "new");
        Change save => s.server.buffers().save("note", s.file());
        Change set => s.server.buffers().set("note", "new");
    }
    channel {
        None signal => s.server.channel("c").signal();
        None wait { s.witness.channel("c").signal()?; } => s.server.channel("c").wait(s.patience());
        Result wait_in_vain { let channel = s.server.channel("c"); } => channel.wait(s.moment());
    }
    options {
        Result all => s.server.session_options().all().map(|all| all.len());
        Change append => s.server.session_options().append("@set", "+");
        Result array => s.server.options().array("command-alias");
        Result get => s.pane.options().get::<bool>("remain-on-exit");
        Result get_local => s.server.session_options().get_local::<String>("@set");
        Change set => s.pane.options().set("remain-on-exit", true);
        Change unset => s.server.session_options().unset("@set");
    }
    hooks {
        Change append => s.session.hooks().append("alert-bell", mark());
        Change ensure => s.session.hooks().ensure("alert-bell", "swept", mark());
        Change fire => s.session.hooks().fire("alert-bell");
        Result list => s.session.hooks().list();
        Change set => s.session.hooks().set("alert-bell", mark());
        Change unset => s.session.hooks().unset("alert-bell");
    }
    environment {
        Result all => s.session.environment().all();
        Result get => s.session.environment().get("SWEPT");
        Change mark_removed => s.session.environment().mark_removed("SWEPT");
        Change set => s.session.environment().set("SWEPT", "new");
        Change set_hidden => s.session.environment().set_hidden("SWEPT", "new");
        Change unset => s.session.environment().unset("SWEPT");
    }
    bindings {
        Change bind { s.bind(["a", "b"])?; } => {
            s.server.bindings("swept").bind(Key::Char('c'), mark())
        };
        Result list => s.server.bindings("root").list();
        Change unbind { s.bind(["a", "b", "c"])?; } => s.server.bindings("swept").unbind(Key::Char('c'));
    }
    log {
        Result end { let log = s.pane.log()?; } => log.end();
        Change keep { let log = s.pane.log()?; } => log.keep(5);
        Change stop { let log = s.pane.log()?; } => log.stop();
        Result watch_from { let log = s.pane.log()?; } => log.watch_from(0).map(drop);
    }
    recording {
        #[cfg(feature = "screen")]
        Change finish { let recording = s.pane.record("/dev/null")?; } => recording.finish();
    }
    format_watch {
        Result try_recv {
            let mut watch = s.pane.watch_format("#{@set}", SHORT)?;
            watch.recv_timeout(s.patience())?;
            s.tmux("set-option -g @set new")?;
            // A look is due only once the interval has passed.
            s.witness.deadline(SHORT).sleep();
        } => watch.try_recv();
        Result recv_timeout { let mut watch = s.pane.watch_format("#D", SHORT)?; } => {
            watch.recv_timeout(s.patience())?;
            watch.recv_timeout(s.moment())
        };
    }
}
