//! The table of names.

use std::sync::Arc;

use foldhash::HashMap;
use gpuprof_format::journal::Entry;
use gpuprof_format::record::{MAX_TEXT, NameId};
use parking_lot::RwLock;

use super::Journal;

const MAX_NAMES: usize = 65_536;
const OWNERS: usize = 5;
pub const MAX_NAME_ID: usize = OWNERS * MAX_NAMES;
const MAX_BYTES: usize = 16 << 20;

/// Each has a quota of its own, so that one that makes up names at run time can't starve the others.
#[derive(Clone, Copy)]
pub enum Owner {
    Java,
    Nvtx,
    Gpu,
    Torch,
    Jvm,
}

impl Owner {
    pub fn longest_name(self) -> usize {
        match self {
            Self::Java | Self::Nvtx | Self::Torch | Self::Jvm => MAX_TEXT,
            // A mangled C++ name can't be demangled once it is cut.
            Self::Gpu => 32 * 1024,
        }
    }

    fn warning(self) -> String {
        let (kind, fix) = match self {
            Self::Java => ("Java", "keep run-time values out of names, or narrow include="),
            Self::Nvtx => ("NVTX", "nvtx=off leaves native ranges out"),
            Self::Gpu => ("kernel", "record a shorter stretch"),
            Self::Torch => ("operator", "keep run-time values out of record_function's names"),
            Self::Jvm => ("sampled thread", "keep run-time values out of threads' names"),
        };
        format!("the table of {kind} names is full (65,536 names or 16MB), so new ones are recorded as one; {fix}")
    }
}

pub enum Refusal {
    /// The first refusal for an owner, with the warning to give.
    JustFilled(String),
    Again,
    NotWritten,
}

#[derive(Default, Clone, Copy)]
struct Quota {
    names: usize,
    bytes: usize,
    filled: bool,
}

#[derive(Default)]
struct Table {
    ids: HashMap<Arc<str>, NameId>,
    /// By id less one.
    texts: Vec<Arc<str>>,
    quotas: [Quota; OWNERS],
}

#[derive(Default)]
pub struct Names(RwLock<Table>);

impl Names {
    /// A new name is in the journal before its id is returned.
    pub fn intern(&self, text: &str, owner: Owner, journal: &Journal) -> Result<NameId, Refusal> {
        if let Some(&id) = self.0.read().ids.get(text) {
            return Ok(id);
        }
        let table = &mut *self.0.write();
        if let Some(&id) = table.ids.get(text) {
            return Ok(id);
        }
        let quota = &mut table.quotas[owner as usize];
        if quota.names == MAX_NAMES || quota.bytes + text.len() > MAX_BYTES {
            let first = !std::mem::replace(&mut quota.filled, true);
            return Err(if first { Refusal::JustFilled(owner.warning()) } else { Refusal::Again });
        }
        let id = table.texts.len() as NameId + 1;
        journal.append(&Entry::Name { id, text: text.into() }).map_err(|_| Refusal::NotWritten)?;
        quota.names += 1;
        quota.bytes += text.len();
        let text = Arc::<str>::from(text);
        table.ids.insert(text.clone(), id);
        table.texts.push(text);
        Ok(id)
    }

    pub fn text(&self, id: NameId) -> Option<Arc<str>> {
        self.0.read().texts.get((id as usize).checked_sub(1)?).cloned()
    }
}
