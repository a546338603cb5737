//! The comparisons that each type of field offers.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::fmt;
use std::marker::PhantomData;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::time::SystemTime;

use super::expr::{Expr, Op, Test};
use super::{Filter, Holds};
use crate::base::text::Text;
use crate::record::column::{FieldDef, FieldType, Value};
use crate::record::table::Table;

/// A field of type `V` in the record `T`, such as [`PaneInfo::width()`](crate::PaneInfo::width()).
///
/// A missing value fails every comparison but [`ne`](Self::ne). Times compare to the second.
pub struct Field<T, V> {
    def: &'static FieldDef,
    types: PhantomData<fn() -> (T, V)>,
}

/// A value that a field of type `V` can be compared with: text for text and paths, an id or a
/// handle for a handle, and otherwise a `V`. It cannot be implemented outside this crate.
pub trait Operand<V>: IntoValue<V> {}

impl<V, O: IntoValue<V>> Operand<V> for O {}

pub trait IntoValue<V> {
    fn into_value(self) -> Value<'static>;
}

pub trait Ordered {}
pub trait Textual {}

macro_rules! operands {
    (plain: $($plain:ty),*; ordered: $($ordered:ty),*; textual: $($textual:ty),*) => {
        $(impl IntoValue<$plain> for $plain {
            fn into_value(self) -> Value<'static> {
                self.value().into_owned()
            }
        })*
        $(impl Ordered for $ordered {})*
        $(impl Textual for $textual {}

        impl<S: AsRef<OsStr>> IntoValue<$textual> for S {
            fn into_value(self) -> Value<'static> {
                Value::Text(self.as_ref().as_bytes().to_vec().into())
            }
        })*
    };
}
operands!(plain: bool, u32, i32, SystemTime; ordered: u32, i32, SystemTime; textual: Text, PathBuf);

impl Value<'_> {
    fn into_owned(self) -> Value<'static> {
        match self {
            Self::Missing => Value::Missing,
            Self::Flag(flag) => Value::Flag(flag),
            Self::Number(number) => Value::Number(number),
            Self::Text(text) => Value::Text(Cow::Owned(text.into_owned())),
        }
    }
}

macro_rules! comparisons {
    ($($(#[$doc:meta])* $method:ident: $op:ident,)*) => {$(
        $(#[$doc])*
        #[must_use]
        pub fn $method(self, value: impl Operand<V::Present>) -> Filter<T> {
            self.test(Test::Compare(Op::$op, value.into_value()))
        }
    )*};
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

    comparisons! {
        /// Is exactly `value`.
        eq: Eq,
    }

    /// Is anything but `value`, or is missing.
    #[must_use]
    pub fn ne(self, value: impl Operand<V::Present>) -> Filter<T> {
        !self.eq(value)
    }

    /// Is exactly one of `values`.
    #[must_use]
    pub fn one_of(self, values: impl IntoIterator<Item = impl Operand<V::Present>>) -> Filter<T> {
        self.test(Test::one_of(
            values.into_iter().map(IntoValue::into_value).collect(),
        ))
    }
}

impl<T: Table, V: FieldType<Present: Ordered>> Field<T, V> {
    comparisons! {
        /// Is less, or earlier, than `value`.
        lt: Lt,
        /// Is at most `value`.
        le: Le,
        /// Is greater, or later, than `value`.
        gt: Gt,
        /// Is at least `value`.
        ge: Ge,
    }
}

impl<T: Table, V: FieldType<Present: Textual>> Field<T, V> {
    comparisons! {
        /// Has `value` in it.
        contains: Contains,
        /// Starts with `value`.
        starts_with: StartsWith,
        /// Ends with `value`.
        ends_with: EndsWith,
        /// Is `value`, ignoring letter case in any script.
        eq_ignore_case: FoldEq,
        /// Has `value` in it, ignoring letter case.
        contains_ignore_case: FoldContains,
        /// Starts with `value`, ignoring letter case.
        starts_with_ignore_case: FoldStartsWith,
        /// Ends with `value`, ignoring letter case.
        ends_with_ignore_case: FoldEndsWith,
    }

    /// Has a match for `pattern`, in the `regex` crate's syntax. Needs the `regex` feature.
    ///
    /// # Errors
    /// [`InvalidInput`](crate::Error::InvalidInput) if the pattern does not compile.
    #[cfg(feature = "regex")]
    pub fn regex(self, pattern: &str) -> crate::base::error::Result<Filter<T>> {
        Ok(self.test(Test::Regex(super::expr::Pattern::new(pattern)?)))
    }
}

impl<T: Table, V: FieldType> Field<T, Option<V>> {
    /// Has no value.
    #[must_use]
    pub fn is_missing(self) -> Filter<T> {
        self.test(Test::Missing)
    }

    /// Has a value.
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
