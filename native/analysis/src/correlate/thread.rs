//! What is open on one thread.

use std::mem;
use std::rc::Rc;

use gpuprof_format::loss::Loss;
use gpuprof_format::record::{CallKind, MAX_DEPTH, NameId, Slot, ThreadId};

use super::Output;
use super::context::{Context, Phase, RegionCall};
use super::event::{CallStack, EndedOperator, Event, HostTime, Interval, Place, RegionKey, Sink, Slice, Value};
use super::inspection::InspectedLaunch;
use super::operators::{OpenOperator, OperatorScope};

/// Far more than a Java method can have.
const MAX_ARGUMENTS: usize = 512;
const MAX_NESTED_CALLS: usize = 64;

pub enum Opened {
    Region { call: Rc<RegionCall>, step: bool },
    Task { from: Option<Place>, carried: Context },
    Operator(OpenOperator),
}

/// A thread's running totals. A frame's share is what they gain while it is open.
#[derive(Clone, Copy, Default)]
struct Counts {
    waited_ns: u64,
    operator_ns: u64,
    launches: u64,
}

struct Frame {
    slot: Slot,
    start: u64,
    /// False if it began before what the recording shows.
    start_known: bool,
    opened: Opened,
    /// The regions open inside this frame.
    context: Context,
    operators: OperatorScope,
    arguments: Vec<(NameId, Value)>,
    /// While it was the innermost region, or the innermost operator.
    own_ns: u64,
    before: Counts,
}

impl Frame {
    fn key(&self) -> Option<RegionKey> {
        match &self.opened {
            Opened::Region { call, .. } => Some(call.key),
            Opened::Task { .. } | Opened::Operator(_) => None,
        }
    }

    fn operator(&self) -> Option<&OpenOperator> {
        match &self.opened {
            Opened::Operator(operator) => Some(operator),
            Opened::Region { .. } | Opened::Task { .. } => None,
        }
    }

    fn is_step(&self) -> bool {
        matches!(self.opened, Opened::Region { step: true, .. })
    }
}

#[derive(Clone, Copy)]
pub struct DriverCall {
    pub function: NameId,
    pub kind: CallKind,
    pub correlation: u32,
    pub operator: Option<u64>,
    pub stack: CallStack,
    pub loaded_module: bool,
    pub start: u64,
}

pub struct Thread {
    id: ThreadId,
    pub name: String,
    /// The time of the last record, and so of the last thing known before a gap.
    pub last_seen: u64,
    pub stack_of_next_call: CallStack,
    pub inspected: Option<Box<InspectedLaunch>>,
    frames: Vec<Frame>,
    calls: Vec<DriverCall>,
    /// Frames that were open before a gap, and the time of the gap. Each is resumed or cut there.
    in_doubt: (Vec<Frame>, u64),
    /// Own time has been given out up to here.
    credited_until: u64,
    counts: Counts,
}

impl Thread {
    pub fn new(id: ThreadId) -> Self {
        Self {
            id,
            name: String::new(),
            last_seen: 0,
            stack_of_next_call: CallStack::default(),
            inspected: None,
            frames: Vec::new(),
            calls: Vec::new(),
            in_doubt: (Vec::new(), 0),
            credited_until: 0,
            counts: Counts::default(),
        }
    }

    pub fn has_nothing_open(&self) -> bool {
        self.frames.is_empty() && self.in_doubt.0.is_empty() && self.calls.is_empty()
    }

    pub fn regions(&self) -> Context {
        self.frames.last().map(|frame| frame.context.clone()).unwrap_or_default()
    }

    pub fn operators(&self) -> OperatorScope {
        self.frames.last().map(|frame| frame.operators.clone()).unwrap_or_default()
    }

    pub fn innermost_operator(&self) -> Option<&OpenOperator> {
        self.frames.iter().rev().find_map(Frame::operator)
    }

    fn credit(&mut self, time: u64) {
        let elapsed = time.saturating_sub(self.credited_until);
        if let Some(region) = self.frames.iter_mut().rfind(|frame| frame.key().is_some()) {
            region.own_ns += elapsed;
        }
        if let Some(operator) = self.frames.iter_mut().rfind(|frame| frame.operator().is_some()) {
            operator.own_ns += elapsed;
            self.counts.operator_ns += elapsed;
        }
        self.credited_until = self.credited_until.max(time);
    }

