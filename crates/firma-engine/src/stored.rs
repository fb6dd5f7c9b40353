//! Between objects as providers describe them and as a state holds them.

use std::collections::BTreeMap;

use firma_config::address::{Mode, ProviderConfig, ProviderSource};
use firma_provider::{Object, RawAttributes, RawIdentity, UpgradeRequest, contract};
use firma_state::{Attributes, JsonText, State, StoredObject};
use firma_syntax::{Diagnostic, Diagnostics};
use firma_value::{Marks, Path, PathError, Value, json};

use crate::Identities;
use crate::instance::Instance;

/// An object, or the lack of one, in the two forms in which it is needed.
#[derive(Clone)]
pub(crate) struct Known {
    /// For its provider.
    pub(crate) object: Object,
    /// For expressions and people: the same value, with marks.
    pub(crate) value: Value,
}

impl Known {
    /// The same object with other members in its collections.
    pub(crate) fn with_value(&self, value: Value) -> Self {
        let object = Object {
            value: value.unmarked(),
            ..self.object.clone()
        };
        Self { object, value }
    }
}

impl Instance<'_> {
    /// All that a plan or a state holds of an object passes here, so this is where the value of a
    /// write-only argument ends, even if a provider hands it back.
    pub(crate) fn known(&self, mut object: Object, sensitive: &[Path]) -> Known {
        object.value = self.layout().without_write_only(&object.value);
        let value = self.marked(&object.value, sensitive);
        Known { object, value }
    }

    pub(crate) fn nothing(&self) -> Known {
        self.known(Object::new(self.null()), &[])
    }

    /// Has the provider read a stored object, whatever schema it was written under.
    pub(crate) async fn upgrade(&self, stored: &StoredObject) -> Result<Known, Diagnostics> {
        let request = raw(self.type_name(), stored);
        let mut object = self.accept(self.client().upgrade(request).await)?;
        if object.value.is_null() || !object.value.is_wholly_known() {
            let detail = "The provider did not return a whole object for the stored one.";
            return Err(self.error("Invalid resource state upgrade", detail).into());
        }
        object.value = contract::normalize_legacy(self.layout(), &object.value);
        Ok(self.known(object, &stored.sensitive_paths))
    }

    /// The object of a plan's prior state, which is under the current schemas and has `value`.
    pub(crate) fn recall(&self, stored: &StoredObject, value: &Value) -> Result<Known, Diagnostic> {
        let schema = self.server.schema.identity(self.type_name());
        let identity = stored.identity.as_ref().zip(schema);
        let identity = identity.map(|(text, schema)| json::decode(text.as_str(), &schema.ty));
        let object = Object {
            value: value.unmarked(),
            private: stored.private.clone(),
            identity: identity.transpose().map_err(|error| self.unfit(&error))?,
        };
        self.secrets.note(value, Marks::SENSITIVE);
        let value = value.clone();
        Ok(Known { object, value })
    }

    /// `known` for a state, with what the instance's block says of it.
    pub(crate) fn store(&self, known: &Known) -> Result<StoredObject, Diagnostic> {
        let unfit = |error| self.unfit(&error);
        let mut stored = StoredObject::encode(&known.value, &self.schema).map_err(unfit)?;
        stored.private.clone_from(&known.object.private);
        let schema = self.server.schema.identity(self.type_name());
        if let Some((identity, schema)) = known.object.identity.as_ref().zip(schema) {
            stored.identity = Some(JsonText::encode(identity, &schema.ty).map_err(unfit)?);
            stored.identity_schema_version = schema.version;
        }
        if let (Some(resource), Mode::Managed) = (self.resource, self.address.resource.mode) {
            stored.dependencies = resource.dependencies.clone();
            stored.create_before_destroy = self.creates_first();
        }
        Ok(stored)
    }

    /// `known` as a newer description of the object `stored`, whose standing it keeps.
    pub(crate) fn restore(
        &self,
        known: &Known,
        stored: &StoredObject,
    ) -> Result<StoredObject, Diagnostic> {
        Ok(StoredObject {
            dependencies: stored.dependencies.clone(),
            tainted: stored.tainted,
            create_before_destroy: stored.create_before_destroy,
            ..self.store(known)?
        })
    }

    /// The identities of the two sides of a change.
    pub(crate) fn identities(&self, before: Option<&Known>, after: Option<&Known>) -> Identities {
        let schema = self.server.schema.identity(self.type_name());
        let of = |side: Option<&Known>| side?.object.identity.clone();
        Identities {
            schema_version: schema.map_or(0, |it| it.version),
            before: of(before),
            after: of(after),
        }
    }

    fn unfit(&self, error: &PathError) -> Diagnostic {
        let detail = format!("The object does not fit its provider's schema: {error}.");
        self.error("Invalid object in state", detail)
    }
}

/// Whether `value` is, or has among its parts, a number that the JSON of a state cannot hold.
pub(crate) fn has_infinity(value: &Value) -> bool {
    value.as_number().is_some_and(|it| it.is_infinite())
        || value.children().iter().any(has_infinity)
}

/// A stored object as its provider takes it.
pub(crate) fn raw<'a>(type_name: &'a str, stored: &'a StoredObject) -> UpgradeRequest<'a> {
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
pub(crate) struct Spelling(BTreeMap<ProviderSource, ProviderSource>);

impl Spelling {
    pub(crate) fn of(state: &State) -> Self {
        let sources = state.resources.values().map(|it| &it.provider.source);
        let foreign = sources.map(|source| (source.canonical(), source.clone()));
        // A name with a legacy namespace is rewritten, as Terraform does.
        let foreign = foreign.filter(|(usual, it)| usual != it && usual.namespace == it.namespace);
        Self(foreign.collect())
    }

    pub(crate) fn spell(&self, provider: &ProviderConfig) -> ProviderConfig {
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
