//! Whether a process is a JVM, and whether it will take SIGQUIT as a request to listen. Most others die of it.

use std::io::{self, Read};
use std::path::Path;

use super::inside::Folder;
use super::target::Target;

/// The first 15 bytes of the name of HotSpot's thread for signals, which `-Xrs` leaves out.
const SIGNAL_THREAD: &str = "Signal Dispatch";
/// HotSpot starts this one after it has installed its handler.
const LATER_THREAD: &str = "Service Thread";
const ATTACH_FLAG: &str = "DisableAttachMechanism";
const LONGEST_PERF_DATA: u64 = 4 << 20;

#[derive(Debug, PartialEq)]
pub enum Kind {
    HotSpot,
    OpenJ9,
    Other,
}

/// The paths of the files that a process has mapped.
pub struct Mapped(Vec<String>);

impl Mapped {
    pub fn of(target: &Target) -> io::Result<Self> {
        Ok(Self::parse(&target.text("maps")?))
    }

    /// A JDK that was upgraded under its process is still mapped.
    fn parse(maps: &str) -> Self {
        let path = |line: &str| Some(line[line.find('/')?..].trim_end_matches(" (deleted)").into());
        Self(maps.lines().filter_map(path).collect())
    }

    pub fn kind(&self) -> Kind {
        let has = |part: &str| self.0.iter().any(|path| path.contains(part));
        match (has("/libjvm.so"), has("/libj9vm")) {
            (_, true) => Kind::OpenJ9,
            (true, false) => Kind::HotSpot,
            (false, false) => Kind::Other,
        }
    }

    fn perf_data(&self) -> Option<&Path> {
        self.0.iter().find(|path| path.contains("/hsperfdata_")).map(Path::new)
    }
}

/// A handler alone is not enough: with `-Xrs` it would be that of the program, or of one that embeds the JVM.
pub fn takes_quit_as_a_request(target: &Target) -> bool {
    let has_thread = |wanted| target.of_threads("comm").any(|name| name.starts_with(wanted));
    has_thread(SIGNAL_THREAD) && has_thread(LATER_THREAD) && target.catches(libc::SIGQUIT) != Some(false)
}

/// Such a JVM would answer the signal with a thread dump on the program's standard output.
pub fn attach_is_disabled(target: &Target, mapped: &Mapped, root: &Folder) -> bool {
    let published = || {
        let (path, mut bytes) = (mapped.perf_data()?, Vec::new());
        let file = root.resolve(path.parent()?).ok()?.open(path.file_name()?).ok()?;
        file.take(LONGEST_PERF_DATA).read_to_end(&mut bytes).ok()?;
        disabled_in_perf_data(&bytes)
    };
    let text = |name| target.text(name).unwrap_or_default();
    published().unwrap_or_else(|| disabled_by_flags(&text("cmdline"), &text("environ")))
}

/// The counter's text follows its name, and its first digit is for attaching.
fn disabled_in_perf_data(bytes: &[u8]) -> Option<bool> {
    const COUNTER: &[u8] = b"sun.rt.jvmCapabilities\0";
    let after = bytes.windows(COUNTER.len()).position(|window| window == COUNTER)? + COUNTER.len();
    bytes[after..].iter().take(8).find(|byte| byte.is_ascii_digit()).map(|&digit| digit == b'0')
}

/// In the order in which the JVM reads them. Flags in files are not seen.
fn disabled_by_flags(command_line: &str, environment: &str) -> bool {
    let variable = |name: &str| {
        let value = environment.split('\0').find_map(|entry| entry.strip_prefix(name)?.strip_prefix('='));
        value.unwrap_or("").split_whitespace()
    };
    let mut is_value = false;
    let before_the_program = command_line.split('\0').skip(1).take_while(|&word| {
        let takes_value = ["-cp", "-classpath", "-p"].contains(&word) || word.starts_with("--") && !word.contains('=');
        std::mem::replace(&mut is_value, takes_value) || word.starts_with(['-', '@'])
    });
    let flags = variable("JAVA_TOOL_OPTIONS")
        .chain(variable("JDK_JAVA_OPTIONS"))
        .chain(before_the_program)
        .chain(variable("_JAVA_OPTIONS"));
    flags.filter_map(|flag| flag.strip_prefix("-XX:")?.strip_suffix(ATTACH_FLAG)).last() == Some("+")
}

/// For a start script that was named in place of its JVM.
pub fn child_jvm(target: &Target) -> Option<u32> {
    let children = target.of_threads("children").collect::<Vec<_>>().join(" ");
    let is_jvm = |&pid: &u32| {
        Target::open(pid).and_then(|child| Mapped::of(&child)).is_ok_and(|mapped| mapped.kind() == Kind::HotSpot)
    };
    children.split_whitespace().flat_map(str::parse).find(is_jvm)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_jvm_is_known_by_its_library_even_if_that_was_deleted() {
        let kind = |path: &str| Mapped::parse(&format!("7f00-7f01 r-xp 00000000 fe:00 12    {path}\n")).kind();
        assert_eq!(kind("/opt/my jdk/lib/server/libjvm.so (deleted)"), Kind::HotSpot);
        assert_eq!(kind("/opt/semeru/lib/default/libj9vm29.so"), Kind::OpenJ9);
        assert_eq!(kind("[heap]"), Kind::Other);
    }

    #[test]
    fn the_last_flag_before_the_program_decides() {
        let disabled = |line: &str, variable: &str| disabled_by_flags(&line.replace(' ', "\0"), variable);
        assert!(disabled("java -cp lib --add-modules m -XX:+DisableAttachMechanism Main", ""));
        assert!(disabled("java Main", "A=b\0JAVA_TOOL_OPTIONS=-Xmx1g -XX:+DisableAttachMechanism\0"));
        assert!(!disabled("java -XX:-DisableAttachMechanism Main", "JAVA_TOOL_OPTIONS=-XX:+DisableAttachMechanism"));
        assert!(!disabled("java -jar launcher.jar -XX:+DisableAttachMechanism", ""));
    }
}
