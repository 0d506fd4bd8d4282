//! The folder of dumps: their names, and the cap on their size.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::{fs, io};

use gpuprof_format::flight::{DUMPS_FOLDER, Reason};
use gpuprof_format::{RECORDING_FOLDER, TRACE_FILE};

use crate::console::say;
use crate::session::Session;
use crate::store::Folder;
use crate::store::output_folder::utc_time;

/// However small they are.
const MAX_DUMPS: usize = 1000;

pub struct Shelf {
    /// This process's own, oldest first. No other is ever deleted.
    dumps: VecDeque<PathBuf>,
    made: u64,
}

impl Shelf {
    pub const fn new() -> Self {
        Self { dumps: VecDeque::new(), made: 0 }
    }

    /// Makes room for `bytes`, and has `fill` write a recording. The dump gets its name once that is done.
    pub fn add(
        &mut self,
        session: &Session,
        reason: &Reason,
        bytes: u64,
        fill: impl FnOnce(&Folder) -> io::Result<()>,
    ) -> Result<PathBuf, String> {
        let path = session.folder.join(DUMPS_FOLDER);
        let explain = |error| format!("can't write to {}: {error}; make room, or choose another out=", path.display());
        let shelf = Folder::open(&session.folder).and_then(|out| out.own_folder(DUMPS_FOLDER)).map_err(explain)?;
        let kind = match reason {
            Reason::Requested { .. } => "requested",
            Reason::Slow(_) => "slow",
            Reason::OutOfMemory { .. } => "oom",
        };
        self.made += 1;
        let name = format!("{:04}-{kind}-{}", self.made, utc_time());
        let partial = format!(".{name}.partial");
        let cap = session.options.flight.dump_disk_bytes;
        self.shrink_to(cap.saturating_sub(bytes), 0);
        let write = || {
            fill(&shelf.own_folder(&partial)?.own_folder(RECORDING_FOLDER)?)?;
            shelf.rename(&partial, &name)
        };
        write().inspect_err(|_| drop(fs::remove_dir_all(path.join(&partial)))).map_err(explain)?;
        self.dumps.push_back(path.join(&name));
        self.shrink_to(cap, 1);
        Ok(path.join(name))
    }

    /// The newest dump has got its report and its trace, whose size nothing told beforehand.
    pub fn count_export(&mut self, session: &Session) {
        let cap = session.options.flight.dump_disk_bytes;
        if let Some(newest) = self.dumps.back().filter(|newest| size_of(newest) > cap) {
            let _ = fs::remove_file(newest.join(TRACE_FILE));
            say(format_args!(
                "{} has no trace, which would pass dump_disk=; `gpuprof export` makes one",
                newest.display()
            ));
        }
        self.shrink_to(cap, 1);
    }

    /// Deletes the oldest, but for the `spared` newest. What the user has taken away counts no more.
    fn shrink_to(&mut self, bytes: u64, spared: usize) {
        self.dumps.retain(|dump| dump.exists());
        let sizes: Vec<_> = self.dumps.iter().map(|dump| size_of(dump)).collect();
        let mut total: u64 = sizes.iter().sum();
        for size in sizes {
            if self.dumps.len() <= spared || total <= bytes && self.dumps.len() <= MAX_DUMPS {
                break;
            }
            self.dumps.pop_front().inspect(|oldest| delete(oldest));
            total -= size;
        }
    }
}

/// It loses its name first, so that half a dump never has one.
fn delete(dump: &Path) {
    let hidden = dump.with_file_name(".deleted.partial");
    let _ = fs::remove_dir_all(fs::rename(dump, &hidden).map_or(dump, |()| &hidden));
}

fn size_of(dump: &Path) -> u64 {
    let files = [dump.into(), dump.join(RECORDING_FOLDER)].into_iter().flat_map(fs::read_dir).flatten().flatten();
    files.flat_map(|file| file.metadata()).filter(|file| file.is_file()).map(|file| file.len()).sum()
}
