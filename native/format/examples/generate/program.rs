//! A program that runs on a made-up clock, with one GPU whose records come late, as CUPTI's do.

use std::collections::VecDeque;
use std::io;
use std::path::Path;

use gpuprof_format::journal::{Device, Entry, Header, SourceState};
use gpuprof_format::record::{CallKind, Direction, Memory, NameId, Origin, Record, Slot, ThreadId, Work};

use crate::writer::Writer;

pub const MAIN: ThreadId = 4712;
pub const BLOCK: [u32; 3] = [128, 1, 1];
const GPU_RECORDS: ThreadId = 4790;
const START: u64 = 1_000_000_000_000;
const SWEEP_NS: u64 = 20_000_000;
const GPU_FLUSH_NS: u64 = 250_000_000;

pub struct Program {
    pub writer: Writer,
    pub now: u64,
    pub events: u64,
    /// The threads take turns, so one count of open regions and operators serves them all.
    pub depth: Slot,
    random: u64,
    correlation: u32,
    launch_function: NameId,
    gpu_free_from: u64,
    /// With the start and the end of each.
    gpu_records: VecDeque<(u64, u64, Record<'static>)>,
    swept: u64,
    flushed: u64,
}

impl Program {
    pub fn start(folder: &Path) -> io::Result<Self> {
        let mut writer = Writer::create(folder)?;
        let (format, gpuprof) = (gpuprof_format::VERSION, env!("CARGO_PKG_VERSION").into());
        let header = Header { format, gpuprof, pid: 4711, monotonic_ns: START, ..Header::default() };
        let device = Device { name: "Generated GPU".into(), multiprocessors: 132, ..Device::default() };
        let source =
            |name: &str| SourceState { name: name.into(), gpu: name == "cuda", on: true, detail: "generated".into() };
        writer.journal.extend([Entry::Header(header), Entry::Start { time: START }, Entry::Device(device)]);
        writer.journal.extend(["cuda", "torch", "jvm"].map(source).map(Entry::Source));
        Ok(Self {
            launch_function: writer.name("cuLaunchKernel"),
            writer,
            now: START,
            events: 0,
            depth: 0,
            random: 1,
            correlation: 0,
            gpu_free_from: 0,
            gpu_records: VecDeque::new(),
            swept: START,
            flushed: START,
        })
    }

    /// From `typical` to a quarter more. Every run draws the same numbers.
    fn about(&mut self, typical: u64) -> u64 {
        self.random = self.random.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        typical + (self.random >> 33) % (typical / 4 + 1)
    }

    pub fn write(&mut self, thread: ThreadId, record: Record<'_>) {
        self.now += self.about(80);
        self.writer.write(thread, self.now, record);
    }

    pub fn event(&mut self, thread: ThreadId, record: Record<'_>) {
        self.events += 1;
        self.write(thread, record);
    }

    pub fn name_thread(&mut self, thread: ThreadId, name: &str) {
        self.write(thread, Record::Sync { name });
    }

    /// Lets time pass, in which the recorder's own threads may do their work.
    pub fn pass(&mut self, nanoseconds: u64) -> io::Result<()> {
        self.now += self.about(nanoseconds);
        if self.now - self.flushed >= GPU_FLUSH_NS {
            self.flush_gpu();
        }
        if self.now - self.swept >= SWEEP_NS {
            self.swept = self.now;
            self.writer.sweep(self.now)?;
        }
        Ok(())
    }

    fn flush_gpu(&mut self) {
        self.flushed = self.now;
        let ended = self.gpu_records.iter().take_while(|&&(_, end, _)| end <= self.now).count();
        self.gpu_records.drain(..ended).for_each(|(start, _, record)| self.writer.write(GPU_RECORDS, start, record));
    }

    /// `begin` gets its slot.
    pub fn inside<'a>(
        &mut self,
        thread: ThreadId,
        begin: impl FnOnce(Slot) -> Record<'a>,
        body: impl FnOnce(&mut Self) -> io::Result<()>,
    ) -> io::Result<()> {
        self.event(thread, begin(self.depth));
        self.depth += 1;
        body(self)?;
        self.depth -= 1;
        self.write(thread, Record::End { slot: self.depth });
        Ok(())
    }

