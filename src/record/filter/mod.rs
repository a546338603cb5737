//! Typed conditions on records.

pub(crate) mod expr;
mod field;
pub(crate) mod op;

use std::fmt;
use std::marker::PhantomData;
use std::ops::Not;

use super::table::Table;
use expr::Expr;
pub(crate) use field::IntoValue;
pub use field::{Field, Operand};

/// A condition on the fields of a record of type `T`.
///
/// A filter is built from a [`Field`]. It is plain data, and displays as readable text.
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
/// One record cannot answer that, so a tree filter goes to
/// [`Snapshot::matching`](crate::Snapshot::matching) or [`Server::query`](crate::Server::query).
///
/// ```
/// # let server = tmuxkit::testing::TestServer::new()?;
/// # let work = server.new_session("work")?;
/// use tmuxkit::{PaneInfo, WindowInfo};
///
/// let logs = work.session.new_window("logs")?;
/// let in_logs = PaneInfo::in_window(WindowInfo::name().eq("logs"));
/// assert_eq!(server.query(in_logs)?.one()?.pane, logs.pane);
/// # Ok::<(), tmuxkit::Error>(())
/// ```
#[derive(Clone, PartialEq)]
pub struct TreeFilter<T> {
    pub(crate) expr: Expr,
    record: PhantomData<fn() -> T>,
}

/// A [`Filter`] or a [`TreeFilter`]. It cannot be implemented outside this crate.
pub trait Condition<T>: Holds + Into<TreeFilter<T>> {}

/// The untyped expression inside a [`Condition`]. Other crates cannot name it, so it seals that.
pub(crate) trait Holds {
    fn new(expr: Expr) -> Self;
    fn into_expr(self) -> Expr;
}

impl<T: Table> Filter<T> {
    /// Returns whether `record` passes the filter.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let work = server.new_session("work")?;
    /// use tmuxkit::SessionInfo;
    ///
    /// let info = work.session.info()?;
    /// assert!(SessionInfo::name().eq("work").matches(&info));
    /// assert!(!SessionInfo::window_count().gt(1).matches(&info));
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    #[must_use]
    pub fn matches(&self, record: &T) -> bool {
        self.expr.holds_alone(record)
    }

    /// Returns the condition that both this filter and `other` hold. If `other` is a
    /// [`TreeFilter`], so is the result.
    ///
    /// ```
    /// use tmuxkit::PaneInfo;
    ///
    /// let large = PaneInfo::width().ge(80).and(PaneInfo::height().ge(24));
    /// assert_eq!(large.to_string(), "(width >= 80 and height >= 24)");
    /// ```
    #[must_use]
    pub fn and<C: Condition<T>>(self, other: C) -> C {
        C::new(self.expr.and(other.into_expr()))
    }

    /// Returns the condition that this filter or `other` holds. If `other` is a [`TreeFilter`], so
    /// is the result.
    ///
    /// ```
    /// use tmuxkit::PaneInfo;
    ///
    /// let small = PaneInfo::width().lt(80).or(PaneInfo::height().lt(24));
    /// assert_eq!(small.to_string(), "(width < 80 or height < 24)");
    /// ```
    #[must_use]
    pub fn or<C: Condition<T>>(self, other: C) -> C {
        C::new(self.expr.or(other.into_expr()))
    }
}

impl<T: Table> TreeFilter<T> {
    /// Returns the condition that both this filter and `other` hold.
    #[must_use]
    pub fn and(self, other: impl Condition<T>) -> Self {
        Self::new(self.expr.and(other.into_expr()))
    }

    /// Returns the condition that this filter or `other` holds.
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

/// What `Filter` and `TreeFilter` have in common.
macro_rules! shared {
    ($($name:ident),*) => {$(
        impl<T> $name<T> {
            /// Returns the opposite condition. `!filter` does the same.
            #[must_use]
            #[expect(
                clippy::should_implement_trait,
                reason = "it is implemented; this spares the import"
            )]
            pub fn not(self) -> Self {
                !self
            }
        }

        impl<T> Not for $name<T> {
            type Output = Self;

            fn not(self) -> Self {
                Self::new(self.expr.negated())
            }
        }

        /// The default is the condition that everything passes.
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
