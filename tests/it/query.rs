//! Filters, here and in tmux.

use std::time::SystemTime;

use proptest::prelude::*;

use crate::fixture::*;

fn names(rows: Selection<SessionInfo>) -> Vec<String> {
    rows.iter().map(|row| row.name.to_string()).collect()
}

/// A server with four sessions. Each has a window `edit`. `api` also has `logs`, and `twin` is
/// grouped with it.
struct Sessions {
    server: TestServer,
    api: Created,
}

impl Sessions {
    fn new() -> Outcome<Self> {
        let server = TestServer::new()?;
        let make = |name| server.new_session(NewSession::named(name).window_name("edit"));
        let api = make("api")?;
        make("API-Été")?;
        make("web")?;
        api.session.new_window("logs")?;
        server.new_session(NewSession::named("twin").grouped_with(&api.session))?;
        Ok(Self { server, api })
    }

    /// Asserts that a filter picks these sessions, both in a query and from a snapshot.
    #[track_caller]
    fn check(&self, filter: impl Into<TreeFilter<SessionInfo>>, expected: &[&str]) -> Outcome {
        let filter = filter.into();
        let queried = self.server.query(filter.clone())?;
        assert_eq!(names(queried), expected, "{filter}");
        let matched = self.server.snapshot()?.matching(&filter);
        assert_eq!(names(matched), expected, "{filter}");
        Ok(())
    }
}

#[test]
fn text_is_compared_whole_or_in_part() -> Outcome {
    let sessions = Sessions::new()?;
    let name = SessionInfo::name();
    sessions.check(name.eq("api"), &["api"])?;
    sessions.check(name.one_of(["web", "api", "x"]), &["api", "web"])?;
    sessions.check(name.one_of([""; 0]), &[])?;
    sessions.check(name.contains("w").and(name.ne("web")), &["twin"])?;
    let either_end = name.starts_with("w").or(name.ends_with("té"));
    sessions.check(either_end, &["API-Été", "web"])
}

#[test]
fn case_is_ignored_when_asked() -> Outcome {
    let sessions = Sessions::new()?;
    let name = SessionInfo::name();
    sessions.check(name.starts_with_ignore_case("Api"), &["API-Été", "api"])?;
    sessions.check(name.ends_with_ignore_case("éTÉ"), &["API-Été"])
}

#[test]
#[cfg(feature = "regex")]
fn text_is_matched_by_a_regex() -> Outcome {
    Sessions::new()?.check(SessionInfo::name().regex("^(?i)a.i$")?, &["api"])
}

#[test]
fn numbers_times_and_handles_are_compared() -> Outcome {
    let sessions = Sessions::new()?;
    sessions.check(SessionInfo::window_count().gt(1), &["api", "twin"])?;
    sessions.check(SessionInfo::session().eq(&sessions.api.session), &["api"])?;
    let now = SystemTime::now();
    sessions.check(SessionInfo::created().gt(now), &[])?;
    let all = ["API-Été", "api", "twin", "web"];
    sessions.check(SessionInfo::created().le(now), &all)
}

#[test]
fn a_missing_value_is_unequal_to_anything_and_less_than_nothing() -> Outcome {
    let sessions = Sessions::new()?;
    sessions.check(SessionInfo::group().is_missing(), &["API-Été", "web"])?;
    sessions.check(SessionInfo::group().ne("api"), &["API-Été", "web"])?;
    sessions.check(SessionInfo::last_attached().lt(SystemTime::now()), &[])
}

#[test]
fn sessions_are_picked_by_their_windows() -> Outcome {
    let sessions = Sessions::new()?;
    let name = SessionInfo::name();
    let has_logs = SessionInfo::any_window(WindowInfo::name().eq("logs"));
    sessions.check(has_logs, &["api", "twin"])?;
    let only_edits = SessionInfo::all_windows(WindowInfo::name().eq("edit"));
    sessions.check(only_edits, &["API-Été", "web"])?;
    let shares_with_api = SessionInfo::any_window(WindowInfo::in_session(name.eq("api")));
    sessions.check(name.ne("api").and(shares_with_api), &["twin"])
}

#[test]
fn a_query_gives_a_shared_pane_once_and_a_listing_gives_each_place() -> Outcome {
    let Sessions { server, api } = Sessions::new()?;
    let in_the_group = PaneInfo::in_session(SessionInfo::name().one_of(["api", "twin"]));
    assert_eq!(server.query(in_the_group)?.len(), 2);
    let editing = PaneInfo::in_window(WindowInfo::name().eq("edit"));
    assert_eq!(server.query(editing)?.len(), 3);
    let is_shared = PaneInfo::pane().eq(api.pane.id());
    assert_eq!(server.panes()?.matching(&is_shared).len(), 2);
    Ok(())
}

#[test]
fn clients_are_picked_by_their_fields() -> Outcome {
    let (server, made) = session()?;
    let is_control = |control| server.query(ClientInfo::control().eq(control));
    assert!(is_control(false)?.is_empty());
    let person = server.attach(&made.session)?;
    assert_eq!(is_control(false)?.one()?.client, *person.client());
    assert!(is_control(true)?.is_empty());
    Ok(())
}

