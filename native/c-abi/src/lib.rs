//! What the bindings to any vendor's C library share.

mod layout;
mod loader;

pub use layout::{FieldLayout, static_asserts};
pub use loader::{libraries_loaded_so_far, library_holding, loaded_libraries, path_of, visit_objects};
