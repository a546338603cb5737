//! What sessions, windows and panes have in common as handles.

/// Declares a handle: an id, and the daemon in which it means something.
///
/// `field` is the record's field that holds the handle, `variable` is tmux's variable for the id,
/// `sigil` is the id's first character, and `target` makes a `-t` argument of the id.
macro_rules! handle {
    (
        $(#[$doc:meta])*
        $name:ident($id:ident) -> $info:ident {
            field: $field:ident,
            variable: $variable:literal,
            sigil: $sigil:literal,
            target: $target:literal
        }
    ) => {
        $(#[$doc])*
        ///
        /// A handle caches nothing. It is tied to the daemon that it came from: after a restart,
        /// every call gives [`Stale`](crate::Error::Stale) and does nothing.
        #[derive(Clone, PartialEq, Eq, Hash)]
        pub struct $name {
            pub(crate) daemon: $crate::command::Daemon,
            id: $id,
        }

        impl $name {
            pub(crate) fn new(daemon: &$crate::command::Daemon, id: $id) -> Self {
                Self { daemon: daemon.clone(), id }
            }

            #[doc = concat!("Returns the id that tmux gave the ", stringify!($field), ".")]
            #[must_use]
            pub fn id(&self) -> $id {
                self.id
            }

            #[doc = concat!("Returns the server that the ", stringify!($field), " is on.")]
            #[must_use]
            pub fn server(&self) -> $crate::objects::server::Server {
                $crate::objects::server::Server::of(&self.daemon)
            }

            #[doc = concat!("Returns the same ", stringify!($field), ", with another")]
            /// [`timeout`](crate::ServerBuilder::timeout) for its calls. Handles that come from it
            /// have that too.
            ///
            /// ```
            /// # let server = tmuxkit::testing::TestServer::new()?;
            /// use std::time::Duration;
            ///
            /// let work = server.new_session("work")?;
            #[doc = concat!(
                "let patient = work.", stringify!($field), ".with_timeout(Duration::from_secs(60));"
            )]
            #[doc = concat!("assert_eq!(patient.info()?.", stringify!($field), ", patient);")]
            /// # Ok::<(), tmuxkit::Error>(())
            /// ```
            #[must_use]
            pub fn with_timeout(&self, timeout: ::std::time::Duration) -> Self {
                use $crate::command::Operate;
                self.under(self.limits().with_timeout(timeout))
            }

            #[doc = concat!("Reads the ", stringify!($field), "'s record as it is now.")]
            ///
            /// ```
            /// # let server = tmuxkit::testing::TestServer::new()?;
            /// let work = server.new_session("work")?;
            #[doc = concat!("let info = work.", stringify!($field), ".info()?;")]
            #[doc = concat!(
                "assert_eq!(info.", stringify!($field), ", work.", stringify!($field), ");"
            )]
            /// # Ok::<(), tmuxkit::Error>(())
            /// ```
            ///
            /// # Errors
            /// The [usual errors](crate::Error).
            pub fn info(&self) -> $crate::base::error::Result<$info> {
                self.read()
            }

            #[doc = concat!("Expands a tmux format for the ", stringify!($field), ".")]
            ///
            /// This reaches the variables that the record leaves out. A `%` stays a `%`, and is not
            /// read as part of a time.
            ///
            /// ```
            /// # let server = tmuxkit::testing::TestServer::new()?;
            /// let work = server.new_session("work")?;
            #[doc = concat!("let text = work.", stringify!($field), r#".format("in #S")?;"#)]
            /// assert_eq!(text, "in work");
            /// # Ok::<(), tmuxkit::Error>(())
            /// ```
            ///
            /// # Errors
            /// The [usual errors](crate::Error), and [`InvalidInput`](crate::Error::InvalidInput)
            /// for an unclosed `#{`. An unknown variable is no error: tmux expands it to nothing.
            #[doc(alias = "display-message")]
            pub fn format(
                &self,
                format: impl AsRef<::std::ffi::OsStr>,
            ) -> $crate::base::error::Result<$crate::base::text::Text> {
                let target = self.target();
                $crate::command::Operate::operate(&self.daemon, |daemon| {
                    $crate::objects::expand::expand(daemon, &target, format.as_ref())
                })
            }

            pub(crate) fn target(&self) -> String {
                format!($target, self.id)
            }

            pub(crate) fn command(&self, name: &str) -> $crate::command::Command {
                $crate::command::Command::new(name).arg("-t").arg(self.target())
            }

            /// A call that does nothing unless its daemon is still the one there.
            pub(crate) fn call(&self) -> $crate::command::Call<'_> {
                self.daemon.call()
            }

            pub(crate) fn read<T: $crate::command::Row>(&self) -> $crate::base::error::Result<T> {
                self.daemon.call().read(&self.target())
            }
        }

        $crate::command::operate_through!($name, daemon);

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
            const FIELD: $crate::record::column::FieldDef =
                $crate::record::column::FieldDef::of($crate::record::column::Shape::Id($sigil));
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

        impl $crate::record::table::HasId for $info {
            type Id = $id;
        }

        impl $crate::record::table::Described for $info {
            const KIND: $crate::base::error::Kind = $crate::base::error::Kind::$name;
            const LOOKUP: &'static str = concat!(
                "look it up with `server.",
                stringify!($field),
                "(id)`, which works however it is linked",
            );

            fn row_id(&self) -> $id {
                self.$field.id
            }
        }
    };
}

pub(crate) use handle;
