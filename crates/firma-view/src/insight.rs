//! Why a plan replaces or destroys, what that may take along, and what would spare it.
//!
//! Addresses and names pass through `quoted`, so that Markdown can use the same sentences.

use firma_engine::{Exposure, Insight, Origin, RootCause};

use crate::Style;
use crate::text::{counted, listed, one_line};

/// The most items in each of the notes.
pub(crate) const MOST_ITEMS: usize = 20;

pub(crate) const RENAMES: &str = "Each of these has the same arguments as an object that the plan \
    creates. If it was only renamed, these blocks keep it:";
pub(crate) const EXPOSURES: &str = "The apply reads these objects afterwards, and a further \
    round restores any that are gone.";

/// The notes that end a plan, or nothing.
pub(crate) fn notes(insight: &Insight, style: Style) -> String {
    let line = |sentence: String| style.wrap(&sentence) + "\n";
    let mut text = String::new();
    if !insight.exposures.is_empty() {
        text += &style.note("Some objects may go with their parent");
        text += &some_of(&insight.exposures, |it| line(exposure(it, one_line)));
        text += &line(EXPOSURES.to_owned());
    }
    if !insight.renames.is_empty() {
        text += &style.note("Some objects seem to have been renamed");
        text += &(line(RENAMES.to_owned()) + "\n" + &moved_blocks(insight));
    }
    if !insight.causes.is_empty() {
        text += &style.note("Why objects are replaced or destroyed");
        text += &some_of(&insight.causes, |it| line(cause(it, one_line)));
    }
    text
}

/// The blocks to paste, with a comment on how many are left out.
pub(crate) fn moved_blocks(insight: &Insight) -> String {
    let blocks = insight.renames.iter().take(MOST_ITEMS).map(|(from, to)| {
        format!(
            "moved {{\n  from = {}\n  to   = {}\n}}\n",
            one_line(from),
            one_line(to)
        )
    });
    let more = insight.renames.len().saturating_sub(MOST_ITEMS);
    let more = (more > 0).then(|| format!("# The next plan offers {more} more.\n"));
    blocks.chain(more).collect()
}

fn some_of<T>(items: &[T], line: impl Fn(&T) -> String) -> String {
    let more = items.len().saturating_sub(MOST_ITEMS);
    let more = (more > 0).then(|| format!("There are {more} more.\n"));
    items
        .iter()
        .take(MOST_ITEMS)
        .map(line)
        .chain(more)
        .collect()
}

pub(crate) fn exposure(exposure: &Exposure, quoted: impl Fn(&str) -> String) -> String {
    let children = exposure.children.iter().map(|it| quoted(&it.to_string()));
    let (parent, children) = (
        quoted(&exposure.parent.to_string()),
        listed(children, "and"),
    );
    format!("Deleting {parent} may take along {children}.")
}

/// `var.name replaces random_pet.root, and through it 62 others.`
pub(crate) fn cause(cause: &RootCause, quoted: impl Fn(&str) -> String) -> String {
    let verb = if cause.replaces {
        "replaces"
    } else {
        "destroys"
    };
    let direct = listed(cause.direct.iter().map(|it| quoted(&it.to_string())), "and");
    let pronoun = if cause.direct.len() == 1 {
        "it"
    } else {
        "them"
    };
    let indirect = match cause.indirect {
        0 => String::new(),
        count => format!(", and through {pronoun} {}", counted(count, "other")),
    };
    format!(
        "{} {verb} {direct}{indirect}.",
        subject(&cause.origin, quoted)
    )
}

fn subject(origin: &Origin, quoted: impl Fn(&str) -> String) -> String {
    let all = |names: &[String], word| listed(names.iter().map(|it| quoted(it)), word);
    match origin {
        Origin::Values(names) if names.len() == 1 => all(names, "and"),
        Origin::Values(names) => format!("The change to {}", all(names, "and")),
        Origin::Arguments {
            block,
            names,
            values,
        } => {
            let place = match names.is_empty() {
                true => quoted(block),
                false => format!("{} in {}", all(names, "and"), quoted(block)),
            };
            match values.is_empty() {
                true => format!("A change to {place}"),
                false => format!("A change to {}, or to {place},", all(values, "or")),
            }
        }
        Origin::Drift(address) => format!("A change to {} outside firma", quoted(address)),
        Origin::Creation(address) => format!("The new {}", quoted(address)),
        Origin::LateRead(address) => {
            format!("Reading {} only during the apply", quoted(address))
        }
        Origin::Removal(block) => format!("Removing {}", quoted(block)),
        Origin::Taint => "A taint".to_owned(),
        Origin::Request => quoted("-replace"),
        Origin::Unfinished => "Work that an earlier apply has left".to_owned(),
    }
}
