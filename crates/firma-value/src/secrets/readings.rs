//! What a text says once an encoding is undone, and where each part of that stands in the text.
//!
//! Encoders differ in what they escape, and base64 depends on the bytes around a secret. So the
//! text is decoded, which finds every spelling, and costs nothing for a secret that is not repeated.

use std::ops::Range;

/// Fewer symbols of base64 hold no secret that counts wherever it stands.
const FEWEST_SYMBOLS: usize = (super::SHORTEST * 4).div_ceil(3);

/// A decoded text. What was not encoded, or is no text when decoded, keeps the parts apart.
pub(super) struct Reading {
    pub(super) text: String,
    /// For each byte of `text`, the bytes that it was decoded from.
    sources: Vec<Range<usize>>,
    /// Any word decodes as base64, so such a reading has short texts by chance.
    pub(super) is_base64: bool,
}

impl Reading {
    /// The readings of `text` that differ from it.
    pub(super) fn all_of(text: &str) -> Vec<Self> {
        let mut all = Vec::new();
        if text.contains('\\') {
            all.push(unescaped(text, backslash_escape));
        }
        if text.contains('%') {
            all.push(unescaped(text, percent_escape));
        }
        if text.contains('+') {
            all.push(unescaped(text, form_escape));
        }
        all.retain(|it| it.text != text);
        let runs = base64_runs(text);
        if !runs.is_empty() {
            // The encoded part may begin anywhere in a run, as after a path or a prefix.
            all.extend((0..4).map(|skipped| from_base64(text, &runs, skipped)));
        }
        all
    }

    /// Where the part of the reading at `place`, which is not empty, stands in the text.
    pub(super) fn source_of(&self, place: Range<usize>) -> Range<usize> {
        self.sources[place.start].start..self.sources[place.end - 1].end
    }

    fn of_bytes(bytes: &[u8], sources: Vec<Range<usize>>) -> Self {
        let mut text = String::with_capacity(bytes.len());
        for chunk in bytes.utf8_chunks() {
            text += chunk.valid();
            text.extend(chunk.invalid().iter().map(|_| '\0'));
        }
        Self {
            text,
            sources,
            is_base64: false,
        }
    }
}

/// What an escape stands for.
enum Unit {
    Byte(u8),
    Char(char),
}

/// The escape that a text starts with, and its length.
type Escape = Option<(Unit, usize)>;

fn unescaped(text: &str, escape: fn(&str) -> Escape) -> Reading {
    let (mut bytes, mut sources, mut at) = (Vec::new(), Vec::new(), 0);
    while let Some(first) = text[at..].chars().next() {
        let (unit, length) = escape(&text[at..]).unwrap_or((Unit::Char(first), first.len_utf8()));
        match unit {
            Unit::Byte(byte) => bytes.push(byte),
            Unit::Char(it) => bytes.extend(it.encode_utf8(&mut [0; 4]).bytes()),
        }
        sources.resize(bytes.len(), at..at + length);
        at += length;
    }
    Reading::of_bytes(&bytes, sources)
}

fn hex(text: &str, digits: Range<usize>) -> Option<u32> {
    let mut digits = text.get(digits)?.chars();
    digits.try_fold(0, |sum, it| Some(sum << 4 | it.to_digit(16)?))
}

fn percent_escape(text: &str) -> Escape {
    let byte = hex(text.strip_prefix('%')?, 0..2)?;
    Some((Unit::Byte(byte as u8), 3))
}

/// In a query, `+` is a space. In a path it is itself.
fn form_escape(text: &str) -> Escape {
    match text.starts_with('+') {
        true => Some((Unit::Char(' '), 1)),
        false => percent_escape(text),
    }
}

/// The escapes of JSON and of Go's `%q`.
fn backslash_escape(text: &str) -> Escape {
    let meant = match text.strip_prefix('\\')?.chars().next()? {
        'x' => return Some((Unit::Byte(hex(text, 2..4)? as u8), 4)),
        'U' => return Some((Unit::Char(char::from_u32(hex(text, 2..10)?)?), 10)),
        'u' => {
            let unit = |at: usize| {
                let digits = text.get(at..)?.strip_prefix("\\u")?;
                Some(hex(digits, 0..4)? as u16)
            };
            let units = [0, 6].into_iter().map_while(unit);
            let meant = char::decode_utf16(units).next()?.ok()?;
            return Some((Unit::Char(meant), 6 * meant.len_utf16()));
        }
        'a' => '\x07',
        'b' => '\x08',
        'f' => '\x0c',
        'n' => '\n',
        'r' => '\r',
        't' => '\t',
        'v' => '\x0b',
        itself @ ('"' | '\'' | '/' | '\\') => itself,
        _ => return None,
    };
    Some((Unit::Char(meant), 2))
}

/// Symbols of base64 that follow each other: where each is, and its six bits.
type Symbols = Vec<(usize, u8)>;

/// Both alphabets count, and a run goes on past the end of a line, as in PEM and MIME.
fn base64_runs(text: &str) -> Vec<Symbols> {
    let (mut runs, mut run) = (Vec::new(), Symbols::new());
    for (at, byte) in text.bytes().chain([0]).enumerate() {
        match byte {
            b'A'..=b'Z' => run.push((at, byte - b'A')),
            b'a'..=b'z' => run.push((at, byte - b'a' + 26)),
            b'0'..=b'9' => run.push((at, byte - b'0' + 52)),
            b'+' | b'-' => run.push((at, 62)),
            b'/' | b'_' => run.push((at, 63)),
            b'\r' | b'\n' => {}
            _ if run.len() >= FEWEST_SYMBOLS => runs.push(std::mem::take(&mut run)),
            _ => run.clear(),
        }
    }
    runs
}

/// A byte stands in both symbols that hold its bits, and the last one in the padding too.
fn from_base64(text: &str, runs: &[Symbols], skipped: usize) -> Reading {
    let (mut bytes, mut sources) = (Vec::new(), Vec::new());
    for run in runs {
        for group in run[skipped..].chunks(4) {
            for (position, pair) in group.windows(2).enumerate() {
                let ((start, high), (last, low)) = (pair[0], pair[1]);
                bytes.push(high << (2 + 2 * position) | low >> (4 - 2 * position));
                let after = text[last + 1..].bytes().take(2);
                sources.push(start..last + 1 + after.take_while(|it| *it == b'=').count());
            }
        }
        bytes.push(0);
        sources.extend(run.last().map(|(last, _)| last + 1..last + 1));
    }
    Reading {
        is_base64: true,
        ..Reading::of_bytes(&bytes, sources)
    }
}
