//! What all export formats have in common.

use std::io;

use crate::correlate::LossRow;
use crate::read;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Read(#[from] read::Error),
    #[error(transparent)]
    Write(#[from] io::Error),
}

/// What the user should hear of an export.
pub struct Exported {
    pub count: u64,
    /// What is counted, in the plural.
    pub unit: &'static str,
    pub incomplete: bool,
    /// Whole sentences.
    pub notes: Vec<String>,
}

impl Exported {
    pub fn new(count: u64, unit: &'static str, losses: &[LossRow]) -> Self {
        let incomplete = losses.iter().any(LossRow::is_lost);
        Self { count, unit, incomplete, notes: Vec::new() }
    }
}
