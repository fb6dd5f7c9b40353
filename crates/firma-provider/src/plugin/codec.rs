//! Values, paths and diagnostics, to and from their protocol messages.

use firma_config::address::{Mode, ProviderSource};
use firma_syntax::Severity;
use firma_value::schema::{Block, Schema};
use firma_value::{Path, PathError, Step, Type, Value, json, msgpack};

use super::wire::{self, DynamicValue, Selector};
use crate::debug::Hold;
use crate::{
    Complaint, Complaints, DebugLog, Deferral, IdentitySchema, Object, Operation, ProviderSchema,
};

/// Encodes and decodes the values of one type, or of the `provider` block.
///
/// Results are `Option`s because the fields of messages are.
pub(crate) struct Codec<'a> {
    source: &'a ProviderSource,
    type_name: &'a str,
    schema: &'a Schema,
    identity: Option<&'a IdentitySchema>,
    meta: Option<&'a Schema>,
    confidant: Option<Confidant<'a>>,
}

/// Tells a log the secrets that pass in one call.
struct Confidant<'a> {
    log: &'a DebugLog,
    /// Whether all of the answer is secret.
    is_ephemeral: bool,
    _hold: Option<Hold>,
}

impl<'a> Codec<'a> {
    pub(crate) fn for_provider(source: &'a ProviderSource, schemas: &'a ProviderSchema) -> Self {
        Self {
            source,
            type_name: "its configuration",
            schema: schemas.provider(),
            identity: None,
            meta: None,
            confidant: None,
        }
    }

    pub(crate) fn for_resource(
        source: &'a ProviderSource,
        schemas: &'a ProviderSchema,
        mode: Mode,
        type_name: &'a str,
    ) -> Result<Self, Complaint> {
        let schema = schemas
            .resource(mode, type_name)
            .map_err(|error| error.complaint(source, mode, type_name))?;
        Ok(Self {
            source,
            type_name,
            schema,
            identity: schemas.identity(type_name),
            meta: schemas.provider_meta().map(AsRef::as_ref),
            confidant: None,
        })
    }

    /// Tells `log` the secrets in each value. If an answer can bring a new one, the log's lines
    /// wait for as long as the codec lives.
    pub(crate) fn confiding_in(mut self, log: Option<&'a DebugLog>, mode: Mode) -> Self {
        let is_ephemeral = mode == Mode::Ephemeral;
        self.confidant = log.map(|log| Confidant {
            log,
            is_ephemeral,
            _hold: (is_ephemeral || self.schema.block.has_sensitive()).then(|| log.hold()),
        });
        self
    }

    pub(crate) fn block(&self) -> &Block {
        &self.schema.block
    }

    pub(crate) fn type_name(&self) -> String {
        self.type_name.to_owned()
    }

    pub(crate) fn encode(&self, value: &Value) -> Result<Option<DynamicValue>, Complaint> {
        if let Some(Confidant { log, .. }) = &self.confidant {
            log.confide(value, Some(&self.schema.block));
        }
        self.encode_as(value, self.schema.block.implied_type())
    }

    /// For reads: an unknown value crashes some providers there.
    pub(crate) fn encode_known(&self, value: &Value) -> Result<Option<DynamicValue>, Complaint> {
        if !value.is_wholly_known() {
            return Err(self.unfit(PathError::new("it is not wholly known")));
        }
        self.encode(value)
    }

    /// A provider that has a schema for it expects a value, if only a null one.
    pub(crate) fn encode_meta(
        &self,
        operation: &dyn Operation,
    ) -> Result<Option<DynamicValue>, Complaint> {
        let Some(ty) = self.meta.map(|meta| meta.block.implied_type()) else {
            return Ok(None);
        };
        self.encode_as(
            operation
                .provider_meta()
                .unwrap_or(&Value::null(ty.clone())),
            ty,
        )
    }

    pub(crate) fn encode_identity(
        &self,
        identity: Option<&Value>,
    ) -> Result<Option<wire::Identity>, Complaint> {
        match (identity, self.identity) {
            (None, _) => Ok(None),
            (Some(_), None) => Err(self.unfit(PathError::new("the type has no resource identity"))),
            (Some(identity), Some(schema)) => Ok(Some(wire::Identity {
                data: self.encode_as(identity, &schema.ty)?,
            })),
        }
    }

    pub(crate) fn decode(&self, encoded: Option<DynamicValue>) -> Result<Value, Complaint> {
        let value = self.decode_as(encoded, self.schema.block.implied_type())?;
        match &self.confidant {
            Some(it) if it.is_ephemeral => it.log.confide_all(&value),
            Some(it) => it.log.confide(&value, Some(&self.schema.block)),
            None => {}
        }
        Ok(value)
    }

