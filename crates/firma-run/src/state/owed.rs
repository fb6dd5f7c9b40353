//! Keeps the replacements that `replace_triggered_by` asks for until they are made.
//!
//! A trigger shows only in the plan that changes it. So they are noted before the apply, which may
//! be killed, and taken back afterwards where the trigger has not changed after all.

use firma_config::address::AbsResource;
use firma_engine::{Owed, Plan};
use firma_state::State;
use firma_syntax::Diagnostic;

use super::OpenState;
use super::wording::journal_error;

impl OpenState {
    /// Call it when the prior state of `plan` has been saved.
    pub(super) async fn note_owed(&self, plan: &Plan) -> Result<(), Diagnostic> {
        let mut owed = self.journal().owed();
        owed.extend(plan.owed.iter().map(|it| it.address.clone()));
        let stored = self.journal().set_owed(owed).await;
        stored.map_err(|error| journal_error("write", &self.journal_location, &error))
    }

    /// `state` is what applying `plan` led to.
    pub(super) async fn review_owed(&self, plan: &Plan, state: &State) -> Result<(), Diagnostic> {
        let before = &plan.prior_state;
        let is_as_before = |it: &AbsResource| state.resources.get(it) == before.resources.get(it);
        let is_moot = |it: &&Owed| !it.triggers.is_empty() && it.triggers.iter().all(is_as_before);
        let moot = Vec::from_iter(plan.owed.iter().filter(is_moot).map(|it| &it.address));
        let mut owed = self.journal().owed();
        owed.retain(|it| moot.binary_search(&it).is_err());
        let stored = self.journal().set_owed(owed).await;
        stored.map_err(|error| journal_error("write", &self.journal_location, &error))
    }
}
