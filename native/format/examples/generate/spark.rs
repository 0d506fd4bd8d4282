//! A Spark application: its executors' recordings and its driver's log.
//!
//! In the stage that predicts, one task has a partition several times the usual size, and the last executor dies.

use std::collections::VecDeque;
use std::fs;
use std::io;
use std::path::Path;

use gpuprof_format::job::{Application, DRIVER_FOLDER, JobEntry, Outcome, TASK_REGION, Task, log_file};
use gpuprof_format::journal::Entry;
use gpuprof_format::process::{Checkpoint, ClockReading, Process};
use gpuprof_format::record::{NO_NAME, Origin, Record, StackId, ThreadId, ThreadState, ValueKind};
use gpuprof_format::{JOURNAL_FILE, RECORDING_FOLDER, line, segment_file};

use crate::program::Program;
use crate::training::stack;

const APPLICATION: &str = "app-generated";
const STARTED_UNIX_NS: u64 = 1_800_000_000_000_000_000;
const THREADS: [ThreadId; 2] = [4720, 4721];
const SAMPLER: ThreadId = 4791;
/// Between the starts of two executors, between two stages, and between two tasks of a thread.
const STAGGER_NS: u64 = 20_000_000;
const STAGE_GAP_NS: u64 = 60_000_000;
const TASK_GAP_NS: u64 = 3_000_000;
/// Each host's wall clock is this much further ahead than the one before.
const WALL_CLOCK_ERROR_NS: u64 = 3_000_000;
const ROUND_TRIP_NS: u64 = 400_000;
const USUAL_RECORDS: u64 = 10_000;
const LAUNCHES: u64 = 4;
const TROUBLED_STAGE: usize = 2;
const STRAGGLER_SIZE: u64 = 5;

struct Stage {
    name: &'static str,
    kernel: &'static str,
    decode_ns: u64,
    kernel_ns: u64,
}

const STAGES: [Stage; 4] = [
    Stage { name: "parquet at Scoring.java:31", kernel: "decompress", decode_ns: 120_000_000, kernel_ns: 4_000_000 },
    Stage { name: "mapPartitions at Scoring.java:44", kernel: "embed", decode_ns: 60_000_000, kernel_ns: 11_000_000 },
    Stage { name: "mapPartitions at Scoring.java:58", kernel: "attend", decode_ns: 150_000_000, kernel_ns: 24_000_000 },
    Stage { name: "collect at Scoring.java:73", kernel: "top_k", decode_ns: 50_000_000, kernel_ns: 2_000_000 },
];

/// Times count from the first executor's start.
struct Attempt {
    task: Task,
    executor: usize,
    thread: ThreadId,
    start: u64,
    decoded: u64,
    launches: u64,
}

impl Attempt {
    fn end(&self) -> u64 {
        self.start + self.task.run_ns
    }
}

