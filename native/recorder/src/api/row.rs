//! How an answer reaches Java: a string a row, with a NUL between its fields.
//!
//! The first field is the row's kind, and an empty one is unknown. Released jars read these by
//! position, so add kinds, and fields at the end, but change none.

macro_rules! row {
    ($($field:expr),+ $(,)?) => {
        [$($field.to_string().replace('\0', "\u{fffd}")),+].join("\0")
    };
}
pub(super) use row;

pub(super) fn optional(field: Option<impl ToString>) -> String {
    field.map(|value| value.to_string()).unwrap_or_default()
}
