//! Memory that the program's threads write to, and the file that has it once the process is gone.

use std::fs::{File, Permissions};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::PermissionsExt;
use std::sync::atomic::AtomicU64;

use memmap2::{MmapMut, MmapRaw};

const FS_NOCOW_FL: libc::c_int = 0x0080_0000;

#[derive(Clone, Copy, PartialEq)]
pub enum Backing {
    /// It survives any crash, but a page fault may wait for the file system, or fail with it.
    File,
    /// The file has only what [`MappedFile::save`] has put there.
    Memory,
}

pub struct MappedFile {
    map: MmapRaw,
    file: File,
    backing: Backing,
}

impl MappedFile {
    /// `file` is new and empty.
    pub fn create(file: File, bytes: usize, backing: Backing) -> io::Result<Self> {
        overwrite_in_place(&file);
        // With holes in the file, a full disk would be a SIGBUS in the program's thread.
        // SAFETY: no pointers.
        match unsafe { libc::posix_fallocate(file.as_raw_fd(), 0, bytes as libc::off_t) } {
            0 => {}
            error => return Err(io::Error::from_raw_os_error(error)),
        }
        let map = match backing {
            Backing::File => MmapRaw::map_raw(&file)?,
            Backing::Memory => MmapMut::map_anon(bytes)?.into(),
        };
        // So would truncating it, as scripts that clean up logs do. Some file systems have no modes.
        let _ = file.set_permissions(Permissions::from_mode(0o400));
        Ok(Self { map, file, backing })
    }

    pub fn file(&self) -> &File {
        &self.file
    }

    /// Valid for the length that it was created with.
    pub fn start(&self) -> *mut u8 {
        self.map.as_mut_ptr()
    }

    #[inline]
    pub fn word(&self, offset: usize) -> &AtomicU64 {
        assert!(offset + 8 <= self.map.len() && offset.is_multiple_of(8));
        // SAFETY: inside the mapping and aligned. The layouts use such a word only as an atomic.
        unsafe { AtomicU64::from_ptr(self.start().add(offset).cast()) }
    }

    /// Makes the file have the first `bytes`, or all if there are fewer.
    pub fn save(&self, bytes: usize) -> io::Result<()> {
        let (mut done, bytes) = (0, bytes.min(self.map.len()));
        while self.backing == Backing::Memory && done < bytes {
            let from = self.start().wrapping_add(done).cast();
            // SAFETY: inside the mapping. Only the kernel reads it, so other threads' stores break no reference.
            match unsafe { libc::pwrite64(self.file.as_raw_fd(), from, bytes - done, done as i64) } {
                written @ 1.. => done += written as usize,
                _ => return Err(io::Error::last_os_error()),
            }
        }
        Ok(())
    }
}

/// Btrfs would otherwise need new room for each page that changes, however much was set aside. Others refuse the flag.
fn overwrite_in_place(file: &File) {
    let mut flags: libc::c_int = 0;
    // SAFETY: both requests take a pointer to an int.
    unsafe {
        if libc::ioctl(file.as_raw_fd(), libc::FS_IOC_GETFLAGS, &raw mut flags) == 0 {
            flags |= FS_NOCOW_FL;
            libc::ioctl(file.as_raw_fd(), libc::FS_IOC_SETFLAGS, &raw const flags);
        }
    }
}
