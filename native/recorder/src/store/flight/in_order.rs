//! Goes through the ring's new records in the order of their times, whichever threads made them.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use gpuprof_format::record::RawRecord;

use crate::store::drain::Progress;
use crate::store::ring::ChunkView;

/// Shows `visit` the host's records, and moves `progress` past them and the GPU's.
/// A chunk is left at its first record with a time in `held_back`.
pub fn visit(
    views: &[ChunkView<'_>],
    progress: &mut [Progress],
    held_back: Range<u64>,
    mut visit: impl FnMut(RawRecord<'_>),
) {
    // A chunk's first turn finds its true place.
    let mut turns: BinaryHeap<_> = (0..views.len()).map(|place| Reverse((0, place))).collect();
    while let Some(Reverse((_, place))) = turns.pop() {
        let others = turns.peek().map_or(u64::MAX, |&Reverse((time, _))| time);
        let (records, progress) = (views[place].published(), &mut progress[views[place].index]);
        let (mut cursor, mut rest) = (progress.cursor, &records[progress.offset..]);
        loop {
            match cursor.next(&mut rest) {
                Ok(Some(raw)) if held_back.contains(&raw.time) => break,
                Ok(Some(raw)) if raw.is_gpu_work() => {}
                Ok(Some(raw)) if raw.time > others => break turns.push(Reverse((raw.time, place))),
                Ok(Some(raw)) => visit(raw),
                Ok(None) | Err(_) => break *progress = Progress { offset: records.len(), cursor },
            }
            *progress = Progress { offset: records.len() - rest.len(), cursor };
        }
    }
}
