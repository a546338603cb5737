//! The macros that declare rows and records.

/// Declares a struct that is read from tmux. Each field's type picks its parser.
macro_rules! row {
    (
        $(#[$meta:meta])*
        $vis:vis $name:ident {
            $($(#[$doc:meta])* $field:ident: $type:ty = $variable:literal,)*
        }
    ) => {
        $(#[$meta])*
        $vis struct $name { $($(#[$doc])* pub $field: $type,)* }

        impl $crate::command::Row for $name {
            const TAG: &'static str = concat!("<", stringify!($name), ">");

            fn columns(template: &mut String) {
                $($crate::command::column_format::<$type>(template, $variable);)*
            }

            fn read(fields: &mut $crate::command::Fields<'_>) -> $crate::base::error::Result<Self> {
                use $crate::record::column::stored;
                Ok(Self { $($field: stored::read(fields, $variable)?,)* })
            }
        }
    };
}

/// Declares a public record: a `row!` that can also be filtered and serialized.
macro_rules! record {
    (
        $(#[$meta:meta])*
        $name:ident {
            $($(#[$doc:meta])* $field:ident: $type:ty = $variable:literal,)*
        }
    ) => {
        $crate::record::declare::row! {
            $(#[$meta])*
            #[derive(Debug, Clone, PartialEq, Eq)]
            #[non_exhaustive]
            pub $name { $($(#[$doc])* #[doc(alias = $variable)] $field: $type = $variable,)* }
        }

        /// Each of these names a field, from which to build a [`Filter`](crate::Filter).
        impl $name {$(
            $(#[$doc])*
            #[must_use]
            pub fn $field() -> $crate::record::filter::Field<Self, $type> {
                $crate::record::filter::Field::new(&const {
                    <$type as $crate::record::column::FieldType>::FIELD
                        .named(stringify!($field), $variable)
                })
            }
        )*}

        impl AsRef<Self> for $name {
            fn as_ref(&self) -> &Self {
                self
            }
        }

        impl $crate::record::table::Table for $name {
            #[cfg(feature = "serde")]
            const FIELDS: &'static [$crate::record::column::FieldDef] = &[$(
                <$type as $crate::record::column::FieldType>::FIELD
                    .named(stringify!($field), $variable),
            )*];

            fn value(&self, field: &str) -> $crate::record::column::Value<'_> {
                use $crate::record::column::{FieldType, Value};
                match field {
                    $(stringify!($field) => FieldType::value(&self.$field),)*
                    _ => Value::Missing,
                }
            }
        }
    };
}

pub(crate) use {record, row};
