//! Why an object is replaced or destroyed.

use firma_engine::{Action, Change, Reason};
use firma_value::{Path, Value};

use super::quoting::code;
use crate::text::quote;
use crate::{expression, plan};

const MOST_PATHS: usize = 5;
/// A longer value is left to the full plan.
const LONGEST_VALUE: usize = 80;

/// What there is to say of a change, besides its action. Each item is Markdown.
pub(super) fn of(change: &Change) -> Vec<String> {
    let mut causes = Vec::new();
    if change.action.is_replace() {
        causes.extend(match change.reason {
            Some(Reason::ReplaceBecauseTainted) => Some("it is tainted".into()),
            Some(Reason::ReplaceByRequest) => Some("`-replace` names it".into()),
            Some(Reason::ReplaceByTriggers) => {
                Some("something in its `replace_triggered_by` changes".into())
            }
            _ => None,
        });
        let paths = &change.requires_replace;
        causes.extend((paths.iter().take(MOST_PATHS)).map(|it| forcing(change, it)));
        causes.dedup();
        if paths.len() > MOST_PATHS {
            causes.push(format!("{} more attributes", paths.len() - MOST_PATHS));
        }
    } else if change.action == Action::Update {
        causes.extend(changed_attributes(change));
    }
    let is_plain_move = change.action == Action::NoOp;
    let from = change.moved_from.as_ref().filter(|_| is_plain_move);
    causes.extend(from.map(|it| format!("from {}", code(&it.to_string()))));
    causes.extend(plan::remarks(change).iter().map(|it| remark(it)));
    if change.importing.is_some() && change.action != Action::NoOp {
        causes.push("imported first".into());
    }
    causes
}

/// Of a remark, all from its first address, key or setting to its last one becomes code.
fn remark(text: &str) -> String {
    let is_special = |it: char| !it.is_ascii_alphabetic() && !" -".contains(it);
    let Some((first, last)) = text.find(is_special).zip(text.rfind(is_special)) else {
        return text.to_owned();
    };
    // An operator takes the words on both of its sides along.
    let first = text[..first]
        .strip_suffix(' ')
        .filter(|_| text[first..].starts_with("= "))
        .map_or(first, str::len);
    let last = if text[last..].starts_with("= ") {
        last + 2
    } else {
        last
    };
    let start = text[..first].rfind(' ').map_or(0, |it| it + 1);
    let end = text[last..].find(' ').map_or(text.len(), |it| last + it);
    [&text[..start], &code(&text[start..end]), &text[end..]].concat()
}

/// The path stops at the first sensitive value, since the keys of a map are a part of it.
fn forcing(change: &Change, path: &Path) -> String {
    let (mut sides, mut shown) = ([Some(&change.before), Some(&change.after)], Path::new());
    for step in path.steps() {
        if sides.iter().flatten().any(|it| it.is_marked()) {
            break;
        }
        sides = sides.map(|side| match side {
            Some(whole) if whole.is_unknown() => side,
            _ => side?.child(step),
        });
        shown.push(step.clone());
    }
    let name = match shown.is_empty() {
        true => "an attribute".to_owned(),
        false => code(&shown.to_string()),
    };
    if sides.iter().flatten().any(|it| it.is_marked()) {
        return format!("{name} changes (sensitive value)");
    }
    match sides.map(brief) {
        [Some(before), Some(after)] => format!("{name} changes from {before} to {after}"),
        _ if sides[1].is_some_and(|it| !it.is_wholly_known()) => {
            format!("{name} is known only after apply")
        }
        _ => format!("{name} changes"),
    }
}

/// A short primitive value that is not marked itself.
fn brief(value: Option<&Value>) -> Option<String> {
    let text = match value.filter(|it| !it.is_null()) {
        None => "null".to_owned(),
        Some(value) => match value.as_str() {
            Some(text) => quote(text),
            None if value.as_bool().is_some() || value.as_number().is_some() => {
                expression::value(value)
            }
            None => return None,
        },
    };
    (text.len() <= LONGEST_VALUE).then(|| code(text.trim_end()))
}

pub(super) fn changed_attributes(change: &Change) -> Option<String> {
    let after = change.after.entries()?;
    let differs = |(name, new): &(&std::sync::Arc<str>, &Value)| {
        change.before.get(name).is_none_or(|old| old != *new)
    };
    let names = after.keys().iter().zip(after.values()).filter(differs);
    let mut names: Vec<_> = names.map(|(name, _)| code(name)).collect();
    if names.len() > MOST_PATHS {
        let more = names.split_off(MOST_PATHS).len();
        names.push(format!("and {more} more"));
    }
    (!names.is_empty()).then(|| names.join(", "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn code_in_a_remark_is_quoted_whole() {
        for marked in [
            "`destroy = false` is set in the configuration",
            "because `a.b` is not in configuration",
            r#"moved from `a.b["x = y"]`"#,
            "left over from a partially-failed replacement of this instance",
        ] {
            assert_eq!(remark(&marked.replace('`', "")), marked);
        }
    }
}
