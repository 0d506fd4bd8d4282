//! Java stacks, and the line in each that the user wrote.

use foldhash::HashMap;
use gpuprof_format::journal::Frame;
use gpuprof_format::record::StackId;

/// Memory is blamed on the code that calls these.
#[rustfmt::skip]
const LIBRARIES: [&str; 14] = [
    "java.", "javax.", "jdk.", "sun.", "kotlin.", "scala.", "org.bytedeco.", "ai.djl.", "ai.onnxruntime.", "jcuda.",
    "com.sun.jna.", "org.nd4j.", "ai.rapids.", "dev.gpuprof.",
];

#[derive(Default)]
pub struct Stacks {
    pub(super) frames: HashMap<u32, Frame>,
    pub(super) stacks: HashMap<StackId, Vec<u32>>,
}

impl Stacks {
    fn frames(&self, id: StackId) -> impl Iterator<Item = &Frame> {
        let frames = self.stacks.get(&id).into_iter().flatten().filter_map(|frame| self.frames.get(frame));
        // The classes that the JVM makes for lambdas have no source, and Java's own stack traces hide them too.
        frames.filter(|frame| !(frame.file.is_empty() && frame.class.contains("$$Lambda")))
    }

    /// Innermost first, as Java prints them.
    pub fn lines(&self, id: StackId) -> Vec<String> {
        self.frames(id).map(spelled).collect()
    }

    /// The innermost frame that is neither native nor a library's, or else the innermost that is not native.
    pub fn java_line(&self, id: StackId) -> Option<String> {
        let in_java = || self.frames(id).filter(|frame| !frame.native);
        let is_users = |frame: &&Frame| !LIBRARIES.iter().any(|library| frame.class.starts_with(library));
        in_java().find(is_users).or_else(|| in_java().next()).map(spelled)
    }
}

fn spelled(frame: &Frame) -> String {
    let Frame { class, method, file, line, native, .. } = frame;
    match (native, file.as_str(), line) {
        (true, ..) => format!("{class}.{method}(Native Method)"),
        (_, "", _) => format!("{class}.{method}(Unknown Source)"),
        (_, _, 0) => format!("{class}.{method}({file})"),
        _ => format!("{class}.{method}({file}:{line})"),
    }
}
