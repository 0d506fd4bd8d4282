//! Acts out a [`Plan`]. It writes what a recorder would, and beside that keeps the [`Truth`].

use std::collections::BTreeMap;

use gpuprof_format::block::Times;
use gpuprof_format::inputs::Inputs;
use gpuprof_format::journal::{Entry, Header};
use gpuprof_format::record::*;
use tempfile::TempDir;

use crate::plan::*;
use crate::reference::{Held, Launch, Scope, Stretch, StretchEnd, TrueWork, Truth};
use crate::store::Store;

pub const START: u64 = 10_000;
const OTHER_NAME: NameId = NAMES.len() as NameId + 1;

struct Thread {
    id: ThreadId,
    /// Each with its place among the truth's scopes.
    open: Vec<(Slot, usize)>,
    /// The truth's stretch that its records now go on.
    stretch: Option<usize>,
    drops_for: u8,
}

struct World<'a> {
    plan: &'a Plan,
    store: Store,
    truth: Truth,
    now: u64,
    threads: BTreeMap<ThreadId, Thread>,
    last_thread: ThreadId,
    next_id: u32,
    undelivered: Vec<((u8, u8), u64, Record<'static>)>,
}

pub fn act_out(plan: &Plan) -> (TempDir, Truth) {
    let (store, truth, threads, undelivered) = Default::default();
    let mut world =
        World { plan, store, truth, now: START, threads, last_thread: 100, next_id: plan.first_id, undelivered };
    let header = Header { format: gpuprof_format::VERSION, pid: 4711, monotonic_ns: START / 2, ..Header::default() };
    let names = (1..).zip(NAMES.iter().chain(&["other"])).map(|(id, &text)| Entry::Name { id, text: text.into() });
    world.store.journal.extend([Entry::Header(header)].into_iter().chain(names));
    world.stop_or_start();
    for &(role, ref action, after) in &plan.actions {
        world.now += after;
        world.act(role, action);
        world.thread(role).drops_for = world.thread(role).drops_for.saturating_sub(1);
    }
    world.finish()
}

