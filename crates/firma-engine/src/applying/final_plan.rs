//! Holds the plan that is made during apply, with all values known, to the approved one.

use std::collections::BTreeSet;

use firma_converge::final_plan::Plans;
use firma_provider::contract::Difference;
use firma_provider::{Builtin, Notice, contract};
use firma_syntax::Diagnostics;
use firma_value::Path;

use super::Applier;
use crate::events::EventKind;
use crate::objects::violations::attribute_of;
use crate::objects::{Configuration, Declared, Proposal, Violation, violations};
use crate::plan::{Action, Change};

impl Applier<'_> {
    /// Fails if `proposal` goes past what was approved. Doing less is fine.
    pub(super) fn check_final_plan(
        &self,
        declared: &Declared<'_>,
        config: &Configuration,
        approved: &Change,
        proposal: &Proposal,
    ) -> Result<(), Diagnostics> {
        let instance = &declared.instance;
        let (schema, planned) = (instance.layout(), &proposal.planned.value);
        let mut differences = contract::check_compatible(schema, &approved.after, planned);
        if approved.action == Action::Update && proposal.action.is_replace() {
            let forcing = &proposal.requires_replace;
            // The rest differs only because the object would be a new one.
            differences.retain(|it| {
                forcing
                    .iter()
                    .any(|path| attribute_of(path) == attribute_of(&it.path))
            });
            return Err(self.refuse_replacement(declared, config, forcing, &differences));
        }
        if !differences.is_empty() && instance.pass.settings.ownership.is_some() {
            let harmful = self.harmful_differences(declared, config, approved, proposal);
            if harmful.is_empty() {
                instance.emit(EventKind::Notice(&tolerated(&differences)));
            }
            differences = harmful;
        }
        let Some(first) = differences.first() else {
            return Ok(());
        };
        let error = violations::describe(instance, Violation::FinalPlan, &differences);
        Err(self
            .history
            .explain(declared, config, &first.path, Some(first), error)
            .into())
    }

    /// Whether the values of `proposal` would pass [`Self::check_final_plan`].
    pub(super) fn is_as_approved(
        &self,
        declared: &Declared<'_>,
        config: &Configuration,
        approved: &Change,
        proposal: &Proposal,
    ) -> bool {
        let (instance, planned) = (&declared.instance, &proposal.planned.value);
        contract::check_compatible(instance.layout(), &approved.after, planned).is_empty()
            || (instance.pass.settings.ownership.is_some()
                && (self.harmful_differences(declared, config, approved, proposal)).is_empty())
    }

    fn harmful_differences(
        &self,
        declared: &Declared<'_>,
        config: &Configuration,
        approved: &Change,
        proposal: &Proposal,
    ) -> Vec<Difference> {
        let instance = &declared.instance;
        let plans = Plans {
            schema: instance.layout(),
            approved: &approved.after,
            planned: &proposal.planned.value,
            config: &config.value,
            legacy: proposal.legacy,
            is_written: &|name| instance.locate(&Path::attribute(name)).is_some(),
        };
        // What a store holds looks computed, but comes of a write-only argument.
        if approved.provider.source.is_builtin() {
            let mut found = contract::check_compatible(plans.schema, plans.approved, plans.planned);
            found.retain(|it| Builtin::is_in_store(&it.path));
            if !found.is_empty() {
                return found;
            }
        }
        let harmful = plans.harmful_differences();
        // The legacy SDK's null against empty flows on into the blocks of other providers.
        let is_inherited = |it: &Difference| self.history.inherits_nulls(declared, &it.path);
        if !plans.legacy && !harmful.is_empty() && harmful.iter().all(is_inherited) {
            let legacy = true;
            return Plans { legacy, ..plans }.harmful_differences();
        }
        harmful
    }

    fn refuse_replacement(
        &self,
        declared: &Declared<'_>,
        config: &Configuration,
        forcing: &[Path],
        differences: &[Difference],
    ) -> Diagnostics {
        let names: BTreeSet<_> = forcing.iter().filter_map(attribute_of).collect();
        let names = Vec::from_iter(names).join(", ");
        let mut error = violations::describe(
            &declared.instance,
            Violation::Replacement(&names),
            differences,
        );
        if let Some(path) = differences.iter().map(|it| &it.path).chain(forcing).next() {
            error = (self.history).explain(declared, config, path, differences.first(), error);
        }
        error
            .hint("Plan again, and approve the replacement if it is wanted.")
            .into()
    }
}

fn tolerated(differences: &[Difference]) -> Notice {
    let names: BTreeSet<_> = differences
        .iter()
        .filter_map(|it| attribute_of(&it.path))
        .collect();
    let attributes = names.into_iter().map(String::from).collect();
    Notice::Tolerated { attributes }
}
