//! A type of backend with the values of its arguments, from wherever they come.

use std::collections::BTreeMap;
use std::sync::Arc;

use firma_install::Locations;
use firma_lang::evaluate_constant;
use firma_syntax::{Body, Diagnostic, Diagnostics, Expected, SourceFile, Span};
use firma_value::schema::{Attribute, Block, Member, NestedType};
use firma_value::{Type, Value, convert, json};
use serde::{Deserialize, Serialize};

use crate::arguments::Arguments;
use crate::backend::Holder;
use crate::kind::{self, Kind};
use crate::local;

/// Says which backend to use. It may hold secrets, and may still lack required arguments.
#[derive(Clone, Serialize, Deserialize)]
#[serde(try_from = "Stored", into = "Stored")]
pub struct Settings {
    kind: &'static Kind,
    schema: Block,
    values: Value,
}

/// Values of arguments, by name.
pub type Computed = BTreeMap<Arc<str>, Value>;

/// The form that `.terraform/terraform.tfstate` has.
#[derive(Serialize, Deserialize)]
struct Stored {
    #[serde(rename = "type")]
    type_name: String,
    #[serde(default)]
    config: serde_json::Value,
}

impl Settings {
    fn unset(kind: &'static Kind) -> Self {
        let schema = (kind.schema)();
        Self {
            kind,
            values: schema.empty_value(),
            schema,
        }
    }

    /// What a `backend` block says, given the values of the arguments that are not constants.
    pub fn of_block(
        block: &firma_config::Backend,
        computed: &Computed,
    ) -> Result<Self, Diagnostics> {
        let mut settings = Self::unset(kind::of_block(block)?);
        settings.set_body(&block.body, computed)?;
        Ok(settings)
    }

    /// What an object or a map says, or null. The error is a sentence.
    pub(crate) fn of_value(type_name: &str, config: &Value) -> Result<Self, String> {
        let mut settings = Self::unset(kind::named(type_name)?);
        if !config.is_null() && config.entries().is_none() {
            return Err("The configuration of a backend must be an object.".into());
        }
        for (name, value) in config.entries().into_iter().flatten() {
            // OpenTofu records arguments of its own, as null.
            if !value.is_null() {
                settings.set(name, value)?;
            }
        }
        Ok(settings)
    }

    /// Sets the arguments in `body`, as of a file of `-backend-config`.
    pub fn set_all(&mut self, body: &Body) -> Result<(), Diagnostics> {
        self.set_body(body, &Computed::new())
    }

    fn set_body(&mut self, body: &Body, computed: &Computed) -> Result<(), Diagnostics> {
        let mut diagnostics = Diagnostics::new();
        let schema = self.schema.clone();
        for (name, value, span) in members(body, &schema, "", computed, &mut diagnostics) {
            let set = self.set(&name, &value);
            diagnostics.take(set.map_err(|reason| invalid(reason).at(&span)));
        }
        diagnostics.into_result(())
    }

    /// Sets an argument from the command line or a prompt. `text` is an expression unless the
    /// argument is a string, a number or a bool.
    pub fn set_text(&mut self, name: &str, text: &str) -> Result<(), Diagnostics> {
        let value = match self.schema.attributes().get(name) {
            Some(attribute) if !attribute.ty.is_primitive() => {
                let file = SourceFile::new(format!("-backend-config={name}=..."), text);
                let parsed = firma_syntax::parse_expression(&file);
                // Those errors quote the text, which may be a secret.
                let value = parsed.and_then(|expr| evaluate_constant(&expr));
                value.map_err(|_| invalid(format!("{name:?} needs a constant expression.")))?
            }
            _ => Value::string(text),
        };
        self.set(name, &value).map_err(|reason| {
            let names = self.schema.attributes().keys();
            match self.schema.member(name) {
                Some(_) => invalid(reason).into(),
                None => invalid(reason).suggesting(name, names).into(),
            }
        })
    }

    fn set(&mut self, name: &str, value: &Value) -> Result<(), String> {
        let type_name = self.kind.name;
        let unknown = |name| format!("The backend {type_name:?} has no argument {name:?}.");
        let (attribute, value) = match self.schema.member(name) {
            Some(Member::Attribute(attribute)) => (attribute.clone(), value),
            Some(Member::Block(nested)) => {
                let (nesting, block) = (nested.nesting, nested.block.clone());
                // OpenTofu's record, and old configurations, have a block as a list of one.
                let value = match value.elements() {
                    Some([]) => return Ok(()),
                    Some([only]) => only,
                    _ => value,
                };
                (Attribute::nested(NestedType { nesting, block }), value)
            }
            None => return Err(unknown(name.to_owned())),
        };
        if let Some(inner) = stray_argument(&attribute, value) {
            return Err(unknown(format!("{name}.{inner}")));
        }
        let value = convert(value, &attribute.constraint())
            .map_err(|error| format!("The value of {name:?} is unsuitable: {error}."))?;
        if let Some(values) = self.values.with_attribute(name, value) {
            self.values = values;
        }
        Ok(())
    }

