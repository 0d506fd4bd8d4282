//! Made-up executors of Spark, and made-up ranks. In each group one is a straggler.

use gpuprof_format::job::TASK_REGION;
use gpuprof_format::record::Record::*;
use gpuprof_format::record::{CallKind, NameId, Origin, Record, ValueKind, Work};

use super::merging::BETWEEN_PLANS;
use super::seeding::Numbers;

const NAMES: [&str; 10] =
    ["job", "stage", "stage attempt", "partition", "attempt", "task", TASK_REGION, "step", "gemm", "ncclAllReduce"];
const TASK: NameId = 7;
const STEP: NameId = 8;
const GEMM: NameId = 9;
const ALL_REDUCE: NameId = 10;
const ROUNDS: u64 = 3;
const USUAL_NS: u64 = 20_000_000;
const SLOW_NS: u64 = 300_000_000;

const LOG: &str = r#"log {"application":{"format":1,"id":"app-1","name":"made up","spark":"4.0.1"}}
log {"executor":{"id":"0","host":"host0","picked":true}}
log {"executor":{"id":"2","host":"host2","picked":true}}
log {"executor_lost":{"id":"1","reason":"code 137"}}
log {"executor_released":{"id":"0"}}
log {"stage":{"id":1,"attempt":0,"job":4,"name":"count at Job.java:7"}}
log {"task":{"id":9,"stage":1,"stage_attempt":0,"partition":9,"attempt":0,"executor":"2","outcome":"lost","run_ns":5,"records_read":0}}
log {"end":{"dropped":0}}"#;
const MORE_MEMBERS: &str = r#"list {"member":{"name":"again","folder":"rank-0","rank":7,"shift_ns":-5000,"clock":{"method":"measured","correction_ns":-9,"uncertainty_ns":50},"first_device":3,"running":true}}
list {"member":{"name":"and again","folder":"rank-1","rank":8,"shift_ns":5000,"clock":{"correction_ns":9},"first_device":4}}
list {"missing":{"name":"rank 9","cause":"gone"}}"#;
const FINISHED: &str = r#"{"stop":{"time":4000000000}}
{"finished":{"losses":{},"segment_bytes":0}}"#;

/// `place` is the rest of its entry `process`.
fn journal(number: u64, place: &str) -> String {
    let facts = format!(
        r#"{{"header":{{"format":1,"pid":{number},"monotonic_ns":10,"unix_ns":20}}}}
{{"process":{{"host":"host{number}","clock":7,"joined":0,{place}}}}}
{{"clock":{{"before":100,"after":200,"reference_ns":900}}}}
{{"clock":{{"before":5100,"after":5300,"reference_ns":5950}}}}
{{"device":{{"id":0,"name":"GPU","fingerprint":5}}}}
{{"source":{{"name":"cuda","gpu":true,"on":true}}}}
{{"start":{{"time":1000}}}}"#
    );
    (1..).zip(NAMES).fold(facts, |all, (id, text)| all + &format!("\n{{\"name\":{{\"id\":{id},\"text\":\"{text}\"}}}}"))
}

/// A region that launches `kernels` at once. Those take `duration`.
fn round(number: u64, opening: &[Record<'_>], kernels: &[NameId], duration: u64) -> String {
    let start = 1_000_000 + number * (SLOW_NS + USUAL_NS);
    let mut lines: Vec<_> = opening.iter().map(|&record| Numbers::of(1, start, record).line()).collect();
    for (stream, &name) in (1..).zip(kernels) {
        let (correlation, time) = (number as u32 * 10 + stream, start + u64::from(stream) * 1000);
        let (work, grid) = (Work { duration: duration / u64::from(stream), stream, ..Work::default() }, [1; 3]);
        let (registers, static_shared_bytes, dynamic_shared_bytes) = (32, 0, 0);
        let kernel =
            Kernel { correlation, work, name, grid, block: grid, registers, static_shared_bytes, dynamic_shared_bytes };
        let call = [CallBegin { correlation, function: name, kind: CallKind::Launch }, CallEnd { result: 0 }];
        lines.extend(call.map(|record| Numbers::of(1, time, record).line()));
        lines.push(Numbers::of(0, time + 1, kernel).line());
    }
    lines.push(Numbers::of(1, start + duration + 10_000, End { slot: 0 }).line());
    lines.join("\n")
}

fn executor(number: u64) -> String {
    let task = |round_number| {
        let id = number * ROUNDS + round_number;
        let argument = |(key, value)| Argument { key, kind: ValueKind::Integer, number: value as i64, text: "" };
        let mut opening = vec![Begin { slot: 0, name: TASK, origin: Origin::Java, step: false }];
        opening.extend((1..).zip([4, 1, 0, id, 0, id]).map(argument));
        let duration = if id == ROUNDS + 1 { SLOW_NS } else { USUAL_NS };
        let logged = format!(
            r#"log {{"task":{{"id":{id},"stage":1,"partition":{id},"executor":"{number}","outcome":"succeeded","run_ns":{duration},"records_read":10}}}}"#
        );
        format!("{}\n{logged}", round(round_number, &opening, &[GEMM], duration))
    };
    let tasks: Vec<_> = (0..ROUNDS).map(task).collect();
    format!("{}\n{}", journal(number, &format!(r#""executor":"{number}","application":"app-1""#)), tasks.join("\n"))
}

fn rank(number: u64) -> String {
    let opening = [Begin { slot: 0, name: STEP, origin: Origin::Java, step: true }];
    let (kernels, duration) = ([[ALL_REDUCE, GEMM], [GEMM, ALL_REDUCE]][number as usize], SLOW_NS);
    let steps: Vec<_> = (0..ROUNDS).map(|step| round(step, &opening, &kernels, duration)).collect();
    format!("{}\n{}\n{FINISHED}", journal(number, &format!(r#""rank":{number},"world_size":3"#)), steps.join("\n"))
}

pub fn plans() -> Vec<String> {
    let spark = format!("{LOG}\n{}\n{FINISHED}{BETWEEN_PLANS}{}", executor(0), executor(1));
    let ranks = [rank(0), rank(1)].join(BETWEEN_PLANS);
    vec![format!("{spark}\n{FINISHED}"), spark, format!("{ranks}\n{MORE_MEMBERS}"), ranks]
}
