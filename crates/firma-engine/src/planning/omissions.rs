//! What `-target`, `-exclude` or `-replace` has missed, though the user can hardly have meant that.

use firma_config::address::Mode;
use firma_syntax::Diagnostic;

use super::Planner;
use crate::walk::Walk;

impl Planner<'_> {
    /// A move is stored for all or for none, so the targets must cover every one.
    pub(super) fn moves_left_out(&self, walk: &Walk<'_, Self>) -> Option<Diagnostic> {
        let left_out = self.origins.iter().filter(|(to, from)| {
            to.resource.mode == Mode::Managed
                && ![to, from].iter().any(|it| self.scope.covers(walk, it))
        });
        let (remedy, option) = match self.options.excludes.is_empty() {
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
    pub(super) fn replacements_left_out(&self) -> Vec<Diagnostic> {
        let changes = self.changes.borrow();
        let keyless = self.options.replace.iter().filter(|it| it.key.is_none());
        let warnings = keyless.filter_map(|wanted| {
            let ((first, _), _) = changes.range((wanted.clone(), None)..).next()?;
            let detail =
                format!("-replace names {wanted}, but only single instances are replaced.");
            let warning = Diagnostic::warning(
                "Incompletely-matched force-replace resource instance",
                detail,
            );
            (first.key.is_some() && first.abs_resource() == wanted.abs_resource())
                .then(|| warning.hint(format!("Name each one, as in -replace='{first}'.")))
        });
        warnings.collect()
    }
}
