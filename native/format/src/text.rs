//! Rules for users' text that the recorder and the readers share.

/// The longest start of `text` that fits in `limit` bytes.
pub fn prefix(text: &str, limit: usize) -> &str {
    let end = (0..=limit.min(text.len())).rev().find(|&end| text.is_char_boundary(end));
    &text[..end.unwrap_or(0)]
}

/// Controls, line separators, and the marks that reorder their neighbours. The joiners of emoji and of scripts are none.
fn steers(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Spells out the characters that a terminal would obey rather than show.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        if steers(character) {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    shown
}

/// The same JSON value, with escapes for those of them that JSON allows as they are.
pub fn printable_json(json: &str) -> String {
    let mut shown = String::with_capacity(json.len());
    for character in json.chars() {
        if character > '~' && steers(character) {
            shown += &format!("\\u{:04x}", u32::from(character));
        } else {
            shown.push(character);
        }
    }
    shown
}

/// One text of these lines, to which a name with a line break in it adds none.
pub fn join_lines(lines: &[String]) -> String {
    Vec::from_iter(lines.iter().map(|line| line.replace('\n', "\\n").replace('\r', "\\r"))).join("\n")
}

/// A word as a POSIX shell must be given it, for commands that users copy.
pub fn shell_word(word: &str) -> String {
    if word.contains(steers) {
        // Spelled out by `printable`, it would be another word.
        let spell = |character: char| match character {
            '\\' | '\'' => format!("\\{character}"),
            _ if steers(character) => character.to_string().bytes().map(|byte| format!("\\{byte:03o}")).collect(),
            _ => character.into(),
        };
        format!("$'{}'", word.chars().map(spell).collect::<String>())
    } else if !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "/._-+:,@%".contains(c)) {
        word.into()
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}
