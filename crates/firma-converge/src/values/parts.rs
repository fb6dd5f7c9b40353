//! The parts of a value.

use firma_value::{Path, Step, Type, Value, convert};

/// The part at a path as recipes write it, where a number is a position.
pub(crate) fn part_at<'v>(value: &'v Value, path: &[String]) -> Option<&'v Value> {
    (path.iter()).try_fold(value, |outer, step| match outer.elements() {
        Some(elements) => elements.get(step.parse::<usize>().ok()?),
        None => outer.get(step),
    })
}

/// The text of the primitive at `path`, unless it is missing or empty.
pub(crate) fn text_at(value: &Value, path: &[String]) -> Option<String> {
    let text = convert(part_at(value, path)?, &Type::String).ok()?;
    let text = text.as_str().filter(|text| !text.is_empty());
    text.map(String::from)
}

/// The strings anywhere in a value, but for empty ones.
pub(crate) fn strings(value: &Value) -> Vec<&str> {
    let own = value.as_str().filter(|text| !text.is_empty());
    own.into_iter()
        .chain(value.children().iter().flat_map(strings))
        .collect()
}

/// Whether a string anywhere in the value holds `text`.
pub(crate) fn holds_text(value: &Value, text: &str) -> bool {
    value.as_str().is_some_and(|string| string.contains(text))
        || value.children().iter().any(|child| holds_text(child, text))
}

/// Whether a path leads to the top-level attribute `name`, into it, or to the whole object.
pub(crate) fn touches(path: &Path, name: &str) -> bool {
    match path.steps().first() {
        Some(Step::Attribute(first) | Step::Key(first)) => &**first == name,
        _ => true,
    }
}
