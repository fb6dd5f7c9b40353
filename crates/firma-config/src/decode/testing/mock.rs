//! `mock_provider` blocks, files of mock data, and overrides.

use firma_syntax::{Block, Content, Diagnostic, Diagnostics, Expected, Span};

use super::super::{constant, moved, provider};
use super::{choice, parse};
use crate::address::Mode;
use crate::files::join;
use crate::testing::{Canned, Mock, Override};
use crate::{Files, LocalProvider};

const DATA: Expected<'_> = Expected {
    required: &[],
    optional: &["override_during"],
    blocks: &[
        ("mock_resource", &["type"]),
        ("mock_data", &["type"]),
        ("override_resource", &[]),
        ("override_data", &[]),
    ],
};

pub(super) fn provider(
    files: &dyn Files,
    block: &Block,
    diagnostics: &mut Diagnostics,
) -> Option<(LocalProvider, Mock)> {
    let label = &block.labels[0];
    diagnostics.take(provider::check_local_name(&label.text, &label.span))?;
    let expected = Expected {
        optional: &["alias", "source", "override_during"],
        ..DATA
    };
    let content = block.body.content(&expected, diagnostics);
    let during_plan = is_during_plan(&content, diagnostics).unwrap_or(false);
    let mut mock = Mock::default();
    add(&mut mock, &content, during_plan, diagnostics);
    if let Some(folder) = constant::optional_string(&content, "source", diagnostics) {
        let shared = from_folder(files, (&folder, &block.span), during_plan, diagnostics);
        for (kind, canned) in shared.defaults {
            mock.defaults.entry(kind).or_insert(canned);
        }
        // Of two overrides for one target, the earlier counts.
        mock.overrides.extend(shared.overrides);
    }
    let name = LocalProvider {
        name: label.text.clone(),
        alias: constant::optional_string(&content, "alias", diagnostics),
    };
    Some((name, mock))
}

fn from_folder(
    files: &dyn Files,
    (folder, span): (&str, &Span),
    during_plan: bool,
    diagnostics: &mut Diagnostics,
) -> Mock {
    let names = files.list(folder).map_err(|error| {
        let detail = format!("Cannot read the folder {folder}: {error}.");
        let error = Diagnostic::error("Failed to read mock data", detail).at(span);
        error.hint("The source is a path from the root module's folder.")
    });
    let mut mock = Mock::default();
    for name in diagnostics.take(names).unwrap_or_default() {
        let is_data = name.ends_with(".tfmock.hcl") || name.ends_with(".tfmock.json");
        let start = if folder.starts_with('/') { "/" } else { "." };
        if is_data
            && !name.starts_with('.')
            && let Some(body) = parse(
                files,
                &join(start, &format!("{folder}/{name}")),
                diagnostics,
            )
        {
            let content = body.content(&DATA, diagnostics);
            let during_plan = is_during_plan(&content, diagnostics).unwrap_or(during_plan);
            add(&mut mock, &content, during_plan, diagnostics);
        }
    }
    mock
}

fn add(mock: &mut Mock, content: &Content, during_plan: bool, diagnostics: &mut Diagnostics) {
    mock.overrides
        .extend(overrides(content, during_plan, diagnostics));
    let expected = Expected {
        optional: &["defaults", "override_during"],
        ..Expected::NOTHING
    };
    for (kind, mode) in [("mock_resource", Mode::Managed), ("mock_data", Mode::Data)] {
        for block in content.blocks_of(kind) {
            let (name, content) = (
                &block.labels[0].text,
                block.body.content(&expected, diagnostics),
            );
            let canned = canned(&content, "defaults", during_plan, diagnostics);
            if mock.defaults.insert((mode, name.clone()), canned).is_some() {
                let detail = format!("This mock already has defaults for {name}.");
                let error = Diagnostic::error(format!("Duplicate {kind} block"), detail);
                diagnostics.push(error.at(&block.span));
            }
        }
    }
}

/// The override blocks in `content`. `during_plan` holds for those that do not say.
pub(super) fn overrides(
    content: &Content,
    during_plan: bool,
    diagnostics: &mut Diagnostics,
) -> Vec<Override> {
    let mut all: Vec<Override> = Vec::new();
    for block in content
        .blocks
        .iter()
        .filter(|it| it.type_name.starts_with("override_"))
    {
        let Some(found) = one_override(block, during_plan, diagnostics) else {
            continue;
        };
        if let Some(first) = all.iter().find(|it| it.target == found.target) {
            let detail = format!("{} is already overridden at {}.", first.target, first.span);
            let error = Diagnostic::error(format!("Duplicate {} block", block.type_name), detail);
            diagnostics.push(error.at(&found.span));
        }
        all.push(found);
    }
    all
}

fn one_override(
    block: &Block,
    during_plan: bool,
    diagnostics: &mut Diagnostics,
) -> Option<Override> {
    let (values, mode, what) = match &*block.type_name {
        "override_resource" => ("values", Some(Mode::Managed), "a managed resource"),
        "override_data" => ("values", Some(Mode::Data), "a data source"),
        _ => ("outputs", None, "a module"),
    };
    let expected = Expected {
        required: &["target"],
        optional: &[values, "override_during"],
        blocks: &[],
    };
    let content = block.body.content(&expected, diagnostics);
    let canned = canned(&content, values, during_plan, diagnostics);
    let written = &content.attribute("target")?.expr;
    let (target, span) = (moved::endpoint(written, diagnostics)?, written.span.clone());
    if target.mode() != mode {
        let detail = format!("The target of {} must be {what}.", block.type_name);
        diagnostics.push(Diagnostic::error("Invalid override target", detail).at(&span));
        return None;
    }
    Some(Override {
        target,
        canned,
        span,
    })
}

fn canned(
    content: &Content,
    name: &str,
    during_plan: bool,
    diagnostics: &mut Diagnostics,
) -> Canned {
    Canned {
        expr: content.attribute(name).map(|it| it.expr.clone()),
        during_plan: is_during_plan(content, diagnostics).unwrap_or(during_plan),
    }
}

fn is_during_plan(content: &Content, diagnostics: &mut Diagnostics) -> Option<bool> {
    choice(content, "override_during", ["apply", "plan"], diagnostics)
}