    /// The type of backend, such as `s3`.
    pub fn type_name(&self) -> &'static str {
        self.kind.name
    }

    /// Whether they are those of a `cloud` block.
    pub fn is_cloud(&self) -> bool {
        self.kind.name == firma_config::Backend::CLOUD
    }

    /// The required arguments that have no value.
    pub fn missing(&self) -> Vec<Arc<str>> {
        let attributes = self.schema.attributes().iter();
        let required = attributes.filter_map(|(name, it)| it.required.then_some(name));
        let missing = required.filter(|name| self.lacks(name));
        missing.cloned().collect()
    }

    /// The argument that says which state is meant, if it has no value. People often leave it to
    /// `-backend-config`, so its default may be the wrong state.
    pub fn unnamed_state(&self) -> Option<&'static str> {
        Some(self.kind.names_state).filter(|name| self.lacks(name))
    }

    /// These settings for a run that must not even create what holds the states.
    #[must_use]
    pub fn creating_nothing(mut self) -> Self {
        // The backends that lack this argument create nothing when they connect.
        let _ = self.set("skip_table_creation", &Value::bool(true));
        self
    }

    /// The checksum by which Terraform notices that a `backend` block has changed.
    pub fn checksum(&self) -> u64 {
        let whole = Value::tuple([Value::string(self.kind.name), self.shared_values()]);
        crc32fast::hash(whole.spelling().as_bytes()).into()
    }

    /// What these settings have for the computed arguments of `block`.
    pub fn values_for(&self, block: &firma_config::Backend) -> Computed {
        let names = block.computed().into_iter().map(|argument| argument.name);
        let value = |name: &str| {
            let found = name
                .split('.')
                .try_fold(&self.values, |outer, name| outer.get(name));
            found.cloned().unwrap_or(Value::null(Type::Dynamic))
        };
        names.map(|name| (name.clone(), value(&name))).collect()
    }

    /// The values, less the unset arguments that Terraform does not know.
    fn shared_values(&self) -> Value {
        let entries = self.values.entries().into_iter().flatten();
        let kept = entries
            .filter(|(name, it)| !it.is_null() || !self.kind.of_opentofu.contains(&&***name));
        Value::object(kept.map(|(name, it)| (name.clone(), it.clone())))
    }

    pub(crate) fn prepare(&self, locations: &Locations) -> std::io::Result<Holder> {
        let arguments = Arguments {
            values: &self.values,
            environment: &locations.environment,
        };
        (self.kind.prepare)(arguments, locations)
    }

    /// An empty string counts as unset.
    fn lacks(&self, name: &str) -> bool {
        let text = self.values.get(name).and_then(Value::as_str);
        text.is_none_or(str::is_empty)
    }
}

/// The arguments and the nested blocks in `body`, each with its value and its place. Their names
/// in `computed` start with `prefix`.
fn members(
    body: &Body,
    schema: &Block,
    prefix: &str,
    computed: &Computed,
    diagnostics: &mut Diagnostics,
) -> Vec<(Arc<str>, Value, Span)> {
    let names = Vec::from_iter(schema.attributes().keys().map(|it| &**it));
    let blocks = Vec::from_iter(schema.blocks().keys().map(|it| (&**it, &[][..])));
    let expected = Expected {
        optional: &names,
        blocks: &blocks,
        ..Expected::NOTHING
    };
    let content = body.content(&expected, diagnostics);
    let known = |name: &str| computed.get(&*format!("{prefix}{name}")).cloned();
    let mut found = Vec::new();
    for firma_syntax::Attribute { name, expr, .. } in &content.attributes {
        let value = known(name).map_or_else(|| evaluate_constant(&expr.literally()), Ok);
        found.extend((diagnostics.take(value)).map(|it| (name.clone(), it, expr.span.clone())));
    }
    for (name, nested) in schema.blocks() {
        let mut written = content.blocks_of(name);
        if let Some(block) = written.next() {
            // In JSON, a block with a computed argument is computed whole.
            let value = known(name).unwrap_or_else(|| {
                let prefix = format!("{prefix}{name}.");
                let inner = members(&block.body, &nested.block, &prefix, computed, diagnostics);
                Value::object(inner.into_iter().map(|(name, value, _)| (name, value)))
            });
            found.push((name.clone(), value, block.span.clone()));
        }
        let repeated = || invalid(format!("Only one {name} block is allowed."));
        diagnostics.extend(written.map(|block| repeated().at(&block.span)));
    }
    found
}

/// A nested argument that is set and that the schema lacks. Conversion would drop it.
fn stray_argument<'a>(attribute: &Attribute, value: &'a Value) -> Option<&'a str> {
    let schema = &attribute.nested.as_ref()?.block;
    let mut entries = value.entries()?.iter();
    let (name, _) = entries.find(|(name, it)| !it.is_null() && schema.member(name).is_none())?;
    Some(name)
}

pub(crate) fn invalid(reason: String) -> Diagnostic {
    Diagnostic::error("Invalid backend configuration", reason)
}

/// What a configuration with no `backend` block uses.
impl Default for Settings {
    fn default() -> Self {
        Self::unset(&local::KIND)
    }
}

impl PartialEq for Settings {
    fn eq(&self, other: &Self) -> bool {
        self.kind.name == other.kind.name && self.values == other.values
    }
}

/// The schema's type, if an argument may have any type, which the record then gives beside it.
fn own_types(schema: &Block) -> Option<&Type> {
    Some(schema.implied_type()).filter(|it| it.has_dynamic())
}

impl TryFrom<Stored> for Settings {
    type Error = String;

    fn try_from(Stored { type_name, config }: Stored) -> Result<Self, String> {
        let (text, schema) = (config.to_string(), (kind::named(&type_name)?.schema)());
        let typed = own_types(&schema).and_then(|ty| json::decode(&text, ty).ok());
        let config = typed.map_or_else(|| json::decode_implied(&text), Ok);
        Self::of_value(&type_name, &config.map_err(|it| it.to_string())?)
    }
}

impl From<Settings> for Stored {
    fn from(settings: Settings) -> Self {
        let text = match own_types(&settings.schema) {
            Some(ty) => json::encode(&settings.values, ty).ok(),
            None => json::encode_plain(&settings.shared_values()).ok(),
        };
        Self {
            type_name: settings.kind.name.into(),
            // Constants have no unknown and no mark, and so always encode.
            config: text
                .and_then(|text| serde_json::from_str(&text).ok())
                .unwrap_or_default(),
        }
    }
}
