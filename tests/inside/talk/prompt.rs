//! Where a REPL is taken to stand.

use super::*;
use crate::host::Doing::*;

fn prompt(needle: &str, first: &str, collects: bool) -> Prompt {
    Prompt {
        needle: Needle::Text(needle.into()),
        first: Some((first.into(), collects)),
    }
}

#[test]
fn a_prompt_is_one_only_while_the_repl_waits_at_it() {
    use Stand::*;
    let (keys, now, late) = ("-icanon", Duration::ZERO, STILL);
    for (modes, doing, screen, still, more, stand) in [
        (keys, Listens, ">>> ", now, More::Never, Some(AtPrompt)),
        (keys, Hidden, "x>>> ", now, More::Never, Some(AtPrompt)),
        (keys, Runs, ">>> ", late, More::Never, None),
        ("", Hidden, ">>> ", late, More::Never, None),
        (keys, Listens, ">>> \n", late, More::AtAnyLine, None),
        (keys, Listens, ">>> x = ", now, More::Never, None),
        (keys, Listens, ">>> x = ", late, More::Never, Some(Asks)),
        (keys, Listens, "... ", now, More::AtDots, Some(WantsMore)),
        (keys, Listens, "... ", now, More::Never, None),
        (
            keys,
            Listens,
            "   ...> ",
            late,
            More::Never,
            Some(WantsMore),
        ),
        (keys, Listens, "Loading... ", now, More::AtDots, None),
        (keys, Listens, " >", now, More::AtAnyLine, Some(WantsMore)),
        (keys, Reads, "(END)", now, More::AtAnyLine, None),
        (keys, Reads, "(END)", late, More::AtAnyLine, Some(InPager)),
        ("", Reads, "Sure? ", late, More::AtAnyLine, Some(Asks)),
    ] {
        let readers = Readers::of(modes, Some(false), &[doing]);
        let found = prompt(">>> ", ">>> ", false).stand(&readers, &Shown::of(screen), still, more);
        assert_eq!(
            found, stand,
            "{modes} {doing:?} {screen:?} {still:?} {more:?}"
        );
    }
}

#[test]
fn with_no_evidence_but_the_screen_a_prompt_must_stand_still() {
    let (readers, shown) = (Readers::of("", None, &[Hidden]), Shown::of("> "));
    let stand = |still| prompt("> ", "> ", true).stand(&readers, &shown, still, More::Never);
    assert_eq!(
        (stand(STILL / 2), stand(STILL)),
        (None, Some(Stand::AtPrompt))
    );
}

#[test]
fn a_needle_may_be_a_part_of_the_prompt() {
    for (needle, first, line, start) in [
        ("In [", "In [1]: ", "In [10]: ", Some(0)),
        ("In [", "In [1]: ", "In [1]: 1", None),
        ("> ", "sqlite> ", "xsqlite> ", Some(1)),
        (">>>", ">>> ", ">>>>>> ", Some(3)),
        ("$ ", "$", "a$", Some(1)),
    ] {
        let prompt = prompt(needle, first, false);
        let found = prompt.start_in(line.as_bytes());
        assert_eq!(
            found.filter(|_| prompt.is_shown_by(line)),
            start,
            "{line:?}"
        );
    }
}
