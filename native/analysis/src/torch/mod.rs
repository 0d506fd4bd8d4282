//! What PyTorch's operators and their inputs mean.

mod flops;
mod shape;

pub use flops::flops;
pub use shape::{Dims, Shape};

/// How the name starts of the operator that holds a backward node, and the sums of the node's gradients.
pub const BACKWARD_WRAPPER: &str = "autograd::engine::evaluate_function: ";
