//! Sends a create or an update, and holds its result to its plan.

use firma_provider::{ApplyRequest, Verdict, contract};
use firma_syntax::{Diagnostic, Diagnostics};
use firma_value::{Marks, Type, Value};

use super::call::Call;
use super::configuration::Configuration;
use super::instance::{Instance, Known};
use super::storage::has_infinity;
use super::violations::Violation;
use super::{unkept, violations};

/// Has the provider make a create or an update. There can be both an object and errors.
/// `own_part` takes out of an object what this write does not answer for.
pub(crate) async fn send(
    instance: &Instance<'_>,
    prior: &Known,
    config: &Configuration,
    planned: &Known,
    own_part: &dyn Fn(&Value) -> Value,
) -> (Known, Diagnostics) {
    // With ignore_changes, the plan can hold secrets that the configuration does not.
    let mut sensitive = planned.value.marked_paths(Marks::SENSITIVE);
    sensitive.extend(config.sensitive.iter().cloned());
    if planned.object.value.known_equal(&prior.object.value) == Some(true) {
        // Only what is sensitive has changed, and that is the state's business alone.
        return (
            instance.known(prior.object.clone(), &sensitive),
            Diagnostics::new(),
        );
    }
    let call = Call {
        sensitive_paths: &sensitive,
        own_part,
        ..Call::new(instance)
    };
    let request = ApplyRequest {
        type_name: instance.type_name(),
        prior: &prior.object,
        planned: &planned.object,
        config: &config.value,
    };
    let mut applied = instance.client().apply(&call, request).await;
    let mut errors = instance.heed(&applied.complaints).err().unwrap_or_default();

    let value = &mut applied.object.value;
    *value = own_part(value);
    if !value.is_wholly_known() {
        *value = value.unknown_as_null();
        errors.push(nulled(instance, "left a part of the object unknown"));
    }
    if has_infinity(value) {
        *value = value.transform(&mut |_, part| match part.as_number() {
            Some(number) if number.is_infinite() => Value::null(Type::Number),
            _ => part,
        });
        errors.push(nulled(instance, "put an infinite number into the object"));
    }
    if errors.has_errors() {
        // The object may still hold its old values.
        sensitive.extend(prior.value.marked_paths(Marks::SENSITIVE));
    } else if value.is_null() {
        errors.push(violations::absent(instance));
    } else if !applied.legacy && applied.verdict != Verdict::Repaired {
        let differences = contract::check_compatible(instance.layout(), &planned.value, value);
        errors.take(violations::refuse(
            instance,
            Violation::Result,
            &differences,
        ));
    }
    let result = instance.known(applied.object, &sensitive);
    if applied.legacy && !errors.has_errors() {
        unkept::warn_of_respellings(instance, &planned.value, &result.value);
    }
    (result, errors)
}

/// The error for a part of a result that no state can hold.
fn nulled(instance: &Instance<'_>, flaw: &str) -> Diagnostic {
    let detail = format!("The provider {flaw}. It is stored as null.");
    instance.error(
        "Provider returned invalid result object after apply",
        detail,
    )
}
