//! Follows the host's records: regions, operators, hand-offs, steps and driver calls.

use std::collections::BTreeMap;

use gpuprof_format::flight::Cut;
use gpuprof_format::inputs::Inputs;
use gpuprof_format::loss::Loss;
use gpuprof_format::record::{CallKind, NO_NAME, Origin, Record, ThreadId, ValueKind};

use super::Output;
use super::autograd::Autograd;
use super::context::{Context, RegionCall, Settled};
use super::event::{CallStack, Event, Interval, Place, RegionKey, Sample, Sink, Slice, Value};
use super::inspection::InspectedLaunch;
use super::launches::{Launch, Launches};
use super::memory::Site;
use super::operators::{Role, Sequence};
use super::recent::Recent;
use super::thread::{DriverCall, Opened, Thread};
use crate::read::Names;

const HAND_OFFS_KEPT: usize = 256 * 1024;
const OPEN_RANGES_KEPT: usize = 64 * 1024;

pub struct Host<'a> {
    threads: BTreeMap<ThreadId, Thread>,
    hand_offs: Recent<u64, (Place, Context)>,
    last_hand_off_before_cut: u64,
    ranges: Recent<u64, (RegionKey, Place)>,
    autograd: Autograd<'a>,
    last_step: Option<u64>,
    graph_captures_open: u32,
    settled: Settled,
}

impl<'a> Host<'a> {
    pub fn new(names: &'a Names, cut: Option<&Cut>, settled: Settled) -> Self {
        Self {
            threads: BTreeMap::new(),
            hand_offs: Recent::new(HAND_OFFS_KEPT),
            last_hand_off_before_cut: cut.map_or(0, |cut| cut.hand_off),
            ranges: Recent::new(OPEN_RANGES_KEPT),
            autograd: Autograd::new(names),
            last_step: None,
            graph_captures_open: cut.map_or(0, |cut| cut.graph_captures),
            settled,
        }
    }