    pub(crate) fn decode_identity(
        &self,
        identity: Option<wire::Identity>,
    ) -> Result<Option<Value>, Complaint> {
        let (Some(identity), Some(schema)) = (identity, self.identity) else {
            return Ok(None);
        };
        Ok(Some(self.decode_as(identity.data, &schema.ty)?).filter(|value| !value.is_null()))
    }

    pub(crate) fn decode_object(
        &self,
        value: Option<DynamicValue>,
        private: Vec<u8>,
        identity: Option<wire::Identity>,
    ) -> Result<Object, Complaint> {
        Ok(Object {
            value: self.decode(value)?,
            private,
            identity: self.decode_identity(identity)?,
        })
    }

    pub(crate) fn identity_version(&self) -> Option<u64> {
        self.identity.map(|identity| identity.version)
    }

    /// Providers cannot downgrade an object, and some would drop what they do not know.
    pub(crate) fn check_stored_version(&self, stored: u64) -> Result<(), Complaint> {
        if stored > self.schema.version {
            return Err(self.too_new("schema", stored, self.schema.version));
        }
        Ok(())
    }

    pub(crate) fn too_new(&self, kind: &str, stored: u64, current: u64) -> Complaint {
        let Self {
            source, type_name, ..
        } = self;
        Complaint::error(
            "Resource instance managed by newer provider version",
            format!(
                "The state holds this object under version {stored} of the {kind} of {type_name}, \
                 and the installed {source} knows only version {current}. Install the release \
                 that wrote the state, or a later one."
            ),
        )
    }

    /// The rest of a deferred response is a placeholder, and must not be taken for an answer.
    pub(crate) fn refuse_deferral(
        &self,
        deferred: Option<wire::Deferred>,
    ) -> Result<(), Complaint> {
        let deferral = deferred.map(|it| match it.reason {
            1 => Deferral::ArgumentsUnknown,
            2 => Deferral::ProviderUnknown,
            3 => Deferral::PrerequisiteAbsent,
            _ => Deferral::Unexplained,
        });
        deferral.map_or(Ok(()), |it| Err(it.complaint(self.source, self.type_name)))
    }

    fn encode_as(&self, value: &Value, ty: &Type) -> Result<Option<DynamicValue>, Complaint> {
        let msgpack = msgpack::encode(value, ty).map_err(|error| self.unfit(error))?;
        Ok(Some(DynamicValue {
            msgpack: msgpack.into(),
            ..Default::default()
        }))
    }

    fn decode_as(&self, encoded: Option<DynamicValue>, ty: &Type) -> Result<Value, Complaint> {
        decode(encoded, ty).map_err(|error| {
            let Self {
                source, type_name, ..
            } = self;
            let detail = format!(
                "A value for {type_name} does not fit the schema of provider {source}: {error}."
            );
            Complaint::error("Provider produced invalid object", detail)
        })
    }

    fn unfit(&self, error: PathError) -> Complaint {
        let Self {
            source, type_name, ..
        } = self;
        let detail =
            format!("A value for {type_name} cannot be sent to provider {source}: {error}.");
        Complaint {
            path: Some(error.path).filter(|path| !path.is_empty()),
            ..Complaint::error("Invalid value for provider", detail)
        }
    }
}

/// A value that is missing is null.
pub(crate) fn decode(encoded: Option<DynamicValue>, ty: &Type) -> Result<Value, PathError> {
    match encoded {
        Some(encoded) if !encoded.msgpack.is_empty() => msgpack::decode(&encoded.msgpack, ty),
        Some(encoded) if !encoded.json.is_empty() => str::from_utf8(&encoded.json)
            .map_err(|error| PathError::new(error.to_string()))
            .and_then(|text| json::decode(text, ty)),
        _ => Ok(Value::null(ty.clone())),
    }
}

/// A severity that firma does not know counts as an error. The words may quote any bytes that a
/// server sent.
pub(crate) fn complaints(diagnostics: &[wire::Diagnostic]) -> Complaints {
    let complaint = |diagnostic: &wire::Diagnostic| Complaint {
        severity: match diagnostic.severity {
            wire::WARNING => Severity::Warning,
            _ => Severity::Error,
        },
        summary: String::from_utf8_lossy(&diagnostic.summary).into_owned(),
        detail: String::from_utf8_lossy(&diagnostic.detail).into_owned(),
        path: diagnostic
            .attribute
            .as_ref()
            .map(path)
            .filter(|path| !path.is_empty()),
    };
    diagnostics.iter().map(complaint).collect()
}

/// Ends before a step that the protocol cannot express, such as one into a set.
pub(crate) fn path(path: &wire::AttributePath) -> Path {
    let step = |step: &wire::PathStep| match step.selector.as_ref()? {
        Selector::Attribute(name) => Some(Step::Attribute(name.as_str().into())),
        Selector::Key(key) => Some(Step::Key(key.as_str().into())),
        Selector::Index(index) => usize::try_from(*index).ok().map(Step::Index),
    };
    path.steps.iter().map_while(step).collect()
}
