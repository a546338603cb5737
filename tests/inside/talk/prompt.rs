//! Where a REPL is taken to stand.

use super::*;
use crate::host::Doing::{self, *};

const KEYS: &str = "-icanon";
const NOW: Duration = Duration::ZERO;
const BETWEEN: After = After::Turn("");

fn prompt(needle: &str, first: &str, modes: &str) -> Prompt {
    Prompt {
        needle: Needle::Text(needle.into()),
        first: FirstSeen::of(&readers(modes, Listens), Shown::of(first)),
    }
}

fn readers(modes: &str, doing: Doing) -> Readers {
    Readers::of(modes, Some(false), &[doing])
}

#[test]
fn a_prompt_is_one_only_while_the_repl_waits_at_it() {
    use After::*;
    use Stand::*;
    for (modes, doing, screen, still, after, stand) in [
        (KEYS, Listens, ">>> ", NOW, BETWEEN, Some(AtPrompt)),
        (KEYS, Hidden, "x>>> ", NOW, BETWEEN, Some(AtPrompt)),
        (KEYS, Runs, ">>> ", STILL, LastLine, None),
        ("", Hidden, ">>> ", STILL, LastLine, None),
        (KEYS, Listens, ">>> \n", STILL, Line, None),
        (KEYS, Listens, ">>> x = ", NOW, BETWEEN, None),
        (KEYS, Listens, ">>> >>> ", STILL, BETWEEN, Some(Asks)),
        (KEYS, Listens, ">>> >>> ", NOW, LastLine, Some(AtPrompt)),
        (
            KEYS,
            Listens,
            ">>> >>> ",
            NOW,
            Turn(">>> >>> "),
            Some(AtPrompt),
        ),
        (KEYS, Listens, "... ", NOW, LastLine, Some(InBlock)),
        (KEYS, Listens, "... ", NOW, Block, None),
        (KEYS, Listens, "   ...> ", STILL, Block, Some(WantsMore)),
        (KEYS, Listens, "Loading... ", NOW, LastLine, None),
        (KEYS, Listens, " >", NOW, Line, Some(WantsMore)),
        (KEYS, Reads, "a\n", NOW, Line, Some(WantsMore)),
        (KEYS, Listens, "Name: ", NOW, Line, None),
        (KEYS, Listens, "Name: ", STILL, Line, Some(Asks)),
        (KEYS, Reads, "(END)", NOW, Line, None),
        (KEYS, Reads, "(END)", STILL, Line, Some(InPager)),
        ("", Reads, "> ", STILL, Line, Some(Asks)),
    ] {
        let (readers, shown) = (readers(modes, doing), Shown::of(screen));
        let found = prompt(">>> ", ">>> ", KEYS).stand(&readers, &shown, still, after);
        assert_eq!(
            found, stand,
            "{modes} {doing:?} {screen:?} {still:?} {after:?}"
        );
    }
}

#[test]
fn only_the_repl_itself_asks_for_the_next_line() {
    let mut readers = readers("", Reads);
    readers.threads = vec![(7, Elsewhere), (8, Reads)];
    let stand = prompt("$ ", "$ ", "").stand(&readers, &Shown::of("> "), STILL, After::Line);
    assert_eq!(stand, Some(Stand::Asks));
}

#[test]
fn a_prompt_that_has_been_typed_at_is_none() {
    for (line, is_before_text, stand) in [
        ("In [10]: ", false, Stand::AtPrompt),
        ("In [10]: x = ", false, Stand::Asks),
        ("In [10]: ", true, Stand::Asks),
    ] {
        let (readers, prompt) = (readers(KEYS, Listens), prompt("In [", "In [1]: ", KEYS));
        let shown = Shown {
            is_before_text,
            ..Shown::of(line)
        };
        let found = prompt.stand(&readers, &shown, STILL, After::Turn("In [10]: "));
        assert_eq!(found, Some(stand), "{shown:?}");
    }
}

#[test]
fn with_no_evidence_but_the_screen_a_prompt_must_stand_still() {
    let (readers, shown) = (readers("", Hidden), Shown::of("> "));
    let stand = |still| prompt("> ", "> ", "").stand(&readers, &shown, still, BETWEEN);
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
        ("DB<", "  DB<1> ", "x  DB<2> ", Some(1)),
        ("> ", "sqlite> ", "xsqlite> ", Some(1)),
        (">>>", ">>> ", ">>>>>> ", Some(3)),
        ("$ ", "$", "a$", Some(1)),
    ] {
        let prompt = prompt(needle, first, KEYS);
        let found = prompt.start_in(line.as_bytes());
        assert_eq!(
            found.filter(|_| prompt.is_shown_by(line)),
            start,
            "{line:?}"
        );
    }
}
