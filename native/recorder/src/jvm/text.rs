//! Text that has been through the JVM's variant of UTF-8.

use std::{env, fs};

/// Half of a surrogate pair becomes U+FFFD, and the rest stays as it is.
pub fn decode(mut bytes: &[u8]) -> String {
    let mut units = Vec::with_capacity(bytes.len());
    let six = |byte: u8| u16::from(byte & 0x3f);
    while !bytes.is_empty() {
        let (unit, rest) = match *bytes {
            [only @ ..0x80, ref rest @ ..] => (only.into(), rest),
            [high @ 0xc0..0xe0, low @ 0x80..0xc0, ref rest @ ..] => (six(high) << 6 | six(low), rest),
            [high @ 0xe0..0xf0, middle @ 0x80..0xc0, low @ 0x80..0xc0, ref rest @ ..] => {
                (six(high) << 12 | six(middle) << 6 | six(low), rest)
            }
            _ => (char::REPLACEMENT_CHARACTER as u16, &bytes[1..]),
        };
        units.push(unit);
        bytes = rest;
    }
    String::from_utf16_lossy(&units)
}

/// What the JVM hands to `premain` for these options. It takes UTF-8 for its own variant, so a character of four bytes,
/// such as an emoji, becomes four characters, and three others fall off the end.
fn garbled(options: &[char]) -> impl Iterator<Item = char> {
    let spread = |&character: &char| match character.len_utf8() {
        4 => character.to_string().bytes().map(char::from).collect(),
        _ => vec![character],
    };
    options.iter().flat_map(spread).take(options.len())
}

/// The agent's options as they were typed, if the JVM has garbled them and they can be found.
pub fn options_as_typed(given: &str) -> Option<String> {
    given.find(|character| matches!(character, '\u{f0}'..='\u{f4}'))?;
    let variables = ["JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"].into_iter().filter_map(env::var_os);
    let mut sources = fs::read("/proc/self/cmdline").into_iter().chain(variables.map(|text| text.into_encoded_bytes()));
    sources.find_map(|source| {
        String::from_utf8_lossy(&source).split("-javaagent:").skip(1).find_map(|flag| {
            let typed = Vec::from_iter(flag.split_once('=')?.1.chars().take(given.chars().count()));
            garbled(&typed).eq(given.chars()).then(|| String::from_iter(&typed))
        })
    })
}
