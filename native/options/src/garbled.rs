//! Restores the options that the JVM has garbled.
//!
//! It reads them as modified UTF-8. A character of four bytes, such as an emoji, becomes four of Latin-1, and the text
//! loses as many characters at its end as it has gained.

use std::{env, fs};

use crate::Error;

const VARIABLES: [&str; 3] = ["JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"];

/// Looks for the original among this process's flags.
pub fn as_typed(given: &str) -> Result<String, Error> {
    let is_first_byte = |character: char| ('\u{f0}'..='\u{f4}').contains(&character);
    if !given.contains(is_first_byte) {
        return Ok(given.into());
    }
    let command_line = fs::read("/proc/self/cmdline").unwrap_or_default();
    let command_line = String::from_utf8_lossy(&command_line).into_owned();
    let sources = [command_line].into_iter().chain(VARIABLES.map(|name| env::var(name).unwrap_or_default()));
    let text = sources.collect::<Vec<_>>().join(" ");
    // The original has as many characters, so quotes and spaces need no parsing.
    let original = |flag: &str| Some(String::from_iter(flag.split_once('=')?.1.chars().take(given.chars().count())));
    let mut options = text.split("-javaagent:").skip(1).filter_map(original);
    let is_later_byte = |character: char| ('\u{80}'..='\u{bf}').contains(&character);
    match options.find(|typed| as_the_jvm_reads(typed).eq(given.chars())) {
        Some(typed) => Ok(typed),
        None if given.split(is_first_byte).skip(1).any(|rest| rest.starts_with(is_later_byte)) => Err(Error::Garbled),
        None => Ok(given.into()),
    }
}

fn as_the_jvm_reads(typed: &str) -> impl Iterator<Item = char> {
    let read = |character: char| match character.len_utf8() {
        4 => character.to_string().bytes().map(char::from).collect(),
        _ => vec![character],
    };
    typed.chars().flat_map(read).take(typed.chars().count())
}
