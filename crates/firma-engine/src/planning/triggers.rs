//! `replace_triggered_by`.

use firma_config::address::{AbsResource, InstanceKey, ResourceInstance};
use firma_config::{Trigger, TriggerStep};
use firma_syntax::{Diagnostic, Diagnostics, Expr};
use firma_value::{Path, Step, Type, Value};

use super::worksheet::Worksheet;
use crate::eval::{Scope, instance_key};
use crate::graph::{ResourceNode, unsupported_attribute};
use crate::objects::Declared;
use crate::plan::Action;

const SUMMARY: &str = "Invalid replace_triggered_by expression";

/// Whether something that the block's triggers name is planned to be updated or replaced, or was
/// so in a run that did not get to this instance.
pub(super) fn is_triggered(
    sheet: &Worksheet<'_>,
    declared: &Declared<'_>,
    has_object: bool,
) -> Result<bool, Diagnostics> {
    let (address, scope) = (&declared.instance.address, &declared.scope);
    let triggers = &declared.resource.block.lifecycle.replace_triggered_by;
    let mut fired = Vec::new();
    for trigger in triggers {
        fired.extend(fires(sheet, trigger, scope)?.then(|| named(trigger, scope)));
    }
    if has_object && !triggers.is_empty() && declared.instance.pass.settings.finishes {
        return Ok(owe(sheet, address, fired));
    }
    Ok(!fired.is_empty())
}

/// Remembers the replacement of an instance that waits, if the reason for it ends with this round.
pub(super) fn owe_while_waiting(
    sheet: &Worksheet<'_>,
    (resource, scope): (&ResourceNode, &Scope<'_>),
    address: &ResourceInstance,
) {
    if sheet.request.replaces(address) && !sheet.request.options.applies_at_once {
        let detail =
            format!("{address} waits for a later round, so this plan does not replace it.");
        let warning = Diagnostic::warning("A replacement waits", detail);
        (scope.eval).report([warning.hint("Give -replace to the next plan too.")]);
    }
    // A trigger that waits itself cannot be found, and fires in its own round.
    let triggers = resource.block.lifecycle.replace_triggered_by.iter();
    let fired = triggers.filter(|it| fires(sheet, it, scope).unwrap_or(false));
    owe(sheet, address, fired.map(|it| named(it, scope)).collect());
}

/// Warns of each trigger that is created beside an object which stays. As in Terraform it does not
/// fire, though a timer that has run out is planned in just this way.
pub(super) fn warn_of_new_triggers(sheet: &Worksheet<'_>, declared: &Declared<'_>) {
    let (instance, scope) = (&declared.instance, &declared.scope);
    let decisions = sheet.decisions.borrow();
    for trigger in &declared.resource.block.lifecycle.replace_triggered_by {
        let resource = named(trigger, scope);
        let is_new = match trigger.key.as_ref().map(|it| key(it, scope)) {
            None => decisions.added.contains(&resource),
            Some(key) => (key.ok())
                .and_then(|it| decisions.change_of(&resource.instance(Some(it))))
                .is_some_and(|it| it.action == Action::Create),
        };
        if is_new && instance.pass.settings.finishes {
            let detail = format!(
                "{resource} is created, and replace_triggered_by heeds only an update or a \
                 replacement. So {instance} is kept, and no later plan replaces it for this."
            );
            let warning = Diagnostic::warning("A new trigger replaces nothing", detail);
            let hint = format!("To replace it all the same, pass -replace='{instance}'.");
            (scope.eval).report([warning.at(&trigger.span).hint(hint)]);
        }
    }
}

/// Notes the replacement that `fired` or an earlier run asks for, and says whether there is one.
fn owe(sheet: &Worksheet<'_>, address: &ResourceInstance, fired: Vec<AbsResource>) -> bool {
    let triggers = match sheet.owed.contains(address) {
        true => Vec::new(),
        false if fired.is_empty() => return false,
        false => fired,
    };
    (sheet.decisions.borrow_mut().owed).insert(address.clone(), triggers);
    true
}

fn named(trigger: &Trigger, scope: &Scope<'_>) -> AbsResource {
    AbsResource {
        module: scope.frame.address.clone(),
        resource: trigger.resource.clone(),
    }
}

fn fires(sheet: &Worksheet<'_>, trigger: &Trigger, scope: &Scope<'_>) -> Result<bool, Diagnostics> {
    let resource = named(trigger, scope);
    let decisions = sheet.decisions.borrow();
    if trigger.key.is_none() && trigger.path.is_empty() {
        return Ok(decisions.updated.contains(&resource));
    }
    let key = trigger
        .key
        .as_ref()
        .map(|expr| key(expr, scope))
        .transpose()?;
    let address = resource.instance(key);
    let Some(change) = decisions.change_of(&address) else {
        // An instance that is on its way out fires nothing.
        let is_stored = sheet.state.view().instance(&address).is_some();
        if is_stored || decisions.bystanders.contains_key(&address) {
            return Ok(false);
        }
        let detail = format!("The configuration declares no instance {address}.");
        return Err(Diagnostic::error(SUMMARY, detail).at(&trigger.span).into());
    };
    if change.action != Action::Update && !change.action.is_replace() {
        return Ok(false);
    }
    let path = path(trigger, scope)?;
    check_attribute(trigger, &change.before)?;
    let (before, after) = (change.before.unmarked(), change.after.unmarked());
    if path.is_empty() || exactly_at(&before, &path) != exactly_at(&after, &path) {
        return Ok(true);
    }
    if before.at(&path) != after.at(&path) {
        let detail = "What it seems to name changes. But here, as in Terraform, only brackets \
                      reach into a map, and only a dot into an object.";
        let warning = Diagnostic::warning("This trigger never fires", detail);
        scope.eval.report([warning.at(&trigger.span)]);
    }
    Ok(false)
}

fn check_attribute(trigger: &Trigger, object: &Value) -> Result<(), Diagnostic> {
    match (trigger.path.first(), object.entries()) {
        (Some(TriggerStep::Attribute(name)), Some(all)) if all.get(name).is_none() => {
            let type_name = &trigger.resource.type_name;
            Err(unsupported_attribute(type_name, name, all.keys()).at(&trigger.span))
        }
        _ => Ok(()),
    }
}

/// The part at `path`, if each step is written as its container takes it.
fn exactly_at<'a>(value: &'a Value, path: &Path) -> Option<&'a Value> {
    path.steps()
        .iter()
        .try_fold(value, |outer, step| match (outer.ty(), step) {
            (Type::Object(_), Step::Key(_)) | (Type::Map(_), Step::Attribute(_)) => None,
            _ => outer.child(step),
        })
}

fn path(trigger: &Trigger, scope: &Scope<'_>) -> Result<Path, Diagnostics> {
    let step = |step: &TriggerStep| match step {
        TriggerStep::Attribute(name) => Ok(Step::Attribute(name.clone())),
        TriggerStep::Index(expr) => key(expr, scope).map(|key| match key {
            InstanceKey::Int(index) => Step::Index(index),
            InstanceKey::Str(key) => Step::Key(key),
        }),
    };
    trigger.path.iter().map(step).collect()
}

fn key(expr: &Expr, scope: &Scope<'_>) -> Result<InstanceKey, Diagnostics> {
    let value = scope.evaluate(expr)?;
    let key = instance_key(&value);
    key.filter(|_| !value.is_marked()).ok_or_else(|| {
        let detail =
            "A key here must be a string or a whole number that is known, and not sensitive.";
        Diagnostic::error(SUMMARY, detail).at(&expr.span).into()
    })
}
