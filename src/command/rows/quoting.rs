//! Getting free text out of tmux without `#{q:name}`, of which 3.2a and 3.3a never free the value.
//!
//! Templates are written with `#{q:name}`, and respelled here when their call is sent. What comes
//! back is then quoted here, so no reader has to know which way was taken.

use bstr::ByteSlice;

use crate::base::random::random;
use crate::base::release::Since;
use crate::base::version::Version;
use crate::command::{Command, escape};

/// How a call has its free text kept apart from what is around it.
pub(super) enum Quoting {
    /// tmux quotes it with `#{q:name}`.
    AsWritten,
    /// tmux quotes it with a regular expression. That suits every release, but slows a listing by
    /// an eighth.
    BySubstitution,
    /// tmux prints it as it is, between two copies of this random word. That is the quickest, but
    /// 3.4 and 3.5 add escapes which cannot then be told from the text.
    Between(String),
}

impl Quoting {
    /// The way for a call to a daemon of this `version`, if that is known. `AsWritten` is exact
    /// on every release, so the one that was `last_seen` is enough to choose that.
    pub fn choose(
        version: Option<&Version>,
        last_seen: Option<&Version>,
        can_ask_again: bool,
    ) -> Self {
        match version {
            _ if version.or(last_seen).is_some_and(Self::is_freed_by) => Self::AsWritten,
            None if !can_ask_again => Self::BySubstitution,
            _ => Self::Between(random_word()),
        }
    }

    /// Whether a daemon frees what `#{q:name}` makes. That came with the escapes in its output.
    fn is_freed_by(version: &Version) -> bool {
        version.has(Since::ESCAPED_OUTPUT)
    }

    /// Respells the template that `command` is given with `-F`.
    pub fn apply_to(&self, command: &mut Command) {
        if matches!(self, Self::AsWritten) {
            return;
        }
        let mut words = command.words.iter_mut().take_while(|word| *word != b"--");
        if let Some(template) = words.find(|word| *word == b"-F").and(words.next()) {
            *template = self.respelled(template);
        }
    }

    /// Only the branches of a choice are looked into. Within any other expression, `q` is a part of
    /// a caller's own format.
    fn respelled(&self, mut template: &[u8]) -> Vec<u8> {
        let mut respelled = Vec::with_capacity(2 * template.len());
        while !template.is_empty() {
            let (piece, rest) = template.split_at(match template {
                [b'#', b'{', b'?', ..] => 3,
                [b'#', b'{', ..] => expression_length(template),
                [b'#', _, ..] => 2,
                _ => 1,
            });
            match (self, piece.strip_prefix(b"#{q:")) {
                (Self::BySubstitution, Some(name)) => {
                    respelled.extend([br"#{s/[\|<$]/\\\0/:", name].concat());
                }
                (Self::Between(word), Some(name)) => {
                    let word = word.as_bytes();
                    respelled.extend([word, b"(#{", name, word, b")"].concat());
                }
                _ => respelled.extend(piece),
            }
            template = rest;
        }
        respelled
    }

    /// `output` as it would be had tmux done the quoting.
    pub fn finish(&self, output: Vec<u8>, version: &Version) -> Result<Vec<u8>, Flaw> {
        let Self::Between(word) = self else {
            return Ok(output);
        };
        let adds_escapes = version.is_between(Since::ESCAPED_OUTPUT..Since::EXACT_OUTPUT);
        let mut pieces = output.split_str(word);
        let mut quoted = Vec::with_capacity(output.len());
        quoted.extend(pieces.next().unwrap_or_default());
        while let Some(piece) = pieces.next() {
            let text = piece.strip_prefix(b"(");
            let after = pieces.next().and_then(|piece| piece.strip_prefix(b")"));
            let (text, after) = text.zip(after).ok_or(Flaw::Unclosed)?;
            if adds_escapes && text.contains(&b'\\') {
                return Err(Flaw::MayBeEscaped);
            }
            quoted.extend(escape::column(text));
            quoted.extend(after);
        }
        Ok(quoted)
    }
}

/// Why some output cannot be quoted.
#[derive(Debug, PartialEq)]
pub(super) enum Flaw {
    /// A value has no end. tmux gave up on its row, or the value passed for the end of the call.
    Unclosed,
    /// A value has a backslash that the daemon may have added.
    MayBeEscaped,
}

/// 48 random bits in eight characters. The word is sent twice for each column, and tmux's parser is
/// slow.
fn random_word() -> String {
    const DIGITS: &[u8; 64] = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_^";
    let bits = random();
    let digit = |place: u32| char::from(DIGITS[(bits >> (6 * place)) as usize % 64]);
    (0..8).map(digit).collect()
}

/// The length of the `#{...}` that `format` starts with.
fn expression_length(format: &[u8]) -> usize {
    let (mut at, mut depth) = (2, 1);
    while depth > 0 && at < format.len() {
        let (length, change) = match format[at..] {
            [b'#', b'{', ..] => (2, 1),
            [b'#', _, ..] => (2, 0),
            [b'}', ..] => (1, -1),
            _ => (1, 0),
        };
        at += length;
        depth += change;
    }
    at
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_release_that_was_seen_chooses_only_a_way_that_suits_all() {
        let (old, new) = (&"3.3a".parse().unwrap(), &"3.4".parse().unwrap());
        let choose = |version, last_seen| Quoting::choose(version, last_seen, false);
        assert!(matches!(choose(None, Some(new)), Quoting::AsWritten));
        assert!(matches!(choose(None, Some(old)), Quoting::BySubstitution));
        assert!(matches!(choose(Some(old), Some(new)), Quoting::Between(_)));
    }

    fn between() -> Quoting {
        Quoting::Between("WORD".into())
    }

    #[test]
    fn only_a_templates_own_columns_are_respelled() {
        for (template, respelled) in [
            ("<A>#{a}|#{q:b}|", "<A>#{a}|WORD(#{b}WORD)|"),
            ("#{?a,#{q:b}|,|}", "#{?a,WORD(#{b}WORD)|,|}"),
            ("#{n:#}#{q:a}}#{q:b}", "#{n:#}#{q:a}}WORD(#{b}WORD)"),
            ("##{q:a#}#", "##{q:a#}#"),
        ] {
            let mut command = Command::new("list-panes").args(["-F", template]);
            between().apply_to(&mut command);
            assert_eq!(command, Command::new("list-panes").args(["-F", respelled]));
        }
        let callers = Command::new("new-window").args(["-n", "#{q:a}", "--", "-F", "#{q:a}"]);
        let mut command = callers.clone();
        between().apply_to(&mut command);
        assert_eq!(command, callers);
    }

    #[test]
    fn what_is_between_the_words_is_quoted_or_found_flawed() {
        for (release, output, quoted) in [
            ("3.3a", r"<A>WORD(<A>|\$WORD)|x|", Ok(r"<A>\<A>\|\\\$|x|")),
            ("3.6a", r"WORD(\rWORD)|WORD(WORD)|", Ok(r"\\r||")),
            ("3.5a", r"WORD(a|WORD)|\r", Ok(r"a\||\r")),
            ("3.5a", r"WORD(\rWORD)|", Err(Flaw::MayBeEscaped)),
            ("3.7c", "WORD(a", Err(Flaw::Unclosed)),
            ("3.7c", "WORD(\nWORD(|\n", Err(Flaw::Unclosed)),
        ] {
            let version = Version::from_name(release).expect("it is a release");
            let finished = between().finish(output.into(), &version);
            assert_eq!(finished, quoted.map(Vec::from), "{output}");
        }
    }
}
