//! `check` blocks, whose failures are warnings, and the results of all conditions.

mod results;

use firma_config::Check;
use firma_syntax::{Diagnostics, Severity};

use crate::eval::{Guarded, Place};
use crate::instance::{Configuration, Instance};
use crate::stored::Known;
pub(crate) use results::{Outcome, Outcomes};

impl Place<'_> {
    /// Evaluates the assertions of `check`. Only one that cannot be evaluated is an error.
    pub(crate) fn assert(&self, check: &Check) -> Result<(), Diagnostics> {
        let is_unread = self
            .run
            .outcomes
            .is_unread(&self.frame.address, &check.name);
        self.check(Guarded::Assertion { is_unread }, &check.asserts)
    }
}

impl Instance<'_> {
    /// Whether it is the data source of a `check` block.
    pub(crate) fn is_scoped(&self) -> bool {
        self.resource.is_some_and(|it| it.block.check.is_some())
    }

    /// Reads the data source of a `check` block. If that fails, so does the check, but not the run.
    pub(crate) async fn read_for_check(&self, config: &Configuration) -> Option<Known> {
        let mut errors = match self.read_data(config).await {
            Ok(known) => return Some(known),
            Err(errors) => errors,
        };
        let check = self.resource?.block.check.as_ref()?;
        let messages = errors.iter().map(|it| match it.detail.is_empty() {
            true => it.summary.clone(),
            false => format!("{}: {}", it.summary, it.detail),
        });
        let outcomes = &self.run.outcomes;
        outcomes.note_unread(&self.address.module, check, messages.collect());
        for error in errors.iter_mut() {
            error.severity = Severity::Warning;
        }
        let block = self
            .run
            .engine
            .config
            .descendant(&self.address.module.path());
        let rule = block.and_then(|it| it.module.checks.get(check)?.asserts.first());
        if let Some((harness, rule)) = self.run.engine.harness.as_ref().zip(rule) {
            harness.hear_failure(rule, None, &mut errors);
        }
        self.run.report(errors);
        None
    }
}
