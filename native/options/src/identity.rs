//! Which of many processes this is: from the options, or else from what launchers set.

use crate::Options;
use crate::table::Spec;
use crate::value::Clean;

const MOST_RANKS: u32 = 1_000_000;
const LONGEST_NAME: usize = 255;
/// The variables of a rank and of the number of ranks. A launcher that may run inside another comes first.
const LAUNCHERS: [(&str, Option<&str>); 8] = [
    ("RANK", Some("WORLD_SIZE")),
    ("HOROVOD_RANK", Some("HOROVOD_SIZE")),
    ("OMPI_COMM_WORLD_RANK", Some("OMPI_COMM_WORLD_SIZE")),
    ("MV2_COMM_WORLD_RANK", Some("MV2_COMM_WORLD_SIZE")),
    ("PMI_RANK", Some("PMI_SIZE")),
    ("PMIX_RANK", None),
    // A batch script has SLURM_NTASKS too, but only the tasks that srun starts are ranks of one run.
    ("SLURM_PROCID", Some("SLURM_STEP_NUM_TASKS")),
    ("JOB_COMPLETION_INDEX", None),
];
const EXECUTOR_VARIABLE: &str = "SPARK_EXECUTOR_ID";

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Identity {
    pub rank: Option<u32>,
    pub world_size: Option<u32>,
    pub executor: Option<String>,
    pub host: Option<String>,
}

pub const SPECS: &[Spec] = &[
    Spec {
        key: "rank",
        syntax: "N",
        default: "",
        help: "This process's rank, for `gpuprof merge`. Without this, it is what torchrun, MPI, Slurm, Horovod or a Kubernetes Job has set.",
        set: |options, text| {
            let rank = number(text).ok_or_else(|| format!("use a whole number from 0 to {}", MOST_RANKS - 1))?;
            Ok(options.identity.rank.insert(rank).to_string())
        },
    },
    Spec {
        key: "executor",
        syntax: "ID",
        default: "",
        help: "This process's executor id, likewise. The Spark plugin sets it by itself.",
        set: |options, text| name(&mut options.identity.executor, text),
    },
    Spec {
        key: "host",
        syntax: "NAME",
        default: "",
        help: "What the recording calls this machine, in place of its host name.",
        set: |options, text| name(&mut options.identity.host, text),
    },
];

fn number(text: &str) -> Option<u32> {
    text.trim().parse().ok().filter(|&number| number < MOST_RANKS)
}

fn name(target: &mut Option<String>, text: &str) -> Clean {
    if text.is_empty() || text.len() > LONGEST_NAME {
        return Err(format!("use a name of 1 to {LONGEST_NAME} bytes"));
    }
    Ok(target.insert(text.into()).clone())
}

impl Options {
    /// `variable` reads the environment. What it holds is never an error, since it was not set for us.
    pub fn identity_with(&self, variable: impl Fn(&str) -> Option<String>) -> Identity {
        let (mut identity, read) = (self.identity.clone(), |name| number(&variable(name)?));
        if identity.rank.is_none() {
            let launched = LAUNCHERS.iter().find_map(|&(rank, size)| Some((read(rank)?, size.and_then(read))));
            identity.rank = launched.map(|(rank, _)| rank);
            identity.world_size = launched.and_then(|(rank, size)| size.filter(|&size| size > rank));
        }
        if identity.executor.is_none() {
            identity.executor = read(EXECUTOR_VARIABLE).map(|id| id.to_string());
        }
        identity
    }
}
