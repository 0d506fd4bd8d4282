//! `gpuprof completions`.

use clap::CommandFactory;
use clap_complete::Shell;

use crate::arguments::Arguments;

pub fn script(shell: Shell) -> String {
    // The generators would offer the hidden commands too.
    let all = Arguments::command();
    let shown = all.get_subcommands().filter(|command| !command.is_hide_set()).cloned();
    let mut command = clap::Command::new("gpuprof").version(env!("CARGO_PKG_VERSION")).subcommands(shown);
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, "gpuprof", &mut script);
    String::from_utf8_lossy(&script).into()
}
