//! The options as `gpuprof attach` takes them. The environment has no say: neither the command's nor the JVM's was
//! set with this request in mind.

use crate::parse::keys_in;
use crate::{Detach, Error, Options};

/// What one attach can choose for itself. The rest are fixed when the agent is loaded.
const PER_CAPTURE: [&str; 3] = ["include", "exclude", "cupti"];
/// An agent that waits for captures, in a store that can't outgrow the JVM's temporary folder.
const WAITING: &str = "start=manual,keep=256MB,dump_oom=off,export=off";

/// What to do instead of giving this option to a timed capture.
fn instead_of(key: &str) -> Option<&'static str> {
    match key {
        "out" => Some("use --out"),
        "duration" => Some("use --duration"),
        "start" | "control" | "export" | "export_wait" | "summary" | "delay" | "skip_steps" | "warmup_steps"
        | "record_steps" | "during" | "repeat" | "always_on" | "slice" | "dump_slow" | "dump_oom" | "dump_every"
        | "dump_disk" => Some("it needs --leave, which leaves the agent running as -javaagent would"),
        _ => None,
    }
}

impl Options {
    /// For an agent that is loaded late, and then runs by itself.
    pub fn parse_to_leave(text: &str) -> Result<Self, Error> {
        match Self::parse(text, [])? {
            options if options.help => Err(Error::NotForAttach { key: "help", instead: "run `gpuprof options`" }),
            options => Ok(options),
        }
    }

    /// For one capture. The result also has the settings of an agent that waits for captures.
    pub fn parse_for_capture(text: &str) -> Result<Self, Error> {
        let keys = keys_in(text)?;
        if let Some((key, instead)) = keys.iter().find_map(|&key| Some((key, instead_of(key)?))) {
            return Err(Error::NotForAttach { key, instead });
        }
        let mut options = Self::parse_to_leave(text)?;
        let waiting = Self::parse(WAITING, [])?;
        if keys.contains(&"keep") && !options.flight.is_on() {
            return Err(Error::NotForAttach { key: "keep=off", instead: "give it a size, such as keep=1GB" });
        }
        if !keys.contains(&"keep") {
            options.flight.keep = waiting.flight.keep;
        }
        (options.manual_start, options.export, options.flight.dump_oom) = (true, false, false);
        for key in keys_in(WAITING)?.into_iter().filter(|key| !keys.contains(key)) {
            options.settings.extend(waiting.settings.get(key).map(|value| (key.into(), value.clone())));
        }
        Ok(options)
    }

    /// Leaves what holds for every capture.
    pub fn forget_those_of_one_capture(&mut self) {
        (self.include, self.exclude, self.cupti) = (Vec::new(), Vec::new(), None);
        self.settings.retain(|key, _| !PER_CAPTURE.contains(&key.as_str()));
        if self.detach == Detach::On {
            self.detach = Detach::Auto;
            self.settings.remove("detach");
        }
    }

    /// The options of a capture by an agent that has been loaded with these.
    pub fn parse_for_next_capture(&self, text: &str) -> Result<Self, Error> {
        let wanted = Self::parse_for_capture(text)?;
        let insists = (self.detach, wanted.detach) == (Detach::Auto, Detach::On);
        let may_differ = |key| PER_CAPTURE.contains(&key) || key == "detach" && insists;
        let differs = |key: &&'static str| !may_differ(*key) && wanted.settings.get(*key) != self.settings.get(*key);
        match keys_in(text)?.into_iter().find(differs) {
            Some(key) => {
                let default = crate::specs().find(|spec| spec.key == key).map_or("", |spec| spec.default);
                let loaded = match self.settings.get(key).map_or(default, String::as_str) {
                    "" => format!("without {key}="),
                    value => format!("with {key}={value}"),
                };
                Err(Error::Fixed(loaded))
            }
            None => Ok(wanted),
        }
    }
}