/// Gives each task to the thread that is free first. Also returns when the last executor dies, unless it is alone.
fn schedule(tasks: u64, executors: usize) -> (Vec<Attempt>, Option<u64>) {
    let (mut attempts, mut death) = (Vec::<Attempt>::new(), None);
    let mut threads = Vec::from_iter((0..executors).flat_map(|executor| THREADS.map(|id| (0, executor, id))));
    let partitions = tasks.div_ceil(STAGES.len() as u64) as u32;
    for (number, stage) in STAGES.iter().enumerate() {
        let begins = attempts.iter().map(Attempt::end).max().unwrap_or(executors as u64 * STAGGER_NS) + STAGE_GAP_NS;
        threads.iter_mut().for_each(|(free_from, ..)| *free_from = begins);
        let is_troubled = number == TROUBLED_STAGE;
        let mut waiting = VecDeque::from_iter((0..partitions).map(|partition| (partition, 0)));
        while let Some((partition, attempt)) = waiting.pop_front() {
            let place = (0..threads.len()).min_by_key(|&place| threads[place].0).expect("an executor survives");
            let ((start, executor, thread), id) = (threads[place], attempts.len() as u64);
            let size = if is_troubled && partition == partitions * 3 / 4 { STRAGGLER_SIZE } else { 1 };
            let decode_ns = size * stage.decode_ns * (100 + id * 37 % 23) / 100;
            let mut task = Task {
                id,
                stage: number as u64,
                stage_attempt: 0,
                partition,
                attempt,
                executor: (executor + 1).to_string(),
                outcome: Outcome::Succeeded,
                run_ns: decode_ns + size * LAUNCHES * stage.kernel_ns * 3 / 2,
                records_read: size * USUAL_RECORDS,
            };
            threads[place].0 = start + task.run_ns + TASK_GAP_NS;
            let is_doomed = executor > 0 && executor == executors - 1;
            if is_doomed && is_troubled && partition >= partitions / 3 {
                death.get_or_insert(start + stage.decode_ns / 2);
            }
            if let Some(death) = death.filter(|&death| is_doomed && threads[place].0 > death) {
                threads.remove(place);
                (task.outcome, task.run_ns) = (Outcome::Lost, death.saturating_sub(start).min(task.run_ns));
                waiting.push_back((partition, attempt + 1));
            }
            attempts.push(Attempt {
                task,
                executor,
                thread,
                start,
                decoded: start + decode_ns,
                launches: size * LAUNCHES,
            });
        }
    }
    (attempts, death)
}

#[derive(Clone, Copy)]
enum Phase {
    Decode,
    Compute,
    End,
}

fn begin(program: &mut Program, thread: ThreadId, slot: u32, name: &str) {
    let name = program.writer.name(name);
    program.event(thread, Record::Begin { slot, name, origin: Origin::Java, step: false });
}

fn enter(phase: Phase, attempt: &Attempt, decoding: StackId, program: &mut Program) -> io::Result<()> {
    let (task, thread, stage) = (&attempt.task, attempt.thread, &STAGES[attempt.task.stage as usize]);
    match phase {
        Phase::Decode => {
            begin(program, thread, 0, &format!("{TASK_REGION}: {}", stage.name));
            let place = [("job", task.stage / 2), ("stage", task.stage), ("stage attempt", 0)];
            let own = [("partition", task.partition.into()), ("attempt", task.attempt.into()), ("task", task.id)];
            for (key, number) in place.into_iter().chain(own) {
                let (key, number) = (program.writer.name(key), number as i64);
                program.write(thread, Record::Argument { key, kind: ValueKind::Integer, number, text: "" });
            }
            begin(program, thread, 1, "decode");
        }
        Phase::Compute => {
            let (thread_name, period) = (program.writer.name("task worker"), attempt.decoded - attempt.start);
            let (cpu, state, stack, lock) = (period, ThreadState::InJava, decoding, NO_NAME);
            let sample = Record::Sample { thread, thread_name, age: 0, period, cpu, state, stack, lock, owner: 0 };
            program.event(SAMPLER, sample);
            program.write(thread, Record::End { slot: 1 });
            begin(program, thread, 1, "compute");
            let kernel = program.writer.name(stage.kernel);
            (0..attempt.launches).for_each(|_| program.launch(thread, kernel, 264, stage.kernel_ns));
        }
        Phase::End => {
            [1, 0].into_iter().for_each(|slot| program.write(thread, Record::End { slot }));
            program.pass(0)?;
        }
    }
    Ok(())
}

fn host_of(executor: usize) -> String {
    format!("worker-{}", executor + 1)
}