    fn push(&mut self, mut frame: Frame) {
        frame.context = match &frame.opened {
            Opened::Region { call, .. } => self.regions().with(call.clone()),
            Opened::Task { carried, .. } => self.regions().with_carried(carried),
            Opened::Operator(OpenOperator { carried: Some(callers), .. }) => self.regions().with_callers(callers),
            Opened::Operator(_) => self.regions(),
        };
        frame.operators = frame.operator().map_or_else(|| self.operators(), |operator| self.operators().with(operator));
        self.frames.push(frame);
    }

    pub fn open(&mut self, slot: Slot, start: u64, start_known: bool, opened: Opened) {
        // The recorder keeps to this limit, so only damage gets past it.
        if self.frames.len() < MAX_DEPTH {
            self.credit(start);
            self.push(Frame {
                slot,
                start,
                start_known,
                opened,
                context: Context::default(),
                operators: OperatorScope::default(),
                arguments: Vec::new(),
                own_ns: 0,
                before: self.counts,
            });
        }
    }

    /// Takes a frame out of doubt if it is known, and otherwise opens it no earlier than is known.
    pub fn resume(&mut self, slot: Slot, start: u64, capture_start: u64, opened: impl FnOnce() -> Opened) {
        let (doubted, gap) = &mut self.in_doubt;
        let earliest = capture_start.max(*gap);
        let same =
            |frame: &Frame| frame.slot == slot && (frame.start == start || !frame.start_known && start < frame.start);
        match doubted.iter().position(same).map(|index| doubted.remove(index)) {
            Some(frame) => self.push(frame),
            None => self.open(slot, start.max(earliest), start >= earliest, opened()),
        }
    }

    pub fn add_argument(&mut self, key: NameId, value: Value) {
        let innermost = self.frames.iter_mut().rfind(|frame| frame.operator().is_none());
        if let Some(frame) = innermost.filter(|frame| frame.arguments.len() < MAX_ARGUMENTS) {
            frame.arguments.push((key, value));
        }
    }

    pub fn close(&mut self, slot: Slot, time: u64, output: &mut Output<'_, impl Sink>) {
        if let Some(index) = self.frames.iter().rposition(|frame| frame.slot == slot) {
            // Another thread may have ended it, after this one's last record.
            self.last_seen = self.last_seen.max(time);
            self.close_at(index, time, true, output);
        }
    }

    fn close_at(&mut self, index: usize, end: u64, end_known: bool, output: &mut Output<'_, impl Sink>) {
        self.credit(end);
        let inner = self.frames.split_off(index + 1);
        let Some(frame) = self.frames.pop() else { return };
        let nests = inner.is_empty() && self.calls.last().is_none_or(|call| call.start < frame.start);
        inner.into_iter().for_each(|frame| self.push(frame));
        self.emit(frame, end, end_known, nests, output);
    }

    fn slice(&self, time: Interval, whole: bool, nests: bool) -> Slice {
        let outer = |frames: &[Frame]| frames.iter().map(|frame| frame.start).rfind(|&start| start <= time.start);
        let starts = [outer(&self.frames), outer(&self.in_doubt.0), self.calls.last().map(|call| call.start)];
        let shares_start = starts.contains(&Some(time.start));
        Slice { thread: self.id, time, whole, nests, shares_start }
    }

    fn emit(&self, frame: Frame, end: u64, end_known: bool, nests: bool, output: &mut Output<'_, impl Sink>) {
        let whole = frame.start_known && end_known;
        let slice = self.slice(Interval::between(frame.start, end), whole, nests);
        let shown = output.selection.has_regions(&frame.context);
        let call = match &frame.opened {
            Opened::Region { call, .. } => call,
            _ if !shown => return,
            Opened::Operator(operator) => return self.emit_operator(&frame, operator, slice, output),
            &Opened::Task { from, ref carried } => {
                let from = from.filter(|_| output.selection.has_regions(carried));
                return output.sink.event(Event::Task { slice, from, innermost: carried.innermost() });
            }
        };
        let settles = whole && shown && output.selection.window.contains(&frame.start);
        call.phase.set(if settles { Phase::Whole } else { Phase::Unfinished });
        output.losses.add(Loss::RegionsUnfinished, (!whole).into());

        // From the start of another open call of this region, the time is counted when that one ends.
        let others = || self.frames.iter().chain(&self.in_doubt.0);
        let twin = others().find(|other| other.key() == Some(call.key) && other.start <= end);
        let (until, counts) = twin.map_or((end, self.counts), |twin| (twin.start, twin.before));
        let host = HostTime {
            total: until.saturating_sub(frame.start),
            own: frame.own_ns,
            waiting: counts.waited_ns.saturating_sub(frame.before.waited_ns),
            in_operators: counts.operator_ns.saturating_sub(frame.before.operator_ns),
        };
        if shown {
            output.sink.event(Event::Region { key: call.key, slice, host, arguments: &frame.arguments });
        }
        if frame.is_step() && !others().any(|other| other.is_step() && other.start < frame.start) {
            output.step(slice.time, whole, false);
        }
    }

