//! The JVM's files, which may be a container's. They are handled as the JVM's user, and no link leads out of its root.

use std::ffi::{OsStr, OsString};
use std::fs::{self, DirBuilder, File, OpenOptions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Component, Path, PathBuf};

use gpuprof_control::place::{hold, short_path};

use super::target::{Target, User};

/// As many as the kernel follows.
const MOST_LINKS: u32 = 40;

/// Held open, so it can still be read when the JVM and its mounts have gone.
pub struct Folder {
    handle: File,
    user: User,
}

impl Folder {
    pub fn root_of(target: &Target) -> io::Result<Self> {
        Ok(Self { handle: target.file("root")?, user: target.user })
    }

    /// Takes this folder for the root. The kernel would look for an absolute link's target under ours.
    pub fn resolve(&self, path: &Path) -> io::Result<Self> {
        Ok(Self { handle: self.user.run(|| walk(&self.handle, path))?, user: self.user })
    }

    /// `body` must not follow a link at the path that it is given.
    fn at<R: Send>(
        &self,
        name: impl AsRef<OsStr>,
        body: impl FnOnce(PathBuf) -> io::Result<R> + Send,
    ) -> io::Result<R> {
        let path = short_path(&self.handle).join(name.as_ref());
        self.user.run(|| body(path))
    }

    pub fn folder(&self, name: impl AsRef<OsStr>) -> io::Result<Self> {
        Ok(Self { handle: self.at(name, |path| gpuprof_control::place::open_folder(&path))?, user: self.user })
    }

    pub fn make_folder(&self, name: &str) -> io::Result<Self> {
        self.at(name, |path| DirBuilder::new().mode(0o700).create(path))?;
        self.folder(name)
    }

    pub fn create(&self, name: &str) -> io::Result<File> {
        self.at(name, |path| OpenOptions::new().write(true).create_new(true).mode(0o600).open(path))
    }

    /// Only a plain file: a pipe would never end.
    pub fn open(&self, name: impl AsRef<OsStr>) -> io::Result<File> {
        let held = self.hold(name)?;
        if !held.metadata()?.is_file() {
            return Err(ErrorKind::InvalidData.into());
        }
        self.user.run(|| File::open(short_path(&held)))
    }

    /// Without opening it.
    pub fn hold(&self, name: impl AsRef<OsStr>) -> io::Result<File> {
        self.at(name, |path| hold(&path, false))
    }

    pub fn names(&self) -> io::Result<Vec<OsString>> {
        self.at(".", |path| fs::read_dir(path)?.map(|entry| Ok(entry?.file_name())).collect())
    }

    pub fn remove_file(&self, name: &str) {
        let _ = self.at(name, fs::remove_file);
    }

    pub fn remove_folder(&self, name: impl AsRef<OsStr>) {
        let _ = self.at(name, fs::remove_dir_all);
    }

    /// Until this is dropped. It must come from [`Self::folder`].
    pub fn lock(&self) -> Result<(), fs::TryLockError> {
        self.handle.try_lock()
    }
}

fn walk(root: &File, path: &Path) -> io::Result<File> {
    let (mut entered, mut rest, mut links) = (Vec::<File>::new(), path.to_path_buf(), 0);
    loop {
        let mut steps = rest.components();
        let Some(step) = steps.next() else { return entered.pop().map_or_else(|| root.try_clone(), Ok) };
        let mut next = steps.as_path().to_path_buf();
        match step {
            Component::RootDir => entered.clear(),
            Component::ParentDir => _ = entered.pop(),
            Component::Normal(name) => {
                let place = short_path(entered.last().unwrap_or(root)).join(name);
                let found = hold(&place, false)?;
                if !found.metadata()?.is_symlink() {
                    entered.push(found);
                } else if links < MOST_LINKS {
                    (next, links) = (fs::read_link(place)?.join(next), links + 1);
                } else {
                    return Err(io::Error::from_raw_os_error(libc::ELOOP));
                }
            }
            Component::CurDir | Component::Prefix(_) => {}
        }
        rest = next;
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn links_are_followed_as_the_process_would_and_never_out_of_its_root() {
        let scratch = tempfile::tempdir().unwrap();
        let root = scratch.path().join("root");
        fs::create_dir_all(root.join("var/tmp/here")).unwrap();
        fs::create_dir(scratch.path().join("outside")).unwrap();
        for (link, target) in [("tmp", "/var/tmp"), ("up", "../../var/tmp"), ("out", "../outside"), ("loop", "loop")] {
            symlink(target, root.join(link)).unwrap();
        }
        let root = Folder { handle: File::open(root).unwrap(), user: User::own() };
        let names = |path: &str| root.resolve(path.as_ref()).and_then(|folder| folder.names());

        assert_eq!(names("/tmp").unwrap(), ["here"]);
        assert_eq!(names("/up").unwrap(), ["here"]);
        assert_eq!(names("/out").unwrap_err().kind(), ErrorKind::NotFound);
        assert_eq!(names("/loop").unwrap_err().raw_os_error(), Some(libc::ELOOP));
        assert!(root.folder("tmp").is_err() && root.open("tmp").is_err());
    }
}