    pub fn record(
        &mut self,
        at: Place,
        record: Record<'_>,
        capture_start: u64,
        launches: &mut Launches,
        output: &mut Output<'_, impl Sink>,
    ) {
        let time = at.time;
        let thread = self.threads.entry(at.thread).or_insert_with(|| Thread::new(at.thread));
        match record {
            Record::Gap {} => return thread.doubt(thread.last_seen, output),
            Record::Sync { .. } => thread.doubt(thread.last_seen, output),
            Record::Resume { .. } => {}
            _ => {
                thread.settle_doubt(output);
                thread.last_seen = time;
            }
        }
        let region = |name, origin, step, start| Opened::Region {
            call: RegionCall::new(RegionKey { name, origin }, Place { time: start, ..at }, &self.settled),
            step,
        };
        let mut task = |hand_off| {
            let known = self.hand_offs.get(hand_off).cloned();
            let loss =
                if hand_off <= self.last_hand_off_before_cut { Loss::BeforeCut } else { Loss::HandOffsForgotten };
            output.losses.add(loss, known.is_none().into());
            let (from, carried) = known.unzip();
            Opened::Task { from, carried: carried.unwrap_or_default() }
        };
        match record {
            Record::Sync { name } | Record::ThreadName { name } if name != thread.name => {
                thread.name = name.into();
                output.sink.event(Event::ThreadNamed { thread: at.thread, name });
            }
            Record::ThreadEnd {} => {
                thread.cut(time, output);
                self.threads.remove(&at.thread);
                output.sink.event(Event::ThreadEnded { thread: at.thread });
            }
            Record::Begin { slot, name, origin, step } => {
                thread.open(slot, time, true, region(name, origin, step, time))
            }
            Record::Adopt { slot, hand_off } => thread.open(slot, time, true, task(hand_off)),
            Record::Operator { slot, name, backward, sequence, forward_thread, caller, inputs } => {
                let mut operator = self.autograd.operator(name, inputs, output);
                let sequence = sequence.checked_sub(1).map(|number| Sequence { thread: forward_thread, number });
                operator.sequence = sequence;
                if backward {
                    self.autograd.link_backward(&mut operator, thread.innermost_operator());
                }
                let forward = sequence.filter(|_| operator.role == Role::Plain);
                operator.carried = self.threads.get(&caller).filter(|_| caller != 0).map(Thread::regions);
                let Some(thread) = self.threads.get_mut(&at.thread) else { return };
                thread.open(slot, time, true, Opened::Operator(operator));
                if let Some(sequence) = forward {
                    self.autograd.add_forward(sequence, thread.operators().open, at);
                }
            }
            Record::Resume { slot, name, origin: Origin::Operator, age, .. } => {
                let opened = || Opened::Operator(self.autograd.operator(name, Inputs::default(), output));
                thread.resume(slot, time.saturating_sub(age), capture_start, opened);
            }
            Record::Resume { slot, name, origin, step, hand_off, age } => {
                let start = time.saturating_sub(age);
                let opened = || if hand_off == 0 { region(name, origin, step, start) } else { task(hand_off) };
                thread.resume(slot, start, capture_start, opened);
            }
            Record::End { slot } => thread.close(slot, time, output),
            Record::EndElsewhere { thread: owner, slot } => {
                if let Some(owner) = self.threads.get_mut(&owner) {
                    owner.close(slot, time, output);
                }
            }
            Record::Argument { key, kind, number, text } => thread.add_argument(key, value(kind, number, text)),
            Record::HandOff { id } => {
                self.hand_offs.insert(id, (at, thread.regions()), drop);
                output.sink.event(Event::HandOff { at });
            }
            Record::CallBegin { function, kind, correlation } => {
                let operator = thread.innermost_operator().map(|operator| operator.call.id);
                let stack = std::mem::take(&mut thread.stack_of_next_call);
                thread.begin_call(DriverCall {
                    function,
                    kind,
                    correlation,
                    operator,
                    stack,
                    loaded_module: false,
                    start: time,
                });
                if kind.queues_work() {
                    let during_graph_capture = self.graph_captures_open > 0;
                    let (regions, operators) = (thread.regions(), thread.operators());
                    let launch = Launch { at, kind, stack, regions, operators, during_graph_capture, slowed_by: None };
                    launches.add(correlation, launch, &mut output.losses);
                }
            }
            Record::CallStack { stack, calls } => thread.stack_of_next_call = CallStack { id: stack, calls },
            Record::ModuleLoaded {} => thread.module_loaded(),
            Record::Inspected { how, kernel, device, grid, block, pass, passes } => {
                let Some(DriverCall { correlation, stack, .. }) = thread.innermost_call() else { return };
                launches.inspected(correlation, how);
                let (regions, operators) = (thread.regions(), thread.operators());
                thread.inspected = Some(Box::new(InspectedLaunch {
                    how,
                    kernel,
                    device,
                    grid,
                    block,
                    pass,
                    passes,
                    correlation,
                    stack,
                    regions,
                    operators,
                    counters: Vec::new(),
                    samples: Vec::new(),
                    instructions: Vec::new(),
                }));
            }
            Record::KernelCounter { .. } | Record::PcSamples { .. } | Record::InstructionCount { .. } => {
                thread.inspected.iter_mut().for_each(|launch| launch.add(record));
            }
            Record::CallEnd { result } => {
                if let Some(call) = thread.end_call(time, Some(result), output) {
                    self.call_ended(call, result == 0, launches);
                }
            }
            _ => self.note(at, record, capture_start, output),
        }
    }

    /// A thread that ends while nothing is recorded can't say so. Its successor shows by another name.
    pub fn end_if_replaced(&mut self, id: ThreadId, name: &str, output: &mut Output<'_, impl Sink>) -> bool {
        let is_other = |thread: &Thread| thread.has_nothing_open() && !thread.name.is_empty() && thread.name != name;
        let replaced = self.threads.get(&id).is_some_and(is_other);
        if replaced {
            self.threads.remove(&id);
            output.sink.event(Event::ThreadEnded { thread: id });
        }
        replaced
    }

    pub fn regions(&self, thread: ThreadId) -> Context {
        self.threads.get(&thread).map(Thread::regions).unwrap_or_default()
    }

    /// A call that is under way at a dump's end may queue its work too late for it, which is no loss.
    pub fn excuse_open_calls(&self, launches: &mut Launches) {
        self.threads.values().flat_map(Thread::open_calls).for_each(|call| drop(launches.find(call.correlation)));
    }

    /// What is open counts from here, as if a capture began.
    pub fn restart(&mut self, time: u64) {
        self.threads.values_mut().for_each(|thread| thread.restart(time));
    }

    /// Where an allocation on this thread would be, but for its stack.
    pub fn site(&self, thread: ThreadId) -> Site {
        let Some(thread) = self.threads.get(&thread) else { return Site::default() };
        let operator = thread.operators().open.outermost().map(|call| call.name);
        Site { region: thread.regions().innermost().map(|key| key.name), operator, ..Site::default() }
    }

