//! Typed conditions on records.

pub(crate) mod expr;
mod field;

use std::fmt;
use std::marker::PhantomData;

use crate::record::table::Table;
use expr::Expr;
pub(crate) use field::IntoValue;
pub use field::{Field, Operand};

/// A condition on the fields of a `T`. It is plain data, and displays itself.
///
/// ```
/// use tmuxkit::PaneInfo;
///
/// let editors = PaneInfo::command().one_of(["vim", "nvim"]).and(PaneInfo::width().gt(80));
/// assert_eq!(editors.to_string(), r#"(command in ["vim", "nvim"] and width > 80)"#);
/// ```
///
/// A comparison that means nothing does not compile:
///
/// ```compile_fail
/// tmuxkit::PaneInfo::width().contains("8");
/// ```
#[derive(Clone, PartialEq)]
pub struct Filter<T> {
    pub(crate) expr: Expr,
    record: PhantomData<fn() -> T>,
}

/// A [`Filter`] that also asks about related objects, such as a pane's window.
///
/// One record cannot answer that, so it applies to a [`Snapshot`](crate::Snapshot) or goes into
/// [`Server::query`](crate::Server::query).
#[derive(Clone, PartialEq)]
pub struct TreeFilter<T> {
    pub(crate) expr: Expr,
    record: PhantomData<fn() -> T>,
}

/// A [`Filter`] or a [`TreeFilter`]. It cannot be implemented outside this crate.
pub trait Condition<T>: Holds + Into<TreeFilter<T>> {}

pub trait Holds {
    fn new(expr: Expr) -> Self;
    fn into_expr(self) -> Expr;
}

impl<T: Table> Filter<T> {
    /// Whether `record` passes.
    #[must_use]
    pub fn matches(&self, record: &T) -> bool {
        self.expr.holds(record, &|_| false)
    }

    /// Both must hold. With a [`TreeFilter`] the result is one too.
    #[must_use]
    pub fn and<C: Condition<T>>(self, other: C) -> C {
        C::new(self.expr.and(other.into_expr()))
    }

    /// Either must hold. With a [`TreeFilter`] the result is one too.
    #[must_use]
    pub fn or<C: Condition<T>>(self, other: C) -> C {
        C::new(self.expr.or(other.into_expr()))
    }
}

impl<T: Table> TreeFilter<T> {
    /// Both must hold.
    #[must_use]
    pub fn and(self, other: impl Condition<T>) -> Self {
        Self::new(self.expr.and(other.into_expr()))
    }

    /// Either must hold.
    #[must_use]
    pub fn or(self, other: impl Condition<T>) -> Self {
        Self::new(self.expr.or(other.into_expr()))
    }
}

impl<T> From<Filter<T>> for TreeFilter<T> {
    fn from(filter: Filter<T>) -> Self {
        Self::new(filter.expr)
    }
}

macro_rules! shared {
    ($($name:ident),*) => {$(
        impl<T> $name<T> {
            /// The opposite condition. `!filter` is the same.
            #[must_use]
            #[expect(clippy::should_implement_trait, reason = "it is implemented; this spares the import")]
            pub fn not(self) -> Self {
                !self
            }
        }

        impl<T> std::ops::Not for $name<T> {
            type Output = Self;

            fn not(self) -> Self {
                Self::new(self.expr.negated())
            }
        }

        /// The condition that everything passes.
        impl<T> Default for $name<T> {
            fn default() -> Self {
                Self::new(Expr::All(Vec::new()))
            }
        }

        impl<T> Condition<T> for $name<T> {}

        impl<T> Holds for $name<T> {
            fn new(expr: Expr) -> Self {
                Self { expr, record: PhantomData }
            }

            fn into_expr(self) -> Expr {
                self.expr
            }
        }

        impl<T> fmt::Display for $name<T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.expr.fmt(f)
            }
        }

        impl<T> fmt::Debug for $name<T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, concat!(stringify!($name), "({})"), self.expr)
            }
        }
    )*};
}
shared!(Filter, TreeFilter);
