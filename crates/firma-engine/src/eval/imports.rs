//! Checks and evaluates `import` blocks: which instance is to get which object.

use std::collections::BTreeMap;

use firma_config::address::{
    ConfigResource, InstanceKey, ModuleInstance, ModulePath, ResourceInstance,
};
use firma_config::{Config, Import, ImportSource, Repetition, TargetKey};
use firma_lang::Memo;
use firma_provider::IdentitySchema;
use firma_syntax::{Diagnostic, Diagnostics, Expr, Span};
use firma_value::schema::{Attribute, Block};
use firma_value::{Marks, Type, Value, View, convert};

use super::evaluation::Evaluation;
use super::expansion::{Iteration, instance_key};
use super::flaw::Flaw;
use super::scope::Scope;
use crate::graph::{ImportBlocks, ImportsInto, import_blocks};
use crate::providers::Server;

/// What the instances of one resource are to be imported from.
pub(crate) type WantedImports = BTreeMap<ResourceInstance, WantedImport>;

/// One object to import.
#[derive(Clone)]
pub(crate) struct WantedImport {
    /// An id, which is a string, or else an identity. It may be sensitive.
    pub(crate) key: Value,
    /// The `to` of its block, if a block asks for it.
    pub(crate) span: Option<Span>,
}

/// The error for an import into what the configuration does not declare.
pub(crate) fn missing_target(target: &impl std::fmt::Display, span: Option<&Span>) -> Diagnostic {
    let detail = format!("The configuration declares no {target} to import into.");
    let mut error = Diagnostic::error("Configuration for import target does not exist", detail);
    error.span = span.cloned();
    error
}

/// Reports all that is wrong with the blocks for any values. All else has been evaluated.
pub(crate) fn validate(eval: &Evaluation<'_>) {
    let root = &eval.surroundings.config;
    for (import, provider) in root.module.blockless_imports() {
        if let (None, Some(named)) = (eval.graph.provider(&provider), &import.provider) {
            let detail = format!("The root module has no provider {}.", named.local);
            let error = Diagnostic::error("Provider configuration not present", detail);
            eval.report([error.at(&named.span)]);
        }
    }
    let (can_evaluate, all) = (!eval.has_errors(), import_blocks(root));
    let homes = homes(eval, &all);
    for (target, imports) in &all {
        let misfits = imports
            .blocks
            .iter()
            .filter_map(|it| misfit(root, target, it));
        let mut errors: Diagnostics = misfits.collect();
        if let Some(resource) = eval.graph.resource_at(target)
            && can_evaluate
            && errors.is_empty()
        {
            for home in homes.get(imports.home).into_iter().flatten() {
                errors.take(wanted(eval, &resource.server, imports, home));
            }
        }
        eval.report(errors);
    }
}

/// The instances of the modules that have any of the blocks, but for those that a test overrides.
pub(crate) fn homes(
    eval: &Evaluation<'_>,
    all: &ImportBlocks<'_>,
) -> BTreeMap<ModulePath, Vec<ModuleInstance>> {
    let mut homes = BTreeMap::from_iter(all.values().map(|it| (it.home.clone(), Vec::new())));
    if !homes.is_empty() {
        for frame in eval.frames().iter().filter(|it| !eval.overrides(it)) {
            if let Some(instances) = homes.get_mut(&eval.graph.module(frame.module).path) {
                instances.push(frame.address.clone());
            }
        }
    }
    homes
}

/// What keeps an import from fitting the blocks on the way to its `target`.
fn misfit(root: &Config, target: &ConfigResource, import: &Import) -> Option<Diagnostic> {
    let to = &import.to;
    let Some(placed) = root.resource(target) else {
        // The block of a resource in the root module may be generated.
        return (!target.module.is_root()).then(|| missing_target(target, Some(&to.span)));
    };
    if let Some(named) = &import.provider
        && (!to.resource.module.is_root() || named.local != placed.block.provider.local)
    {
        let detail = format!("The block of {target} decides which provider imports it.");
        let error = Diagnostic::error("Invalid import provider argument", detail);
        return Some(error.at(&named.span).hint("Remove this argument."));
    }
    let detail = match (&placed.block.repetition, to.keys.last()?) {
        (Repetition::Count(_), None | Some(TargetKey::Literal(InstanceKey::Str(_)))) => {
            "has count, so its address needs an index"
        }
        (Repetition::ForEach(_), None | Some(TargetKey::Literal(InstanceKey::Int(_)))) => {
            "has for_each, so its address needs a string as key"
        }
        (Repetition::Single | Repetition::Enabled(_), Some(_)) => {
            "has neither count nor for_each, and so has no keys"
        }
        _ => return None,
    };
    let summary = "Invalid import 'to' expression";
    Some(Diagnostic::error(summary, format!("{target} {detail}.")).at(&to.span))
}

/// Evaluates the blocks for one resource, which `server` manages, in the instance `home` of their
/// module. What is not known is left out, if the terms allow that at all.
pub(crate) fn wanted(
    eval: &Evaluation<'_>,
    server: &Server,
    imports: &ImportsInto<'_>,
    home: &ModuleInstance,
) -> Result<WantedImports, Flaw> {
    let mut wanted = WantedImports::new();
    let Some(frame) = eval.frame(home) else {
        return Ok(wanted);
    };
    for import in &imports.blocks {
        let memo = Memo::default();
        let outside = Scope::new(eval, &frame, &memo);
        let identity = server
            .schema
            .identity(&import.to.resource.resource.type_name);
        for iteration in outside.iterations(import.for_each.as_ref())? {
            let scope = outside.clone().within(iteration);
            let key = match &import.source {
                ImportSource::Id(expr) => scope.import_id(expr)?,
                ImportSource::Identity(expr) => scope.import_identity(expr, identity)?,
            };
            let address = match import.to.resolve(home, |expr| scope.target_key(expr)) {
                Ok(address) => address,
                Err(None) => continue,
                Err(Some(errors)) => return Err(errors),
            };
            let span = Some(import.to.span.clone());
            if let Some(first) = wanted.insert(address.clone(), WantedImport { key, span }) {
                return Err(duplicate(&address, &first, import).into());
            }
        }
    }
    Ok(wanted)
}

