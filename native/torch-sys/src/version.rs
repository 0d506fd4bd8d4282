//! Which libtorch this is, and how much of it we may touch.

use std::fmt;
use std::path::Path;

use crate::abi::Tags;
use crate::library::Part;

/// The newest release whose headers were checked for what [`Support::Names`] relies on.
const NEWEST_KNOWN_MINOR: u32 = 16;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Version {
    pub major: u32,
    pub minor: u32,
    pub patch: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Support {
    Full(Tags),
    /// The callback can be registered, but an operator's fields can't be read.
    Names,
    NoOperators,
}

impl Support {
    pub const TESTED: &str = "2.7, 2.10 and 2.11";

    pub fn of(version: Option<Version>) -> Self {
        match version.map(|version| (version.major, version.minor)) {
            Some((2, 7)) => Self::Full(Tags { boolean: 9, list: 13, meta_key: 1 << 14 }),
            Some((2, 10 | 11)) => Self::Full(Tags { boolean: 10, list: 14, meta_key: 1 << 15 }),
            Some((2, 1..=NEWEST_KNOWN_MINOR)) => Self::Names,
            _ => Self::NoOperators,
        }
    }
}

impl fmt::Display for Version {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}.{}.{}", self.major, self.minor, self.patch)
    }
}

impl Version {
    /// Reads the three numbers that `text` starts with.
    pub fn parse(text: &str) -> Option<Self> {
        let mut numbers = text.split(|c: char| !c.is_ascii_digit()).map(|digits| digits.parse().ok());
        Some(Self { major: numbers.next()??, minor: numbers.next()??, patch: numbers.next()?? })
    }

    /// `at::show_config` would tell too, but it starts CUDA.
    pub(crate) fn of(library: &Part, path: &Path) -> Option<Self> {
        Self::from_abi_version(library).or_else(|| Self::from_build_options(library)).or_else(|| Self::from_cache(path))
    }

    fn from_abi_version(library: &Part) -> Option<Self> {
        // SAFETY: this function is part of the stable C interface.
        let packed = unsafe { library.symbol::<extern "C" fn() -> u64>("aoti_torch_abi_version") }?();
        let [major, minor, patch, ..] = packed.to_be_bytes().map(u32::from);
        Some(Self { major, minor, patch })
    }

    fn from_build_options(library: &Part) -> Option<Self> {
        type Getter = extern "C" fn() -> *const StringMap;
        // SAFETY: the name's tag says that the strings are libstdc++'s of C++11, and the map is a constant.
        unsafe {
            let options = &*library.symbol::<Getter>("_ZN6caffe215GetBuildOptionsB5cxx11Ev")?();
            Self::parse(str::from_utf8(options.get(b"TORCH_VERSION")?).ok()?)
        }
    }

    /// Older JavaCPP and DJL builds hold no version, but are unpacked into a folder that is named for it.
    fn from_cache(path: &Path) -> Option<Self> {
        let names: Vec<_> = path.iter().filter_map(|name| name.to_str()).collect();
        match names[..] {
            [.., jar, "org", "bytedeco", "pytorch", _, _] => Self::parse(jar.strip_prefix("pytorch-")?),
            [.., "pytorch", folder, _] if folder.contains("-linux-") => Self::parse(folder),
            _ => None,
        }
    }
}

/// libstdc++'s `std::map<std::string, std::string>`, whose layout is frozen.
#[repr(C)]
struct StringMap {
    comparison_and_colour: [usize; 2],
    root: *const Node,
}

#[repr(C)]
struct Node {
    colour_and_parent: [usize; 2],
    left: *const Node,
    right: *const Node,
    key: CppString,
    value: CppString,
}

#[repr(C)]
struct CppString {
    data: *const u8,
    len: usize,
    inline: [u8; 16],
}

impl StringMap {
    /// # Safety
    /// `self` is such a map, and nothing changes it.
    unsafe fn get(&self, key: &[u8]) -> Option<&[u8]> {
        // SAFETY: the caller's promise.
        let bytes = |text: &CppString| unsafe { std::slice::from_raw_parts(text.data, text.len) };
        let mut next = self.root;
        // SAFETY: the caller's promise.
        while let Some(node) = unsafe { next.as_ref() } {
            next = match key.cmp(bytes(&node.key)) {
                std::cmp::Ordering::Less => node.left,
                std::cmp::Ordering::Greater => node.right,
                std::cmp::Ordering::Equal => return Some(bytes(&node.value)),
            };
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_bindings_own_cache_folder_gives_a_version() {
        let found = |path| Version::from_cache(Path::new(path)).map(|version| version.to_string());
        let javacpp = "/c/pytorch-2.7.1-1.5.12-linux-x86_64.jar/org/bytedeco/pytorch/linux-x86_64/libtorch_cpu.so";
        assert_eq!(found(javacpp).as_deref(), Some("2.7.1"));
        assert_eq!(found("/h/.djl.ai/pytorch/2.5.1-cu124-linux-x86_64/libtorch_cpu.so").as_deref(), Some("2.5.1"));
        assert_eq!(found("/opt/pytorch-2.7.1/lib/libtorch_cpu.so"), None);
    }

    #[test]
    fn a_version_that_was_not_checked_gets_less() {
        let support = |text| Support::of(Version::parse(text));
        assert!(matches!(support("2.10.0a0+git"), Support::Full(_)));
        assert_eq!(["2.5.1", "2.13.0"].map(support), [Support::Names; 2]);
        assert_eq!(["1.13.1", "2.99.0", "3.7.0", "unknown"].map(support), [Support::NoOperators; 4]);
    }
}
