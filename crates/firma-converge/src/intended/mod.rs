//! The object that a write was meant to leave, and its form in the journal.

pub(crate) mod secrets;
pub(crate) mod write_only;

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use firma_journal::Values;
use firma_provider::{
    ApplyRequest, Complaint, Complaints, Object, RawAttributes, RawIdentity, UpgradeRequest,
};
use firma_value::{Path, Type, Value, json};
use serde_json::value::RawValue;

use crate::call::Call;
use crate::values::id::id_of;
use crate::values::likeness::known_from;
use crate::values::words::mentions;

#[derive(Clone)]
pub(crate) struct Intended {
    /// What a read starts from. It has no unknowns, which crash providers.
    pub(crate) object: Object,
    pub(crate) config: Value,
    /// What the configuration makes sensitive.
    pub(crate) sensitive_paths: Vec<Path>,
}

impl Intended {
    pub(crate) fn of(call: &Call, request: ApplyRequest) -> Self {
        let identity = request
            .planned
            .identity
            .iter()
            .chain(&request.prior.identity);
        let value = known_from(&request.planned.value, &request.prior.value);
        Self {
            object: Object {
                value: write_only::flagged(call.block(), call.habits, request.config, value),
                private: request.planned.private.clone(),
                identity: identity.into_iter().find(|i| i.is_wholly_known()).cloned(),
            },
            config: request.config.clone(),
            sensitive_paths: call.operation.sensitive_paths().to_vec(),
        }
    }

    /// What reads start from, once a write has been answered with `answer`.
    ///
    /// A read leaves alone what the cloud does not return, such as a password. After a create that
    /// must be the planned value. After an update it is the prior one, so that only the cloud can
    /// confirm the change.
    pub(crate) fn after(call: &Call, request: ApplyRequest, answer: &Object) -> Self {
        let mut intended = Self::of(call, request);
        let prior = request.prior;
        if !answer.value.is_null() {
            intended.object = answer.clone();
            intended.object.value = with_prior_arguments(call, &answer.value, &prior.value);
        } else if !prior.value.is_null() {
            intended.object = prior.clone();
        }
        intended
    }

    /// Its form in the journal, without write-only values.
    pub(crate) fn store(&self, call: &Call) -> Result<Values, Complaint> {
        let block = call.block();
        let encode_object = |value| encode(&block.without_write_only(value), block.implied_type());
        let identity = self
            .object
            .identity
            .as_ref()
            .zip(call.schemas.identity(call.type_name));
        let identity =
            identity.map(|(value, schema)| Ok((schema.version, encode(value, &schema.ty)?)));
        Ok(Values {
            schema_version: call.schema.version,
            object: encode_object(&self.object.value)?,
            config: encode_object(&self.config.unknown_as_null())?,
            private: BASE64_STANDARD.encode(&self.object.private),
            identity: identity.transpose()?,
            sensitive_paths: self.sensitive_paths.clone(),
            write_only: write_only::set_in(block, &self.config),
        })
    }

    /// Reads it back, under the schema of today's provider.
    pub(crate) async fn restore(call: &Call<'_>, values: &Values) -> Result<Self, Complaints> {
        let private = BASE64_STANDARD.decode(&values.private).map_err(unusable)?;
        let upgrade = async |json: &RawValue, identity| {
            let request = UpgradeRequest {
                type_name: call.type_name,
                schema_version: values.schema_version,
                attributes: RawAttributes::Json(json.get()),
                private: &private,
                identity,
            };
            let reply = call.provider.upgrade(request).await;
            reply.value.ok_or(reply.complaints)
        };
        let identity = values.identity.as_ref().map(|(version, json)| RawIdentity {
            schema_version: *version,
            json: json.get(),
        });
        // An upgrade is meant for objects, and may add defaults that the configuration lacked.
        let as_stored = json::decode(values.config.get(), call.block().implied_type()).ok();
        let config = match as_stored.filter(|_| values.schema_version == call.schema.version) {
            Some(config) => config,
            None => upgrade(&values.config, None).await?.value,
        };
        Ok(Self {
            object: upgrade(&values.object, identity).await?,
            config: write_only::as_unknown(&config, &values.write_only),
            sensitive_paths: values.sensitive_paths.clone(),
        })
    }
}

/// `answer` with no unknowns, and with the arguments of `prior` if there is one. A new id stays,
/// and so does an argument that is part of it.
pub(crate) fn with_prior_arguments(call: &Call, answer: &Value, prior: &Value) -> Value {
    let new_id = id_of(answer).filter(|id| id_of(prior) != Some(id));
    let mut object = answer.unknown_as_null();
    for (name, old) in prior.entries().into_iter().flatten() {
        let attribute = call.block().attributes().get(name);
        let is_argument = attribute.is_none_or(|it| it.required || it.optional);
        let new = answer.get(name).and_then(Value::as_str);
        let is_key = new_id.zip(new).is_some_and(|(id, new)| mentions(id, new));
        if is_argument && !is_key {
            object = object.with_attribute(name, old.clone()).unwrap_or(object);
        }
    }
    object
}

fn encode(value: &Value, ty: &Type) -> Result<Box<RawValue>, Complaint> {
    RawValue::from_string(json::encode(value, ty).map_err(unusable)?).map_err(unusable)
}

fn unusable(error: impl ToString) -> Complaint {
    Complaint::error(
        "Failed to convert the journal's record of a write",
        error.to_string(),
    )
}
