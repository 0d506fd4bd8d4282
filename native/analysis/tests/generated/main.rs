//! Tests on generated recordings: seeded properties, and the fixture of each format version.

mod any_record;
mod fixture_story;
mod fixtures;
mod round_trip;
mod store;
