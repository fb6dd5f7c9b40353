//! What is said of an object that is imported.

use firma_config::address::ResourceInstance;
use firma_engine::{Change, ImportStep};
use firma_value::{Value, View, json};

use crate::text::{printable, quote};
use crate::{Paint, Style};

const HIDDEN: &str = "(sensitive value)";

/// The lines of progress for one step, each with its ending.
pub(crate) fn progress(
    address: &ResourceInstance,
    step: ImportStep,
    key: &Value,
    style: Style,
) -> String {
    let reset = style.reset();
    let line = |news: &str| {
        format!(
            "{reset}{}\n",
            style.paint(Paint::Bold, &format!("{address}: {news}"))
        )
    };
    let named = named(key);
    match step {
        ImportStep::Preparing => line(&format!("Preparing import... [{named}]")),
        ImportStep::Stored => {
            line(&format!("Importing... [{named}]")) + &line(&format!("Import complete [{named}]"))
        }
        ImportStep::Requested => line(&format!("Importing from ID {}...", quoted(key))),
        ImportStep::Prepared => {
            let prepared = format!("  Prepared {} for import", address.resource.type_name);
            format!(
                "{reset}{}\n{reset}{}\n",
                style.strong(Paint::Green, &format!("{address}: Import prepared!")),
                style.paint(Paint::Green, &prepared),
            )
        }
    }
}

/// The end of `firma import`.
pub fn import_success(style: Style) -> String {
    let text =
        "\nImport successful!\n\nThe object is in the state now, and its block manages it.\n";
    format!("{}{}\n", style.reset(), style.paint(Paint::Green, text))
}

/// The comments on a change that does more than import its object.
pub(crate) fn remarks(change: &Change, style: Style) -> String {
    let Some(importing) = &change.importing else {
        return String::new();
    };
    let reset = style.reset();
    let mut lines = match &importing.id {
        Some(id) => format!("  # {reset}(imported from {})\n", quoted(id)),
        None => format!("  # {reset}(will be imported first)\n"),
    };
    if change.action.is_replace() {
        let warning = "Warning: this will destroy the imported resource";
        lines += &format!("  # {reset}{}\n", style.paint(Paint::Yellow, warning));
    }
    lines
}

fn quoted(id: &Value) -> String {
    let shown = id.as_str().filter(|_| !id.is_marked());
    shown.map_or_else(|| HIDDEN.to_owned(), quote)
}

/// `id=...`, or `identity=` and its attributes.
fn named(key: &Value) -> String {
    match key.entries() {
        None => format!("id={}", bare(key)),
        Some(_) => format!("identity={}", identity(key)),
    }
}

/// The attributes of an identity, as `name=value` with commas between them.
pub(crate) fn identity(identity: &Value) -> String {
    if identity.is_marked() {
        return HIDDEN.to_owned();
    }
    let attributes = identity.entries().unwrap_or_default().iter();
    let parts = attributes.map(|(name, it)| format!("{name}={}", bare(it)));
    parts.collect::<Vec<_>>().join(",")
}

fn bare(value: &Value) -> String {
    match value.view() {
        _ if value.contains_marks() => HIDDEN.to_owned(),
        View::Null => "<null>".to_owned(),
        View::String(text) if !text.contains(['\n', '\r']) => printable(text),
        _ => json::encode_plain(value).unwrap_or_default(),
    }
}
