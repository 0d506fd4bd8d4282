//! Tests on generated recordings: seeded properties, and the fixture of each format version.

mod any_record;
mod correlation;
mod exports;
mod fixture_story;
mod fixtures;
mod plan;
mod protobuf;
mod reference;
mod round_trip;
mod store;
mod world;
