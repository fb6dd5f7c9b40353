//! The note on changes made outside firma: all of them in a refresh-only plan, and otherwise
//! those that may be behind the plan.

use firma_engine::{Action, Change, Plan, PlanMode, Schemas};
use firma_value::{Step, Type, Value};

use crate::diff::{self, Printer};
use crate::plan::{block_header, has_moved, sign};
use crate::{Paint, Style};

// Wrappers cut the note out by its heading.
const HEADING: &str = " Objects have changed outside of Terraform";
const OPENING: &str = "These objects are no longer as the last apply left them";
const CLOSING: &str = "The plan below may undo these changes or follow them, unless the \
    configuration already agrees with them or ignores them.";
const REFRESH_CLOSING: &str = "Applying this plan saves these findings in the state. It undoes \
    none of them, and changes no infrastructure.";

/// The note, or nothing.
pub(crate) fn note(plan: &Plan, schemas: &Schemas, style: Style) -> String {
    let (mut printer, reset) = (Printer::for_plan(style), style.reset());
    for change in &plan.drift {
        let resource = &change.address.resource;
        let schema = schemas.get(&change.provider.source, resource);
        let Some((schema, after)) = schema.zip(shown(plan, change)) else {
            continue;
        };
        let (sign, header) = (sign(change.action, style), block_header(resource));
        let headline = headline(change, style);
        printer.text += &format!("\n{headline}\n{reset}{sign}{reset} {header} ");
        printer.print(&diff::resource(
            style,
            &schema.block,
            &change.before,
            &after,
            &[],
        ));
    }
    if printer.text.is_empty() {
        return printer.text;
    }
    let (extent, closing) = match plan.mode {
        PlanMode::RefreshOnly => ("", REFRESH_CLOSING),
        _ => (", in attributes that the changes below refer to", CLOSING),
    };
    format!(
        "\n{}{}\n\n{}\n{}\n\n{}\n",
        style.strong(Paint::Cyan, "Note:"),
        style.paint(Paint::Bold, HEADING),
        style.wrap(&format!("{OPENING}{extent}:")),
        printer.text,
        style.wrap(closing),
    )
}

fn headline(change: &Change, style: Style) -> String {
    let subject = style.paint(Paint::Bold, &format!("  # {}", change.address));
    let news = match change.action {
        Action::Delete => "has been deleted",
        _ => "has changed",
    };
    match (change.action, &change.moved_from) {
        (Action::NoOp, Some(from)) => has_moved(from, &change.address.to_string(), style),
        (_, Some(from)) => format!("{subject} {news}\n  # (moved from {from})"),
        (_, None) => format!("{subject} {news}"),
    }
}

/// The object with those of its changes that are of interest, if there are any.
fn shown(plan: &Plan, change: &Change) -> Option<Value> {
    if plan.mode == PlanMode::RefreshOnly {
        return Some(change.after.clone());
    }
    let paths = plan.relevant.get(&change.address)?.iter();
    let paths: Vec<_> = paths.map(|path| path.steps()).collect();
    let after = narrowed_parts(&change.before, &change.after, &paths);
    (after.known_equal(&change.before) != Some(true)).then_some(after)
}

/// `before` with the changes at `paths`.
fn narrowed(before: &Value, after: &Value, paths: &[&[Step]]) -> Value {
    let is_whole = paths.iter().any(|path| path.is_empty());
    let has_same_parts = match before.ty() {
        Type::Object(_) | Type::Map(_) => before.entries().is_some() && after.entries().is_some(),
        Type::List(_) | Type::Tuple(_) => before.children().len() == after.children().len(),
        _ => false,
    };
    match paths {
        [] => before.clone(),
        _ if is_whole || !has_same_parts || before.ty() != after.ty() => after.clone(),
        _ => narrowed_parts(before, after, paths).with_marks(after.marks()),
    }
}

fn narrowed_parts<'p>(before: &Value, after: &Value, paths: &[&'p [Step]]) -> Value {
    let below = |step: &Step| -> Vec<&'p [Step]> {
        let rest = |path: &&'p [Step]| match path.split_first() {
            None => Some(*path),
            Some((first, rest)) => is_same(first, step).then_some(rest),
        };
        paths.iter().filter_map(rest).collect()
    };
    if let (Type::Map(element), Some(old), Some(new)) =
        (before.ty(), before.entries(), after.entries())
    {
        let keys = std::collections::BTreeSet::from_iter(old.keys().iter().chain(new.keys()));
        let entries = keys.into_iter().filter_map(|key| {
            let paths = below(&Step::Key(key.clone()));
            let value = match (old.get(key), new.get(key)) {
                (Some(old), Some(new)) => narrowed(old, new, &paths),
                (old, _) if paths.is_empty() => old?.clone(),
                (_, new) => new?.clone(),
            };
            Some((key.clone(), value))
        });
        return Value::map(Type::clone(element), entries).with_marks(before.marks());
    }
    let parts = before.children().iter().enumerate().map(|(position, old)| {
        let step = before.step_to(position);
        let gone = Value::null(old.ty().clone());
        narrowed(old, after.child(&step).unwrap_or(&gone), &below(&step))
    });
    match before.children() {
        [] => before.clone(),
        _ => before.with_children(parts.collect()),
    }
}

/// An expression may write an attribute as a key, and a key as an attribute.
fn is_same(left: &Step, right: &Step) -> bool {
    match (left, right) {
        (Step::Attribute(left) | Step::Key(left), Step::Attribute(right) | Step::Key(right)) => {
            left == right
        }
        _ => left == right,
    }
}