fn duplicate(address: &ResourceInstance, first: &WantedImport, import: &Import) -> Diagnostic {
    let summary = format!(
        "Duplicate import configuration for {:?}",
        address.to_string()
    );
    let detail = match first.span.as_ref().filter(|it| **it != import.to.span) {
        Some(span) => format!("An instance has one object, and the import at {span} names it."),
        None => "An instance has one object, and several elements of for_each name it.".into(),
    };
    Diagnostic::error(summary, detail).at(&import.to.span)
}

impl Scope<'_> {
    /// Unlike that of a resource, the `for_each` of an import takes any collection.
    fn iterations(&self, for_each: Option<&Expr>) -> Result<Vec<Iteration>, Flaw> {
        const SUMMARY: &str = "Invalid for_each argument";
        let Some(expr) = for_each else {
            return Ok(vec![Iteration::None]);
        };
        let (collection, marks) = self.known_argument(expr, SUMMARY)?.unmark();
        let each = |key: Value, value: &Value| Iteration::Each {
            key,
            value: value.clone().with_marks(marks),
        };
        Ok(match collection.view() {
            View::Null => Vec::new(),
            View::Unknown(_) => vec![each(Value::dynamic(), &Value::dynamic())],
            View::Set(items) => items.iter().map(|it| each(it.clone(), it)).collect(),
            View::List(items) | View::Tuple(items) => (items.iter().enumerate())
                .map(|(index, it)| each(Value::number(index), it))
                .collect(),
            View::Map(entries) | View::Object(entries) => (entries.iter())
                .map(|(key, it)| each(Value::string(key.clone()), it))
                .collect(),
            _ => {
                let detail = format!("It must be a collection, not a {}.", collection.ty());
                return Err(self.refusal(expr, SUMMARY, detail).into());
            }
        })
    }

    fn import_id(&self, expr: &Expr) -> Result<Value, Flaw> {
        const SUMMARY: &str = "Invalid import id argument";
        let id = convert(&self.known_argument(expr, SUMMARY)?, &Type::String).map_err(|error| {
            let detail = format!("The id is unsuitable: {error}.");
            self.refusal(expr, "Incorrect value type", detail)
        })?;
        if id.is_null() || id.as_str() == Some("") {
            return Err(self
                .refusal(expr, SUMMARY, "An id cannot be null or empty.")
                .into());
        }
        Ok(id)
    }

    fn import_identity(&self, expr: &Expr, schema: Option<&IdentitySchema>) -> Result<Value, Flaw> {
        const SUMMARY: &str = "Invalid import identity argument";
        let given = self.known_argument(expr, SUMMARY)?;
        let Some(schema) = schema else {
            let detail = "The provider gives this resource type no identity. Import it by \"id\".";
            return Err(self.refusal(expr, SUMMARY, detail).into());
        };
        if given.is_null() {
            return Err(self
                .refusal(expr, SUMMARY, "An identity cannot be null.")
                .into());
        }
        let (given, marks) = given.unmark_deep();
        let identity = identity_block(schema).coerce(&given).map_err(|error| {
            let detail = format!("This is no identity of the resource type: {error}.");
            self.refusal(expr, "Incorrect value type", detail)
        })?;
        Ok(identity.with_marks(marks))
    }

    /// Fails with no errors if the key is not known, as it may not be for any inputs.
    fn target_key(&self, expr: &Expr) -> Result<InstanceKey, Option<Flaw>> {
        const SUMMARY: &str = "Import block 'to' address contains an invalid key";
        let value = self.known_argument(expr, SUMMARY)?;
        if value.is_sensitive() {
            let detail = "The key is sensitive, and would show in the address. \
                          If it is not secret, pass it through nonsensitive().";
            return Err(Some(self.refusal(expr, SUMMARY, detail).into()));
        }
        instance_key(&value).ok_or_else(|| {
            let detail = "A key must be a string or a whole number.";
            (value.is_known()).then(|| self.refusal(expr, SUMMARY, detail).into())
        })
    }

    /// The value of `expr`, which a plan must know in full and be able to keep.
    fn known_argument(&self, expr: &Expr, summary: &str) -> Result<Value, Flaw> {
        let value = self.evaluate(expr)?;
        if value.deep_marks().contains(Marks::EPHEMERAL) {
            let detail = "The value is ephemeral, and a plan would have to keep it.";
            return Err(self.refusal(expr, summary, detail).into());
        }
        if !self.eval.terms.for_any_inputs && !value.is_wholly_known() {
            let detail = "The value is not known until apply, and objects are imported while \
                          planning. Write it out, or first apply what it depends on with -target.";
            return Err(Flaw::Unknown(self.refusal(expr, summary, detail)));
        }
        Ok(value)
    }
}

/// What an import may write of an identity.
fn identity_block(schema: &IdentitySchema) -> Block {
    let Type::Object(object) = &schema.ty else {
        return Block::default();
    };
    Block::of_attributes(object.iter().map(|(name, ty)| {
        let attribute = match schema.required_for_import.contains(name) {
            true => Attribute::required(ty.clone()),
            false => Attribute::optional(ty.clone()),
        };
        (name.clone(), attribute)
    }))
}
