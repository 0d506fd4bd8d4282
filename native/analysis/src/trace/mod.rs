//! Draws a recording as a timeline. [`crate::chrome`] and [`crate::perfetto`] are the files that it is drawn into.

pub mod canvas;
mod device;
mod gpu;
mod host;
mod jvm;
mod lanes;
pub mod members;
mod memory;
mod operators;
mod pen;
mod regions;
mod styles;

use gpuprof_format::loss::Severity;
use serde_json::{Map, Value, json};

use crate::correlate::{Event, Outcome, Sink, correlate};
use crate::read::{Error, Recording};
use canvas::{Canvas, Label, Scope};
use device::DeviceCurves;
use gpu::GpuRows;
use host::HostRows;
use jvm::JvmRows;
use memory::MemoryRows;
use pen::Pen;

struct Drawing<'a, C> {
    pen: Pen<'a, C>,
    host: HostRows,
    jvm: JvmRows,
    gpu: GpuRows,
    curves: DeviceCurves,
    memory: MemoryRows,
}

impl<C: Canvas> Sink for Drawing<'_, C> {
    #[inline(always)]
    fn event(&mut self, event: Event<'_>) {
        let pen = &mut self.pen;
        match event {
            Event::Work(work) => self.gpu.draw(work, pen),
            Event::DeviceCounter { device, metric, time, value } => {
                self.gpu.devices.name(device, pen);
                self.curves.draw(device, metric, time, value, pen);
            }
            Event::Memory(event) => self.memory.draw(event, pen),
            Event::Pause { kind, name, time } => self.jvm.draw_pause(kind, name, time, pen),
            Event::Sample(sample) => self.jvm.add_sample(sample, self.host.thread_names(), pen),
            Event::ThreadEnded { thread } => {
                self.jvm.end_thread(thread, pen);
                self.host.end_thread(thread);
            }
            event => self.host.draw(event, pen),
        }
    }

    fn has_failed(&self) -> bool {
        self.pen.canvas.has_failed()
    }
}

pub fn draw(recording: &Recording, canvas: &mut impl Canvas, progress: &mut dyn FnMut(u64)) -> Result<Outcome, Error> {
    draw_with(recording, canvas, 0, progress)
}

fn draw_with(
    recording: &Recording,
    canvas: &mut impl Canvas,
    first_device: u32,
    progress: &mut dyn FnMut(u64),
) -> Result<Outcome, Error> {
    let pen = Pen::new(recording, canvas, first_device);
    let process = pen.row(0);
    pen.canvas.label(Label::Process, process, &format!("java (pid {})", recording.journal.header.pid), 0);
    let (host, jvm, gpu, curves, memory) = Default::default();
    let mut drawing = Drawing { pen, host, jvm, gpu, curves, memory };
    let outcome = correlate(recording, &mut drawing, progress)?;

    let Drawing { mut pen, mut jvm, gpu, curves, .. } = drawing;
    jvm.finish(&mut pen);
    gpu.finish(&mut pen);
    curves.finish(&mut pen);
    let lost = outcome.losses.iter().filter(|loss| loss.severity == Severity::Lost);
    let lost: Map<String, Value> = lost.map(|loss| (loss.key.into(), loss.describe(loss.count).into())).collect();
    if !lost.is_empty() {
        let style = canvas.style("gpuprof", "gpuprof: this trace is incomplete", &lost);
        canvas.instant(process, Scope::Trace, start(recording), &style, &[]);
    }
    Ok(outcome)
}

/// Where the trace begins: when the agent started, or the filter's window.
pub fn start(recording: &Recording) -> u64 {
    recording.journal.header.monotonic_ns.max(recording.selection.window.start)
}

/// What is known of the recording as a whole.
pub fn facts(recording: &Recording, outcome: &Outcome) -> Value {
    let journal = &recording.journal;
    json!({
        "version": journal.header.gpuprof,
        "state": recording.state,
        "sources": journal.sources.values().collect::<Vec<_>>(),
        "losses": outcome.losses,
        "notices": outcome.notices,
        "settings": journal.header.settings,
    })
}
