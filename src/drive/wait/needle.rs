//! The text or pattern that a wait looks for.

use std::ops::Range;

use bstr::ByteSlice;

use crate::base::text::Text;
use crate::objects::pane::capture::trim_spaces;
#[cfg(feature = "regex")]
use crate::record::filter::expr::Pattern;

#[derive(Debug, Clone)]
pub(in crate::drive) enum Needle {
    Text(Text),
    #[cfg(feature = "regex")]
    Regex(Pattern),
}

/// One place where a needle is.
pub(super) struct Match {
    pub text: Text,
    /// A regex's groups, from number 1 on.
    pub groups: Vec<Submatch>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Submatch {
    pub name: Option<String>,
    /// It is `None` if the group took no part in the match.
    pub text: Option<Text>,
}

impl Needle {
    /// Its first match in `text`.
    pub(super) fn find(&self, text: &[u8]) -> Option<Match> {
        match self {
            Self::Text(needle) => {
                let is_there = text.contains_str(needle) || ends_a_line(needle.as_bytes(), text);
                is_there.then(|| Match {
                    text: needle.clone(),
                    groups: Vec::new(),
                })
            }
            #[cfg(feature = "regex")]
            Self::Regex(Pattern(regex)) => {
                let captures = regex.captures(text)?;
                let group = |(number, name): (usize, Option<&str>)| Submatch {
                    name: name.map(String::from),
                    text: captures.get(number).map(|part| part.as_bytes().into()),
                };
                let names = regex.capture_names().enumerate();
                Some(Match {
                    text: captures.get(0)?.as_bytes().into(),
                    groups: names.skip(1).map(group).collect(),
                })
            }
        }
    }

    /// Where its last match in one `line` is. The spaces at the end of either may be missing.
    pub fn last_in(&self, line: &[u8]) -> Option<Range<usize>> {
        match self {
            Self::Text(needle) => {
                let bare = trim_spaces(needle.as_bytes());
                let at_the_end = line
                    .strip_suffix(bare)
                    .map(|before| before.len()..line.len());
                let whole = || {
                    line.rfind(needle)
                        .map(|at| at..at + needle.as_bytes().len())
                };
                at_the_end.or_else(whole)
            }
            #[cfg(feature = "regex")]
            Self::Regex(Pattern(regex)) => {
                let last = |line| regex.find_iter(line).last().map(|found| found.range());
                last(line).or_else(|| last(trim_spaces(line)))
            }
        }
    }

    pub fn describe(&self) -> String {
        match self {
            Self::Text(needle) => format!("{needle:?}"),
            #[cfg(feature = "regex")]
            Self::Regex(pattern) => format!("/{}/", pattern.0),
        }
    }
}

/// Whether `needle` ends in blanks, and the rest of it ends a line. A capture drops such blanks.
fn ends_a_line(needle: &[u8], text: &[u8]) -> bool {
    let bare = trim_spaces(needle);
    bare.len() < needle.len() && (text.ends_with(bare) || text.contains_str([bare, b"\n"].concat()))
}
