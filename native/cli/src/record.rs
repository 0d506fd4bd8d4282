//! `gpuprof record`: becomes the command, with the agent added. Its signals and its exit status are thus its own.

use std::env;
use std::ffi::{OsStr, OsString};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use clap::{Args, ValueHint};
use gpuprof_options::Options;

use crate::Failure;

const AGENT_FILE: &str = "gpuprof-agent.jar";
const OUT_VARIABLE: &str = "GPUPROF_OUT";
const TOOL_OPTIONS: &str = "JAVA_TOOL_OPTIONS";
/// From this JDK on, loading the recorder prints a warning unless it is allowed.
const FIRST_JDK_THAT_WARNS: u32 = 24;

#[derive(Args)]
pub struct Request {
    /// The output folder [default: gpuprof-PID]
    #[arg(short, long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    out: Option<PathBuf>,
    /// The agent's options, as in start=manual,memory=stacks; `gpuprof options` lists them
    #[arg(long, value_name = "KEY=VALUE,...")]
    options: Vec<String>,
    /// The agent [default: the gpuprof-agent.jar beside this command]
    #[arg(long, value_name = "JAR", env = "GPUPROF_AGENT_JAR", hide_env_values = true)]
    agent: Option<PathBuf>,
    /// java and its arguments, or a script that starts it
    #[arg(required = true, trailing_var_arg = true, value_hint = ValueHint::CommandWithArguments)]
    command: Vec<OsString>,
}

pub fn record(request: Request) -> Result<(), Failure> {
    let options = request.options.join(",");
    check_options(&options)?;
    let [program, arguments @ ..] = &request.command[..] else { unreachable!("clap requires a command") };
    let mut agent_flag = OsString::from("-javaagent:");
    agent_flag.push(find_agent(request.agent)?);
    if !options.is_empty() {
        agent_flag.push(format!("={options}"));
    }

    let mut command = Command::new(program);
    if let Some(out) = request.out {
        if Options::parse(&options, []).is_ok_and(|alone| alone.out != default_out()) {
            return Err(Failure::WrongCall("--out and out= both name the output folder; leave one out".into()));
        }
        // In the environment it needs no quoting, and a script may change its working folder.
        let out = if out.starts_with("~") { out } else { std::path::absolute(&out).unwrap_or(out) };
        command.env(OUT_VARIABLE, out);
    }
    if Path::new(program).file_name() == Some("java".as_ref()) {
        let warns = jdk_release(program).is_some_and(|release| release >= FIRST_JDK_THAT_WARNS);
        command.arg(agent_flag).args(warns.then_some("--enable-native-access=ALL-UNNAMED"));
    } else {
        let mut all = env::var_os(TOOL_OPTIONS).unwrap_or_default();
        all.push(format!("{}{}", if all.is_empty() { "" } else { " " }, quoted(&agent_flag.to_string_lossy())));
        command.env(TOOL_OPTIONS, all);
    }
    Err(Failure::CannotRun { program: program.clone(), cause: command.args(arguments).exec() })
}

fn default_out() -> String {
    Options::parse("", []).map(|defaults| defaults.out).unwrap_or_default()
}

/// As the agent would read them, with this environment.
pub fn check_options(text: &str) -> Result<(), Failure> {
    Options::parse_here(text).map(drop).map_err(|error| Failure::WrongCall(error.to_string()))
}

pub fn find_agent(given: Option<PathBuf>) -> Result<PathBuf, Failure> {
    let jar = match given {
        Some(jar) if jar.is_file() => std::path::absolute(&jar).unwrap_or(jar),
        Some(jar) => return Err(Failure::WrongCall(format!("there is no file {jar:?}; give --agent the path of {AGENT_FILE}"))),
        None => env::current_exe().map(|own| own.with_file_name(AGENT_FILE)).ok().filter(|jar| jar.is_file()).ok_or_else(|| {
            Failure::WrongCall(format!(
                "there is no {AGENT_FILE} beside this command; name it with --agent, or run `java -jar {AGENT_FILE}` in its place"
            ))
        })?,
    };
    if jar.to_string_lossy().contains('=') {
        return Err(Failure::WrongCall(format!("Java can't load an agent from {jar:?}; move it to a path with no =")));
    }
    Ok(jar)
}

/// From the JDK's `release` file, which saves starting a JVM to ask.
fn jdk_release(java: &OsStr) -> Option<u32> {
    let is_bare_name = Path::new(java).components().count() == 1;
    let on_path =
        || env::split_paths(&env::var_os("PATH")?).map(|folder| folder.join(java)).find(|file| file.is_file());
    let launcher = if is_bare_name { on_path()? } else { java.into() }.canonicalize().ok()?;
    let release = std::fs::read_to_string(launcher.parent()?.with_file_name("release")).ok()?;
    let version = release.lines().find_map(|line| line.strip_prefix("JAVA_VERSION=\""))?;
    version.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

/// The JVM splits that variable at spaces, and joins what is in either kind of quote.
fn quoted(word: &str) -> String {
    if word.contains(|c: char| c.is_whitespace() || c == '"' || c == '\'') {
        format!("'{}'", word.replace('\'', r#"'"'"'"#))
    } else {
        word.into()
    }
}