    pub fn region(
        &mut self,
        thread: ThreadId,
        name: &str,
        step: bool,
        body: impl FnOnce(&mut Self) -> io::Result<()>,
    ) -> io::Result<()> {
        let name = self.writer.name(name);
        self.inside(thread, |slot| Record::Begin { slot, name, origin: Origin::Java, step }, body)
    }

    fn call(&mut self, thread: ThreadId, function: NameId, kind: CallKind, duration: u64) {
        self.correlation = self.correlation.wrapping_add(1);
        self.event(thread, Record::CallBegin { correlation: self.correlation, function, kind });
        self.now += self.about(duration);
        self.write(thread, Record::CallEnd { result: 0 });
    }

    fn queue(&mut self, duration: u64, record: impl FnOnce(u32, Work) -> Record<'static>) {
        let (start, duration) = (self.gpu_free_from.max(self.now) + self.about(1000), self.about(duration));
        self.gpu_free_from = start + duration;
        let work = Work { duration, device: 0, context: 1, stream: 7, graph: 0 };
        self.gpu_records.push_back((start, start + duration, record(self.correlation, work)));
        self.events += 1;
    }

    pub fn launch(&mut self, thread: ThreadId, name: NameId, blocks: u32, duration: u64) {
        self.call(thread, self.launch_function, CallKind::Launch, 2000);
        self.queue(duration, |correlation, work| Record::Kernel {
            correlation,
            work,
            name,
            grid: [blocks, 1, 1],
            block: BLOCK,
            registers: 32,
            static_shared_bytes: 0,
            dynamic_shared_bytes: 0,
        });
    }

    /// On a second stream, from when the work before it is done until `end`.
    pub fn launch_beside(&mut self, thread: ThreadId, name: NameId, end: u64) {
        let free_from = self.gpu_free_from;
        self.launch(thread, name, 24, 0);
        self.gpu_free_from = free_from;
        if let Some((start, until, Record::Kernel { work, .. })) = self.gpu_records.back_mut() {
            (*until, work.duration, work.stream) = (end, end.saturating_sub(*start), 20);
        }
    }

    /// A launch call with `found` inside it, whose kernel has no record.
    pub fn inspect(&mut self, thread: ThreadId, found: &[Record<'_>], duration: u64) {
        self.correlation = self.correlation.wrapping_add(1);
        let (correlation, function) = (self.correlation, self.launch_function);
        self.event(thread, Record::CallBegin { correlation, function, kind: CallKind::Launch });
        self.now += self.about(duration);
        found.iter().for_each(|&record| self.write(thread, record));
        self.write(thread, Record::CallEnd { result: 0 });
    }

    pub fn upload(&mut self, thread: ThreadId, bytes: u64) {
        let function = self.writer.name("cuMemcpyHtoDAsync");
        self.call(thread, function, CallKind::Transfer, 4000);
        self.queue(bytes / 25, |correlation, work| Record::Copy {
            correlation,
            work,
            bytes,
            direction: Direction::HostToDevice,
            source: Memory::Pinned,
            destination: Memory::Device,
            source_device: 0,
            destination_device: 0,
        });
    }

    pub fn wait_for_gpu(&mut self, thread: ThreadId) {
        let function = self.writer.name("cuStreamSynchronize");
        self.call(thread, function, CallKind::Wait, self.gpu_free_from.saturating_sub(self.now) + 1000);
    }

    pub fn wait_until(&mut self, thread: ThreadId, time: u64) {
        let function = self.writer.name("cuCtxSynchronize");
        self.correlation = self.correlation.wrapping_add(1);
        self.event(thread, Record::CallBegin { correlation: self.correlation, function, kind: CallKind::Wait });
        self.now = self.now.max(time);
        self.write(thread, Record::CallEnd { result: 0 });
    }

    /// Returns the number of events.
    pub fn finish(mut self) -> io::Result<u64> {
        self.now = self.now.max(self.gpu_free_from) + 1000;
        self.flush_gpu();
        self.writer.finish(self.now).map(|()| self.events)
    }
}