    fn emit_operator(&self, frame: &Frame, operator: &OpenOperator, slice: Slice, output: &mut Output<'_, impl Sink>) {
        let mut covered_from = [None; 2];
        for (covered_from, key) in covered_from.iter_mut().zip(operator.call.keys()) {
            let mut others = self.frames.iter().chain(&self.in_doubt.0).filter(|other| other.start <= slice.time.end());
            let twin = others.find(|other| other.operator().is_some_and(|other| other.call.has_key(key)));
            *covered_from = twin.map(|twin| twin.start);
        }
        operator.call.nested.set(slice.nests);
        output.sink.event(Event::Operator(EndedOperator {
            operator,
            slice,
            region: frame.context.innermost(),
            covered_from,
            own_ns: frame.own_ns,
            launched: self.counts.launches > frame.before.launches,
        }));
    }

    pub fn begin_call(&mut self, call: DriverCall) {
        self.counts.launches += u64::from(call.kind.queues_work());
        if self.calls.len() < MAX_NESTED_CALLS {
            self.calls.push(call);
        }
    }

    pub fn innermost_call(&self) -> Option<DriverCall> {
        self.calls.last().copied()
    }

    pub fn open_calls(&self) -> &[DriverCall] {
        &self.calls
    }

    pub fn module_loaded(&mut self) {
        self.calls.iter_mut().for_each(|call| call.loaded_module = true);
    }

    /// `result` is `None` if the call's end was not recorded.
    pub fn end_call(
        &mut self,
        end: u64,
        result: Option<u32>,
        output: &mut Output<'_, impl Sink>,
    ) -> Option<DriverCall> {
        let call = self.calls.pop()?;
        let DriverCall { function, kind, correlation, operator, stack, loaded_module, start } = call;
        let slice = self.slice(Interval::between(start, end), result.is_some(), true);
        if let Some(launch) = self.inspected.take_if(|launch| launch.correlation == correlation) {
            output.sink.event(Event::Inspected { launch: &launch, call: slice });
        }
        if kind.waits() && !self.calls.iter().any(|outer| outer.kind.waits()) {
            self.counts.waited_ns = self.counts.waited_ns.saturating_add(slice.time.duration);
        }
        if self
            .frames
            .last()
            .map_or(output.selection.regions.is_empty(), |frame| output.selection.has_regions(&frame.context))
        {
            output.sink.event(Event::Call {
                function,
                kind,
                correlation,
                result: result.unwrap_or(0),
                operator,
                stack,
                loaded_module,
                slice,
            });
        }
        Some(call)
    }

    /// The open frames count from `time`.
    pub fn restart(&mut self, time: u64) {
        self.credit(time);
        let waiting = self.calls.iter().find(|call| call.kind.waits());
        let waited_ns = self.counts.waited_ns.saturating_add(waiting.map_or(0, |call| time.saturating_sub(call.start)));
        for frame in self.frames.iter_mut().chain(&mut self.in_doubt.0).filter(|frame| frame.start < time) {
            (frame.start, frame.start_known, frame.own_ns) = (time, false, 0);
            frame.before = Counts { waited_ns, ..self.counts };
        }
    }

    /// Records may be missing from `time` on. Until they are resumed, the open frames own no GPU work.
    pub fn doubt(&mut self, time: u64, output: &mut Output<'_, impl Sink>) {
        self.credit(time);
        self.stack_of_next_call = CallStack::default();
        while self.end_call(time, None, output).is_some() {}
        let (doubted, gap) = &mut self.in_doubt;
        *gap = time;
        doubted.splice(..0, mem::take(&mut self.frames));
    }

    /// Cuts the frames that were not resumed, at the time of their gap.
    pub fn settle_doubt(&mut self, output: &mut Output<'_, impl Sink>) {
        while let Some(frame) = self.in_doubt.0.pop() {
            let gap = self.in_doubt.1;
            // It may have ended unseen while one inside it went on.
            let nests = !self.frames.iter().any(|resumed| frame.start < resumed.start && resumed.start < gap);
            self.emit(frame, gap, false, nests, output);
        }
    }

    /// The thread, the capture or the recording ends here.
    pub fn cut(&mut self, time: u64, output: &mut Output<'_, impl Sink>) {
        self.settle_doubt(output);
        self.doubt(time, output);
        self.settle_doubt(output);
    }
}
