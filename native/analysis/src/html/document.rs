//! Puts the page's sources and its data into one document, which may load and run nothing else.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use sha2::{Digest, Sha256};

macro_rules! sources {
    ($folder:literal: $($name:literal),*) => { [$(include_str!(concat!("page/", $folder, "/", $name))),*] };
}

const STYLES: &[&str] = &sources!("styles": "colours.css", "page.css", "overview.css", "charts.css", "tables.css");
/// With a page's own they become one module, so no two may declare the same name. Only a page's last calls into the
/// others as it loads.
const SCRIPTS: &[&str] = &sources!("scripts":
    "units.js", "dom.js", "theme.js", "paint.js", "tooltip.js", "chart.js", "overview.js", "findings.js", "about.js",
    "viewport.js", "gestures.js", "lanes.js", "gpu-use.js", "table.js", "tables.js", "frame.js"
);

pub fn of_process(json: &str) -> String {
    let scripts = sources!("scripts":
        "gpu-lane.js", "step-lane.js", "memory-lane.js", "timeline.js", "steps.js", "frames.js", "flame-graph.js",
        "flame.js", "roofline.js", "kernels.js", "main.js"
    );
    with_data(&sources!("styles": "kernels.css"), &scripts, json)
}

pub fn of_merged(json: &str) -> String {
    let scripts = sources!("scripts/merged":
        "stragglers.js", "task-rows.js", "process-lane.js", "timeline.js", "comparisons.js", "main.js"
    );
    with_data(&sources!("styles": "merged.css"), &scripts, json)
}

/// `json` must have no `<` in it.
fn with_data(own_styles: &[&str], own_scripts: &[&str], json: &str) -> String {
    let style = [STYLES, own_styles].concat().concat().replace('\r', "");
    let script = one_module(&[SCRIPTS, own_scripts].concat());
    let [style_hash, script_hash] = [&style, &script].map(|text| STANDARD.encode(Sha256::digest(text)));
    format!(
        include_str!("page/page.html"),
        style = style,
        style_hash = style_hash,
        script = script,
        script_hash = script_hash,
        json = json
    )
}

/// Joining the modules needs no bundler, because they import only each other, on one line and by the same names.
fn one_module(modules: &[&str]) -> String {
    let lines = modules.iter().flat_map(|module| module.lines()).filter(|line| !line.starts_with("import "));
    lines.flat_map(|line| [line.strip_prefix("export ").unwrap_or(line), "\n"]).collect()
}
