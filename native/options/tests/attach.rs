use gpuprof_options::{Detach, Options};

fn refusal(result: Result<Options, gpuprof_options::Error>) -> String {
    result.unwrap_err().to_string()
}

#[test]
fn an_attached_agent_waits_in_a_bounded_store() {
    let options = Options::parse_for_capture("stacks=java").unwrap();
    assert_eq!(options, Options::parse("stacks=java,start=manual,keep=256MB,dump_oom=off,export=off", []).unwrap());
    assert_eq!(Options::parse_for_capture("keep=1GB").unwrap().flight.keep.bytes, Some(1 << 30));
    assert!(refusal(Options::parse_for_capture("keep=off")).contains("keep=1GB"));
}

#[test]
fn what_the_command_decides_is_refused_with_the_way_to_get_it() {
    assert!(refusal(Options::parse_for_capture("OUT=x")).ends_with("use --out"));
    assert!(refusal(Options::parse_for_capture("duration=1s")).ends_with("use --duration"));
    assert!(refusal(Options::parse_for_capture("dump-slow=a:1s")).contains("--leave"));
    assert!(refusal(Options::parse_for_capture("help")).contains("gpuprof options"));
    assert!(Options::parse_to_leave("out=x,keep=30s,dump_slow=a:1s").is_ok());
}

#[test]
fn a_later_capture_chooses_its_patterns_and_may_repeat_the_rest() {
    let mut loaded = Options::parse_for_capture("include=a.*,memory=off,buffer=64m").unwrap();
    loaded.forget_those_of_one_capture();
    assert!(loaded.include.is_empty() && !loaded.settings.contains_key("include"));

    let next = loaded.parse_for_next_capture("include=b.*,buffer=64MB,sync=off").unwrap();
    assert_eq!(next.include, ["b.*"]);
    assert!(refusal(loaded.parse_for_next_capture("memory=on")).contains("loaded with memory=off"));
    assert!(refusal(loaded.parse_for_next_capture("sync=on")).contains("loaded with sync=off"));
}

#[test]
fn each_capture_may_insist_on_detaching_unless_that_is_off() {
    let mut loaded = Options::parse_for_capture("detach=on").unwrap();
    loaded.forget_those_of_one_capture();
    assert_eq!(loaded, Options::parse_for_capture("").unwrap());
    assert_eq!(loaded.parse_for_next_capture("detach=on").unwrap().detach, Detach::On);
    let off = Options::parse_for_capture("detach=off").unwrap();
    assert!(refusal(off.parse_for_next_capture("detach=on")).contains("loaded with detach=off"));
}
