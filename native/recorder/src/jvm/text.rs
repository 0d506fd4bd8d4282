//! Text that has been through the JVM's variant of UTF-8.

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