#[test]
fn asking_for_one_row_names_the_filter_and_needs_no_daemon() -> Outcome {
    let Sessions { server, .. } = Sessions::new()?;
    let all = server.snapshot()?;
    server.kill()?;
    let name = SessionInfo::name();
    let none = all.sessions().matching(&name.eq("x"));
    assert_contains(fails!(none.one(), NotFound), r#"name == "x""#);
    let two = all.sessions().matching(&name.contains("w"));
    assert_contains(fails!(two.one(), Ambiguous), r#"name contains "w""#);
    Ok(())
}

/// A server that cannot be reached, to show that a call needs no tmux.
fn unreachable_server() -> Result<Server> {
    Server::builder()
        .socket_path("/no/such/socket")
        .binary("/no/such/tmux")
        .build()
}

/// tmux can test the width, but not the title in any case.
fn half_for_tmux() -> Filter<PaneInfo> {
    let wide = PaneInfo::width().gt(80);
    wide.and(PaneInfo::title().eq_ignore_case("x"))
}

#[test]
fn explain_needs_no_tmux_and_says_what_runs_where() -> Outcome {
    let server = unreachable_server()?;
    let plan = server.explain(half_for_tmux())?;
    assert_eq!(plan.commands.len(), 1);
    assert_eq!(plan.tmux_filter.unwrap(), "#{e|>:#{pane_width},80}");
    assert_eq!(plan.local.len(), 1);
    assert_contains(&plan.local[0].filter, "title");
    assert_contains(plan.local[0].reason, "case");

    let never = server.explain(Query::new(half_for_tmux()).pushdown(Pushdown::Never))?;
    assert_eq!(never.tmux_filter, None);
    assert_eq!(never.local.len(), 2);
    Ok(())
}

#[test]
fn requiring_pushdown_refuses_what_tmux_cannot_test() -> Outcome {
    let query = Query::new(half_for_tmux()).pushdown(Pushdown::Require);
    let message = fails!(unreachable_server()?.query(query), InvalidInput);
    assert_contains(message, "title");
    Ok(())
}

#[test]
fn a_filter_too_long_for_tmux_is_tested_here() -> Outcome {
    let plan = unreachable_server()?.explain(PaneInfo::pid().one_of(0..100_000))?;
    assert_eq!(plan.tmux_filter, None);
    Ok(())
}

#[test]
fn a_filter_nested_too_deeply_is_refused() -> Outcome {
    let mut deep = half_for_tmux();
    for _ in 0..16 {
        deep = deep.or(half_for_tmux()).and(half_for_tmux());
    }
    let message = fails!(unreachable_server()?.query(deep), InvalidInput);
    assert_contains(message, "32");
    Ok(())
}

#[test]
fn tmux_and_this_process_agree_on_random_filters() -> Outcome {
    const TEXTS: [&str; 16] = [
        "", "a", "A", "a,b", "}", "#", "##", "#{pid}", "#(x)", "#[a]", "*", "[a]", "é?", "0",
        "a:b;", "%H",
    ];
    let (server, made) = session()?;
    let release = server.info()?.version.to_string();
    skip_unless!(release != "3.7", "exactly 3.7 refuses some of these names");
    for (at, text) in TEXTS.iter().enumerate() {
        let dir = server
            .dir()
            .join(os(&[text.as_bytes(), b"\\\xff\n"].concat()));
        std::fs::create_dir_all(&dir)?;
        let new = made.session.new_window(
            NewWindow::named(format!("w{text}"))
                .dir(&dir)
                // Without `env`, tmux would name `cat` before that has started.
                .argv(["env", "cat", "-"]),
        )?;
        new.window.resize(at as u32 * 7 + 2, 5)?;
        new.pane.set_title(text)?;
        eventually!(new.pane.info()?.command == "cat");
    }
    // Nothing may change between the two queries, so the shell must be idle and the name fixed.
    made.pane.wait_for_shell(LONG)?;
    made.window.rename("first")?;
    made.pane.copy_mode()?;
    made.window.link_into(&made.session, Position::Free)?;

    let text =
        prop_oneof![3 => prop::sample::select(&TEXTS[..]).prop_map(Vec::from), 1 => awkward()];
    let leaf = (0..16, text, 0..120u32).prop_map(|(which, text, number)| -> TreeFilter<PaneInfo> {
        let text = os(&text);
        let plain = match which {
            0 => PaneInfo::title().eq(text),
            1 => PaneInfo::title().contains(text),
            2 => PaneInfo::title().starts_with(text),
            3 => PaneInfo::title().ends_with(text),
            4 => PaneInfo::title().one_of([text, "a".as_ref()]),
            5 => PaneInfo::path().contains(text),
            6 => PaneInfo::mode().contains(text),
            7 => PaneInfo::mode().eq(text),
            8 => PaneInfo::mode().is_present(),
            9 => PaneInfo::width().lt(number),
            10 => PaneInfo::width().ge(number),
            11 => PaneInfo::left().gt(-1).and(PaneInfo::width().le(number)),
            12 => PaneInfo::dead().eq(number % 2 == 0),
            13 => PaneInfo::pane().eq(format!("%{}", number % 20).parse::<PaneId>().unwrap()),
            14 => PaneInfo::title().eq_ignore_case(text),
            _ => return PaneInfo::in_window(WindowInfo::name().ends_with(text)),
        };
        plain.into()
    });
    let filter = leaf.prop_recursive(3, 8, 2, |inner| {
        (0..3, inner.clone(), inner).prop_map(|(which, a, b)| match which {
            0 => a.and(b),
            1 => a.or(b),
            _ => !a,
        })
    });
    Ok(seeded(200).run(&filter, |filter| {
        let ids = |pushdown| {
            server
                .query(Query::new(filter.clone()).pushdown(pushdown))
                .map(|rows| rows.iter().map(|row| row.pane.id()).collect::<Vec<_>>())
        };
        prop_assert_eq!(
            ids(Pushdown::Auto)?,
            ids(Pushdown::Never)?,
            "{}",
            server.explain(filter.clone())?
        );
        Ok(())
    })?)
}
