//! The resource `terraform_data`.

use firma_config::address::Mode;
use firma_value::schema::Block;
use firma_value::{Path, Type, Value, json};

use super::{Builtin, DATA, store, supported};
use crate::{
    ApplyRequest, Complaint, MoveRequest, Object, PlanRequest, Planned, RawAttributes,
    UpgradeRequest,
};

/// The attributes of a `terraform_data`.
pub(super) struct Data {
    id: Value,
    input: Value,
    output: Value,
    store: Value,
    triggers_replace: Value,
}

impl Data {
    pub(super) fn of(object: &Value) -> Self {
        let get = |name, ty| object.get(name).cloned().unwrap_or(Value::null(ty));
        Self {
            id: get("id", Type::String),
            input: get("input", Type::Dynamic),
            output: get("output", Type::Dynamic),
            store: get(store::NAME, Type::Dynamic),
            triggers_replace: get("triggers_replace", Type::Dynamic),
        }
    }

    pub(super) fn into_object(self, block: &Block) -> Object {
        let store = block
            .blocks()
            .get(store::NAME)
            .map(|nested| match self.store.is_null() {
                true => nested.empty_value(),
                false => self.store,
            });
        let parts = [self.id, self.input, self.output].into_iter().chain(store);
        Object::new(block.object(parts.chain([self.triggers_replace]).collect()))
    }
}

impl Builtin {
    pub(super) fn decode_stored(&self, request: UpgradeRequest<'_>) -> Result<Object, Complaint> {
        supported(Mode::Managed, request.type_name)?;
        let invalid = |reason: &dyn std::fmt::Display| {
            Complaint::error(
                "Invalid resource state",
                format!("The stored {DATA} cannot be read: {reason}."),
            )
        };
        match request.attributes {
            _ if request.schema_version > 0 => Err(invalid(&"a newer program wrote it")),
            RawAttributes::Flatmap(_) => Err(invalid(&"its attributes are not JSON")),
            RawAttributes::Json(text) => json::decode(text, self.data.implied_type())
                .map(Object::new)
                .or_else(|_| {
                    // A query loads its schemas before the state, which may have the attribute
                    // `store` though the block is not on offer.
                    let wider = Self::with_stores(true).data;
                    let object = json::decode(text, wider.implied_type());
                    object.map(|it| Data::of(&it).into_object(&self.data))
                })
                .map_err(|error| invalid(&error)),
        }
    }

    /// A `null_resource` keeps its id, and its triggers become `triggers_replace`.
    pub(super) fn convert_null_resource(
        &self,
        request: MoveRequest<'_>,
    ) -> Result<Object, Complaint> {
        supported(Mode::Managed, request.type_name)?;
        let (source, stored) = (request.source, request.stored);
        let refusal = |summary| {
            Complaint::error(
                summary,
                "terraform_data takes only a null_resource of hashicorp/null.",
            )
        };
        if (&*source.namespace, &*source.name) != ("hashicorp", "null") {
            return Err(refusal("Unsupported source provider for move operation"));
        }
        let ("null_resource", RawAttributes::Json(text)) = (stored.type_name, stored.attributes)
        else {
            return Err(refusal(
                "Unsupported source resource type for move operation",
            ));
        };
        let ty = Type::object([("id", Type::String), ("triggers", Type::map(Type::String))]);
        let old = json::decode(text, &ty).map_err(|error| {
            let detail = format!("The stored null_resource cannot be read: {error}.");
            Complaint::error("Invalid resource state", detail)
        })?;
        let mut data = Data::of(&old);
        // An object, since that is what the braces in the new block will give.
        if let Some(triggers) = old.get("triggers").and_then(Value::entries) {
            let entries = triggers.iter().map(|(key, it)| (key.clone(), it.clone()));
            data.triggers_replace = Value::object(entries);
        }
        Ok(data.into_object(&self.data))
    }

    pub(super) fn plan_data(&self, request: PlanRequest<'_>) -> Result<Planned, Complaint> {
        supported(Mode::Managed, request.type_name)?;
        let mut plan = Planned {
            object: Object::new(request.proposed.clone()),
            requires_replace: Vec::new(),
            legacy: false,
        };
        if request.proposed.is_null() {
            return Ok(plan);
        }
        let (prior, mut data) = (Data::of(&request.prior.value), Data::of(request.proposed));
        let creating = request.prior.value.is_null();
        let replacing = !creating && prior.triggers_replace != data.triggers_replace;
        let future_output = Value::unknown(data.input.ty().clone());
        if creating || replacing {
            data.id = Value::unknown(Type::String).not_null();
            data.output = if data.input.is_null() {
                Value::null(Type::Dynamic)
            } else {
                future_output
            };
        } else if prior.input != data.input {
            // Unknown even if the input becomes null, as in Terraform.
            data.output = future_output;
        }
        plan.requires_replace
            .extend(replacing.then(|| Path::attribute("triggers_replace")));
        let (store, replaces) = store::plan(&prior.store, &data.store)?;
        data.store = store;
        plan.requires_replace
            .extend(replaces.then(|| store::path("input")));
        plan.object = data.into_object(&self.data);
        Ok(plan)
    }

    pub(super) fn apply_data(&self, request: ApplyRequest<'_>) -> Result<Object, Complaint> {
        supported(Mode::Managed, request.type_name)?;
        if request.planned.value.is_null() {
            return Ok(request.planned.clone());
        }
        let mut data = Data::of(&request.planned.value);
        if data.output.is_unknown() {
            data.output = data.input.clone();
        }
        data.store = store::apply(&data.store, &Data::of(request.config).store);
        if data.id.is_unknown() {
            data.id = Value::string(random_id()?);
        }
        Ok(data.into_object(&self.data))
    }
}

/// 128 random bits, grouped like a UUID.
fn random_id() -> Result<String, Complaint> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes)
        .map_err(|error| Complaint::error("Failed to generate an id", error.to_string()))?;
    Ok(uuid::Uuid::from_bytes(bytes).to_string())
}

#[cfg(test)]
mod tests {
    use super::{Builtin, DATA, RawAttributes, UpgradeRequest};

    #[test]
    fn a_store_that_is_not_on_offer_is_left_out_and_no_other_attribute_is() {
        let decode = |text| {
            Builtin::new().decode_stored(UpgradeRequest {
                type_name: DATA,
                schema_version: 0,
                attributes: RawAttributes::Json(text),
                private: &[],
                identity: None,
            })
        };
        assert_eq!(
            decode(r#"{"id": "a", "store": null}"#).unwrap().value,
            decode(r#"{"id": "a"}"#).unwrap().value
        );
        assert!(decode(r#"{"id": "a", "other": null}"#).is_err());
    }
}
