//! Both directions of the control protocol. An input is what the JVM hears from a client, and also what the real client
//! hears from a socket of this process.

use std::io::Write;
use std::net::Shutdown;
use std::os::unix::net::UnixListener;
use std::time::Duration;

use gpuprof_control::message::{Changed, Dump, Dumped, Gpu, Prepared, Registered, Reply, Request, Start, Status};
use gpuprof_control::wire::{self, Line};
use gpuprof_control::{Client, Error, place};
use gpuprof_format::journal::SourceState;
use tempfile::TempDir;

// The command is no library.
#[path = "../../../native/cli/src/ctl/status.rs"]
mod status;

/// Short, so that inputs can pass it.
const SHORT_LIMIT: usize = 100;
/// What a socket takes before its other end reads.
const SOCKET_BUFFER: usize = 64 << 10;

pub fn run(input: &[u8]) {
    [wire::MAX_REQUEST, SHORT_LIMIT].into_iter().for_each(|limit| as_requests(input, limit));
    as_replies(&input[..input.len().min(SOCKET_BUFFER)]);
}

fn as_requests(mut input: &[u8], limit: usize) {
    while let Line::Whole(line) = wire::read_line(&mut input, limit).unwrap() {
        assert!(line.len() <= limit && !line.contains(&b'\n'));
        match wire::decode_request(&line) {
            Ok(request) => assert_eq!(wire::decode_request(&wire::encode(&request)), Ok(request)),
            Err(cause) => {
                let reply = wire::encode(&Reply::<()>::Error(cause));
                assert!(reply.len() < 4096 && !reply[..reply.len() - 1].contains(&b'\n'));
            }
        }
    }
}

/// Where a JVM would listen. The folder goes with it.
fn listen() -> (UnixListener, TempDir) {
    let mut builder = tempfile::Builder::new();
    let folder = builder.prefix(&place::own_folder_name()).rand_bytes(0).tempdir_in(&place::temporary_folders()[0]);
    let folder = folder.unwrap();
    let held = place::open_folder(folder.path()).unwrap();
    (UnixListener::bind(place::short_path(&held).join(place::SOCKET)).unwrap(), folder)
}

fn as_replies(input: &[u8]) {
    let (listener, _folder) = listen();
    let mut client = Client::connect_within(std::process::id(), Some(Duration::from_secs(60))).unwrap();
    let (mut jvm, _) = listener.accept().unwrap();
    jvm.write_all(input).and_then(|()| jvm.shutdown(Shutdown::Write)).unwrap();
    let outcomes = [
        client.status_with_gpus().map(|answer| {
            let text = status::text(1, &answer);
            assert!(!text.contains(|character: char| character.is_control() && character != '\n'), "{text:?}");
        }),
        client.prepare("include=a.*").map(drop),
        client.start(Start::default()).map(drop),
        client.dump(Dump::default()).map(drop),
        client.register_mxbean().map(drop),
    ];
    for error in outcomes.into_iter().filter_map(Result::err) {
        assert!(matches!(error, Error::Garbled { .. } | Error::Refused(_) | Error::Closed(_)), "{error}");
    }
}

pub fn seeds() -> Vec<Vec<u8>> {
    let requests = [
        Request::Status { gpus: true },
        Request::Prepare { options: "include=\"a\"".into() },
        Request::Start(Start { duration_ms: Some(5000), hold: true }),
        Request::Stop {},
        Request::Release {},
        Request::Dump(Dump { last_capture: true, last_ms: Some(1), export: false }),
        Request::Jmx {},
    ];
    let figures = Gpu { used_bytes: Some(1 << 30), busy_percent: Some(9), power_watts: Some(70.5), ..Gpu::default() };
    let status = Status {
        recording: true,
        ends_in_ms: Some(1500),
        dumps_written: 1,
        last_dump: Some("dumps/1".into()),
        sources: vec![SourceState { name: "schedule".into(), detail: "waits".into(), ..SourceState::default() }],
        losses: [("ring_full".into(), 7)].into(),
        gpus: vec![figures, Gpu { peak_allocated_bytes: 9, reserved_bytes: u64::MAX, ..Gpu::default() }],
        ..Status::default()
    };
    let replies = [
        wire::encode(&Reply::Ok(status)),
        wire::encode(&Reply::Ok(Prepared { notes: vec!["note".into()] })),
        wire::encode(&Reply::Ok(Changed::default())),
        wire::encode(&Reply::Ok(Dumped::default())),
        wire::encode(&Reply::Ok(Registered::default())),
        wire::encode(&Reply::<()>::Error("no".into())),
    ];
    let conversations = (1..=replies.len()).map(|count| replies[..count].concat());
    requests.iter().map(wire::encode).chain(conversations).collect()
}