impl World<'_> {
    fn thread(&mut self, role: ThreadId) -> &mut Thread {
        self.threads.entry(role).or_insert_with(|| {
            self.last_thread += 1;
            Thread { id: self.last_thread, open: Vec::new(), stretch: None, drops_for: 0 }
        })
    }

    fn is_recording(&self) -> bool {
        self.truth.captures.last().is_some_and(|&(_, stop)| stop.is_none())
    }

    fn is_heard(&mut self, role: ThreadId) -> bool {
        self.is_recording() && self.thread(role).drops_for == 0
    }

    fn tick(&mut self) -> u64 {
        self.now += 1;
        self.now
    }

    fn write(&mut self, id: ThreadId, record: Record<'_>) {
        self.truth.last_record = self.tick();
        self.store.write(id, self.now, record);
    }

    /// Its time is `now` afterwards. False if it is not in the recording.
    fn record(&mut self, role: ThreadId, record: Record<'_>) -> bool {
        if !self.is_heard(role) {
            self.tick();
            return false;
        }
        let id = self.thread(role).id;
        let stretch = self.thread(role).stretch.unwrap_or_else(|| self.restate(role));
        self.write(id, record);
        self.truth.stretches[stretch].last = self.now;
        true
    }

    fn restate(&mut self, role: ThreadId) -> usize {
        let (id, open) = (self.thread(role).id, self.thread(role).open.clone());
        self.write(id, Record::Sync { name: NAMES[role as usize] });
        let (capture, first) = (self.truth.captures.len() - 1, self.now);
        for (slot, scope) in open {
            let Scope { held, start, .. } = self.truth.scopes[scope];
            let (name, origin, step, hand_off) = match held {
                Held::Region { name, step } => (name as NameId + 1, Origin::Java, step, 0),
                Held::Operator => (OTHER_NAME, Origin::Operator, false, 0),
                Held::Task { hand_off } => (NO_NAME, Origin::Java, false, hand_off as u64 + 1),
            };
            self.write(id, Record::Resume { slot, name, origin, step, hand_off, age: self.now + 1 - start });
        }
        self.truth.stretches.push(Stretch { thread: id, capture, first, last: first, end: StretchEnd::Capture });
        let stretch = self.truth.stretches.len() - 1;
        *self.thread(role).stretch.insert(stretch)
    }

    fn act(&mut self, role: ThreadId, action: &Action) {
        match *action {
            Action::Begin { name, step } => self.open(role, Held::Region { name, step }),
            Action::Operator => self.open(role, Held::Operator),
            Action::End { depth } => self.close(role, role, depth),
            Action::EndElsewhere { owner, depth } if self.is_heard(role) => self.close(role, owner, depth),
            Action::Wrap if role != WORKER => {
                let heard = self.record(role, Record::HandOff { id: self.truth.hand_offs.len() as u64 + 1 });
                let open = self.open_scopes(role);
                self.truth.hand_offs.push(heard.then_some(open));
            }
            Action::RunTask { which } if !self.truth.hand_offs.is_empty() => {
                let open = self.open_scopes(WORKER);
                if !open.iter().any(|&scope| matches!(self.truth.scopes[scope].held, Held::Task { .. })) {
                    self.open(WORKER, Held::Task { hand_off: which % self.truth.hand_offs.len() });
                }
            }
            Action::Call { queues, ref work, fate } => self.call(role, queues, work, fate),
            Action::Wait { ns } => {
                let (heard, _) = self.begin_call(role, CallKind::Wait);
                let (thread, start) = (self.thread(role).id, self.now);
                self.now += ns;
                self.record(role, Record::CallEnd { result: 0 });
                self.truth.waits.extend(heard.then_some((thread, start..self.now)));
            }
            Action::Note { which, number } => {
                let record = note(which, number, self.thread(role).id);
                self.record(role, record);
            }
            Action::Overflow { actions } => self.overflow(role, actions + 1),
            Action::StopOrStart => self.stop_or_start(),
            Action::Sweep { lag } => {
                self.deliver();
                self.store.sweep(Times { watermark: self.now - lag, sealed: self.now + 1 });
                self.tick();
            }
            Action::EndThread => {
                if let Some(stretch) = self.thread(role).stretch {
                    self.record(role, Record::ThreadEnd {});
                    self.truth.stretches[stretch].end = StretchEnd::LastRecord;
                }
                self.store.retire(self.threads.remove(&role).unwrap().id);
            }
            Action::EndElsewhere { .. } | Action::Wrap | Action::RunTask { .. } => {}
        }
    }

    fn open_scopes(&mut self, role: ThreadId) -> Vec<usize> {
        self.thread(role).open.iter().map(|&(_, scope)| scope).collect()
    }

    fn open(&mut self, role: ThreadId, held: Held) {
        let slot = self.thread(role).open.last().map_or(0, |(slot, _)| slot + 1);
        let (name, inputs) = (OTHER_NAME, Inputs::default());
        let record = match held {
            Held::Region { name, step } => Record::Begin { slot, name: name as NameId + 1, origin: Origin::Java, step },
            Held::Task { hand_off } => Record::Adopt { slot, hand_off: hand_off as u64 + 1 },
            Held::Operator => {
                Record::Operator { slot, name, backward: false, sequence: 0, forward_thread: 0, caller: 0, inputs }
            }
        };
        self.record(role, record);
        let (thread, scope) = (self.thread(role).id, self.truth.scopes.len());
        self.truth.scopes.push(Scope { held, thread, start: self.now, end: u64::MAX, end_is_heard: false });
        self.thread(role).open.push((slot, scope));
    }

    fn close(&mut self, role: ThreadId, owner: ThreadId, depth: usize) {
        let Thread { id: thread, ref open, .. } = *self.thread(owner);
        let Some(index) = open.len().checked_sub(depth + 1) else { return };
        let (slot, scope) = open[index];
        let heard =
            self.record(role, if role == owner { Record::End { slot } } else { Record::EndElsewhere { thread, slot } });
        self.thread(owner).open.remove(index);
        let stretch = self.thread(owner).stretch.filter(|_| heard);
        stretch.into_iter().for_each(|stretch| self.truth.stretches[stretch].last = self.now);
        (self.truth.scopes[scope].end, self.truth.scopes[scope].end_is_heard) = (self.now, stretch.is_some());
    }

    fn begin_call(&mut self, role: ThreadId, kind: CallKind) -> (bool, u32) {
        // Threads take their ids a moment before they are recorded, so neighbours can swap.
        let correlation = self.next_id ^ 1;
        self.next_id = self.next_id.wrapping_add(1);
        (self.record(role, Record::CallBegin { correlation, function: OTHER_NAME, kind }), correlation)
    }

    fn call(&mut self, role: ThreadId, queues: Queues, pieces: &[Piece], fate: Fate) {
        let kind = match queues {
            Queues::Kernel => CallKind::Launch,
            Queues::Graph => CallKind::GraphLaunch,
            Queues::Copy | Queues::Memset => CallKind::Transfer,
        };
        let (heard, correlation) = self.begin_call(role, kind);
        let (time, open) = (self.now, self.open_scopes(role));
        if fate == Fate::EndDropped {
            self.overflow(role, 1);
        }
        self.record(role, Record::CallEnd { result: (fate == Fate::Fails).into() });
        match fate {
            Fate::Fails => {}
            Fate::Unreported => self.truth.unanswered.extend(heard.then_some(queues)),
            Fate::Runs | Fate::EndDropped => {
                let launch = heard.then_some(Launch { time, open });
                pieces.iter().for_each(|&piece| self.queue(piece, queues, (correlation, time), launch.clone()));
            }
        }
    }

    fn queue(&mut self, piece: Piece, queues: Queues, (correlation, launched): (u32, u64), launch: Option<Launch>) {
        let Piece { device, stream, delay, duration, delivery } = piece;
        let (Clock { skew, drift_percent }, since) = (self.plan.clocks[device as usize], launched + delay - START);
        let stamp = (START + since).saturating_add_signed(skew + since as i64 * drift_percent / 100);
        // The context tells each piece of work from all others.
        let (context, graph) = (self.truth.work.len() as u32, (queues == Queues::Graph).into());
        let (work, bytes) = (Work { duration, device, context, stream, graph }, delay / 20 * 1000);
        #[rustfmt::skip]
        let record = match queues {
            Queues::Kernel | Queues::Graph => Record::Kernel {
                correlation, work, name: context % OTHER_NAME + 1, grid: [1; 3], block: [32; 3], registers: 8,
                static_shared_bytes: 0, dynamic_shared_bytes: 0,
            },
            Queues::Copy => Record::Copy {
                correlation, work, bytes, direction: Direction::HostToDevice, source: Memory::Pageable,
                destination: Memory::Device, source_device: 0, destination_device: 0,
            },
            Queues::Memset => Record::Memset { correlation, work, bytes, memory: Memory::Device },
        };
        self.undelivered.push((delivery, stamp, record));
        self.truth.work.push(TrueWork { device, stamp, duration, launch });
    }

    fn deliver(&mut self) {
        self.undelivered.sort_by_key(|&(delivery, ..)| delivery);
        let due = self.undelivered.partition_point(|&((sweeps, _), ..)| sweeps == 0);
        self.undelivered.drain(..due).for_each(|(_, time, record)| self.store.write(NO_THREAD, time, record));
        self.undelivered.iter_mut().for_each(|((sweeps, _), ..)| *sweeps -= 1);
    }

    fn overflow(&mut self, role: ThreadId, actions: u8) {
        let id = self.thread(role).id;
        if let Some(stretch) = self.thread(role).stretch.take() {
            self.write(id, Record::Gap {});
            self.store.retire(id);
            self.truth.stretches[stretch].end = StretchEnd::LastRecord;
        }
        self.thread(role).drops_for = actions;
    }

    fn stop_or_start(&mut self) {
        let time = self.tick();
        if self.is_recording() {
            self.store.journal.push(Entry::Stop { time });
            self.truth.captures.last_mut().unwrap().1 = Some(time);
            self.threads.values_mut().for_each(|thread| thread.stretch = None);
        } else {
            self.store.journal.push(Entry::Start { time });
            self.truth.captures.push((time, None));
        }
    }

    fn finish(mut self) -> (TempDir, Truth) {
        let folder = tempfile::tempdir().unwrap();
        while !self.undelivered.is_empty() {
            self.deliver();
        }
        if self.plan.killed {
            self.store.save_killed(folder.path(), &[]);
        } else {
            if self.is_recording() {
                self.stop_or_start();
            }
            self.store.save_finished(folder.path(), self.now + 1, &[]);
        }
        (folder, self.truth)
    }
}

