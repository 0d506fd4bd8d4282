use std::time::Duration;

use gpuprof_options::{Detach, Keep, Options, Repeat, SlowRegion};

fn parse(arguments: &str) -> Result<Options, String> {
    Options::parse(arguments, []).map_err(|error| error.to_string())
}

#[test]
fn by_default_there_is_no_schedule_and_no_flight_recorder_and_reports_list_neither() {
    let options = parse("").unwrap();
    assert!(options.control && !options.sync && !options.schedule.is_on() && !options.flight.is_on());
    assert_eq!((options.jmx, options.detach), (false, Detach::Auto));
    assert_eq!(parse("delay=0,skip_steps=0,keep=no,always_on=off,dump_every=1min"), Ok(options.clone()));
    assert!(["control", "delay", "slice", "dump_disk"].iter().all(|key| !options.settings.contains_key(*key)));
}

#[test]
fn a_schedule_of_steps_may_lie_inside_a_delay_and_a_duration() {
    let typed = "delay=1min,duration=1h,skipSteps=10,warmup-steps=2,record_steps=3,repeat=Forever";
    let schedule = parse(typed).unwrap().schedule;
    assert_eq!((schedule.delay, schedule.duration), (Duration::from_secs(60), Some(Duration::from_secs(3600))));
    assert_eq!((schedule.skip_steps, schedule.warmup_steps, schedule.record_steps), (10, 2, Some(3)));
    assert_eq!(schedule.repeat, Some(Repeat::Forever));
}

#[test]
fn a_share_is_a_percentage() {
    let share = |typed| parse(typed).unwrap().schedule.always_on;
    assert_eq!(["always_on=on", "always_on=2.5 %", "always_on=no"].map(share), [Some(0.01), Some(0.025), None]);
}

#[test]
fn keep_takes_a_time_a_size_or_both_in_any_order() {
    let options = parse("keep=200 MB + 2min").unwrap();
    assert_eq!(options.flight.keep, Keep { time: Some(Duration::from_secs(120)), bytes: Some(200 << 20) });
    assert_eq!(options.settings["keep"], "120s+200MB");
    assert_eq!(parse("keep=1GB").unwrap().flight.keep, Keep { time: None, bytes: Some(1 << 30) });
}

#[test]
fn time_limits_add_up_and_a_name_keeps_its_colons() {
    let options = parse("keep=5s,dump_slow=aten::*:500us;b : 1s,dump_slow=c:2ms").unwrap();
    let first = SlowRegion { pattern: "aten::*".into(), limit: Duration::from_micros(500) };
    assert_eq!(options.flight.dump_slow[0], first);
    assert_eq!(options.settings["dump_slow"], "aten::*:0.5ms;b:1000ms;c:2ms");
}

#[test]
fn a_mistake_or_a_contradiction_gets_one_line_with_the_fix() {
    for (typed, expected) in [
        ("duration=0", "at least 1ms"),
        ("delay=5", "with its unit"),
        ("skip_steps=-1", "from 0 to"),
        ("record_steps=0", "from 1 to"),
        ("record_steps=1,repeat=0", "or forever"),
        ("always_on=0.05", "with its sign"),
        ("always_on=80%", "from 0.01% to 50%"),
        ("always_on=NaN%", "from 0.01% to 50%"),
        ("always_on=on,slice=1ms", "from 10ms to 1min"),
        ("detach=now", "use auto, on or off"),
        ("keep=5m", "min for minutes, or MB"),
        ("keep=30", "30s+200MB"),
        ("keep=1s+2s", "30s+200MB"),
        ("keep=1s,dump_slow=handle", "Server.handle:200ms"),
        ("keep=1s,dump_slow=:1s", "Server.handle:200ms"),
        (&format!("keep=1s,dump_slow={}", "a:1s;".repeat(65)), "at most 64"),
        ("dump_slow=a:1s", "dump_slow=a:1000ms does nothing alone; add keep="),
        ("record_steps=2,during=a", "record_steps=2 and during=a can't be used together"),
        ("skip_steps=2,always_on=on", "skip_steps=2 and always_on=1% can't"),
        ("during=a,always_on=2%", "during=a and always_on=2% can't"),
        ("repeat=2,always_on=2%", "repeat=2 and always_on=2% can't"),
        ("repeat=2", "repeat=2 does nothing alone"),
        ("repeat=2,skip_steps=1,delay=1s,duration=1s", "add record_steps="),
        ("repeat=2,duration=1s", "add delay="),
        ("slice=1s", "add always_on="),
    ] {
        let message = parse(typed).unwrap_err();
        assert!(message.contains(expected) && !message.contains('\n'), "{typed}: {message}");
    }
}
