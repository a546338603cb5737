//! The text or pattern that a wait looks for.

use bstr::ByteSlice;

use crate::base::text::Text;
use crate::objects::pane::capture::trim_spaces;
#[cfg(feature = "regex")]
use crate::record::filter::expr::Pattern;

#[derive(Debug, Clone)]
pub(super) enum Needle {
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
    pub fn find(&self, text: &[u8]) -> Option<Match> {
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
