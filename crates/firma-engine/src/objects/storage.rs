//! Between objects as providers describe them and as a state holds them.

use std::collections::BTreeMap;

use firma_config::address::{Mode, ProviderConfig, ProviderSource, ResourceInstance};
use firma_provider::{MoveRequest, Object, RawAttributes, RawIdentity, UpgradeRequest, contract};
use firma_state::{Attributes, JsonText, State, StoredObject};
use firma_syntax::{Diagnostic, Diagnostics};
use firma_value::{Marks, PathError, Value, json};

use super::instance::{Instance, Known};
use crate::plan::Identities;

/// Has the provider read a stored object, whatever schema it was written under.
pub(crate) async fn upgrade(
    instance: &Instance<'_>,
    stored: &StoredObject,
) -> Result<Known, Diagnostics> {
    let request = raw(instance.type_name(), stored);
    let mut object = instance.accept(instance.client().upgrade(request).await)?;
    if object.value.is_null() || !object.value.is_wholly_known() {
        let detail = "The provider did not return a whole object for the stored one.";
        return instance.fail("Invalid resource state upgrade", detail);
    }
    object.value = contract::normalize_legacy(instance.layout(), &object.value);
    Ok(instance.known(object, &stored.sensitive_paths))
}

/// Has the provider convert an object that was stored at `from` by the provider `source`.
pub(crate) async fn convert(
    instance: &Instance<'_>,
    from: &ResourceInstance,
    source: &ProviderSource,
    stored: &StoredObject,
) -> Result<StoredObject, Diagnostics> {
    let request = MoveRequest {
        type_name: instance.type_name(),
        source,
        stored: raw(&from.resource.type_name, stored),
    };
    let object = instance.accept(instance.client().move_object(request).await)?;
    if object.value.is_null() || !object.value.is_wholly_known() {
        let detail = format!("The provider did not return a whole object for that of {from}.");
        return instance.fail("Provider returned invalid value", &detail);
    }
    let known = instance.known(object, &stored.sensitive_paths);
    Ok(restore(instance, &known, stored)?)
}

/// The object of a plan's prior state, which is under the current schemas and has `value`.
pub(crate) fn recall(
    instance: &Instance<'_>,
    stored: &StoredObject,
    value: &Value,
) -> Result<Known, Diagnostic> {
    let schema = instance.server.schema.identity(instance.type_name());
    let identity = stored.identity.as_ref().zip(schema);
    let identity = identity.map(|(text, schema)| json::decode(text.as_str(), &schema.ty));
    let object = Object {
        value: value.unmarked(),
        private: stored.private.clone(),
        identity: identity
            .transpose()
            .map_err(|error| unfit(instance, &error))?,
    };
    instance.secrets.note(value, Marks::SENSITIVE);
    let value = value.clone();
    Ok(Known { object, value })
}

/// `known` for a state, with what the instance's block says of it.
pub(crate) fn store(instance: &Instance<'_>, known: &Known) -> Result<StoredObject, Diagnostic> {
    let refuse = |error| unfit(instance, &error);
    let mut stored = StoredObject::encode(&known.value, &instance.schema).map_err(refuse)?;
    stored.private.clone_from(&known.object.private);
    let schema = instance.server.schema.identity(instance.type_name());
    if let Some((identity, schema)) = known.object.identity.as_ref().zip(schema) {
        stored.identity = Some(JsonText::encode(identity, &schema.ty).map_err(refuse)?);
        stored.identity_schema_version = schema.version;
    }
    if let (Some(resource), Mode::Managed) = (instance.resource, instance.address.resource.mode) {
        stored.dependencies = resource.dependencies.clone();
        stored.create_before_destroy = instance.creates_first();
        stored.skip_destroy = instance.skips_destroy();
    }
    Ok(stored)
}

/// `known` as a newer description of the object `stored`, whose standing it keeps.
pub(crate) fn restore(
    instance: &Instance<'_>,
    known: &Known,
    stored: &StoredObject,
) -> Result<StoredObject, Diagnostic> {
    Ok(StoredObject {
        dependencies: stored.dependencies.clone(),
        tainted: stored.tainted,
        create_before_destroy: stored.create_before_destroy,
        skip_destroy: stored.skip_destroy,
        ..store(instance, known)?
    })
}

/// The identities of the two sides of a change.
pub(crate) fn identities(
    instance: &Instance<'_>,
    before: Option<&Known>,
    after: Option<&Known>,
) -> Identities {
    let schema = instance.server.schema.identity(instance.type_name());
    let of = |side: Option<&Known>| side?.object.identity.clone();
    Identities {
        schema_version: schema.map_or(0, |it| it.version),
        before: of(before),
        after: of(after),
    }
}

fn unfit(instance: &Instance<'_>, error: &PathError) -> Diagnostic {
    let detail = format!("The object does not fit its provider's schema: {error}.");
    instance.error("Invalid object in state", detail)
}

/// Whether `value` is, or has among its parts, a number that the JSON of a state cannot hold.
pub(super) fn has_infinity(value: &Value) -> bool {
    value.as_number().is_some_and(|it| it.is_infinite())
        || value.children().iter().any(has_infinity)
}

/// A stored object as its provider takes it.
fn raw<'a>(type_name: &'a str, stored: &'a StoredObject) -> UpgradeRequest<'a> {
    UpgradeRequest {
        type_name,
        schema_version: stored.schema_version,
        attributes: match &stored.attributes {
            Attributes::Json(text) => RawAttributes::Json(text.as_str()),
            Attributes::Flatmap(map) => RawAttributes::Flatmap(map),
        },
        private: &stored.private,
        identity: stored.identity.as_ref().map(|identity| RawIdentity {
            schema_version: stored.identity_schema_version,
            json: identity.as_str(),
        }),
    }
}

/// The registries by which a state names its providers, so that it keeps them.
pub(crate) struct RegistryNames(BTreeMap<ProviderSource, ProviderSource>);

impl RegistryNames {
    pub(crate) fn of(state: &State) -> Self {
        let sources = state.resources.values().map(|it| &it.provider.source);
        let foreign = sources.map(|source| (source.canonical(), source.clone()));
        // A name with a legacy namespace is rewritten, as Terraform does.
        let foreign = foreign.filter(|(usual, it)| usual != it && usual.namespace == it.namespace);
        Self(foreign.collect())
    }

    /// `provider` as the state writes it.
    pub(crate) fn as_stored(&self, provider: &ProviderConfig) -> ProviderConfig {
        let source = self
            .0
            .get(&provider.source)
            .unwrap_or(&provider.source)
            .clone();
        ProviderConfig {
            source,
            ..provider.clone()
        }
    }
}
