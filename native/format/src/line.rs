//! A checksummed line: the CRC-32 of a JSON value in 8 hex digits, a space, the JSON and a newline.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Malformed;

const CHECKSUM_DIGITS: usize = 8;

pub fn encode(entry: &impl Serialize) -> String {
    let json = serde_json::to_string(entry).expect("entries have only text keys");
    format!("{:08x} {json}\n", crc32fast::hash(json.as_bytes()))
}

/// `None` for an entry from a later version.
pub fn decode<T: DeserializeOwned>(line: &[u8]) -> Result<Option<T>, Malformed> {
    let (checksum, json) = line.trim_ascii_end().split_at_checked(CHECKSUM_DIGITS + 1).ok_or(Malformed)?;
    if checksum != format!("{:08x} ", crc32fast::hash(json)).as_bytes() {
        return Err(Malformed);
    }
    Ok(serde_json::from_slice(json).ok())
}
