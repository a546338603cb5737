//! The stored forms, format version 1. What is written here must always be read.

use serde_json::{from_str, from_value, json, to_value};

use crate::fixture::*;

#[test]
fn filters_keep_their_stored_form() -> Outcome {
    let filter = PaneInfo::command()
        .one_of(["vim", "nvim"])
        .and(
            PaneInfo::width()
                .gt(80)
                .or(PaneInfo::path().eq(os(b"/\xff"))),
        )
        .and(PaneInfo::mode().is_present())
        .and(PaneInfo::in_session(
            SessionInfo::name().contains_ignore_case("É"),
        ));
    let stored = json!({"all": [
        {"field": "command", "op": "one_of", "values": ["vim", "nvim"]},
        {"any": [{"field": "width", "op": "gt", "value": 80}, {"field": "path", "op": "eq", "value": {"bytes": [47, 255]}}]},
        {"not": {"field": "mode", "op": "is_missing"}},
        {"has": "session", "where": {"field": "name", "op": "contains_ignore_case", "value": "É"}},
    ]});
    assert_eq!(to_value(&filter)?, stored);
    assert_eq!(from_value::<TreeFilter<PaneInfo>>(stored)?, filter);
    assert_eq!(
        from_str::<Filter<PaneInfo>>(r#"{"field": "pane", "op": "ne", "value": "%3"}"#)?,
        PaneInfo::pane().ne(from_str::<PaneId>("\"%3\"")?)
    );
    Ok(())
}

/// Other languages write a null for each key that is not set.
#[test]
fn a_null_in_a_filter_counts_as_absent() -> Outcome {
    let stored = json!({
        "field": "dead", "op": "eq", "value": true, "values": null,
        "all": null, "any": null, "not": null, "has": null, "where": null,
    });
    assert_eq!(
        from_value::<Filter<PaneInfo>>(stored)?,
        PaneInfo::dead().eq(true)
    );
    Ok(())
}

#[test]
fn a_bad_filter_names_its_fault() {
    let nested = |depth: usize| {
        format!(
            r#"{}{{"all": []}}{}"#,
            r#"{"any": ["#.repeat(depth - 1),
            "]}".repeat(depth - 1)
        )
    };
    assert!(from_str::<Filter<PaneInfo>>(&nested(32)).is_ok());
    for (text, fault) in [
        (
            r#"{"field": "colour", "op": "eq", "value": 1}"#,
            "unknown field `colour`; a pane has pane, window",
        ),
        (
            r#"{"field": "width", "op": "contains", "value": 1}"#,
            "op `contains` does not apply",
        ),
        (
            r#"{"field": "width", "op": "eq", "value": "80"}"#,
            "an integer",
        ),
        (r#"{"field": "pane", "op": "eq", "value": "@1"}"#, "an id"),
        (
            r#"{"field": "width", "op": "eq", "value": 1, "all": []}"#,
            "exactly one of",
        ),
        (r#"{"all": [], "all": []}"#, "duplicate field `all`"),
        (
            r#"{"where": null, "where": null}"#,
            "duplicate field `where`",
        ),
        (r#"{"all": {"all": []}}"#, "expected a sequence"),
        (r#"{"feild": "width"}"#, "unknown field `feild`"),
        (r#"{"has": "client", "where": {"all": []}}"#, "no relation"),
        (r#"{"has": "window", "where": {"all": []}}"#, "TreeFilter"),
        (&nested(33), "more than 32 deep"),
        (&nested(100_000), "more than 32 deep"),
    ] {
        let message = from_str::<Filter<PaneInfo>>(text).unwrap_err().to_string();
        assert!(message.contains(fault), "{message}");
    }
}

#[test]
fn records_and_snapshots_keep_their_stored_form() -> Outcome {
    let server = TestServer::new()?;
    // A path that is not UTF-8 has a stored form of its own.
    let dir = server.dir().join(os(b"\xff"));
    std::fs::create_dir(&dir)?;
    server.new_session(
        NewSession::named("s")
            .window_name("w")
            .size(80, 24)
            .dir(&dir),
    )?;
    let all = to_value(server.snapshot()?)?;
    let link = json!({"session": "$0", "index": 0, "window": "@0"});
    assert_eq!(all["format"], 1);
    assert_eq!(all["links"], json!([link]));
    assert_eq!(all["clients"], json!([]));
    let activity = all["windows"][0]["activity"].as_u64().unwrap();
    let window = json!({"window": "@0", "name": "w", "width": 80, "height": 24, "pane_count": 1, "zoomed": false, "activity": activity});
    assert_eq!(all["windows"], json!([window]));
    assert_eq!(all["panes"][0]["pane"], "%0");
    assert_eq!(all["panes"][0].get("mode"), Some(&json!(null)));
    assert_eq!(
        from_value::<Text>(all["sessions"][0]["path"].clone())?.as_bytes(),
        dir.as_os_str().as_encoded_bytes()
    );
    let rows = to_value(server.windows()?)?;
    assert_eq!(rows[0]["link"], link);
    assert_eq!(rows[0]["session_name"], "s");
    assert_eq!(rows[0]["record"]["name"], "w");
    Ok(())
}

#[test]
fn keys_exits_and_layouts_are_stored_as_their_text() -> Outcome {
    let layout = LayoutTree::Pane.fit(80, 24)?;
    let values = (Key::Left.ctrl(), Exit::Code(3), NamedLayout::Tiled, layout);
    let stored = json!(["C-Left", "exit status 3", "tiled", "b25d,80x24,0,0,0"]);
    assert_eq!(to_value(&values)?, stored);
    assert_eq!(
        from_value::<(Key, Exit, NamedLayout, Layout)>(stored)?,
        values
    );

    let (server, made) = session()?;
    assert_eq!(to_value(server.windows()?)?[0]["flags"]["current"], true);
    let details = to_value(made.pane.details()?)?;
    assert_eq!(
        [&details["pane"], &details["exit"]],
        [&json!("%0"), &json!(null)]
    );
    Ok(())
}
