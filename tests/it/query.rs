//! Filters, here and in tmux.

use std::time::SystemTime;

use proptest::prelude::*;

use crate::fixture::*;

fn names(rows: Selection<SessionInfo>) -> Vec<String> {
    rows.iter().map(|row| row.name.to_string()).collect()
}

#[test]
fn filters_mean_what_they_say() -> Outcome {
    let server = TestServer::new()?;
    let [api, ..] = ["api", "API-Été", "web"].map(|name| {
        server
            .new_session(NewSession::named(name).window_name("edit"))
            .unwrap()
    });
    api.session.new_window("logs")?;
    server.new_session(NewSession::named("twin").grouped_with(&api.session))?;
    let name = SessionInfo::name();
    let cases: [(TreeFilter<SessionInfo>, &[&str]); 15] = [
        (name.eq("api").into(), &["api"]),
        (name.one_of(["web", "api", "x"]).into(), &["api", "web"]),
        (name.one_of([""; 0]).into(), &[]),
        (name.contains("w").and(name.ne("web")).into(), &["twin"]),
        (
            name.starts_with("w").or(name.ends_with("té")).into(),
            &["API-Été", "web"],
        ),
        (
            name.starts_with_ignore_case("Api").into(),
            &["API-Été", "api"],
        ),
        (name.ends_with_ignore_case("éTÉ").into(), &["API-Été"]),
        (SessionInfo::window_count().gt(1).into(), &["api", "twin"]),
        (
            SessionInfo::group().is_missing().into(),
            &["API-Été", "web"],
        ),
        (SessionInfo::group().ne("api").into(), &["API-Été", "web"]),
        (
            SessionInfo::created()
                .gt(SystemTime::now())
                .or(SessionInfo::last_attached().lt(SystemTime::now()))
                .into(),
            &[],
        ),
        (SessionInfo::session().eq(&api.session).into(), &["api"]),
        (
            SessionInfo::any_window(WindowInfo::name().eq("logs")),
            &["api", "twin"],
        ),
        (
            SessionInfo::all_windows(WindowInfo::name().eq("edit")),
            &["API-Été", "web"],
        ),
        (
            name.ne("api")
                .and(SessionInfo::any_window(WindowInfo::in_session(
                    name.eq("api"),
                ))),
            &["twin"],
        ),
    ];
    let all = server.snapshot()?;
    for (filter, expected) in cases {
        assert_eq!(names(server.query(filter.clone())?), expected, "{filter}");
        assert_eq!(names(all.matching(&filter)), expected, "{filter}");
    }
    assert_eq!(
        server
            .query(PaneInfo::in_session(name.one_of(["api", "twin"])))?
            .len(),
        2
    );
    assert_eq!(
        server
            .query(PaneInfo::in_window(WindowInfo::name().eq("edit")))?
            .len(),
        3
    );
    assert_eq!(
        server
            .panes()?
            .matching(&PaneInfo::pane().eq(api.pane.id()))
            .len(),
        2
    );
    assert!(server.query(ClientInfo::control().eq(false))?.is_empty());
    #[cfg(feature = "regex")]
    assert_eq!(names(server.query(name.regex("^(?i)a.i$")?)?), ["api"]);

    server.kill()?;
    assert!(
        fails!(all.sessions().matching(&name.eq("x")).one(), NotFound).contains("name == \"x\"")
    );
    assert!(
        fails!(
            all.sessions().matching(&name.contains("w")).one(),
            Ambiguous
        )
        .contains("name contains \"w\"")
    );
    Ok(())
}

#[test]
fn explain_needs_no_tmux_and_require_refuses() -> Outcome {
    let server = Server::builder()
        .socket_path("/no/such/socket")
        .binary("/no/such/tmux")
        .build()?;
    let filter = PaneInfo::width()
        .gt(80)
        .and(PaneInfo::title().eq_ignore_case("x"));
    let plan = server.explain(filter.clone())?;
    assert_eq!(
        (plan.commands.len(), plan.tmux_filter.unwrap()),
        (1, "#{e|>:#{pane_width},80}".into())
    );
    assert!(
        matches!(&plan.local[..], [part] if part.filter.contains("title") && part.reason.contains("case"))
    );
    let never = server.explain(Query::new(filter.clone()).pushdown(Pushdown::Never))?;
    assert_eq!((never.tmux_filter, never.local.len()), (None, 2));
    assert!(
        fails!(
            server.query(Query::new(filter.clone()).pushdown(Pushdown::Require)),
            InvalidInput
        )
        .contains("title")
    );
    assert_eq!(
        server
            .explain(PaneInfo::pid().one_of(0..100_000))?
            .tmux_filter,
        None
    );

    let deep = (0..16).fold(filter.clone(), |deep, _| {
        deep.or(filter.clone()).and(filter.clone())
    });
    assert!(fails!(server.query(deep), InvalidInput).contains("32"));
    Ok(())
}

#[test]
fn tmux_and_this_process_agree_on_random_filters() -> Outcome {
    const TEXTS: [&str; 16] = [
        "", "a", "A", "a,b", "}", "#", "##", "#{pid}", "#(x)", "#[a]", "*", "[a]", "é?", "0",
        "a:b;", "%H",
    ];
    let (server, made) = session()?;
    for (at, text) in TEXTS.iter().enumerate() {
        let dir = server
            .dir()
            .join(os(&[text.as_bytes(), b"\\\xff\n"].concat()));
        std::fs::create_dir_all(&dir)?;
        let new = made.session.new_window(
            NewWindow::named(format!("w{text}"))
                .dir(&dir)
                .argv(["cat", "-"]),
        )?;
        new.window.resize(at as u32 * 7 + 2, 5)?;
        new.pane.set_title(text)?;
        eventually!(new.pane.info()?.command == "cat");
    }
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
