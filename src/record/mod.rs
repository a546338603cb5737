//! Records: one table of fields gives a struct, its `-F` template, its parser and its filter fields.

mod column;
pub(crate) mod filter;
mod rows;
pub(crate) mod selection;

pub(crate) use column::{Column, FieldType, Shape, Value};
pub(crate) use rows::{Fields, Row, Rows, column_format, template};

use crate::record::selection::Described;

/// What the `record!` macro writes about each record.
pub trait Table: Row + Described {
    const FIELDS: &'static [FieldDef];

    fn value(&self, field: &str) -> Value<'_>;
}

/// One row of a record's table.
#[derive(Debug, PartialEq, Eq)]
pub struct FieldDef {
    pub name: &'static str,
    pub variable: &'static str,
    pub shape: Shape,
    pub optional: bool,
}

/// Declares a struct that is read from tmux. Each field's type picks its parser.
macro_rules! row {
    ($(#[$meta:meta])* $vis:vis $name:ident { $($(#[$doc:meta])* $field:ident: $type:ty = $variable:literal,)* }) => {
        $(#[$meta])*
        $vis struct $name { $($(#[$doc])* pub $field: $type,)* }

        impl $crate::record::Row for $name {
            const TAG: &'static str = concat!("<", stringify!($name), ">");

            fn columns(template: &mut String) {
                $($crate::record::column_format::<$type>(template, $variable);)*
            }

            fn read(fields: &mut $crate::record::Fields<'_>) -> $crate::Result<Self> {
                Ok(Self { $($field: fields.next($variable)?,)* })
            }
        }
    };
}

/// Declares a public record: a `row!` that can also be filtered and serialized.
macro_rules! record {
    ($(#[$meta:meta])* $name:ident { $($(#[$doc:meta])* $field:ident: $type:ty = $variable:literal,)* }) => {
        $crate::record::row! {
            $(#[$meta])*
            #[derive(Debug, Clone, PartialEq, Eq)]
            #[non_exhaustive]
            pub $name { $($(#[$doc])* #[doc(alias = $variable)] $field: $type = $variable,)* }
        }

        /// Fields to build a [`Filter`](crate::Filter) from.
        impl $name {$(
            $(#[$doc])*
            #[must_use]
            pub fn $field() -> $crate::Field<Self, $type> {
                $crate::Field::new(&const {
                    <$type as $crate::record::FieldType>::FIELD.named(stringify!($field), $variable)
                })
            }
        )*}

        impl AsRef<Self> for $name {
            fn as_ref(&self) -> &Self {
                self
            }
        }

        impl $crate::record::Table for $name {
            const FIELDS: &'static [$crate::record::FieldDef] =
                &[$(<$type as $crate::record::FieldType>::FIELD.named(stringify!($field), $variable),)*];

            fn value(&self, field: &str) -> $crate::record::Value<'_> {
                match field {
                    $(stringify!($field) => $crate::record::FieldType::value(&self.$field),)*
                    _ => $crate::record::Value::Missing,
                }
            }
        }

        #[cfg(feature = "serde")]
        impl ::serde::Serialize for $name {
            fn serialize<S: ::serde::Serializer>(&self, serializer: S) -> ::std::result::Result<S::Ok, S::Error> {
                serializer.collect_map($crate::serial::entries(self))
            }
        }
    };
}

pub(crate) use {record, row};

impl FieldDef {
    pub(crate) const fn of(shape: Shape) -> Self {
        Self {
            name: "",
            variable: "",
            shape,
            optional: false,
        }
    }

    pub(crate) const fn named(self, name: &'static str, variable: &'static str) -> Self {
        Self {
            name,
            variable,
            ..self
        }
    }
}
