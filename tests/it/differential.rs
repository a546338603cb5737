//! Both transports give the same results, and leave tmux in the same state.

use crate::fixture::*;

/// One seeded run: each result, and then the whole state. Handles are kept after their objects go.
fn play(transport: Transport, seed: u64) -> Outcome<Vec<String>> {
    let server = TestServer::with(Server::builder().transport(transport))?;
    server.window_options().set("automatic-rename", false)?;
    let (mut dice, mut made, mut log) =
        (Dice(seed), vec![server.new_session("first")?], Vec::new());
    let names = ["a", "b;", "-c", "#{pid}", "é", "d.e", ""];
    for _ in 0..120 {
        let (one, other, name) = (
            made[dice.roll(made.len())].clone(),
            made[dice.roll(made.len())].clone(),
            names[dice.roll(names.len())],
        );
        let position = [Position::Free, Position::Index(1), Position::Before(1)][dice.roll(3)];
        let mut keep = |new: Result<Created>| new.inspect(|new| made.push(new.clone()));
        let result: Box<dyn std::fmt::Debug> = match dice.roll(17) {
            0 | 1 => Box::new(keep(server.new_session(name))),
            2 | 3 => Box::new(keep(
                one.session.new_window(NewWindow::named(name).at(position)),
            )),
            4 => Box::new(keep(one.pane.split(Direction::Down).map(|pane| {
                let mut new = one.clone();
                new.pane = pane;
                new
            }))),
            5 => Box::new(one.window.link_into(&other.session, position)),
            6 => Box::new(one.link.swap_with(&other.link)),
            7 => Box::new(one.link.select()),
            8 => Box::new(one.pane.kill()),
            9 => Box::new(one.session.rename(name)),
            10 => Box::new((
                one.window.options().set("@o", name),
                other.window.options().all(),
            )),
            11 => Box::new((
                server.buffers().append(name, name.repeat(5000)),
                server.buffers().get("a"),
            )),
            12 => Box::new(server.buffers().delete(name)),
            13 => Box::new(
                server
                    .batch([
                        command(["has-session", "-t", &one.pane.to_string()]),
                        command([name]),
                        command(["show-buffer"]),
                    ])
                    .len(),
            ),
            14 => Box::new(one.pane.join(&other.pane, Direction::Right)),
            15 => Box::new(one.pane.send_text(name)),
            _ => Box::new(server.group([
                command(["select-pane", "-t", &one.pane.to_string()]),
                command(["display-message", "-p", "--", "#{e|+:1,2}"]),
            ])),
        };
        log.push(format!("{result:?}"));
    }
    let state = "#{session_name} #{window_index} #{window_active} #{window_layout} #{pane_id} #{pane_active} #{@o}";
    log.push(format!(
        "{:?}",
        server.cmd(command(["list-panes", "-a", "-F", state]))
    ));
    Ok(log)
}

#[test]
fn random_sequences_agree() -> Outcome {
    for seed in 1..=3 {
        for (step, (process, socket)) in play(Transport::Process, seed)?
            .into_iter()
            .zip(play(Transport::Socket, seed)?)
            .enumerate()
        {
            assert_eq!(process, socket, "seed {seed}, step {step}");
        }
    }
    Ok(())
}
