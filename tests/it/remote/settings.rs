//! However the user has set up ssh or the launcher, calls work and their own sessions go on.

use std::os::unix::fs::PermissionsExt;
use std::thread;

use super::*;

fn add_to_config(sshd: &Sshd, lines: &str) -> Outcome {
    let config = fs::read_to_string(sshd.config())?;
    Ok(fs::write(sshd.config(), format!("{config}{lines}\n"))?)
}

#[test]
fn a_config_that_is_meant_for_tunnels_changes_nothing() -> Outcome {
    skip_without_sshd!();
    let (owner, _) = session()?;
    let sshd = Sshd::start("")?;
    let theirs = "IgnoreUnknown UseKeychain\nUseKeychain yes";
    let tunnel = "SessionType none\nStdinNull yes\nForkAfterAuthentication yes";
    add_to_config(&sshd, &format!("{theirs}\n{tunnel}"))?;
    for transport in TRANSPORTS {
        let server = through(&sshd, &owner, transport).build()?;
        assert_eq!(server.run_shell("echo there")?.output, "there\n");
    }
    Ok(())
}

#[test]
fn the_ssh_for_a_jump_host_never_becomes_the_users_master() -> Outcome {
    skip_without_sshd!();
    let (owner, _) = session()?;
    for way in [
        "ProxyJump jump",
        "ProxyJump jump,second",
        "ProxyCommand ssh -F CONFIG -W %h:%p jump",
    ] {
        let sshd = Sshd::start("")?;
        let masters = sshd.dir.path().join("masters");
        fs::create_dir(&masters)?;
        let way = way.replace("CONFIG", &quote(sshd.config()));
        let sharing = format!("ControlMaster auto\nControlPath {}/%n", masters.display());
        add_to_config(
            &sshd,
            &format!("HostName {LOOPBACK}\n{sharing}\nHost box\n{way}"),
        )?;

        let launcher = Launcher::ssh("box").arg("-F").arg(sshd.config());
        let server = reach(&owner).launcher(launcher).build()?;
        assert_eq!(server.run_shell("echo there")?.output, "there\n");
        assert_eq!(sshd.connections(), 2 + way.matches(',').count());
        assert_eq!(fs::read_dir(masters)?.count(), 0, "{way}");
    }
    Ok(())
}

#[test]
fn many_threads_take_a_few_logins_and_then_none() -> Outcome {
    skip_without_sshd!();
    const THREADS: usize = 16;
    let (owner, _) = session()?;
    let sshd = Sshd::start("")?;
    let server = through(&sshd, &owner, Transport::Process).build()?;
    let mut logins = Vec::new();
    for round in 0..3 {
        // Each call stays under way until all of them are.
        let (count, gate) = (format!("@count{round}"), format!("gate{round}"));
        let call = [
            command(["set-option", "-ga", &count, "x"]),
            command(["wait-for", &gate]),
        ];
        thread::scope(|scope| -> Outcome {
            for _ in 0..THREADS {
                scope.spawn(|| server.group(call.clone()).unwrap());
            }
            eventually!(owner.format(format!("#{{{count}}}"))?.len() == THREADS);
            Ok(owner.cmd(command(["wait-for", "-S", &gate])).map(drop)?)
        })?;
        logins.push(sshd.connections());
    }
    assert_eq!(logins, [2; 3]);
    Ok(())
}

#[test]
fn another_user_needs_no_right_to_the_callers_directory() -> Outcome {
    skip_if_far!("it has a launcher of its own");
    let is_root = rustix::process::geteuid().is_root();
    skip_unless!(IS_LINUX && is_root, "only root can become another user");
    skip_unless_installed!("setpriv");
    let private = tempfile::tempdir()?;
    fs::set_permissions(&private, fs::Permissions::from_mode(0o700))?;
    let nobody = "setpriv --reuid 65534 --regid 65534 --clear-groups env HOME=/usr TMPDIR=/tmp";
    let sudo = format!(r#"cd {} && exec {nobody} "$@""#, quote(private.path()));
    let may_run_tmux = process::Command::new("sh")
        .args(["-c", &sudo, "sh"])
        .arg(tmux())
        .arg("-V")
        .output()?;
    skip_unless!(may_run_tmux.status.success(), "only root can run this tmux");

    let server =
        testing::TestServer::with(builder().launcher(Launcher::exec(["sh", "-c", &sudo, "sh"])))?;
    let pane = server.new_session("work")?.pane.split(Direction::Down)?;
    assert_eq!(pane.run("id -u; pwd")?.output, "65534\n/usr\n");
    Ok(())
}

#[test]
fn a_launcher_can_ask_for_a_terminal_only_when_it_has_one() -> Outcome {
    skip_if_far!("it has a launcher of its own");
    skip_unless!(IS_LINUX, "`script` takes other arguments outside Linux");
    skip_unless_installed!("script");
    let parent = |child: &mut process::Command| {
        // As `docker exec` does, it refuses `-t` without a terminal, and otherwise gives only
        // pipes.
        let docker = r#"if [ "$1" = -t ]; then shift; [ -t 0 ] && exec script -qec "$*" /dev/null
            exit 1; fi; dd bs=65536 2>/dev/null | "$@""#;
        attaches(child, |owner| {
            Ok(("DOCKER", script(&owner.dir().join("docker"), docker)?))
        })
    };
    with_child(parent, || {
        let docker = r#"t=; [ -t 0 ] && t=-t; exec "$DOCKER" $t "$@""#;
        let builder = builder().launcher(Launcher::exec(["sh", "-c", docker, "sh"]));
        let server = builder.socket_path(env::var("SOCKET")?).build()?;
        Ok(server.session_named("main")?.attach()?)
    })
}