#[rustfmt::skip]
fn note(which: u8, number: u64, thread: ThreadId) -> Record<'static> {
    let (name, cache) = (number as NameId % OTHER_NAME + 1, CacheTotals::default());
    let real = [f64::NAN, f64::INFINITY, -0.0, 1.5][number as usize % 4];
    let allocation = Allocation { kind: AllocationKind::Plain, device: 0, address: number % 3 + 1, bytes: number / 50 };
    match which % 11 {
        0 => Record::Mark { name, origin: Origin::Java },
        1 => Record::Counter { name, value: [i64::MIN, 0, i64::MAX][number as usize % 3] },
        2 => Record::Step {},
        3 => Record::Span { name, age: number as i64, duration: number / 2 },
        4 => Record::Argument { key: name, kind: ValueKind::Float, number: real.to_bits() as i64, text: "" },
        5 => Record::Allocate { allocation, stack: NO_STACK, cache },
        6 => Record::Free { allocation, cache },
        7 => Record::AllocationFailed { allocation, stack: NO_STACK, cache },
        8 => Record::Pause { kind: PauseKind::Collection, name, age: number, duration: number / 2 },
        9 => Record::Sample {
            thread, thread_name: name, age: 0, period: number, cpu: number / 2, state: ThreadState::InJava,
            stack: NO_STACK, lock: NO_NAME, owner: 0,
        },
        _ => Record::RangeStart { id: number % 2, name },
    }
}
