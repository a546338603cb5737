//! What sessions, windows and panes have in common as handles.

/// Declares a handle: an id, and the daemon in which it means something.
macro_rules! handle {
    (
        $(#[$doc:meta])*
        $name:ident($id:ident) -> $info:ident {
            field: $field:ident, variable: $variable:literal, sigil: $sigil:literal, target: $target:literal
        }
    ) => {
        $(#[$doc])*
        ///
        /// A handle caches nothing. It is tied to the daemon it came from: after a restart every
        /// call gives [`Stale`](crate::Error::Stale) and does nothing.
        #[derive(Clone, PartialEq, Eq, Hash)]
        pub struct $name {
            pub(crate) daemon: $crate::command::Daemon,
            id: $id,
        }

        impl $name {
            pub(crate) fn new(daemon: &$crate::command::Daemon, id: $id) -> Self {
                Self { daemon: daemon.clone(), id }
            }

            /// The id that tmux gave it.
            #[must_use]
            pub fn id(&self) -> $id {
                self.id
            }

            /// Reads its record as it is now.
            ///
            /// # Errors
            /// The [usual errors](crate::Error).
            pub fn info(&self) -> $crate::base::error::Result<$info> {
                self.read()
            }

            /// Expands a tmux format for it, to reach what the record leaves out. A `%` stays a `%`.
            ///
            /// # Errors
            /// The [usual errors](crate::Error), and [`InvalidInput`](crate::Error::InvalidInput) for
            /// an unclosed `#{`. An unknown variable is no error: tmux expands it to nothing.
            #[doc(alias = "display-message")]
            pub fn format(&self, format: impl AsRef<::std::ffi::OsStr>) -> $crate::base::error::Result<$crate::base::text::Text> {
                let never = $crate::base::deadline::Deadline::never();
                $crate::objects::expand::expand(&self.daemon, &self.target(), format.as_ref(), never)
            }

            pub(crate) fn target(&self) -> String {
                format!($target, self.id)
            }

            pub(crate) fn command(&self, name: &str) -> $crate::command::Command {
                $crate::command::Command::new(name).arg("-t").arg(self.target())
            }

            pub(crate) fn read<T: $crate::command::Row>(&self) -> $crate::base::error::Result<T> {
                self.daemon.call().read(&self.target())
            }
        }

        impl ::std::fmt::Debug for $name {
            fn fmt(&self, f: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result {
                write!(f, concat!(stringify!($name), "({})"), self.id)
            }
        }

        /// Shows the id.
        impl ::std::fmt::Display for $name {
            fn fmt(&self, f: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result {
                ::std::fmt::Display::fmt(&self.id, f)
            }
        }

        impl $crate::command::Column for $name {
            fn parse(bytes: &[u8], daemon: &$crate::command::Daemon) -> Option<Self> {
                $id::from_bytes(bytes).map(|id| Self::new(daemon, id))
            }
        }

        impl $crate::command::Row for $name {
            const TAG: &'static str = concat!("<", stringify!($name), ">");

            fn columns(template: &mut String) {
                $crate::command::column_format::<Self>(template, $variable);
            }

            fn read(fields: &mut $crate::command::Fields<'_>) -> $crate::base::error::Result<Self> {
                fields.next($variable)
            }
        }

        impl $crate::record::column::FieldType for $name {
            const FIELD: $crate::record::column::FieldDef = $crate::record::column::FieldDef::of($crate::record::column::Shape::Id($sigil));
            type Present = Self;

            fn value(&self) -> $crate::record::column::Value<'_> {
                $crate::record::filter::IntoValue::into_value(self.id)
            }
        }

        impl $crate::record::filter::IntoValue<$name> for $id {
            fn into_value(self) -> $crate::record::column::Value<'static> {
                $crate::record::column::Value::Text(self.to_string().into_bytes().into())
            }
        }

        impl $crate::record::filter::IntoValue<$name> for &$name {
            fn into_value(self) -> $crate::record::column::Value<'static> {
                self.id.into_value()
            }
        }

        impl $crate::record::table::Described for $info {
            type Id = $id;
            const KIND: $crate::base::error::Kind = $crate::base::error::Kind::$name;
            const LOOKUP: &'static str =
                concat!("look it up with `server.", stringify!($field), "(id)`, which works however it is linked");

            fn row_id(&self) -> $id {
                self.$field.id
            }
        }
    };
}

pub(crate) use handle;
