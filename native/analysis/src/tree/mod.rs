//! The calling-context tree: regions, then Java frames, operators and native frames, and the GPU's work.
//! Below a kernel come the source lines and stall reasons of its PC samples.
//!
//! Regions come first whether or not there is a stack, so a region's total is always the report's.

mod build;
mod gather;
mod launches;
mod live;
mod measure;
mod paths;
mod prune;
mod sites;
mod stalls;

use serde::Serialize;

use crate::correlate::{Outcome, correlate};
use crate::read::{Error, Recording};
use crate::report::Slowed;
pub use gather::{CallTree, Gathered, Part};
pub(crate) use launches::{Caller, Launches};
pub use measure::Measure;
pub(crate) use paths::Step;

pub const MAX_NODES: usize = 100_000;
/// Distinct pairs of a stack and what else was open. Further ones lose their stack.
const MAX_STACKED: usize = 100_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Root,
    Region,
    Java,
    Operator,
    Native,
    Kernel,
    /// A copy or a memset.
    Copy,
    /// Our own words, in brackets, such as `(merged)`.
    Note,
    /// A line of a kernel's source, or else an instruction.
    Source,
    Stall,
}

/// What a node is called. Nodes with different parents share one.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
pub struct Label {
    pub kind: Kind,
    pub name: String,
    /// A Java source as in `com/acme/Loader.java`, a native library, a kernel's source, or empty.
    pub file: String,
    /// Zero if unknown.
    pub line: u32,
}

impl Label {
    /// With the file and the line, where there are any.
    pub fn spelled(&self) -> String {
        let Self { name, line, .. } = self;
        match (self.file.rsplit('/').next().unwrap_or_default(), line) {
            (file, _) if name.starts_with(file) && self.kind != Kind::Java => name.clone(),
            ("", _) => name.clone(),
            (file, 0) => format!("{name}({file})"),
            (file, _) => format!("{name}({file}:{line})"),
        }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub struct Values {
    pub gpu_ns: u64,
    /// Of kernels.
    pub launches: u64,
    /// Samples that found their thread running, and its CPU time in the periods that they stand for.
    pub cpu_samples: u64,
    pub cpu_ns: u64,
    /// GPU memory at the end.
    pub live_bytes: u64,
    /// Warps that were seen inside kernels.
    pub pc_samples: u64,
}

impl Values {
    pub fn as_array(self) -> [u64; 6] {
        [self.gpu_ns, self.launches, self.cpu_samples, self.cpu_ns, self.live_bytes, self.pc_samples]
    }

    pub fn add(&mut self, other: Self) {
        let Self { gpu_ns, launches, cpu_samples, cpu_ns, live_bytes, pc_samples } = self;
        let totals = [gpu_ns, launches, cpu_samples, cpu_ns, live_bytes, pc_samples];
        for (total, amount) in totals.into_iter().zip(other.as_array()) {
            *total = total.saturating_add(amount);
        }
    }
}

#[derive(Debug)]
pub struct Node {
    /// An index into [`Tree::labels`].
    pub label: usize,
    /// The root is its own.
    pub parent: usize,
    /// In the order of their labels.
    pub children: Vec<usize>,
    pub own: Values,
    /// With all below it.
    pub total: Values,
}

#[derive(Debug)]
pub struct Tree {
    /// The root is the first, and a parent comes before its children.
    pub nodes: Vec<Node>,
    pub labels: Vec<Label>,
    /// Whether launches' stacks were sampled, which makes the GPU figures of Java and native frames estimates.
    pub estimated: bool,
    /// What lies in or under a `(merged)` node.
    pub merged: Values,
    /// The PC samples that belong to no one launch, so that all above their kernel is an estimate.
    pub shared_samples: u64,
    pub slowed: Option<Slowed>,
}

impl Tree {
    pub fn of(
        recording: &Recording,
        options: Options,
        progress: &mut dyn FnMut(u64),
    ) -> Result<(Self, Outcome), Error> {
        let mut gathered = CallTree::new(recording);
        let outcome = correlate(recording, &mut gathered, progress)?;
        Ok((gathered.finish().tree(options, Part::Both), outcome))
    }

    pub fn root(&self) -> &Node {
        &self.nodes[0]
    }

    pub fn label(&self, node: &Node) -> &Label {
        &self.labels[node.label]
    }

    /// The node and its ancestors, innermost first and without the root.
    pub fn ancestry<'a>(&'a self, node: &'a Node) -> impl Iterator<Item = &'a Node> {
        let up = std::iter::successors(Some(node), |node| Some(&self.nodes[node.parent]));
        up.take_while(|node| self.label(node).kind != Kind::Root)
    }

    /// What a reader of its figures must know, as whole sentences.
    pub fn caveats(&self) -> Vec<String> {
        use crate::report::{format_bytes, format_count, format_time};
        let mut caveats = Vec::new();
        if self.estimated {
            caveats.push("stacks were sampled, so GPU figures by Java line are estimates; totals are exact".into());
        }
        caveats.extend(self.slowed.as_ref().map(Slowed::caveat));
        if self.shared_samples > 0 {
            caveats.push(
                "continuous PC samples are shared among a kernel's launches by GPU time, so their split by region and \
                 Java line is an estimate; with CUDA, pc=exact measures it"
                    .into(),
            );
        }
        if let merged @ 1.. = self.merged.pc_samples {
            let [merged, all] = [merged, self.root().total.pc_samples].map(format_count);
            caveats.push(format!(
                "there were too many distinct stacks, so {merged} of {all} PC samples are under (merged)"
            ));
        }
        if (Values { pc_samples: 0, ..self.merged }) != Values::default() {
            let Values { gpu_ns, cpu_ns, live_bytes, .. } = self.merged;
            caveats.push(format!(
                "there were too many distinct stacks, so {} of GPU time, {} of CPU time and {} are under (merged)",
                format_time(gpu_ns),
                format_time(cpu_ns),
                format_bytes(live_bytes),
            ));
        }
        caveats
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Options {
    /// Keeps the frames of the JDK, of libraries and of PyTorch's dispatcher.
    pub framework_frames: bool,
    /// The lightest branches past this end in a `(merged)` node, of which each of these may have one.
    pub max_nodes: usize,
}

impl Default for Options {
    fn default() -> Self {
        Self { framework_frames: false, max_nodes: MAX_NODES }
    }
}
