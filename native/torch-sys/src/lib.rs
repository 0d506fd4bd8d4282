//! The parts of libtorch that gpuprof uses, found in the copy that the program has loaded.
//!
//! None of this is a promised ABI. A mangled name vouches for a function's parameters; all else is in
//! [`abi`], is used only for a [`Version`] that it was checked against, and becomes C++ assertions
//! in `examples/torch_asserts.rs`.

pub mod abi;
pub mod allocator;
mod imports;
mod library;
mod operator;
mod thread_tag;
mod value;
mod version;

pub use library::{Libtorch, Part};
pub use operator::{Details, Observer, Operator, Operators, Scope};
pub use thread_tag::ThreadTags;
pub use value::{Value, Values};
pub use version::{Support, Version};
