//! Creates, updates and deferred reads.

use std::borrow::Cow;
use std::sync::Arc;

use firma_state::StoredObject;
use firma_syntax::{Diagnostic, Diagnostics};
use firma_value::Value;

use super::Applier;
use crate::events::Activity;
use crate::objects::{
    Configuration, Declared, Instance, Known, proposal, provisioners, reading, storage,
};
use crate::plan::{Action, Change};

impl Applier<'_> {
    /// Does all of the change at `index` but its deletion, between the block's conditions.
    pub(super) async fn write(
        &self,
        declared: &Declared<'_>,
        index: usize,
    ) -> Result<(), Diagnostics> {
        let (instance, change) = (&declared.instance, &self.plan.changes[index]);
        declared.check_preconditions()?;
        let value = if change.action == Action::NoOp {
            change.after.clone()
        } else {
            let config = declared.configuration()?;
            if !config.value.is_wholly_known() {
                let detail =
                    "It refers to an instance that does not exist, and that this plan leaves out.";
                let error = instance.error("Configuration contains unknown value", detail);
                return Err(error.hint("Add that instance to the targets.").into());
            }
            match change.action {
                Action::Read => self.read(instance, &config).await?,
                _ => self.create_or_update(declared, index, &config).await?,
            }
        };
        self.history.note(instance, change, &value);
        declared.conclude(value)
    }

    async fn read(
        &self,
        instance: &Instance<'_>,
        config: &Configuration,
    ) -> Result<Value, Diagnostics> {
        let known = match reading::is_for_check(instance) {
            true => reading::read_for_check(instance, config).await,
            false => Some(reading::read_data(instance, config).await?),
        };
        let stored = known
            .as_ref()
            .map(|it| storage::store(instance, it))
            .transpose()?;
        instance.slot.pass_on();
        self.commit(instance, |objects| objects.current = stored.map(Arc::new))
            .await?;
        Ok(known.map_or_else(|| instance.unknown(), |it| it.value))
    }

    async fn create_or_update(
        &self,
        declared: &Declared<'_>,
        index: usize,
        config: &Configuration,
    ) -> Result<Value, Diagnostics> {
        let (instance, mut change) = (&declared.instance, Cow::Borrowed(&self.plan.changes[index]));
        if self.operations.reprieves.is_kept(index) {
            change.to_mut().action = Action::Update;
        }
        let change = &*change;
        let prior = self.starting_point(instance, change)?;
        let (action, activity) = match prior.value.is_null() {
            true => (Action::Create, Activity::Create),
            false => (Action::Update, Activity::Update),
        };
        config.validate(instance).await?;
        let proposal = proposal::propose(instance, &prior, config, false).await?;
        self.check_final_plan(declared, config, change, &proposal)?;
        if proposal.action == Action::NoOp && self.sharing.is_intact(instance, &prior, config).await
        {
            let stored = self.sharing.store(instance, &prior, config)?;
            self.keep(instance, index, stored).await?;
            return Ok(prior.value);
        }

        self.rereading.note_write(index);
        let is_provisioned = action == Action::Create && provisioners::is_provisioned(instance);
        let write = async {
            let (result, mut errors) = self
                .sharing
                .write(instance, &prior, config, &proposal.planned)
                .await;
            if !is_provisioned {
                instance.slot.pass_on();
            }
            if !result.value.is_null() {
                // An object whose creation has not been seen through must be made anew.
                let tainted = is_provisioned || (action == Action::Create && errors.has_errors());
                let stored = StoredObject {
                    tainted,
                    ..self.sharing.store(instance, &result, config)?
                };
                errors.take(self.keep(instance, index, stored).await);
            }
            if is_provisioned && !errors.has_errors() {
                errors.take(self.provision(declared, &result.value).await);
            }
            errors.into_result(result)
        };
        let result = reading::announced(instance, activity, &prior, write).await?;
        self.count(instance, action);
        Ok(result.value)
    }

    /// The object that the write of `change` starts from, which is none for a create.
    pub(super) fn starting_point(
        &self,
        instance: &Instance<'_>,
        change: &Change,
    ) -> Result<Known, Diagnostic> {
        match self.plan.prior_state.current(&change.address) {
            Some(stored) if change.action == Action::Update => {
                storage::recall(instance, stored, &change.before)
            }
            _ => Ok(instance.nothing()),
        }
    }

    /// Makes `stored` the current object. One that it replaces is deposed in the same stroke, so
    /// a create that leaves nothing behind leaves the old object current.
    async fn keep(
        &self,
        instance: &Instance<'_>,
        index: usize,
        stored: StoredObject,
    ) -> Result<(), Diagnostics> {
        let creates_first = match self.plan.changes[index].action {
            Action::CreateThenDelete | Action::CreateThenForget => {
                !self.operations.reprieves.is_kept(index)
            }
            _ => self.reversals.has(index),
        };
        let commit = self.commit(instance, |objects| {
            if creates_first {
                self.deposed
                    .borrow_mut()
                    .extend(objects.depose().map(|key| (index, key)));
            }
            objects.current = Some(Arc::new(stored));
        });
        Ok(commit.await?)
    }
}
