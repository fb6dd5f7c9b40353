//! The syntax of a format string: text, and verbs such as `%-08.3[2]f`.

/// The largest width or precision, which bounds what one verb can add to a string.
const MAX_WIDTH: usize = 1_000_000;

pub(super) enum Piece<'a> {
    Text(&'a str),
    Verb(Verb<'a>),
}

pub(super) struct Verb<'a> {
    /// The verb as it was written.
    pub(super) text: &'a str,
    flags: &'a str,
    pub(super) width: usize,
    pub(super) precision: Option<usize>,
    /// Which value it prints, from zero.
    pub(super) value: usize,
    pub(super) letter: char,
}

impl Verb<'_> {
    pub(super) fn has_flag(&self, flag: char) -> bool {
        self.flags.contains(flag)
    }
}

pub(super) fn parse(mut rest: &str) -> Result<Vec<Piece<'_>>, String> {
    let mut pieces = Vec::new();
    let mut next_value = 0;
    while let Some(start) = rest.find('%') {
        pieces.push(Piece::Text(&rest[..start]));
        rest = &rest[start..];
        if let Some(after) = rest.strip_prefix("%%") {
            pieces.push(Piece::Text("%"));
            rest = after;
        } else {
            let verb = verb(rest, next_value)?;
            rest = &rest[verb.text.len()..];
            next_value = verb.value.saturating_add(1);
            pieces.push(Piece::Verb(verb));
        }
    }
    pieces.push(Piece::Text(rest));
    Ok(pieces)
}

/// Reads the verb that starts `text`. Unless it says otherwise, it prints `value`.
fn verb(text: &str, mut value: usize) -> Result<Verb<'_>, String> {
    let mut rest = &text[1..];
    let flags = take(&mut rest, "+-# 0");
    let width = size(&mut rest)?;
    let mut precision = None;
    if let Some(after) = rest.strip_prefix('.') {
        rest = after;
        precision = Some(size(&mut rest)?);
    }
    if let Some((position, after)) = rest.strip_prefix('[').and_then(|r| r.split_once(']')) {
        let position = position.parse().ok().and_then(|n: usize| n.checked_sub(1));
        value = position.ok_or("the position in a verb such as %[1]s counts from 1")?;
        rest = after;
    }
    let letter = rest.chars().next().filter(char::is_ascii_alphabetic);
    let letter = letter.ok_or("a % starts no verb; write %% for a percent sign")?;
    let text = &text[..=text.len() - rest.len()];
    Ok(Verb {
        text,
        flags,
        width,
        precision,
        value,
        letter,
    })
}

fn size(rest: &mut &str) -> Result<usize, String> {
    match take(rest, "0123456789") {
        "" => Ok(0),
        digits => (digits.parse().ok().filter(|size| *size <= MAX_WIDTH))
            .ok_or_else(|| format!("a width or precision is at most {MAX_WIDTH}")),
    }
}

fn take<'a>(rest: &mut &'a str, allowed: &str) -> &'a str {
    let end = rest.find(|c| !allowed.contains(c)).unwrap_or(rest.len());
    let taken;
    (taken, *rest) = rest.split_at(end);
    taken
}
