//! Finding notices in a pane's bytes.

use proptest::prelude::*;

use super::*;

fn found(bytes: &[u8]) -> Vec<Notice> {
    let mut finder = NoticeFinder::default();
    Vec::from_iter(bytes.iter().filter_map(|&byte| finder.decode(byte)))
}

fn notify(title: &str, body: &str) -> Notice {
    Notice::Notify {
        title: title.into(),
        body: body.into(),
    }
}

fn progress(state: ProgressState, percent: Option<u8>) -> Notice {
    Notice::Progress { state, percent }
}

#[test]
fn each_sequence_gives_its_notice() {
    use ProgressState::*;
    for (bytes, notice) in [
        ("\x1b[1\x07m", Notice::Bell),
        ("\x1b]2;\x07", Notice::Title("".into())),
        ("\x1b]0;a;b\r é\x1b\\", Notice::Title("a;b é".into())),
        ("\x1b]9;4 tests failed\x07", notify("", "4 tests failed")),
        ("\x1b]9;4\x07", notify("", "4")),
        ("\x1b]777;notify;Build\x07", notify("Build", "")),
        ("\x1b]777;notify;Build;a;b\x07", notify("Build", "a;b")),
        ("\x1bPtmux;\x1b\x1b]9;hi\x07\x1b\\", notify("", "hi")),
        ("\x1bPtmux;\x1b\x1b]9;hi\x1b\x1b\\\x1b\\", notify("", "hi")),
        ("\x1b]9;4;0;\x07", progress(Cleared, None)),
        ("\x1b]9;4;1;250\x07", progress(Running, Some(100))),
        ("\x1b]9;4;2\x07", progress(Failed, None)),
        ("\x1b]9;4;3;0\x07", progress(Unmeasured, None)),
        ("\x1b]9;4;4;7\x07", progress(Paused, Some(7))),
    ] {
        assert_eq!(found(bytes.as_bytes()), [notice], "{bytes:?}");
    }
}

#[test]
fn a_long_notice_is_cut() {
    let bytes = format!("\x1b]2;{}\x07\x07", "x".repeat(3 * LONGEST));
    let title = Notice::Title("x".repeat(LONGEST - 2).into());
    assert_eq!(found(bytes.as_bytes()), [title, Notice::Bell]);
}

/// What holds no notice, though much of it has a bell or looks like one.
fn noise() -> impl Strategy<Value = String> {
    let sequences = [
        "\x1b[1;31m",
        "\x1b(B",
        "\x1b]1;an icon\x07",
        "\x1b]8;;file:///a\x07",
        "\x1b]9;9;/home\x07",
        "\x1b]9;4;9;9\x07",
        "\x1b]52;c;AAAA\x07",
        "\x1b]777;precmd\x07",
        "\x1bka window\x07\x1b\\",
        "\x1bPq\x07\x1b\\",
    ];
    let sequences = prop::sample::select(sequences.map(String::from).to_vec());
    prop_oneof![sequences, "[]0-9;a-z日\\\\\r\n]{0,9}"]
}

/// A notice, and bytes that give it.
fn spelled() -> impl Strategy<Value = (String, Notice)> {
    let parts = (
        0..5,
        "[a-z é]{1,6}",
        "[]0-9;a-z 日]{0,9}",
        0..=100u8,
        "\x07|\x1b\\\\",
    );
    parts.prop_map(|(kind, word, text, percent, end)| match kind {
        0 => ("\x07".into(), Notice::Bell),
        1 => (format!("\x1b]2;{text}{end}"), Notice::Title(text.into())),
        2 => (
            format!("\x1b]9;{word}{text}{end}"),
            notify("", &(word + &text)),
        ),
        3 => (
            format!("\x1b]777;notify;{word};{text}{end}"),
            notify(&word, &text),
        ),
        _ => (
            format!("\x1b]9;4;1;{percent}{end}"),
            progress(ProgressState::Running, Some(percent)),
        ),
    })
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn notices_come_back_from_among_other_output(
        parts in prop::collection::vec((noise(), spelled(), noise()), 0..8),
    ) {
        let bytes = String::from_iter(parts.iter().flat_map(|(a, (b, _), c)| [&**a, b, c]));
        let notices = Vec::from_iter(parts.into_iter().map(|(_, (_, notice), _)| notice));
        prop_assert_eq!(found(bytes.as_bytes()), notices);
    }

    #[test]
    fn a_notice_is_found_after_any_bytes_and_a_terminator(
        bytes in prop::collection::vec(
            prop_oneof![any::<u8>(), prop::sample::select(b"\x1b\x1b]]\x07\\;0294".to_vec())],
            0..200,
        ),
    ) {
        let mut notices = found(&[&bytes[..], b"x\x1b\\\x1b]2;title\x07"].concat());
        prop_assert_eq!(notices.pop(), Some(Notice::Title("title".into())));
    }
}