    fn call_ended(&mut self, call: DriverCall, succeeded: bool, launches: &mut Launches) {
        match call.kind {
            CallKind::BeginCapture if succeeded => {
                self.graph_captures_open = self.graph_captures_open.saturating_add(1)
            }
            // Even a failed end closes a capture that an error had spoilt.
            CallKind::EndCapture => self.graph_captures_open = self.graph_captures_open.saturating_sub(1),
            kind if kind.queues_work() && !succeeded => launches.failed(call.correlation),
            _ => {}
        }
    }

    /// The records that don't depend on what their thread has open.
    fn note(&mut self, at: Place, record: Record<'_>, capture_start: u64, output: &mut Output<'_, impl Sink>) {
        match record {
            Record::Mark { name, origin } => output.sink.event(Event::Mark { key: RegionKey { name, origin }, at }),
            Record::Counter { name, value } => output.sink.event(Event::Counter { name, value, time: at.time }),
            Record::Step {} => {
                let last = self.last_step.replace(at.time);
                output.step(Interval::between(last.unwrap_or(capture_start), at.time), true, last.is_none());
            }
            Record::Span { name, age, duration } => {
                let start = at.time.saturating_add_signed(age.saturating_neg());
                let from = Place { thread: at.thread, time: start.max(capture_start) };
                let key = RegionKey { name, origin: Origin::Java };
                output.span(key, from, start.saturating_add(duration), start >= capture_start);
            }
            Record::Pause { kind, name, age, duration } => {
                let start = at.time.saturating_sub(age);
                let time = Interval::between(start.max(capture_start), start.saturating_add(duration));
                output.sink.event(Event::Pause { kind, name, time });
            }
            Record::Sample { thread, thread_name, age, period, cpu, state, stack, lock, owner } => {
                let end = at.time.saturating_sub(age).max(capture_start);
                let open = self.threads.get(&thread).map(|thread| (thread.regions(), thread.operators()));
                let (regions, operators) = open.unwrap_or_default();
                output.sink.event(Event::Sample(&Sample {
                    thread,
                    thread_name,
                    time: Interval::between(end.saturating_sub(period).max(capture_start), end),
                    cpu_ns: cpu,
                    state,
                    stack,
                    lock: (lock != NO_NAME).then_some(lock),
                    owner: (owner != 0).then_some(owner),
                    regions,
                    operators,
                }));
            }
            Record::RangeStart { id, name } => {
                let range = (RegionKey { name, origin: Origin::Nvtx }, at);
                self.ranges.insert(id, range, |(key, from)| output.span(key, from, at.time, false));
            }
            Record::RangeEnd { id } => {
                if let Some((key, from)) = self.ranges.remove(id) {
                    output.span(key, from, at.time, true);
                }
            }
            _ => {}
        }
    }

    /// Records of any thread may be missing here, so nothing that is open can be trusted.
    pub fn interrupt(&mut self, output: &mut Output<'_, impl Sink>) {
        self.threads.values_mut().for_each(|thread| thread.doubt(thread.last_seen, output));
    }

    pub fn end_capture(&mut self, end: u64, output: &mut Output<'_, impl Sink>) {
        self.threads.values_mut().for_each(|thread| thread.cut(end, output));
        let mut open_ranges: Vec<_> = self.ranges.drain().collect();
        open_ranges.sort_by_key(|(_, from)| from.time);
        open_ranges.into_iter().for_each(|(key, from)| output.span(key, from, end, false));
        self.autograd.forget_forwards();
        (self.last_step, self.graph_captures_open) = (None, 0);
    }
}

impl<S: Sink> Output<'_, S> {
    fn span(&mut self, key: RegionKey, from: Place, end: u64, whole: bool) {
        let slice = Slice {
            thread: from.thread,
            time: Interval::between(from.time, end),
            whole,
            nests: false,
            shares_start: false,
        };
        self.losses.add(Loss::RegionsUnfinished, (!whole).into());
        self.sink.event(Event::Span { key, slice });
    }
}

fn value(kind: ValueKind, number: i64, text: &str) -> Value {
    match kind {
        ValueKind::Null => Value::Null,
        ValueKind::Integer => Value::Integer(number),
        ValueKind::Float => Value::Float(f64::from_bits(number as u64)),
        ValueKind::Boolean => Value::Boolean(number != 0),
        ValueKind::Text => Value::Text(text.into()),
        ValueKind::Length => Value::Length(number),
    }
}
