//! Knows a link or a pipe that another user has put where this one is about to write.

use std::io::{self, ErrorKind};
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::Path;

use crate::peer::own_uid;

/// As many as Linux follows.
const MOST_LINKS: u32 = 40;
const WRITE_BY_GROUP: u32 = 0o020;
const WRITE_BY_ALL: u32 = 0o002;

/// Looks at each step of the path, and of the links on it. Linux has such a rule too, but only for sticky folders, and
/// only where `fs.protected_symlinks` is set.
pub fn refuse(path: &Path) -> io::Result<()> {
    refuse_within(&std::path::absolute(path)?, &mut { MOST_LINKS })
}

fn refuse_within(path: &Path, links_left: &mut u32) -> io::Result<()> {
    for step in path.ancestors() {
        let (Some(folder), Ok(found)) = (step.parent(), step.symlink_metadata()) else { continue };
        if (found.is_symlink() || found.file_type().is_fifo()) && is_a_stranger(found.uid()) && is_shared(folder) {
            let cause = format!("{step:?} is another user's link or pipe in a shared folder");
            return Err(io::Error::new(ErrorKind::PermissionDenied, cause));
        }
        if found.is_symlink() && *links_left > 0 {
            *links_left -= 1;
            refuse_within(&folder.join(step.read_link()?), links_left)?;
        }
    }
    Ok(())
}

/// In a user namespace, root's files appear under another number.
fn is_a_stranger(uid: u32) -> bool {
    uid != own_uid() && uid != 0 && Path::new("/").metadata().is_ok_and(|root| root.uid() != uid)
}

/// Below a folder that all can write to, anybody may have made the rest of the path.
fn is_shared(folder: &Path) -> bool {
    let allows = |folder: &Path, bits| folder.metadata().is_ok_and(|found| found.mode() & bits != 0);
    allows(folder, WRITE_BY_GROUP)
        || folder.canonicalize().is_ok_and(|real| real.ancestors().any(|above| allows(above, WRITE_BY_ALL)))
}
