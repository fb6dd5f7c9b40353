//! Holds the plan that is made during apply, with all values known, to the approved one.

use firma_provider::contract;
use firma_syntax::Diagnostics;

use crate::instance::Instance;
use crate::proposal::Proposal;
use crate::violations::Violation;
use crate::{Action, Change};

impl Instance<'_> {
    /// Fails if `proposal` goes past what was approved. Doing less is fine.
    pub(super) fn check_final_plan(
        &self,
        approved: &Change,
        proposal: &Proposal,
    ) -> Result<(), Diagnostics> {
        if approved.action == Action::Update && proposal.action.is_replace() {
            let paths = proposal.requires_replace.iter().map(ToString::to_string);
            let detail = format!(
                "An update in place was approved. With the values that are now known, \
                 {self} would be replaced, because of {}. It has not been changed.",
                paths.collect::<Vec<_>>().join(", ")
            );
            let error = self.error(Violation::FinalPlan.summary(), detail);
            return Err(error
                .hint("Plan again, and approve the replacement if it is wanted.")
                .into());
        }
        let differences =
            contract::check_compatible(self.layout(), &approved.after, &proposal.planned.value);
        self.refuse(Violation::FinalPlan, &differences)
    }
}
