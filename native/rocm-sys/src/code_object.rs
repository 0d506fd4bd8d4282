//! Where a loaded code object's bytes are.

use std::borrow::Cow;
use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;

use crate::abi;

#[derive(Debug, PartialEq)]
pub enum Storage<'a> {
    Memory(&'a [u8]),
    /// Without a length, the rest of the file.
    File {
        path: PathBuf,
        offset: u64,
        length: Option<u64>,
    },
}

impl<'a> Storage<'a> {
    /// HIP maps a library's code and loads it from memory, while the URI names the file. Memory is then the surer.
    ///
    /// # Safety
    /// `object` is that of a running callback for its load, and `uri` is its URI.
    pub unsafe fn of(object: &'a abi::CodeObject, uri: &str) -> Option<Self> {
        if object.storage != abi::STORED_IN_MEMORY || object.memory_base == 0 {
            return Self::of_uri(uri);
        }
        // SAFETY: the runtime has just read those bytes, and keeps them during the callback.
        Some(Self::Memory(unsafe { std::slice::from_raw_parts(object.memory_base as _, object.memory_size as usize) }))
    }

    /// As in `file:///opt/a%20b.so#offset=0x2000&size=4096`.
    fn of_uri(uri: &str) -> Option<Self> {
        let rest = uri.strip_prefix("file://")?;
        let (path, range) = rest.split_once(['#', '?']).unwrap_or((rest, ""));
        let (mut offset, mut length) = (0, None);
        for (key, value) in range.split('&').filter_map(|pair| pair.split_once('=')) {
            let number = value.strip_prefix("0x").map_or_else(|| value.parse(), |hex| u64::from_str_radix(hex, 16));
            match key {
                "offset" => offset = number.ok()?,
                "size" => length = Some(number.ok()?),
                _ => {}
            }
        }
        let path = OsString::from_vec(percent_encoding::percent_decode_str(path).collect()).into();
        Some(Self::File { path, offset, length })
    }

    pub fn read(&self, most_bytes: u64) -> io::Result<Cow<'a, [u8]>> {
        match *self {
            Self::Memory(bytes) => Ok(bytes.into()),
            Self::File { ref path, offset, length } => {
                let file = File::open(path)?;
                let rest = file.metadata()?.len().saturating_sub(offset);
                let length = length.unwrap_or(rest);
                if length > rest {
                    return Err(io::ErrorKind::UnexpectedEof.into());
                }
                if length > most_bytes {
                    return Err(io::ErrorKind::FileTooLarge.into());
                }
                let mut bytes = vec![0; length as usize];
                file.read_exact_at(&mut bytes, offset).map(|()| bytes.into())
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_uri_names_a_stretch_of_a_file() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("a b#é"), "0123456789abcdefghij").unwrap();
        let read = |range: &str, most| {
            let uri = format!("file://{}/a%20b%23%C3%A9{range}", folder.path().display());
            Storage::of_uri(&uri).unwrap().read(most).map(Cow::into_owned).map_err(|error| error.kind())
        };
        assert_eq!(read("#offset=0x10&size=3", 99), Ok(b"ghi".to_vec()));
        assert_eq!(read("?offset=18", 99), Ok(b"ij".to_vec()));
        assert_eq!(read("", 99).unwrap().len(), 20);
        assert_eq!(read("#offset=18&size=99999999999", 99), Err(io::ErrorKind::UnexpectedEof));
        assert_eq!(read("", 19), Err(io::ErrorKind::FileTooLarge));
    }

    #[test]
    fn any_other_uri_names_nothing() {
        assert!(
            ["memory://12#offset=0x1&size=2", "file:///a#size=many", ""]
                .iter()
                .all(|uri| Storage::of_uri(uri).is_none())
        );
    }
}
