//! The forms of records, listings and snapshots. These are written and never read back.

use serde::ser::{Serialize, SerializeMap, Serializer};

use super::scalar::Scalar;
use crate::drive::PaneDetails;
use crate::objects::client::ClientInfo;
use crate::objects::pane::PaneInfo;
use crate::objects::session::SessionInfo;
use crate::objects::window::{LinkFlags, Linked, WindowInfo, Winlink};
use crate::query::snapshot::Snapshot;
use crate::record::column::FieldType;
use crate::record::selection::Selection;
use crate::record::table::Table;

/// The version of these forms, which a snapshot states.
const FORMAT_VERSION: i32 = 1;

/// Each of these is a map from each field's name to its value.
macro_rules! as_maps {
    ($($record:ty),*) => {$(
        impl Serialize for $record {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                let names = Self::FIELDS.iter().map(|field| field.name);
                serializer.collect_map(names.map(|name| (name, Scalar::from(&self.value(name)))))
            }
        }
    )*};
}
as_maps!(SessionInfo, WindowInfo, PaneInfo, ClientInfo);

impl Serialize for Winlink {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(Some(3))?;
        map.serialize_entry("session", &self.session.id())?;
        map.serialize_entry("index", &self.index)?;
        map.serialize_entry("window", &self.window.id())?;
        map.end()
    }
}

impl<T: Serialize> Serialize for Linked<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(Some(4))?;
        map.serialize_entry("link", &self.link)?;
        map.serialize_entry("session_name", &self.session_name)?;
        map.serialize_entry("flags", &self.flags)?;
        map.serialize_entry("record", &self.record)?;
        map.end()
    }
}

impl Serialize for LinkFlags {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map([
            ("current", self.current),
            ("last", self.last),
            ("bell", self.bell),
            ("activity", self.activity),
            ("silence", self.silence),
        ])
    }
}

impl Serialize for PaneDetails {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(Some(11))?;
        map.serialize_entry("pane", &self.pane.id())?;
        map.serialize_entry("tty", &Scalar::from(&self.tty.value()))?;
        map.serialize_entry("start_command", &self.start_command)?;
        map.serialize_entry("start_path", &Scalar::from(&self.start_path.value()))?;
        map.serialize_entry("exit", &self.exit)?;
        map.serialize_entry("cursor_row", &self.cursor_row)?;
        map.serialize_entry("cursor_column", &self.cursor_column)?;
        map.serialize_entry("history_size", &self.history_size)?;
        map.serialize_entry("alternate", &self.alternate)?;
        map.serialize_entry("last", &self.last)?;
        map.serialize_entry("marked", &self.marked)?;
        map.end()
    }
}

impl Serialize for Snapshot {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(Some(6))?;
        map.serialize_entry("format", &FORMAT_VERSION)?;
        map.serialize_entry("sessions", self.sessions())?;
        map.serialize_entry("windows", self.windows())?;
        map.serialize_entry("panes", self.panes())?;
        map.serialize_entry("links", self.links())?;
        map.serialize_entry("clients", self.clients())?;
        map.end()
    }
}

impl<T: Serialize> Serialize for Selection<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self)
    }
}