fn record(executor: usize, attempts: &[Attempt], death: Option<u64>, folder: &Path) -> io::Result<u64> {
    let (mut program, late_ns) = (Program::start(folder)?, executor as u64 * STAGGER_NS);
    let (zero, unix_ns) = (program.now - late_ns, STARTED_UNIX_NS + late_ns);
    if let Some(Entry::Header(header)) = program.writer.journal.first_mut() {
        header.unix_ns = unix_ns + executor as u64 * WALL_CLOCK_ERROR_NS;
    }
    let (id, application) = (Some((executor + 1).to_string()), Some(APPLICATION.into()));
    let process = Process { host: host_of(executor), clock: 1, executor: id, application, ..Process::default() };
    let (before, after) = (program.now, program.now + ROUND_TRIP_NS);
    let reading = ClockReading { before, after, reference_ns: unix_ns + ROUND_TRIP_NS / 2 };
    program.writer.journal.extend([Entry::Process(process), Entry::Clock(reading)]);
    THREADS.into_iter().for_each(|thread| program.name_thread(thread, "task worker"));
    let decoding = stack(&mut program, "Rows", "decode", 88);

    let mut phases = Vec::new();
    for it in attempts.iter().filter(|attempt| attempt.executor == executor) {
        let all = [(it.start, Phase::Decode, it), (it.decoded, Phase::Compute, it), (it.end(), Phase::End, it)];
        let reached = |&(time, ..): &(u64, _, _)| it.task.outcome != Outcome::Lost || time < it.end();
        phases.extend(all.into_iter().filter(reached));
    }
    phases.sort_by_key(|&(time, ..)| time);
    for (time, phase, attempt) in phases {
        program.now = program.now.max(zero + time);
        enter(phase, attempt, decoding, &mut program)?;
    }
    let Some(death) = death else { return program.finish() };
    program.now = program.now.max(zero + death);
    let events = program.finish()?;
    cut_short(&folder.join(RECORDING_FOLDER)).map(|()| events)
}

/// Makes a finished recording the copy that an executor leaves when it dies.
fn cut_short(folder: &Path) -> io::Result<()> {
    let segments = (1..).take_while(|&number| folder.join(segment_file(number)).exists()).count() as u32;
    let copied = |text: &str| match line::decode(text.as_bytes()) {
        Ok(Some(Entry::Stop { .. })) => String::new(),
        Ok(Some(Entry::Finished { segment_bytes: Some(segment_bytes), .. })) => {
            Entry::Checkpoint(Checkpoint { segments, segment_bytes, ..Checkpoint::default() }).to_line()
        }
        _ => text.into(),
    };
    let journal = folder.join(JOURNAL_FILE);
    fs::write(&journal, fs::read_to_string(&journal)?.split_inclusive('\n').map(copied).collect::<String>())
}

fn log(attempts: Vec<Attempt>, executors: usize, has_loss: bool, folder: &Path) -> io::Result<()> {
    let (format, id) = (gpuprof_format::VERSION, APPLICATION.into());
    let mut log =
        vec![JobEntry::Application(Application { format, id, name: "Scoring".into(), spark: "4.0.0".into() })];
    log.extend((0..executors).map(|it| JobEntry::Executor {
        id: (it + 1).to_string(),
        host: host_of(it),
        picked: true,
    }));
    log.extend((0..).zip(STAGES).map(|(id, it)| JobEntry::Stage {
        id,
        attempt: 0,
        job: Some(id / 2),
        name: it.name.into(),
    }));
    log.extend(attempts.into_iter().map(|attempt| JobEntry::Task(attempt.task)));
    log.extend(has_loss.then(|| JobEntry::ExecutorLost { id: executors.to_string(), reason: "exit code 137".into() }));
    log.push(JobEntry::End { dropped: 0 });
    fs::create_dir_all(folder)?;
    fs::write(folder.join(log_file(1)), log.iter().map(line::encode).collect::<String>())
}

/// Returns the number of events.
pub fn run(tasks: u64, folder: &Path, executors: usize) -> io::Result<u64> {
    let (attempts, death) = schedule(tasks, executors);
    let one = |executor: usize| {
        let folder = folder.join(format!("executor-{}", executor + 1));
        record(executor, &attempts, death.filter(|_| executor + 1 == executors), &folder)
    };
    let events = (0..executors).map(one).sum::<io::Result<u64>>()?;
    log(attempts, executors, death.is_some(), &folder.join(DRIVER_FOLDER)).map(|()| events)
}
