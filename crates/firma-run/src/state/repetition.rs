//! Saved rounds that repeat each other, since a block that they wait for changes in every plan.

use firma_engine::{Change, Plan, Reason};
use firma_syntax::Diagnostic;

use super::OpenState;
use super::wording::journal_error;

impl OpenState {
    /// Call it after each apply. If its plan was a saved one and has left work, give that with the
    /// text of its `configuration`. What the user has changed or asked for is no repetition.
    pub(crate) async fn check_progress(
        &self,
        saved: Option<&Plan>,
        configuration: &str,
    ) -> Result<(), Diagnostic> {
        let is_asked_for = |it: &Change| {
            matches!(
                it.reason,
                Some(Reason::ReplaceByRequest | Reason::ReplaceBecauseTainted)
            )
        };
        let saved = saved.filter(|it| !it.changes.iter().any(is_asked_for));
        let outline = saved.map(outline);
        let whole = (saved.zip(outline.as_ref()))
            .map(|(plan, it)| [configuration, &variables(plan), it].concat());
        let repeats = self.journal().repeats_round(whole.as_deref()).await;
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

/// Those that are not sensitive, since a checksum of the text is stored.
fn variables(plan: &Plan) -> String {
    let values = plan.variables.values().filter(|it| !it.contains_marks());
    values
        .filter_map(|it| firma_value::json::encode_plain(it).ok())
        .collect()
}

fn outline(plan: &Plan) -> String {
    let changes = plan.changes.iter().filter(|it| it.has_effect());
    let changes = changes.map(|it| format!("\n  {} changes", it.address));
    let waiting =
        (plan.waiting.groups.iter()).map(|it| format!("\n  {} waits", it.obstacle.subject));
    changes.chain(waiting).collect()
}
