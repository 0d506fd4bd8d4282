//! The command line, and so the help and the shell completions.

use std::path::PathBuf;

use clap::{Parser, Subcommand, ValueHint};
use clap_complete::Shell;

use crate::{attach, check, counters, ctl, diff, export, kernel, merge, open, record, report};

/// The examples that end a command's help.
macro_rules! examples {
    ($($line:literal),*) => { concat!("Examples:" $(, "\n  ", $line)*) };
}

/// Tells which Java code put which work on the GPU.
#[derive(Parser)]
#[command(name = "gpuprof", version, after_help = examples!(
    "gpuprof record -o run -- java -jar app.jar",
    "gpuprof attach 4711 --duration 5s",
    "gpuprof report run",
    "gpuprof check run --gpu-time forward=2s",
    "gpuprof help record"
))]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Run a Java program under the agent
    ///
    /// A command other than java gets the agent through JAVA_TOOL_OPTIONS, so every JVM that it starts
    /// is recorded. The exit status is the program's.
    #[command(after_help = examples!(
        "gpuprof record -- java -jar app.jar",
        "gpuprof record -o run --options memory=stacks -- bin/app"
    ))]
    Record(record::Request),
    /// Record a JVM that is running, for a while, and print the report
    ///
    /// It loads the agent unless that is there, also into a JVM in a container. Run it as the JVM's user or as root.
    #[command(after_help = examples!(
        "gpuprof attach 4711 --duration 5s --out slow-now",
        "gpuprof attach 4711 --options 'include=com.acme.Model#forward'",
        "gpuprof attach 4711 --leave --options keep=30s,dump_slow=request:200ms"
    ))]
    Attach(attach::Request),
    /// Start, stop or dump the recording of a JVM that runs the agent, or show its state
    #[command(flatten_help = true, after_help = examples!(
        "gpuprof ctl 4711 status",
        "gpuprof ctl 4711 start --duration 5s",
        "gpuprof report \"$(gpuprof ctl 4711 dump)\"",
        "gpuprof ctl 4711 status --json | jq .gpus"
    ))]
    Ctl(ctl::Request),
    /// Print the verdict, findings and causes of idle time, then regions, operators, kernels, copies, memory and losses
    #[command(after_help = examples!("gpuprof report gpuprof-4711", "gpuprof report run --json | jq .gpu.busy_share"))]
    Report {
        /// The agent's output folder, of a finished, running or crashed program
        #[arg(value_name = "DIR", value_hint = ValueHint::DirPath)]
        folder: PathBuf,
        /// Print the whole report as JSON
        #[arg(long)]
        json: bool,
        /// How many rows each table of the text shows
        #[arg(long, value_name = "N", default_value_t = report::ROWS)]
        top: usize,
    },
    /// Write a recording, or a part of it, for other tools
    #[command(after_help = examples!(
        "gpuprof export gpuprof-4711 -o trace.json.gz",
        "gpuprof export run --steps 10..12 --region forward -o forward.json",
        "gpuprof export run -o report.html",
        "gpuprof export merged --per-rank -o traces",
        "gpuprof export run -o run.pprof.gz",
        "gpuprof export run --table kernels -o kernels.csv"
    ))]
    Export(export::Request),
    /// Say what limits a kernel, with its counters, stalls, source lines and instructions
    ///
    /// The program must have run with pc=, counters= or instructions=.
    #[command(after_help = examples!(
        "gpuprof kernel gpuprof-4711",
        "gpuprof kernel run softmax --source src/main/cuda",
        "gpuprof kernel run softmax --json | jq .kernel.verdict"
    ))]
    Kernel(kernel::Request),
    /// Say what changed per step between two runs, and what is only noise
    #[command(after_help = examples!(
        "gpuprof diff old new",
        "gpuprof diff old-* --to new-*",
        "gpuprof diff old new --json | jq .result"
    ))]
    Diff(diff::Request),
    /// Put the recordings of many processes on one timeline, and print their report
    ///
    /// The result is an output folder like any other, with a copy of each. One that is damaged or missing is named.
    #[command(after_help = examples!(
        "gpuprof merge rank-* -o merged",
        "gpuprof merge gpuprof/app-20270102-0001 -o merged",
        "gpuprof merge runs -o merged --no-trace"
    ))]
    Merge(merge::Request),
    /// Open the HTML report in a browser, or the trace in Perfetto
    ///
    /// The browser is the command in BROWSER, or else the desktop's. Where there is none, this prints what to do.
    #[command(after_help = examples!("gpuprof open gpuprof-4711", "gpuprof open run --perfetto --steps 10..12"))]
    Open(open::Request),
    /// Fail if a recording is over a budget, or can't show that it is not
    #[command(after_help = examples!(
        "gpuprof check run --gpu-time-per-call forward=5ms --launches forward=4000",
        "gpuprof check forks/* --peak-memory 8GB --peak-memory tensors=6GB"
    ))]
    Check {
        /// Output folders; their regions are added up, and their highest peak counts
        #[arg(value_name = "DIR", value_hint = ValueHint::DirPath, required_unless_present = "dry_run")]
        folders: Vec<PathBuf>,
        #[command(flatten)]
        budgets: check::Budgets,
        /// Only check that the budgets are well formed
        #[arg(long)]
        dry_run: bool,
    },
    /// Do what the agent does at exit: write report.txt and trace.json.gz, and print the summary
    #[command(after_help = examples!("gpuprof finish gpuprof-4711"))]
    Finish {
        /// The agent's output folder
        #[arg(value_name = "DIR", value_hint = ValueHint::DirPath)]
        folder: PathBuf,
        /// Print only where the files are
        #[arg(long)]
        quiet: bool,
    },
    /// Check the driver, devices, CUPTI and permissions, and name the fix for what is missing
    #[command(after_help = examples!("gpuprof doctor", "gpuprof doctor --cupti /usr/local/cuda", "gpuprof doctor --gpu rocm"))]
    Doctor(crate::vendor::Vendor),
    /// List and search the hardware counters, their named sets and the constants for derive=
    #[command(after_help = examples!(
        "gpuprof counters",
        "gpuprof counters dram read",
        "gpuprof counters roofline --chip GH100",
        "gpuprof counters occupancy+lts__t_sectors --json"
    ))]
    Counters(counters::Request),
    /// List the agent's options
    #[command(after_help = examples!("gpuprof options", "gpuprof options --check start=manual,buffer=64MB"))]
    Options {
        /// Print them as JSON
        #[arg(long, conflicts_with = "check")]
        json: bool,
        /// Only check that the agent would take these
        #[arg(long, value_name = "KEY=VALUE,...")]
        check: Option<String>,
    },
    /// Print a script that completes this command in a shell
    #[command(after_help = examples!(
        "source <(gpuprof completions bash)",
        "gpuprof completions zsh > ~/.zfunc/_gpuprof",
        "gpuprof completions fish > ~/.config/fish/completions/gpuprof.fish"
    ))]
    Completions {
        #[arg(ignore_case = true)]
        shell: Shell,
    },
    /// For the agent: print CUDA's devices as JSON
    #[command(hide = true)]
    ListDevices,
    /// For doctor: take the first device's counters, and print its chip
    #[command(hide = true)]
    TryCounters { cupti: PathBuf },
}
