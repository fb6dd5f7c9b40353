//! A destroy that leaves objects behind, because their blocks say `destroy = false`.

use firma_engine::{PlanMode, Reason};
use firma_run::{Run, RunPlan};
use firma_syntax::Diagnostic;

#[derive(Debug, clap::Args)]
pub(crate) struct Forgetting {
    /// Succeed even if a destroy only forgets the objects that have destroy = false
    #[arg(long)]
    suppress_forget_errors: bool,
}

impl Forgetting {
    /// The error for the `plans` that `run` has applied, as in OpenTofu: a script takes the success
    /// of a destroy to mean that nothing is left. What a `removed` block names was given up before.
    pub(super) fn error(&self, run: &Run, plans: &[RunPlan]) -> Option<Diagnostic> {
        let destroys = plans.iter().filter(|it| it.mode == PlanMode::Destroy);
        let changes = destroys.flat_map(|plan| &plan.changes);
        let forgotten = changes.filter(|it| {
            let has_block = run.config().resource(&it.address.config()).is_some();
            it.action.forgets() && (has_block || it.reason == Some(Reason::ForgetBecauseOfState))
        });
        let lines: String = forgotten
            .map(|it| format!("\n  - {}", it.address))
            .collect();
        (!lines.is_empty() && !self.suppress_forget_errors).then(|| {
            let detail =
                format!("firma has not deleted these, and they are no longer in the state:{lines}");
            Diagnostic::error("The destroy has left objects behind", detail)
                .hint("Pass -suppress-forget-errors where that counts as a success.")
        })
    }
}
