//! What an option or an import has missed, though the user can hardly have meant that.

use firma_config::address::Mode;
use firma_syntax::{Diagnostic, Diagnostics};

use super::worksheet::Worksheet;
use crate::graph::Targets;
use crate::pass::Pass;

/// All that there is to say of it, once every instance has been planned.
pub(super) fn all(sheet: &Worksheet<'_>, pass: &Pass<'_>) -> Diagnostics {
    let (decisions, mut found) = (sheet.decisions.borrow(), Diagnostics::new());
    found.extend((sheet.coverage.warning()).filter(|_| !sheet.request.goal.names_its_subject()));
    let backlog = sheet.backlog.borrow();
    let waiting = Targets::new(backlog.held());
    found.extend((sheet.imports).left_out(pass, &sheet.coverage, &decisions, &waiting));
    found.extend(
        sheet
            .imports
            .deleted_elsewhere(&sheet.state.view(), &decisions),
    );
    found.extend(moves_left_out(sheet, pass));
    found.extend(replacements_left_out(sheet));
    found
}

/// A move is stored for all or for none, so the targets must cover every one.
fn moves_left_out(sheet: &Worksheet<'_>, pass: &Pass<'_>) -> Option<Diagnostic> {
    let left_out = sheet.origins.iter().filter(|(to, from)| {
        to.resource.mode == Mode::Managed
            && ![to, from].iter().any(|it| sheet.coverage.covers(pass, it))
    });
    let (remedy, option) = match sheet.request.options.excludes.is_empty() {
        true => ("the targets leave them out. Add", "-target="),
        false => ("-exclude leaves them out. Let the plan include", ""),
    };
    let options: Vec<_> = left_out
        .map(|(to, _)| format!("  {option}'{to}'"))
        .collect();
    let detail = format!(
        "Some instances have new addresses, and {remedy}:\n{}",
        options.join("\n")
    );
    let summary = "Moved resource instances excluded by targeting";
    (!options.is_empty()).then(|| Diagnostic::error(summary, detail))
}

/// Warns of each `-replace` that names a resource in place of one of its instances.
fn replacements_left_out(sheet: &Worksheet<'_>) -> Vec<Diagnostic> {
    let changes = &sheet.decisions.borrow().changes;
    let keyless = sheet
        .request
        .goal
        .replacements()
        .iter()
        .filter(|it| it.key.is_none());
    let warnings = keyless.filter_map(|wanted| {
        let ((first, _), _) = changes.range((wanted.clone(), None)..).next()?;
        let detail = format!("-replace names {wanted}, but only single instances are replaced.");
        let warning = Diagnostic::warning(
            "Incompletely-matched force-replace resource instance",
            detail,
        );
        (first.key.is_some() && first.abs_resource() == wanted.abs_resource())
            .then(|| warning.hint(format!("Name each one, as in -replace='{first}'.")))
    });
    warnings.collect()
}
