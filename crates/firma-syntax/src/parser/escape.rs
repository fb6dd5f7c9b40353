//! Decoding the literal text of a template.

use std::ops::Range;

/// Replaces `$${` and `%%{` and, if `quoted`, backslash sequences. Fails with the place of a bad one.
pub(super) fn decode(text: &str, quoted: bool) -> Result<String, Range<usize>> {
    let mut decoded = String::with_capacity(text.len());
    let mut rest = text;
    while let Some(plain) = rest.find(['$', '%', '\\']) {
        decoded.push_str(&rest[..plain]);
        rest = &rest[plain..];
        let (character, length) = match rest.as_bytes() {
            [b'$', b'$', b'{', ..] => ('$', 2),
            [b'%', b'%', b'{', ..] => ('%', 2),
            [b'\\', ..] if quoted => escape_sequence(rest).ok_or_else(|| {
                let start = text.len() - rest.len();
                start..start + rest.ceil_char_boundary(2)
            })?,
            bytes => (char::from(bytes[0]), 1),
        };
        decoded.push(character);
        rest = &rest[length..];
    }
    decoded.push_str(rest);
    Ok(decoded)
}

/// The character for the backslash sequence that starts `text`, and the length of the sequence.
pub fn escape_sequence(text: &str) -> Option<(char, usize)> {
    let unicode = |length| Some((char::from_u32(hexadecimal(text.get(2..length)?)?)?, length));
    match text.as_bytes().get(1)? {
        b'n' => Some(('\n', 2)),
        b'r' => Some(('\r', 2)),
        b't' => Some(('\t', 2)),
        b'"' => Some(('"', 2)),
        b'\\' => Some(('\\', 2)),
        b'u' => unicode(6),
        b'U' => unicode(10),
        _ => None,
    }
}

/// The value of up to eight hexadecimal digits. Unlike `from_str_radix`, takes no sign.
pub(crate) fn hexadecimal(digits: &str) -> Option<u32> {
    let mut digits = digits.chars();
    digits.try_fold(0, |value, digit| Some(value << 4 | digit.to_digit(16)?))
}
