//! Keeps what is said again at every start, or at every occurrence of a problem, from growing the journal.

use foldhash::HashSet;
use gpuprof_format::journal::Entry;
use gpuprof_format::loss::Loss;
use parking_lot::Mutex;

use super::Ring;

const MAX_NOTICES: usize = 1000;

#[derive(Default)]
struct Said {
    lines: HashSet<String>,
    notices: usize,
}

#[derive(Default)]
pub struct Repeats(Mutex<Said>);

impl Repeats {
    /// Whether the entry should go into the journal.
    pub fn admit(&self, entry: &Entry, ring: &Ring) -> bool {
        if !matches!(entry, Entry::Notice(_) | Entry::Device(_) | Entry::Metric(_) | Entry::StallReason(_)) {
            return true;
        }
        let (line, said) = (entry.to_line(), &mut *self.0.lock());
        if matches!(entry, Entry::Notice(_)) && !said.lines.contains(&line) {
            if said.notices == MAX_NOTICES {
                ring.count(Loss::NoticesDropped, 1);
                return false;
            }
            said.notices += 1;
        }
        said.lines.insert(line)
    }
}
