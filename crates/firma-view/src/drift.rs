//! The note that opens a plan when changes made outside firma may be behind it.

use firma_engine::{Action, Change, Plan, Schemas};
use firma_value::Value;

use crate::diff::{self, Printer};
use crate::plan::{block_header, sign};
use crate::{Paint, Style};

// Wrappers cut the note out by its heading.
const HEADING: &str = " Objects have changed outside of Terraform";
const OPENING: &str = "These objects are no longer as the last apply left them, in attributes \
    that the changes below refer to:";
const CLOSING: &str = "The plan below may undo these changes or follow them, unless the \
    configuration already agrees with them or ignores them.";

/// The note, or nothing.
pub(crate) fn note(plan: &Plan, schemas: &Schemas, style: Style) -> String {
    let (mut printer, reset) = (Printer::for_plan(style), style.reset());
    for change in &plan.drift {
        let resource = &change.address.resource;
        let schema = schemas.get(&change.provider.source, resource);
        let Some((schema, after)) = schema.zip(narrowed(plan, change)) else {
            continue;
        };
        let subject = style.paint(Paint::Bold, &format!("  # {}", change.address));
        let news = match change.action {
            Action::Delete => "has been deleted",
            _ => "has changed",
        };
        let (sign, header) = (sign(change.action, style), block_header(resource));
        printer.text += &format!("\n{subject} {news}\n{reset}{sign}{reset} {header} ");
        printer.print(&diff::resource(&schema.block, &change.before, &after, &[]));
    }
    if printer.text.is_empty() {
        return printer.text;
    }
    format!(
        "\n{}{}\n\n{}\n{}\n\n{}\n\n{}\n",
        style.strong(Paint::Cyan, "Note:"),
        style.paint(Paint::Bold, HEADING),
        style.wrap(OPENING),
        printer.text,
        style.wrap(CLOSING),
        "─".repeat(style.width.saturating_sub(1)),
    )
}

/// The object with only those of its changes that the plan refers to, if there are any.
fn narrowed(plan: &Plan, change: &Change) -> Option<Value> {
    let relevant = plan.relevant.get(&change.address.config())?;
    let attributes = change.before.entries()?.iter().map(|(name, before)| {
        if !relevant.contains(&None) && !relevant.contains(&Some(name.clone())) {
            return before.clone();
        }
        let after = change.after.get(name).cloned();
        after.unwrap_or_else(|| Value::null(before.ty().clone()))
    });
    let after = change.before.with_children(attributes.collect());
    (after.known_equal(&change.before) != Some(true)).then_some(after)
}
