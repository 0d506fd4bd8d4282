use std::io::{self, BufReader, Read};

use gpuprof_control::message::{Dump, Reply, Request, Start, Status};
use gpuprof_control::wire::{Line, MAX_DURATION_MS, MAX_REQUEST, decode_request, encode, read_line};
use proptest::prelude::*;

fn requests() -> impl Strategy<Value = Request> {
    let start = (proptest::option::of(1..=MAX_DURATION_MS), any::<bool>());
    prop_oneof![
        any::<bool>().prop_map(|gpus| Request::Status { gpus }),
        start.prop_map(|(duration_ms, hold)| Request::Start(Start { duration_ms, hold })),
        any::<String>().prop_map(|options| Request::Prepare { options }),
        any::<(bool, Option<u64>, bool)>().prop_map(|(last_capture, last_ms, export)| Request::Dump(Dump {
            last_capture,
            last_ms,
            export
        })),
        Just(Request::Stop {}),
        Just(Request::Release {}),
        Just(Request::Jmx {}),
    ]
}

proptest! {
    #[test]
    fn requests_arrive_unchanged_in_pieces_of_any_size(sent in prop::collection::vec(requests(), 0..5), piece in 1..40usize) {
        let bytes: Vec<u8> = sent.iter().flat_map(encode).collect();
        let mut input = BufReader::with_capacity(piece, bytes.as_slice());
        let mut received = Vec::new();
        while let Line::Whole(line) = read_line(&mut input, MAX_REQUEST).unwrap() {
            received.push(decode_request(&line).unwrap());
        }
        prop_assert_eq!(received, sent);
    }

    #[test]
    fn a_damaged_request_is_a_request_or_a_short_error(request in requests(), place: prop::sample::Index, junk: Vec<u8>) {
        let mut line = encode(&request);
        let place = place.index(line.len());
        line.splice(place..=place, junk);
        match decode_request(&line) {
            Ok(request) => prop_assert_eq!(decode_request(&encode(&request)), Ok(request)),
            Err(cause) => prop_assert!(cause.len() < 500),
        }
    }
}

#[test]
fn an_endless_line_is_refused_at_the_limit() {
    let mut input = BufReader::with_capacity(1, io::repeat(b' ').take(1000));
    assert_eq!(read_line(&mut input, 100).unwrap(), Line::TooLong);
    assert_eq!(input.into_inner().limit(), 899);
    assert_eq!(read_line(&mut &b"abc\n"[..], 3).unwrap(), Line::Whole(b"abc".into()));
}

#[test]
fn a_refusal_names_what_is_wrong() {
    let deep = format!(r#"{{"command":"stop","a":{}"#, "[".repeat(100_000));
    for (line, cause) in [
        ("", "not a JSON object"),
        (r#"["stop"]"#, "not a JSON object"),
        ("{}", "missing field `command`"),
        (r#"{"command":"halt"}"#, "unknown variant `halt`"),
        (r#"{"command":"stop","now":true}"#, "unknown field `now`"),
        (r#"{"command":"start","duration":5}"#, "unknown field `duration`"),
        (r#"{"command":"start","duration_ms":-1}"#, "invalid value"),
        (r#"{"command":"start","duration_ms":0}"#, "from 1ms to a year"),
        (r#"{"command":"start","duration_ms":18446744073709551615}"#, "from 1ms to a year"),
        (r#"{"command":"stop"}{"command":"stop"}"#, "trailing characters"),
        (&deep, "recursion limit"),
    ] {
        let refusal = decode_request(line.as_bytes()).unwrap_err();
        assert!(refusal.contains(cause), "{refusal}");
    }
}

#[test]
fn a_reply_of_a_later_version_is_read() {
    let reply: Reply<Status> = serde_json::from_str(r#"{"ok":{"recording":true,"later":[1]}}"#).unwrap();
    assert_eq!(reply, Reply::Ok(Status { recording: true, ..Status::default() }));
}
