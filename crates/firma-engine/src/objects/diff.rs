//! Differences as a few short lines, whatever the size of the values. Nothing marked is shown.

use firma_provider::contract::{Difference, DifferenceKind};
use firma_value::{Value, View, json};

const MAX_DIFFERENCES: usize = 8;
/// The most elements or attributes that are shown of one value.
const MAX_ITEMS: usize = 4;
const MAX_DEPTH: usize = 2;
/// The most characters that are shown of a string.
const MAX_TEXT: usize = 56;
/// How many of them come before the first that differs.
const CONTEXT: usize = 16;

/// For each difference its place, and then both values under `labels`.
pub(super) fn lines(differences: &[Difference], labels: [&str; 2]) -> Vec<String> {
    let width = labels[0].len().max(labels[1].len());
    let mut lines = Vec::new();
    for difference in differences.iter().take(MAX_DIFFERENCES) {
        let path = difference.path.to_string();
        let place = path.strip_prefix('.').unwrap_or(&path);
        lines.push(format!("  {place} {}", describe(difference.kind)));
        for (label, value) in labels.iter().zip(sides(difference)) {
            lines.push(format!("    {label:width$} {value}"));
        }
    }
    if differences.len() > MAX_DIFFERENCES {
        lines.push(format!(
            "  and {} more",
            differences.len() - MAX_DIFFERENCES
        ));
    }
    lines
}

fn describe(kind: DifferenceKind) -> &'static str {
    match kind {
        DifferenceKind::Changed => "has another value",
        DifferenceKind::Appeared => "was null, and now has a value",
        DifferenceKind::Vanished => "had a value, and now is null",
        DifferenceKind::BecameUnknown => "was known, and now is unknown",
        DifferenceKind::WrongType => "has another type",
        DifferenceKind::Count => "has another number of elements",
        DifferenceKind::Uncorrelated => "has an element that does not correlate with any other",
        DifferenceKind::NotComputed => "is set, though it is neither configured nor computed",
        DifferenceKind::WriteOnly => "is write-only, and yet has a value",
    }
}

fn sides(difference: &Difference) -> [String; 2] {
    let (expected, actual) = (&difference.expected, &difference.actual);
    let is_open = !expected.is_marked() && !actual.is_marked();
    match (difference.kind, expected.children(), actual.children()) {
        (DifferenceKind::WriteOnly, ..) => ["null".into(), "(write-only value)".into()],
        // One element for another is most likely the same one, changed.
        (DifferenceKind::Uncorrelated, [ours], [theirs]) if is_open => contrast(ours, theirs, 0),
        _ => contrast(expected, actual, 0),
    }
}

/// Two values, each cut down to where it differs from the other.
fn contrast(a: &Value, b: &Value, depth: usize) -> [String; 2] {
    match (a.view(), b.view()) {
        _ if a.is_marked() || b.is_marked() => {}
        (View::String(a), View::String(b)) => {
            let same = a.chars().zip(b.chars()).take_while(|(a, b)| a == b).count();
            let is_long = a.chars().count().max(b.chars().count()) > MAX_TEXT;
            let from = if is_long {
                same.saturating_sub(CONTEXT)
            } else {
                0
            };
            return [excerpt(a, from), excerpt(b, from)];
        }
        (View::Object(ours), View::Object(theirs)) if depth < MAX_DEPTH => {
            let pairs = ours
                .iter()
                .filter_map(|(name, ours)| Some((name, ours, theirs.get(name)?)));
            let differing: Vec<_> = pairs.filter(|(_, a, b)| a != b && a.is_known()).collect();
            return [0, 1].map(|side| {
                let items = differing
                    .iter()
                    .map(|(name, a, b)| format!("{name} = {}", contrast(a, b, depth + 1)[side]));
                listed(items, differing.len(), ["{ ", " }"])
            });
        }
        _ => {}
    }
    [brief(a, depth), brief(b, depth)]
}

fn brief(value: &Value, depth: usize) -> String {
    match value.view() {
        _ if value.is_marked() => "(sensitive value)".into(),
        View::Null => "null".into(),
        View::Unknown(_) => "(known after apply)".into(),
        View::Bool(bool) => bool.to_string(),
        View::Number(number) => number.to_string(),
        View::String(text) => excerpt(text, 0),
        View::List(items) | View::Set(items) | View::Tuple(items) => {
            let shown = items.iter().filter(|_| depth < MAX_DEPTH);
            listed(
                shown.map(|it| brief(it, depth + 1)),
                items.len(),
                ["[", "]"],
            )
        }
        View::Map(entries) | View::Object(entries) => {
            let set: Vec<_> = entries
                .iter()
                .filter(|(_, it)| it.is_marked() || !is_empty(it))
                .collect();
            let shown = set.iter().filter(|_| depth < MAX_DEPTH);
            let items = shown
                .map(|(name, it)| format!("{} = {}", name.escape_debug(), brief(it, depth + 1)));
            listed(items, set.len(), ["{ ", " }"])
        }
    }
}

/// The first few of `total` items.
fn listed(items: impl Iterator<Item = String>, total: usize, [open, close]: [&str; 2]) -> String {
    let mut shown: Vec<_> = items.take(MAX_ITEMS).collect();
    match (shown.len(), total) {
        (_, 0) => return [open.trim(), close.trim()].concat(),
        (0, _) => shown.push("...".into()),
        (count, _) if count < total => shown.push(format!("and {} more", total - count)),
        _ => {}
    }
    format!("{open}{}{close}", shown.join(", "))
}

/// A quoted part of `text` that starts at the character `from`.
fn excerpt(text: &str, from: usize) -> String {
    let mut rest = text.chars().skip(from);
    let part: String = rest.by_ref().take(MAX_TEXT).collect();
    let before = if from > 0 { "..." } else { "" };
    let after = if rest.next().is_some() { "..." } else { "" };
    format!("{before}{}{after}", json::quote(&part))
}

pub(super) fn is_empty(value: &Value) -> bool {
    let is_container = value.elements().is_some() || value.entries().is_some();
    value.is_null() || value.as_str() == Some("") || (is_container && value.children().is_empty())
}
