use crate::table::{Spec, rare_specs, specs};
use crate::value::{NO_COMMA_IN_NUMBERS, has_comma_in_number};
use crate::{Options, conflicts, garbled, inspection, schedule, service};

const ENVIRONMENT_PREFIX: &str = "GPUPROF_";
const MAX_TEXT: usize = 64 * 1024;
const LIST_ALL: &str = "`java -jar gpuprof-agent.jar options` lists them all";

/// Each is one line that names the cause and the fix.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("unknown option {given:?}; the nearest is {nearest:?} ({LIST_ALL})")]
    Unknown { given: String, nearest: String },
    #[error("{0:?} is not KEY=VALUE; put a value that has a comma in quotes, and use out=DIR for the output folder")]
    NotAPair(String),
    #[error("option {key} needs a value: {key}={syntax}")]
    NoValue { key: &'static str, syntax: &'static str },
    #[error("{key} can't be {value:?}: {expected}")]
    BadValue { key: String, value: String, expected: String },
    #[error("the value of {key} runs on into {next}=; separate options with a comma, or put the value in quotes")]
    RunsOn { key: &'static str, next: &'static str },
    #[error("a quote in the options is never closed; add the closing {0}")]
    OpenQuote(char),
    #[error("Java has garbled an emoji or a rare character in the options; set that option as a GPUPROF_ variable")]
    Garbled,
    #[error("the options are longer than 64KB; use wildcards to shorten the patterns")]
    TooLong,
    #[error("{first} and {second} can't be used together: {why}")]
    Conflict { first: String, second: String, why: String },
    #[error("{given} does nothing alone; add {needs}")]
    Alone { given: String, needs: &'static str },
    #[error("{key} is not an option of a timed attach; {instead}")]
    NotForAttach { key: &'static str, instead: &'static str },
    #[error("the agent in this JVM was loaded {0}, and only include=, exclude= and cupti= can change; leave it out")]
    Fixed(String),
}

impl Options {
    /// With this process's environment.
    pub fn parse_here(arguments: &str) -> Result<Self, Error> {
        let text = |word: std::ffi::OsString| word.to_string_lossy().into_owned();
        Self::parse(&garbled::as_typed(arguments)?, std::env::vars_os().map(|(name, value)| (text(name), text(value))))
    }

    /// Reads `-javaagent`'s argument, and the `GPUPROF_` variables among `environment`.
    pub fn parse(arguments: &str, environment: impl IntoIterator<Item = (String, String)>) -> Result<Self, Error> {
        let mut options = Self::default();
        for spec in specs().filter(|spec| !spec.default.is_empty()) {
            options.set(spec, spec.key, spec.default)?;
        }
        let mut on_command_line = Vec::new();
        for item in split(arguments)? {
            let (key, value) = item.split_once('=').map_or((item, None), |(key, value)| (key, Some(value)));
            let normal = normal_key(key);
            match (find(&normal), value) {
                _ if matches!(normal.as_str(), "help" | "h" | "?") => options.help = true,
                (Some(spec), Some(value)) => {
                    if let Some(next) = option_inside(value).filter(|_| spec.key != "derive") {
                        return Err(Error::RunsOn { key: spec.key, next });
                    }
                    options.set(spec, spec.key, value)?;
                    on_command_line.push(spec.key);
                }
                (Some(spec), None) => return Err(Error::NoValue { key: spec.key, syntax: spec.syntax }),
                (None, None) if near_miss(&normal).is_none() => return Err(Error::NotAPair(item.into())),
                (None, _) => return Err(Error::Unknown { given: key.trim().into(), nearest: nearest(&normal).into() }),
            }
        }
        let mut from_environment = Vec::new();
        for (name, value) in environment {
            let Some(key) = name.to_ascii_uppercase().strip_prefix(ENVIRONMENT_PREFIX).map(normal_key) else {
                continue;
            };
            match (find(&key), near_miss(&key)) {
                (Some(spec), _) if on_command_line.contains(&spec.key) || value.trim().is_empty() => {}
                (Some(spec), _) => {
                    options.set(spec, &name, &value)?;
                    from_environment.push(spec.key);
                }
                (None, Some(key)) => {
                    let nearest = format!("{ENVIRONMENT_PREFIX}{}", key.to_ascii_uppercase());
                    return Err(Error::Unknown { given: name, nearest });
                }
                // Other programs use the prefix too: Kubernetes sets GPUPROF_SERVICE_HOST for a service of that name.
                (None, None) => {}
            }
        }
        options.inspection.complete();
        for spec in rare_specs() {
            if options.settings.get(spec.key).is_some_and(|clean| clean == spec.default) {
                options.settings.remove(spec.key);
            }
        }
        conflicts::check(&options)?;
        let gives_launches = on_command_line.contains(&"launches") || from_environment.contains(&"launches");
        if options.inspection.thread_trace.is_on && !gives_launches {
            options.inspection.launches = vec![1..=1];
            options.settings.insert("launches".into(), "1".into());
        }
        schedule::check(&options)?;
        service::check(&options)?;
        if !options.inspection.is_on() {
            options.settings.retain(|key, _| !inspection::KEYS.contains(&key.as_str()));
        }
        Ok(options)
    }

