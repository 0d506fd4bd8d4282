//! Each option of the table in the ways that people, scripts and locales write it.

use gpuprof_options::{Options, specs};

/// Together they give every option a value other than its default.
const CLEAN: [&str; 5] = [
    "out=run,start=manual,include=a.*,exclude=b.*,cupti=lib,nvtx=off,ops=off,shapes=off,memory=stacks,jvm=off,\
     sample=5ms,depth=8,stacks=mixed,stacks_every=2,markers=itt+ops,buffer=64MB,disk=1.5GB,gpu_wait=1.5s,export=off,\
     export_wait=2min,summary=off,control=off,jmx=on,detach=off,gpu=off,always_on=2.5%,slice=1s,sync=on",
    "pc=exact,pc_period=64,pc_buffer=2MB,pc_scratch=1MB,instructions=on,code_size=1GB,kernels=k,kernels_in=r,\
     launches=1-3+9,device_counters=power,device_period=500us,during=r,repeat=forever",
    "counters=occupancy+memory,replay=on,derive=x=a/2,delay=1s,duration=2s,skip_steps=1,warmup_steps=2,record_steps=3",
    "keep=30s+200MB,dump_slow=r:1.5s,dump_oom=off,dump_every=5s,dump_disk=1GB,buffer_file=off,rank=3,executor=e1,host=node",
    "gpu=rocm,rocprofiler=lib,thread_trace=on,thread_trace_engines=0xf,thread_trace_cu=2,thread_trace_buffer=2MB,\
     thread_trace_size=1GB",
];
/// Their values hold names, whose letter case counts.
const NAMES: [&str; 12] = [
    "out",
    "include",
    "exclude",
    "cupti",
    "rocprofiler",
    "kernels",
    "kernels_in",
    "during",
    "derive",
    "dump_slow",
    "executor",
    "host",
];

fn pairs(text: &str) -> impl Iterator<Item = (&str, &str)> {
    text.split(',').map(|item| item.split_once('=').unwrap())
}

fn turkish_capitals(key: &str) -> String {
    key.replace('i', "İ").to_uppercase()
}

fn refusal(arguments: &str, variable: Option<(&str, &str)>) -> String {
    Options::parse(arguments, variable.map(|(name, value)| (name.into(), value.into()))).unwrap_err().to_string()
}

#[test]
fn the_clean_forms_cover_the_table() {
    for spec in specs() {
        assert!(CLEAN.into_iter().flat_map(pairs).any(|(key, _)| key == spec.key), "add {} to CLEAN", spec.key);
    }
}

#[test]
fn every_option_means_the_same_however_it_is_written() {
    let keys: [fn(&str) -> String; 5] =
        [str::to_string, str::to_uppercase, turkish_capitals, |key| key.replace('i', "ı"), |key| key.replace('_', "")];
    let values: [fn(&str) -> String; 4] = [
        |value| format!(" {value}\t"),
        |value| format!("\u{a0}{value}\r"),
        |value| format!("\"{value}\""),
        |value| format!(" '{value}' "),
    ];
    for clean in CLEAN {
        let expected = Ok(Options::parse(clean, []).unwrap());
        for (spell_key, spell_value) in keys.into_iter().flat_map(|key| values.map(|value| (key, value))) {
            let typed = pairs(clean).map(|(key, value)| {
                let value = if NAMES.contains(&key) { value.into() } else { value.to_uppercase() };
                (spell_key(key), spell_value(&value))
            });
            let typed: Vec<_> = typed.collect();
            let line: String = typed.iter().map(|(key, value)| format!(" {key} ={value},\n")).collect();
            assert_eq!(Options::parse(&line, []), expected, "{line}");
            for prefix in ["GPUPROF_", "gpuprof_"] {
                let variables = typed.iter().map(|(key, value)| (format!("{prefix}{key}"), value.clone()));
                assert_eq!(Options::parse("", variables), expected, "{prefix} {line}");
            }
        }
    }
}

#[test]
fn a_comma_in_a_number_is_named_as_the_cause() {
    let typed = "buffer=1,5GB gpu_wait=0,5s code_size=1,5GB always_on=2,5% stacks_every=1,000 keep=1,5s derive=x=a*0,5";
    for (key, value) in typed.split(' ').map(|item| item.split_once('=').unwrap()) {
        let name = format!("GPUPROF_{}", key.to_uppercase());
        for message in [refusal(&format!("{key}={value},jvm=off"), None), refusal("", Some((&name, value)))] {
            assert!(message.contains(value) && message.contains("without a comma, as in 1.5"), "{message}");
        }
    }
}

#[test]
fn options_joined_by_spaces_or_semicolons_do_not_become_a_name() {
    for typed in ["out=run gpu=off", "out=run;GPU=off", "include=a.*;gpu=off", "during=step  gpu=off", "jvm=on gpu=0"] {
        assert!(refusal(typed, None).contains("runs on into gpu=; separate options with a comma"), "{typed}");
    }
    for (typed, folder) in [("out='a gpu=off'", "a gpu=off"), ("out=depth=3 lr=1", "depth=3 lr=1")] {
        assert_eq!(Options::parse(typed, []).unwrap().out, folder);
    }
    assert_eq!(Options::parse("derive=a=x;depth=y", []).unwrap().inspection.derived.len(), 2);
}

#[test]
fn sizes_take_the_units_of_kubernetes_and_a_tilde_alone_is_the_home_folder() {
    assert_eq!(Options::parse("buffer=64Mi,disk=2Gi", []), Options::parse("buffer=64MB,disk=2GB", []));
    assert_eq!(Options::parse("out=~", []), Options::parse("out=~/", []));
}

#[test]
fn on_and_off_in_a_list_of_counters_are_not_taken_for_metrics() {
    for (typed, clean) in [("on;", "on"), ("'OFF,'", "off"), ("all+a__b", "occupancy+memory+roofline+a__b")] {
        let [typed, clean] = [typed, clean].map(|list| Options::parse(&format!("counters={list}"), []).unwrap());
        assert_eq!(typed, clean);
    }
    assert!(refusal("counters=off+memory", None).contains("use on, or any of"));
}
