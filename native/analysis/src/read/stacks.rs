//! Stacks, and the line in each that the user wrote.

use cpp_demangle::DemangleOptions;
use foldhash::HashMap;
use gpuprof_format::journal::Frame;
use gpuprof_format::record::StackId;

use super::names::built_in;

/// Memory and time are blamed on the code that calls these.
#[rustfmt::skip]
const LIBRARIES: [&str; 17] = [
    "java.", "javax.", "jdk.", "sun.", "kotlin.", "kotlinx.", "scala.", "org.bytedeco.", "ai.djl.", "ai.onnxruntime.",
    "jcuda.", "com.sun.jna.", "org.nd4j.", "ai.rapids.", "org.apache.spark.", "org.sparkproject.",
    "dev.gpuprof.",
];

#[derive(Default)]
pub struct Stacks {
    pub(super) frames: HashMap<u32, Frame>,
    pub(super) stacks: HashMap<StackId, Vec<u32>>,
}

impl Stacks {
    /// Innermost first. Those of native libraries have a `library`.
    pub fn frames(&self, id: StackId) -> impl DoubleEndedIterator<Item = &Frame> {
        let frames = self.stacks.get(&id).into_iter().flatten().filter_map(|frame| self.frames.get(frame));
        // The classes that the JVM makes for lambdas have no source, and Java's own stack traces hide them too.
        frames.filter(|frame| !(frame.file.is_empty() && frame.class.contains("$$Lambda")))
    }

    /// Innermost first, as Java prints them.
    pub fn lines(&self, id: StackId) -> Vec<String> {
        self.frames(id).map(Self::spelled).collect()
    }

    /// The innermost frame that is the user's, or else the innermost that is not native.
    pub fn users_frame(&self, id: StackId) -> Option<&Frame> {
        self.frames(id).find(|frame| Self::is_users(frame)).or_else(|| self.frames(id).find(|frame| is_bytecode(frame)))
    }

    /// [`Self::users_frame`], as Java prints it.
    pub fn java_line(&self, id: StackId) -> Option<String> {
        self.users_frame(id).map(Self::spelled)
    }

    /// Whether it is neither native nor a library's.
    pub fn is_users(frame: &Frame) -> bool {
        is_bytecode(frame) && !LIBRARIES.iter().any(|library| frame.class.starts_with(library))
    }

    /// As in `com.acme.Loader.decode`, or `at::native::addmm` for a native frame.
    pub fn function(frame: &Frame) -> String {
        match frame.library.as_str() {
            "" => format!("{}.{}", frame.class, frame.method),
            library if !Self::has_symbol(frame) => format!("{library}+{}", frame.method),
            _ => without_signature(&frame.method).unwrap_or_else(|| frame.method.clone()),
        }
    }

    /// False for a native frame that is known only by its offset.
    pub fn has_symbol(frame: &Frame) -> bool {
        !frame.method.starts_with("0x")
    }

    /// As in `com.acme.Loader.decode(Loader.java:88)`.
    pub fn spelled(frame: &Frame) -> String {
        let function = Self::function(frame);
        match frame {
            Frame { library, .. } if !library.is_empty() => format!("{function}({library})"),
            Frame { native: true, .. } => format!("{function}(Native Method)"),
            Frame { file, .. } if file.is_empty() => format!("{function}(Unknown Source)"),
            Frame { file, line: 0, .. } => format!("{function}({file})"),
            Frame { file, line, .. } => format!("{function}({file}:{line})"),
        }
    }
}

fn is_bytecode(frame: &Frame) -> bool {
    !frame.native && frame.library.is_empty()
}

fn without_signature(symbol: &str) -> Option<String> {
    // Without the prefix, a demangler would take a function called `f` for the type `float`.
    symbol.strip_prefix("_Z")?;
    built_in(symbol, DemangleOptions::default().no_params().no_return_type()).ok()
}
