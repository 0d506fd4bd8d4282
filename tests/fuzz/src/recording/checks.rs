//! What must hold for a reader's output.

use serde::Serialize;
use serde::de::IgnoredAny;

pub const ROWS: usize = 8;

/// JSON would hide NaN and infinity as null.
pub fn spelled(output: &impl Serialize) -> String {
    format!("{:?}", serde_fmt::to_debug(output))
}

pub fn assert_is_trace(trace: &[u8]) {
    serde_json::from_slice::<IgnoredAny>(trace).expect("a trace is JSON");
}

pub fn data_of_page(page: &[u8]) -> &str {
    let page = str::from_utf8(page).expect("a page is UTF-8");
    let data = page.split_once(r#"id="data">"#).and_then(|(_, rest)| rest.split_once("</script>")).unwrap().0;
    serde_json::from_str::<IgnoredAny>(data).expect("a page's data is JSON");
    data
}

/// A name in the plan, `source`, may have these words in it.
pub fn assert_no_wild_number(text: &str, source: &str) {
    for word in ["NaN", "inf"] {
        let ends_word = |at: &usize| !text[at + word.len()..].starts_with(char::is_alphabetic);
        let found = text.match_indices(word).map(|(at, _)| at).find(ends_word);
        if let Some(at) = found.filter(|_| !source.contains(word)) {
            let before = &text.as_bytes()[at.saturating_sub(40)..at];
            panic!("{} is followed by {word}", String::from_utf8_lossy(before));
        }
    }
}
