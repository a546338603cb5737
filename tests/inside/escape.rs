//! Escaping, for any bytes.

use proptest::prelude::*;

use super::*;

#[test]
fn only_a_final_semicolon_is_escaped_in_an_argument() {
    for (word, escaped) in [
        ("a;b", "a;b"),
        (";", r"\;"),
        ("a;;", r"a;\;"),
        (r"a\;", r"a\\;"),
        ("", ""),
    ] {
        assert_eq!(argument(word.as_bytes()).as_bstr(), escaped);
    }
}

#[test]
fn a_script_quotes_each_word_and_joins_its_commands() -> Result<()> {
    let first = Command::new("set").args(["a b", "", "#%$\"\\';~\né"]);
    let line = script([&first, &Command::new("next")])?;
    assert_eq!(
        line,
        r#""set" "a b" "" "\043\045\044\042\134\047\073\176\012\303\251" ; "next""#
    );
    Ok(())
}

#[test]
fn a_compact_script_quotes_only_what_needs_it() -> Result<()> {
    let command = Command::new("set").args(["-t", "@1", "%0", "", "#{a} $b;", "it's"]);
    let line = compact_script([&command])?;
    assert_eq!(line, r#"set -t @1 '%0' '' '#{a} $b;' "it\047s""#);
    Ok(())
}

#[test]
fn a_nul_byte_is_refused() {
    let refused = script([&Command::new("set").arg("a\0b")]);
    assert!(matches!(refused, Err(Error::InvalidInput { .. })));
}

#[test]
fn a_literal_doubles_each_hash_that_does_not_start_a_style() {
    for (text, escaped) in [
        ("C#", "C##"),
        ("#{pid}", "##{pid}"),
        ("#(rm)", "##(rm)"),
        ("##", "####"),
        ("#[bold]", "#[bold]"),
        ("###[", "###["),
        ("# [", "## ["),
    ] {
        assert_eq!(literal(text), escaped);
    }
}

#[test]
fn timeless_text_doubles_percent_signs_within_a_limit() -> Result<()> {
    assert_eq!(timeless("100% #1")?, "100%% ##1");
    assert_eq!(timeless("%".repeat(4000))?.len(), 8000);
    assert!(matches!(
        timeless("%".repeat(4001)),
        Err(Error::TooLarge { limit: 8000, .. })
    ));
    Ok(())
}

#[test]
fn drawn_text_doubles_every_hash() {
    assert_eq!(drawn("#[bold] #1"), "##[bold] ##1");
}

#[test]
fn an_operand_cannot_end_early_or_hold_a_style() {
    assert_eq!(operand(b"{a,#b}"), Some(b"{a#,##b#}".into()));
    assert_eq!(operand(b"#[bold]"), None);
    assert_eq!(operand(b"a\0"), None);
}

#[test]
fn a_pattern_has_no_wildcards() {
    assert_eq!(pattern(br"a*b?[c]\").as_bstr(), r"a\*b\?\[c]\\");
}

#[test]
fn a_shell_word_is_quoted_or_refused() -> Result<()> {
    assert_eq!(shell("/tmp/plain")?, "/tmp/plain");
    assert_eq!(shell("it's $HOME")?, r"'it'\''s $HOME'");
    assert!(matches!(
        shell(OsStr::from_bytes(b"\xff")),
        Err(Error::InvalidInput { .. })
    ));
    Ok(())
}

#[test]
fn each_kind_of_escape_is_undone() {
    for (printed, plain) in [
        (&br"a\ b\|c\\"[..], &br"a b|c\"[..]),
        (br"\a\b\t\n\v\f\r", b"\x07\x08\t\n\x0b\x0c\r"),
        (br"\001\377", b"\x01\xff"),
        (br"\\377", br"\377"),
        (br"\400", b"400"),
        (br"end\", br"end\"),
    ] {
        assert_eq!(unescape(printed).as_bstr(), plain.as_bstr());
    }
}

#[test]
fn the_backslash_that_3_4_adds_before_a_variable_is_dropped() {
    for (printed, plain) in [
        (r"\$x", "$x"),
        (r"\\$x", "$x"),
        (r"\\\$x", r"\$x"),
        (r"\\\\${x}", r"\${x}"),
        (r"\\$1", r"\$1"),
    ] {
        assert_eq!(unescape(printed.as_bytes()).as_bstr(), plain, "{printed}");
    }
}

#[test]
fn a_column_ends_at_the_first_bar_with_no_backslash() {
    assert_eq!(
        until(br"a\|b\\|c|", b'|'),
        Some((&br"a\|b\\"[..], &b"c|"[..]))
    );
    assert_eq!(until(br"a\|", b'|'), None);
    assert_eq!(until(br"a\", b'|'), None);
}

#[test]
fn only_a_pair_of_quotes_is_taken_off() {
    for (word, plain) in [
        (r#""a \"b\"""#, r#"a "b""#),
        ("''", ""),
        ("'a\"", "'a\""),
        ("\"", "\""),
    ] {
        assert_eq!(unquote(word.as_bytes()).as_bstr(), plain);
    }
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn a_quoted_word_has_nothing_special_and_reads_back(word in prop::collection::vec(1..=u8::MAX, 0..100)) {
        let mut line = String::new();
        push_quoted(&mut line, &word);
        let inside = &line[1..line.len() - 1];
        prop_assert!(!inside.contains(['"', '\'', '#', '%', '$', '~', ';', '\n']));
        prop_assert_eq!(unquote(line.as_bytes()), word);
    }
}
