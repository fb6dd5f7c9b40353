//! Looking inside strings that hold JSON or several lines.

use firma_value::{Value, json};

use super::{Edit, Pair, Reading, Shape, align, value};
use crate::text::printable;

/// The comparison of two strings by their structure, if they have one in common.
pub(super) fn structured(pair: Pair<'_>) -> Option<Shape> {
    if pair.is_absent() || pair.sides().any(|side| side.as_str().is_none()) {
        return None;
    }
    let texts = [pair.before, pair.after].map(|side| side.and_then(Value::as_str));
    let documents = texts.map(|text| text.and_then(document));
    match documents.iter().flatten().count() {
        0 if texts.iter().flatten().any(|text| text.contains('\n')) => Some(lines(texts)),
        count if count == pair.sides().count() => {
            let inner = Pair::new(documents[0].as_ref(), documents[1].as_ref());
            Some(Shape::Json(Box::new(value(inner, Reading::Untyped))))
        }
        _ => None,
    }
}

fn document(text: &str) -> Option<Value> {
    text.starts_with(['{', '['])
        .then(|| json::decode_implied(text).ok())?
}

fn lines([before, after]: [Option<&str>; 2]) -> Shape {
    // A string that comes or goes as a whole has no mark on each line.
    let [before, after] = [before.or(after), after.or(before)].map(|text| {
        let text = text.unwrap_or_default();
        let text = if text.contains('\n') {
            text.trim()
        } else {
            text
        };
        text.split('\n').collect::<Vec<_>>()
    });
    let edits = align::lines(&before, &after)
        .into_iter()
        .filter_map(|places| match places {
            (Some(old), Some(_)) => Some((Edit::Keep, before[old])),
            (Some(old), None) => Some((Edit::Remove, before[old])),
            (None, new) => Some((Edit::Add, after[new?])),
        });
    Shape::Lines(edits.map(|(edit, line)| (edit, printable(line))).collect())
}
