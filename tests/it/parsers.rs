//! The public parsers, against mutations of valid input. `PROPTEST_CASES` makes this a long fuzz.

use proptest::prelude::*;

use crate::fixture::*;

pub fn signed(body: &str) -> String {
    format!(
        "{:04x},{body}",
        body.bytes().fold(0u16, |sum, byte| sum
            .rotate_right(1)
            .wrapping_add(byte.into()))
    )
}

#[test]
fn versions_are_read_and_ordered() -> Outcome {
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
    assert!(
        ascending
            .map(|text| text.parse::<Version>().unwrap())
            .is_sorted_by(|a, b| a < b)
    );
    assert_eq!("openbsd-7.5".parse::<Version>()?, "3.4".parse()?);
    Ok(
        seeded(500).run(&r"(next-|tmux |[0-9.a-cé+-]|99999999999){0,6}", |text| {
            match text.parse::<Version>() {
                Ok(version) => prop_assert_eq!(version.to_string().parse::<Version>()?, version),
                Err(error) => prop_assert!(matches!(error, Error::InvalidInput { .. }), "{error}"),
            }
            Ok(())
        })?,
    )
}

#[test]
fn a_key_that_parses_reads_back_from_its_name() -> Outcome {
    for misspelt in ["Entre", "", "F0", "C-", "Hyper-a", "hello"] {
        fails!(misspelt.parse::<Key>(), InvalidInput);
    }
    Ok(seeded(500).run(
        &r"(C-|m-|Shift\+|\^){0,3}(tab|BTab|f1[0-3]|Space|\PC|-)",
        |text| {
            if let Ok(key) = text.parse::<Key>() {
                prop_assert_eq!(key.to_string().parse::<Key>()?, key);
            }
            Ok(())
        },
    )?)
}

#[test]
fn an_identity_is_whole_or_keeps_nothing() -> Outcome {
    Ok(seeded(500).run(
        &(r"/?[a,]{0,3}(,[-+]?[0-9]{0,11}){0,3}", r"%?[-0-9]{0,3}"),
        |(tmux, pane)| {
            if let Some(caller) =
                CallerIdentity::from_values(Some(tmux.clone().into()), Some(pane.into()))
            {
                let fields = [
                    caller.socket().is_some(),
                    caller.server_pid().is_some(),
                    caller.pane_id().is_some(),
                ];
                prop_assert_eq!(fields, [!caller.is_malformed(); 3]);
                prop_assert!(caller.socket().is_none_or(
                    |socket| socket.is_absolute() && tmux.starts_with(socket.to_str().unwrap())
                ));
            }
            Ok(())
        },
    )?)
}

#[test]
fn a_mangled_layout_is_refused_or_is_sound() -> Outcome {
    fails!(
        signed(&"9x9,0,0{".repeat(100_000)).parse::<Layout>(),
        InvalidInput
    );
    let edits = prop::collection::vec(
        (
            any::<prop::sample::Index>(),
            r"[0-9x,{}\[\]<>é]{0,2}|4294967295",
        ),
        0..3,
    );
    Ok(
        seeded(500).run(&(crate::layouts::trees(), edits), |(tree, edits)| {
            let mut body: Vec<String> = tree
                .fit(300, 300)?
                .to_string()
                .chars()
                .skip(5)
                .map(String::from)
                .collect();
            for (at, with) in edits {
                *at.get_mut(&mut body) = with;
            }
            if let Some(tree) = signed(&body.concat())
                .parse::<Layout>()
                .ok()
                .as_ref()
                .and_then(Layout::tree)
            {
                prop_assert_eq!(
                    tree.fit(10_000, 10_000)?.tree().map(LayoutTree::pane_count),
                    Some(tree.pane_count())
                );
            }
            Ok(())
        })?,
    )
}
