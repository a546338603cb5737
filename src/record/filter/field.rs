//! The comparisons that each type of field offers.

use std::ffi::OsStr;
use std::fmt;
use std::marker::PhantomData;
use std::path::PathBuf;
use std::time::SystemTime;

use super::super::column::{FieldDef, FieldType, Value, text_value};
use super::super::table::Table;
#[cfg(feature = "regex")]
use super::expr::Pattern;
use super::expr::{Expr, Test};
use super::op::Op;
use super::{Filter, Holds};
#[cfg(feature = "regex")]
use crate::base::error::Result;
use crate::base::text::Text;

/// A field of type `V` in the record `T`, such as [`PaneInfo::width()`](crate::PaneInfo::width()).
///
/// Each method compares the field with a value, and returns that comparison as a [`Filter`]. A
/// missing value fails every comparison but [`ne`](Self::ne). Times compare to the second.
///
/// ```
/// # let server = tmuxkit::testing::TestServer::new()?;
/// # let work = server.new_session("work")?;
/// use tmuxkit::SessionInfo;
///
/// let info = work.session.info()?;
/// assert!(SessionInfo::name().one_of(["work", "play"]).matches(&info));
/// assert!(SessionInfo::name().starts_with_ignore_case("WO").matches(&info));
/// assert!(SessionInfo::window_count().le(1).matches(&info));
/// assert!(SessionInfo::group().is_missing().matches(&info));
/// # Ok::<(), tmuxkit::Error>(())
/// ```
pub struct Field<T, V> {
    def: &'static FieldDef,
    types: PhantomData<fn() -> (T, V)>,
}

/// A value that a field of type `V` can be compared with: text for text and paths, an id or a
/// handle for a handle, and otherwise a `V`. It cannot be implemented outside this crate.
pub trait Operand<V>: IntoValue<V> {}

impl<V, O: IntoValue<V>> Operand<V> for O {}

/// The conversion behind [`Operand`]. Other crates cannot name it, so it seals that.
pub(crate) trait IntoValue<V> {
    fn into_value(self) -> Value<'static>;
}

/// A type of field that has `lt`, `gt` and the like.
pub trait Ordered {}

impl Ordered for u32 {}
impl Ordered for i32 {}
impl Ordered for SystemTime {}

/// A type of field that has `contains`, `starts_with` and the like.
pub trait Textual {}

impl Textual for Text {}
impl Textual for PathBuf {}

impl IntoValue<bool> for bool {
    fn into_value(self) -> Value<'static> {
        self.value().into_owned()
    }
}

impl<V: Ordered + FieldType> IntoValue<V> for V {
    fn into_value(self) -> Value<'static> {
        self.value().into_owned()
    }
}

impl<S: AsRef<OsStr>> IntoValue<Text> for S {
    fn into_value(self) -> Value<'static> {
        text_value(&self).into_owned()
    }
}

impl<S: AsRef<OsStr>> IntoValue<PathBuf> for S {
    fn into_value(self) -> Value<'static> {
        text_value(&self).into_owned()
    }
}

impl<T: Table, V: FieldType> Field<T, V> {
    pub(crate) fn new(def: &'static FieldDef) -> Self {
        Self {
            def,
            types: PhantomData,
        }
    }

    fn test(self, test: Test) -> Filter<T> {
        Filter::new(Expr::Test(self.def, test))
    }

    fn compare(self, op: Op, value: impl Operand<V::Present>) -> Filter<T> {
        self.test(Test::Compare(op, value.into_value()))
    }

    /// Tests whether the field is exactly `value`.
    #[must_use]
    pub fn eq(self, value: impl Operand<V::Present>) -> Filter<T> {
        self.compare(Op::Eq, value)
    }

    /// Tests whether the field is anything but `value`, or is missing.
    #[must_use]
    pub fn ne(self, value: impl Operand<V::Present>) -> Filter<T> {
        !self.eq(value)
    }

