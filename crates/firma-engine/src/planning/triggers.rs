//! `replace_triggered_by`.

use firma_config::address::{AbsResource, InstanceKey};
use firma_config::{Trigger, TriggerStep};
use firma_syntax::{Diagnostic, Diagnostics, Expr};
use firma_value::{Path, Step};

use super::Planner;
use crate::Action;
use crate::eval::Place;
use crate::graph::ResourceNode;

const SUMMARY: &str = "Invalid replace_triggered_by expression";

impl Planner<'_> {
    /// Whether something that the block's triggers name is planned to be updated or replaced.
    pub(super) fn is_triggered(
        &self,
        resource: &ResourceNode,
        place: &Place<'_>,
    ) -> Result<bool, Diagnostics> {
        let mut triggers = resource.block.lifecycle.replace_triggered_by.iter();
        triggers.try_fold(false, |fired, trigger| {
            Ok(self.fires(trigger, place)? || fired)
        })
    }

    fn fires(&self, trigger: &Trigger, place: &Place<'_>) -> Result<bool, Diagnostics> {
        let resource = AbsResource {
            module: place.frame.address.clone(),
            resource: trigger.resource.clone(),
        };
        if trigger.key.is_none() && trigger.path.is_empty() {
            return Ok(self.updated.borrow().contains(&resource));
        }
        let key = trigger
            .key
            .as_ref()
            .map(|expr| key(expr, place))
            .transpose()?;
        let address = resource.instance(key);
        let changes = self.changes.borrow();
        let Some(change) = changes.get(&(address.clone(), None)) else {
            if self.bystanders.borrow().contains_key(&address) {
                return Ok(false);
            }
            let detail = format!("The configuration declares no instance {address}.");
            return Err(Diagnostic::error(SUMMARY, detail).at(&trigger.span).into());
        };
        if change.action != Action::Update && !change.action.is_replace() {
            return Ok(false);
        }
        let path = path(trigger, place)?;
        let (before, after) = (change.before.unmarked(), change.after.unmarked());
        Ok(path.is_empty() || before.at(&path) != after.at(&path))
    }
}

fn path(trigger: &Trigger, place: &Place<'_>) -> Result<Path, Diagnostics> {
    let step = |step: &TriggerStep| match step {
        TriggerStep::Attribute(name) => Ok(Step::Attribute(name.clone())),
        TriggerStep::Index(expr) => key(expr, place).map(|key| match key {
            InstanceKey::Int(index) => Step::Index(index),
            InstanceKey::Str(key) => Step::Key(key),
        }),
    };
    trigger.path.iter().map(step).collect()
}

fn key(expr: &Expr, place: &Place<'_>) -> Result<InstanceKey, Diagnostics> {
    let value = place.evaluate(expr)?;
    let index = value.as_number().and_then(|number| number.to_usize());
    let text = value.as_shared_str().cloned();
    let key = index.map(InstanceKey::Int).or(text.map(InstanceKey::Str));
    key.filter(|_| !value.is_marked()).ok_or_else(|| {
        let detail =
            "A key here must be a string or a whole number that is known, and not sensitive.";
        Diagnostic::error(SUMMARY, detail).at(&expr.span).into()
    })
}