    fn set(&mut self, spec: &Spec, given_as: &str, value: &str) -> Result<(), Error> {
        if value.len() > MAX_TEXT {
            return Err(Error::TooLong);
        }
        let value = unquote(value.trim());
        let clean = (spec.set)(self, value).map_err(|expected| Error::BadValue {
            key: given_as.into(),
            value: value.into(),
            expected: if has_comma_in_number(value) { format!("{expected}; {NO_COMMA_IN_NUMBERS}") } else { expected },
        })?;
        self.settings.insert(spec.key.into(), clean);
        Ok(())
    }
}

/// The options that a text names, whatever their values.
pub(crate) fn keys_in(text: &str) -> Result<Vec<&'static str>, Error> {
    let key = |item: &str| Some(find(&normal_key(item.split('=').next()?))?.key);
    Ok(split(text)?.into_iter().filter_map(key).collect())
}

/// One that follows a space or a semicolon, and would silently become a part of a path or a pattern.
fn option_inside(value: &str) -> Option<&'static str> {
    let later_words = value.trim().split(|c: char| c == ';' || c.is_whitespace()).skip(1);
    let mut keys = later_words.filter_map(|word| Some(find(&normal_key(word.split_once('=')?.0))?.key));
    keys.next().filter(|_| unquote(value.trim()) == value.trim())
}

/// Splits at commas, except inside a value that starts with a quote, an expression's brackets or a number.
fn split(text: &str) -> Result<Vec<&str>, Error> {
    if text.len() > MAX_TEXT {
        return Err(Error::TooLong);
    }
    let text = unquote(text.trim());
    let (mut items, mut start, mut quote, mut previous) = (Vec::new(), 0, None, ',');
    for (index, character) in text.char_indices() {
        match (quote, character) {
            (Some(open), _) if open == character => quote = None,
            (None, '"' | '\'') if previous == '=' => quote = Some(character),
            (None, ',') if text.get(index.saturating_sub(1)..index + 2).is_some_and(has_comma_in_number) => {}
            (None, ',') if is_inside_brackets(&text[start..index], &text[index..]) => {}
            (None, ',') => {
                items.push(text[start..index].trim());
                start = index + 1;
            }
            _ => {}
        }
        if !character.is_whitespace() {
            previous = character;
        }
    }
    items.push(text[start..].trim());
    items.retain(|item| !item.is_empty());
    quote.map_or(Ok(items), |open| Err(Error::OpenQuote(open)))
}

fn is_inside_brackets(item: &str, rest: &str) -> bool {
    let is_expression = item.split_once('=').is_some_and(|(key, _)| normal_key(key) == "derive");
    // An unclosed bracket must not swallow the next option.
    let closes = || rest.split('=').next().is_some_and(|rest| rest.contains(')'));
    is_expression && item.matches('(').count() > item.matches(')').count() && closes()
}

fn unquote(text: &str) -> &str {
    ['"', '\''].into_iter().find_map(|quote| text.strip_prefix(quote)?.strip_suffix(quote)).unwrap_or(text)
}

/// Under a Turkish locale, a script that changes the letter case of an i gives it a dot or takes it away.
fn normal_key(key: &str) -> String {
    key.replace(['-', '_'], "").replace(['\u{130}', '\u{131}'], "i").trim().to_ascii_lowercase()
}

fn find(normal: &str) -> Option<&'static Spec> {
    specs().find(|spec| normal_key(spec.key) == normal)
}

fn nearest(normal: &str) -> &'static str {
    let likeness = |spec: &&Spec| strsim::jaro_winkler(normal, &normal_key(spec.key));
    let most_alike = specs().max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
    near_miss(normal).or(most_alike.map(|spec| spec.key)).unwrap_or_default()
}

/// The option that `normal` is one slip of the fingers away from.
fn near_miss(normal: &str) -> Option<&'static str> {
    specs().map(|spec| spec.key).find(|key| strsim::osa_distance(normal, &normal_key(key)) <= 1)
}
