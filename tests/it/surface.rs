//! Promises about the API as a whole.

use crate::fixture::*;

#[test]
fn the_table_of_commands_covers_this_tmux() -> Outcome {
    let table = include_str!("../../docs/commands.md");
    let commands =
        TestServer::new()?.cmd(command(["list-commands", "-F", "#{command_list_name}"]))?;
    let missing: Vec<_> = commands
        .lines()
        .filter(|name| !table.contains(&format!("\n| `{name}` | ")))
        .collect();
    assert!(
        commands.lines().count() > 80 && missing.is_empty(),
        "{missing:?}"
    );
    Ok(())
}

/// A program's own trait, with names that the sealed traits use too.
trait Shown {
    const KIND: &str = "ours";

    fn label(&self) -> &'static str {
        "our label"
    }
}

impl Shown for SessionInfo {}

#[test]
fn a_sealed_trait_brings_only_its_id_type_into_a_programs_own_code() -> Outcome {
    fn show<T: Record + Shown>(rows: &Selection<T>, id: T::Id) -> Result<[&'static str; 2]> {
        Ok([T::KIND, rows.by_id(id)?.label()])
    }
    let (server, made) = session()?;
    let shown = show(&server.sessions()?, made.session.id())?;
    assert_eq!(shown, ["ours", "our label"]);
    Ok(())
}

/// A program may use these in `catch_unwind`. Any trait object inside one would take that away.
const _: () = {
    const fn check<T: std::panic::UnwindSafe + std::panic::RefUnwindSafe>() {}
    check::<(
        Server,
        ServerBuilder,
        Session,
        Window,
        Pane,
        Client,
        Winlink,
    )>();
    check::<(
        testing::TestServer,
        Snapshot,
        OutputCursor,
        Wait,
        Job,
        Event,
    )>();
    check::<(PaneWatch, PlainLines, FormatWatch)>();
};

macro_rules! shareable {
    ($($type:ty),*) => {
        const _: () = {
            const fn check<T: Send + Sync + std::fmt::Debug + 'static>() {}
            $(check::<$type>();)*
        };
    };
}
shareable!(
    Server,
    ServerBuilder,
    Session,
    Window,
    Pane,
    Client,
    Caller,
    Winlink,
    Created,
    Error,
    Snapshot,
    Selection<Linked<PaneInfo>>,
    Query<PaneInfo>,
    Options,
    Hooks,
    Environment,
    Bindings,
    Buffers,
    Channel,
    OutputCursor,
    Wait,
    Input,
    WaitSet<u32>,
    Job,
    Token<Pane>,
    Cancel,
    Launcher,
    Process,
    PlainLines,
    tmuxkit::drive::Repl,
    tmuxkit::watch::Log,
    tmuxkit::watch::Notices,
    PaneWatch,
    Events,
    FormatWatch,
    TestClient,
    TestServer
);
#[cfg(feature = "screen")]
shareable!(Screen, Cell, Mouse, Recording);
