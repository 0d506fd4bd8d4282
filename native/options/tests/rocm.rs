use gpuprof_options::Options;

fn parse(text: &str) -> Options {
    Options::parse(text, []).unwrap()
}

#[test]
fn rocm_is_off_and_unlisted_unless_it_is_asked_for() {
    assert!(!parse("").rocm && !parse("gpu=rocm,gpu=on").rocm);
    assert!(!parse("").settings.keys().any(|key| key.starts_with("thread_trace")));
    let options = parse("gpu=off,gpu=AMD");
    assert!(options.gpu && options.rocm && options.settings["gpu"] == "rocm");
}

#[test]
fn a_thread_trace_takes_first_launches_unless_others_are_named() {
    assert_eq!(parse("gpu=rocm,thread_trace=on").inspection.launches, [1..=1]);
    assert_eq!(parse("gpu=rocm,thread_trace=on,launches=all").inspection.launches, []);
    let variable = [("GPUPROF_LAUNCHES".into(), "3".into())];
    assert_eq!(Options::parse("gpu=rocm,thread_trace=on", variable).unwrap().inspection.launches, [3..=3]);
}

#[test]
fn what_one_vendor_lacks_is_refused_by_name() {
    for (text, named) in [
        ("gpu=rocm,pc=exact", "pc=exact"),
        ("gpu=rocm,instructions=on", "thread_trace=on"),
        ("gpu=rocm,counters=on,replay=on", "replay=on"),
        ("gpu=rocm,sync=on", "sync=on"),
        ("gpu=rocm,thread_trace=on,pc=on", "pc=on"),
        ("thread_trace=on", "gpu=rocm"),
        ("gpu=rocm,thread_trace_engines=0", "0xf"),
    ] {
        let refusal = Options::parse(text, []).unwrap_err().to_string();
        assert!(refusal.contains(named), "{text}: {refusal}");
    }
}
