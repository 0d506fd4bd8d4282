//! The agent's options. An input's first line is the argument of `-javaagent`, and each later one is `NAME=VALUE` in
//! the environment.

use gpuprof_metrics::{Constant, Expression, Values};
use gpuprof_options::{Error, Options, specs};

pub fn run(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    let (arguments, rest) = text.split_once('\n').unwrap_or((&text, ""));
    let variables = rest.lines().filter_map(|line| line.split_once('='));
    check(Options::parse(arguments, variables.map(|(name, value)| (name.into(), value.into()))));
    match Options::parse_for_capture(arguments) {
        Ok(loaded) => loaded.parse_for_next_capture(rest).err().iter().for_each(check_error),
        Err(error) => check_error(&error),
    }
    if let Ok(expression) = Expression::parse(rest) {
        check_expression(&expression);
    }
}

fn check_error(error: &Error) {
    assert!(!error.to_string().is_empty());
}

/// The clean form, which reports show, must mean the same as what was typed.
fn check(parsed: Result<Options, Error>) {
    let options = match parsed {
        Ok(options) => options,
        Err(error) => return check_error(&error),
    };
    options.inspection.derived.iter().for_each(|derived| check_expression(&derived.expression));
    for spec in specs() {
        let Some(clean) = options.settings.get(spec.key).filter(|clean| !clean.is_empty()) else { continue };
        assert_eq!((spec.set)(&mut Options::default(), clean).as_ref(), Ok(clean), "{}", spec.key);
    }
}

struct Lengths;

impl Values for Lengths {
    fn counter(&self, name: &str) -> Option<f64> {
        Some(name.len() as f64 - 1.0)
    }

    fn constant(&self, constant: Constant) -> Option<f64> {
        self.counter(constant.name())
    }
}

fn check_expression(expression: &Expression) {
    assert!(expression.evaluate(&Lengths).is_none_or(f64::is_finite));
    let printed = expression.to_string();
    // Printing adds spaces, which may pass the limit.
    if printed.len() <= gpuprof_metrics::MAX_LENGTH {
        assert_eq!(Expression::parse(&printed).as_ref(), Ok(expression));
    }
}

pub fn seeds() -> Vec<Vec<u8>> {
    let each = specs().flat_map(|spec| {
        let values = [spec.default].into_iter().chain(spec.syntax.split('|'));
        values.map(|value| format!("{0}={value}\nGPUPROF_{1}={value}", spec.key, spec.key.to_uppercase()))
    });
    let typed = [
        "\" Out = 'a,b' , include=a.*;b/C::run, exclude=x#y, cupti=~/lib,\"\ninclude=c.*,detach=on",
        "counters=occupancy+dram__bytes.sum,kernels=gemm<*>,kernels_in=step,launches=1-3+9..,replay=yes",
        "derive=ipc=sum(a__b)/max(sm_count, -2.5e-3, (c.avg+1));twice=2*ipc,device_counters=power\n-(a*b)/avg(1,c)",
        "pc=exact,pc_period=2048,pc_buffer=1.5GiB,pc_scratch=64k,device_period=500µs,markers=itt+ops",
        "keep=30s+200MB,dump_slow=a::b:1.5ms;c:2min,always_on=2.5%,slice=1s,duration=1h",
        "skip_steps=1,warmup_steps=2,record_steps=3,repeat=forever,help\nGPUPROF_BUFER=1",
    ];
    each.chain(typed.map(String::from)).map(String::into_bytes).collect()
}
