//! The public parsers, against mutations of valid input. `PROPTEST_CASES` makes this a long fuzz.

use std::cell::Cell;

use proptest::prelude::*;
use proptest::sample::Index;

use crate::fixture::*;
use crate::layouts::{signed, trees};

/// Runs a property of what a parser accepts. `check` returns whether its input was accepted.
///
/// Such a property would also hold of a parser that refused everything, so that is a failure too.
fn check_accepted<S: Strategy>(
    inputs: S,
    check: impl Fn(S::Value) -> Result<bool, TestCaseError>,
) -> Outcome
where
    S::Value: 'static,
{
    let accepted = Cell::new(false);
    seeded(500).run(&inputs, |input| {
        accepted.set(check(input)? || accepted.get());
        Ok(())
    })?;
    assert!(accepted.get(), "no input was accepted");
    Ok(())
}

#[test]
fn versions_are_ordered() -> Outcome {
    let ascending = [
        "3.0-rc5",
        "tmux 3.2\r\n",
        "3.2a",
        "3.3",
        "3.7b",
        "next-3.8",
        "3.10",
        "master",
    ];
    for pair in ascending.windows(2) {
        assert!(pair[0].parse::<Version>()? < pair[1].parse()?, "{pair:?}");
    }
    assert_eq!("openbsd-7.5".parse::<Version>()?, "3.4".parse()?);
    Ok(())
}

#[test]
fn a_version_that_parses_reads_back_from_its_text() -> Outcome {
    let noise = r"(next-|tmux |[0-9.a-cé+-]|99999999999){0,6}";
    let plausible = r"(tmux )?(next-)?[0-9]{1,2}\.[0-9]{1,2}[a-c]?(-rc1)?";
    check_accepted(prop_oneof![3 => noise, 1 => plausible], |text| {
        match text.parse::<Version>() {
            Ok(version) => prop_assert_eq!(version.to_string().parse::<Version>()?, version),
            Err(Error::InvalidInput { .. }) => return Ok(false),
            Err(other) => return Err(other.into()),
        }
        Ok(true)
    })
}

#[test]
fn a_misspelt_key_is_refused() {
    for misspelt in ["Entre", "", "F0", "C-", "Hyper-a", "hello"] {
        fails!(misspelt.parse::<Key>(), InvalidInput);
    }
}

#[test]
fn a_key_that_parses_reads_back_from_its_name() -> Outcome {
    let names = r"(C-|m-|Shift\+|\^){0,3}(tab|BTab|f1[0-3]|Space|\PC|-)";
    check_accepted(names, |name| {
        let Ok(key) = name.parse::<Key>() else {
            return Ok(false);
        };
        prop_assert_eq!(key.to_string().parse::<Key>()?, key);
        Ok(true)
    })
}

#[test]
fn an_identity_is_whole_or_keeps_nothing() -> Outcome {
    let noise = r"/?[a,]{0,3}(,[-+]?[0-9]{0,11}){0,3}";
    let plausible = r"/[a,]{0,3},[0-9]{1,5},-?[0-9]";
    let tmux = prop_oneof![3 => noise, 1 => plausible];
    let pane = r"%?[-0-9]{0,3}";
    check_accepted((tmux, pane), |(tmux, pane)| {
        let caller = CallerIdentity::from_values(Some(tmux.clone().into()), Some(pane.into()));
        let Some(caller) = caller else {
            return Ok(false);
        };
        let whole = !caller.is_malformed();
        prop_assert_eq!(caller.socket().is_some(), whole);
        prop_assert_eq!(caller.server_pid().is_some(), whole);
        prop_assert_eq!(caller.pane_id().is_some(), whole);
        if let Some(socket) = caller.socket() {
            prop_assert!(socket.is_absolute());
            prop_assert!(tmux.starts_with(socket.to_str().unwrap()));
        }
        Ok(whole)
    })
}

#[test]
fn a_layout_nested_too_deeply_for_the_stack_is_refused() {
    let deep = signed(&"9x9,0,0{".repeat(100_000));
    fails!(deep.parse::<Layout>(), InvalidInput);
}

#[test]
fn a_mangled_layout_is_refused_or_is_sound() -> Outcome {
    // An edit replaces one character.
    let edit = (any::<Index>(), r"[0-9x,{}\[\]<>é]{0,2}|4294967295");
    let edits = prop::collection::vec(edit, 0..3);
    check_accepted((trees(), edits), |(tree, edits)| {
        let text = tree.fit(300, 300)?.to_string();
        let (_checksum, body) = text.split_once(',').unwrap();
        let mut body: Vec<String> = body.chars().map(String::from).collect();
        for (at, with) in edits {
            *at.get_mut(&mut body) = with;
        }
        let mangled = signed(&body.concat()).parse::<Layout>().ok();
        let Some(tree) = mangled.as_ref().and_then(Layout::tree) else {
            return Ok(false);
        };
        let refitted = tree.fit(10_000, 10_000)?;
        let count = refitted.tree().map(LayoutTree::pane_count);
        prop_assert_eq!(count, Some(tree.pane_count()));
        Ok(true)
    })
}

#[test]
fn text_parses_without_its_line_end_or_names_the_cause() -> Outcome {
    assert_eq!(Text::from(" 42\r\n").parse::<u8>()?, 42);
    assert_eq!(Text::from("%7\n").parse::<PaneId>()?.number(), 7);
    assert_contains(
        fails!(Text::from("300").parse::<u8>(), InvalidInput),
        "too large",
    );
    assert_contains(
        fails!(Text::from(&b"\xff"[..]).parse::<String>(), InvalidInput),
        "utf-8",
    );
    Ok(())
}
