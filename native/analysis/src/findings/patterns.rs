//! Wasteful ways to give the GPU work, and the evidence for each.

use gpuprof_format::record::{Memory, NO_STACK, NameId};

use crate::correlate::{GpuWork, Operation};
use crate::idle::{Callers, Kind, Line, Lines, Tally};
use crate::read::Names;

/// Below this size a copy's time is mostly its fixed cost.
pub const SMALL_COPY_BYTES: u64 = 64 * 1024;
const TINY_KERNEL_NS: u64 = 10_000;
/// About what an empty kernel takes on the GPU.
const FIXED_KERNEL_NS: u64 = 2_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Pattern {
    Pageable,
    SmallCopies,
    Wait,
    TinyKernels,
    SmallGrid,
}

impl Pattern {
    pub const ALL: [Self; 5] = [Self::Pageable, Self::SmallCopies, Self::Wait, Self::TinyKernels, Self::SmallGrid];

    pub fn of(work: &GpuWork, multiprocessors: u32, names: &Names) -> Option<Self> {
        let is_loose = work.work.graph == 0;
        match work.operation {
            _ if work.slowed_by.is_some() => None,
            Operation::Copy { bytes, .. } if bytes < SMALL_COPY_BYTES => is_loose.then_some(Self::SmallCopies),
            Operation::Copy { source: Memory::Pageable, .. }
            | Operation::Copy { destination: Memory::Pageable, .. } => Some(Self::Pageable),
            Operation::Copy { .. } => None,
            _ if work.work.duration < TINY_KERNEL_NS => is_loose.then_some(Self::TinyKernels),
            // NCCL leaves most of the device to other kernels on purpose.
            Operation::Kernel { name, grid, .. } if blocks(grid) <= u64::from(multiprocessors / 2) => {
                (!names.is_communication(name)).then_some(Self::SmallGrid)
            }
            _ => None,
        }
    }
}

fn blocks(grid: [u32; 3]) -> u64 {
    grid.into_iter().fold(1, |blocks: u64, side| blocks.saturating_mul(side.into())).max(1)
}

#[derive(Default)]
pub struct Evidence {
    /// With the covered time.
    pub idle_ns: u64,
    /// The wasted part of the time in which the device ran nothing else.
    pub busy_ns: u64,
    pub count: u64,
    pub gpu_ns: u64,
    pub bytes: u64,
    /// A kernel with its blocks, or a driver call.
    pub names: Tally<(NameId, u64)>,
    pub regions: Tally<Option<NameId>>,
    own_stacks: Tally<Line>,
    pub callers: Callers,
}

impl Evidence {
    fn add(&mut self, region: Option<NameId>, line: Option<Line>, weight: u64) {
        self.count += 1;
        self.regions.add(region, weight);
        line.inspect(|&line| self.own_stacks.add(line, weight));
    }

    pub fn add_work(&mut self, work: &GpuWork, lines: &mut Lines<'_>) {
        let (duration, stack) = (work.work.duration, work.stack.id);
        self.add(
            work.regions.innermost().map(|key| key.name),
            (stack != NO_STACK).then(|| lines.line(stack)),
            duration,
        );
        self.gpu_ns = self.gpu_ns.saturating_add(duration);
        match work.operation {
            Operation::Kernel { name, grid, .. } => self.names.add((name, blocks(grid)), duration),
            Operation::Copy { bytes, .. } => self.bytes = self.bytes.saturating_add(bytes),
            Operation::Memset { .. } => {}
        }
    }

    pub fn add_wait(&mut self, call: Kind, region: Option<NameId>, gap_ns: u64, lines: &mut Lines<'_>) {
        self.add(region, (call.stack != NO_STACK).then(|| lines.line(call.stack)), gap_ns);
        self.names.add((call.name, 0), gap_ns);
    }

    pub fn line(&self) -> Option<Line> {
        self.own_stacks.top().or_else(|| self.callers.line())
    }
}

#[derive(Default)]
pub struct Patterns([Evidence; Pattern::ALL.len()]);

impl Patterns {
    pub fn of(&mut self, pattern: Pattern) -> &mut Evidence {
        &mut self.0[pattern as usize]
    }

    pub fn iter(&self) -> impl Iterator<Item = (Pattern, &Evidence)> {
        Pattern::ALL.into_iter().zip(&self.0)
    }
}

/// Finds the time in which a device ran nothing but waste. What overlaps useful work costs nothing.
#[derive(Default)]
pub struct Sweep {
    now: u64,
    useful_until: u64,
    waste: Option<(Pattern, u64)>,
}

impl Sweep {
    pub fn advance(&mut self, time: u64, patterns: &mut Patterns) {
        if let Some((pattern, until)) = self.waste {
            let busy_ns = &mut patterns.of(pattern).busy_ns;
            *busy_ns = busy_ns.saturating_add(until.min(time).saturating_sub(self.now.max(self.useful_until)));
        }
        self.now = self.now.max(time);
    }

    pub fn add(&mut self, work: &GpuWork, pattern: Option<Pattern>, multiprocessors: u32, patterns: &mut Patterns) {
        self.advance(work.start, patterns);
        let (duration, end) = (work.work.duration, work.time().end());
        let running = self.waste.filter(|&(_, until)| until > work.start);
        let useful_ns = match (pattern, work.operation) {
            (Some(Pattern::Pageable | Pattern::SmallCopies), _) => 0,
            (Some(Pattern::TinyKernels), _) => duration.saturating_sub(FIXED_KERNEL_NS),
            // Small grids that run side by side may fill the device between them.
            (Some(Pattern::SmallGrid), Operation::Kernel { grid, .. })
                if running.is_none_or(|(other, _)| other != Pattern::SmallGrid) =>
            {
                duration / u64::from(multiprocessors) * blocks(grid)
            }
            _ => duration,
        };
        self.useful_until = self.useful_until.max(work.start.saturating_add(useful_ns));
        if running.is_none_or(|(_, until)| until < end) {
            self.waste = pattern.map(|pattern| (pattern, end)).or(running);
        }
    }
}
