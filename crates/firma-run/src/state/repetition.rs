//! Saved rounds that repeat each other, since a block that they wait for changes in every plan.

use firma_engine::Plan;
use firma_syntax::Diagnostic;

use super::OpenState;
use super::wording::journal_error;

impl OpenState {
    /// Call it after each apply, with its plan if that was a saved one and has left work.
    pub(crate) async fn check_progress(&self, saved: Option<&Plan>) -> Result<(), Diagnostic> {
        let outline = saved.map(outline);
        let repeats = self.journal().repeats_round(outline.as_deref()).await;
        let repeats = repeats.map_err(|it| journal_error("write", &self.journal_location, &it))?;
        let Some(outline) = outline.filter(|_| repeats) else {
            return Ok(());
        };
        let detail = format!("The saved plan before this one had the same outline:{outline}");
        Err(Diagnostic::error("The round makes no progress", detail).hint(
            "Something changes in every plan. An apply without a saved plan changes it only once.",
        ))
    }
}

fn outline(plan: &Plan) -> String {
    let changes = plan.changes.iter().filter(|it| it.has_effect());
    let changes = changes.map(|it| format!("\n  {} changes", it.address));
    let waiting =
        (plan.waiting.groups.iter()).map(|it| format!("\n  {} waits", it.obstacle.subject));
    changes.chain(waiting).collect()
}