    /// Tests whether the field is exactly one of `values`.
    #[must_use]
    pub fn one_of(self, values: impl IntoIterator<Item = impl Operand<V::Present>>) -> Filter<T> {
        let values = values.into_iter().map(IntoValue::into_value).collect();
        self.test(Test::one_of(values))
    }
}

impl<T: Table, V: FieldType<Present: Ordered>> Field<T, V> {
    /// Tests whether the field is less than, or earlier than, `value`.
    #[must_use]
    pub fn lt(self, value: impl Operand<V::Present>) -> Filter<T> {
        self.compare(Op::Lt, value)
    }

    /// Tests whether the field is at most `value`.
    #[must_use]
    pub fn le(self, value: impl Operand<V::Present>) -> Filter<T> {
        self.compare(Op::Le, value)
    }

    /// Tests whether the field is greater than, or later than, `value`.
    #[must_use]
    pub fn gt(self, value: impl Operand<V::Present>) -> Filter<T> {
        self.compare(Op::Gt, value)
    }

    /// Tests whether the field is at least `value`.
    #[must_use]
    pub fn ge(self, value: impl Operand<V::Present>) -> Filter<T> {
        self.compare(Op::Ge, value)
    }
}

impl<T: Table, V: FieldType<Present: Textual>> Field<T, V> {
    /// Tests whether the field contains `value`.
    #[must_use]
    pub fn contains(self, value: impl Operand<V::Present>) -> Filter<T> {
        self.compare(Op::Contains, value)
    }

    /// Tests whether the field starts with `value`.
    #[must_use]
    pub fn starts_with(self, value: impl Operand<V::Present>) -> Filter<T> {
        self.compare(Op::StartsWith, value)
    }

    /// Tests whether the field ends with `value`.
    #[must_use]
    pub fn ends_with(self, value: impl Operand<V::Present>) -> Filter<T> {
        self.compare(Op::EndsWith, value)
    }

    /// Tests whether the field is `value`, ignoring letter case in any script.
    #[must_use]
    pub fn eq_ignore_case(self, value: impl Operand<V::Present>) -> Filter<T> {
        self.compare(Op::FoldEq, value)
    }

    /// Tests whether the field contains `value`, ignoring letter case.
    #[must_use]
    pub fn contains_ignore_case(self, value: impl Operand<V::Present>) -> Filter<T> {
        self.compare(Op::FoldContains, value)
    }

    /// Tests whether the field starts with `value`, ignoring letter case.
    #[must_use]
    pub fn starts_with_ignore_case(self, value: impl Operand<V::Present>) -> Filter<T> {
        self.compare(Op::FoldStartsWith, value)
    }

    /// Tests whether the field ends with `value`, ignoring letter case.
    #[must_use]
    pub fn ends_with_ignore_case(self, value: impl Operand<V::Present>) -> Filter<T> {
        self.compare(Op::FoldEndsWith, value)
    }

    /// Tests whether the field has a match for `pattern`, which is in the `regex` crate's syntax.
    /// This needs the `regex` feature.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// use tmuxkit::SessionInfo;
    ///
    /// server.new_session("build-42")?;
    /// let builds = server.query(SessionInfo::name().regex(r"^build-\d+$")?)?;
    /// assert_eq!(builds.one()?.name, "build-42");
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`InvalidInput`](crate::Error::InvalidInput) if the pattern does not compile.
    #[cfg(feature = "regex")]
    pub fn regex(self, pattern: &str) -> Result<Filter<T>> {
        Ok(self.test(Test::Regex(Pattern::new(pattern)?)))
    }
}

impl<T: Table, V: FieldType> Field<T, Option<V>> {
    /// Tests whether the field has no value.
    #[must_use]
    pub fn is_missing(self) -> Filter<T> {
        self.test(Test::Missing)
    }

    /// Tests whether the field has a value.
    #[must_use]
    pub fn is_present(self) -> Filter<T> {
        !self.is_missing()
    }
}

impl<T, V> Clone for Field<T, V> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, V> Copy for Field<T, V> {}

impl<T, V> fmt::Debug for Field<T, V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Field({})", self.def.name)
    }
}
