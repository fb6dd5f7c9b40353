//! The `configuration` of a plan: each block, with the constants and references of its arguments.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use firma_config::address::{Mode, ProviderSource};
use firma_config::{
    Config, Constraints, LocalProvider, Module, ModuleCall, ModuleSource, Output, PlacedResource,
    Reference, Repetition, Subject, Variable,
};
use firma_engine::Schemas;
use firma_lang::{body_traversals, decode_alone, evaluate_alone};
use firma_syntax::{Body, Diagnostics, Expected, Expr, Traversal};
use firma_value::Value;
use firma_value::schema::{Attribute, Block, Nesting};

use super::document::{Json, Object};
use super::{names, values};

/// A whole configuration, as a plan would have it.
pub fn configuration(config: &Config, schemas: &Schemas) -> String {
    document(config, schemas).line()
}

pub(super) fn document(config: &Config, schemas: &Schemas) -> Object {
    let mut writer = Writer {
        schemas,
        providers: BTreeMap::new(),
    };
    let root = writer.module(config, &Keys::new());
    Object::new()
        .with_some(
            "provider_config",
            Object::from_iter(writer.providers).filled(),
        )
        .with("root_module", root)
}

/// For each provider configuration that a module names, its key in `provider_config`.
type Keys = BTreeMap<LocalProvider, (String, ProviderSource)>;

struct Writer<'a> {
    schemas: &'a Schemas,
    providers: BTreeMap<String, Object>,
}

impl Writer<'_> {
    fn module(&mut self, config: &Config, callers: &Keys) -> Object {
        let module = &config.module;
        let keys = self.provider_keys(config, callers);
        let outputs = module.outputs.iter().map(|(name, it)| (name, output(it)));
        let variables = (module.variables.iter()).map(|(name, it)| (name, variable(it)));
        let of_mode = |mode| {
            config
                .resources
                .values()
                .filter(move |it| it.block.address.mode == mode)
        };
        let actions = Json::filled(of_mode(Mode::Action).map(|it| action(it, &keys)));
        let mut resources = Vec::from_iter(of_mode(Mode::Managed).chain(of_mode(Mode::Data)));
        resources.sort_by_cached_key(|it| {
            let address = it.block.address.to_string();
            (names::mode(it.block.address.mode) == "data", address)
        });
        let resources = Json::filled(resources.iter().map(|it| self.resource(it, &keys)));
        let calls = config.children.iter().filter_map(|(name, child)| {
            let call = call(child.call.as_ref()?, child.source.as_ref()?);
            Some((name, call.with("module", self.module(child, &keys))))
        });
        Object::new()
            .with_some("outputs", Object::from_iter(outputs).filled())
            .with_some("resources", resources)
            .with_some("module_calls", Object::from_iter(calls).filled())
            .with_some("variables", Object::from_iter(variables).filled())
            .with_some("actions", actions)
    }

    /// Lists the provider configurations that the module does not take from its caller.
    fn provider_keys(&mut self, config: &Config, callers: &Keys) -> Keys {
        let passed = config.call.iter().flat_map(|call| &call.providers);
        let mut keys: Keys = passed
            .filter_map(|it| {
                let key = callers.get(&it.in_parent.local)?;
                Some((it.in_child.local.clone(), key.clone()))
            })
            .collect();
        for local in named_providers(&config.module) {
            let source = config.module.provider_source(&local.name);
            let has_block = config.module.providers.contains_key(&local);
            let inherited = (callers.get(&local))
                .filter(|(_, theirs)| *theirs == source && local.alias.is_none());
            let taken = keys.get(&local).or(inherited).filter(|_| !has_block);
            let key = taken.cloned().unwrap_or_else(|| {
                let key = match config.path.is_root() {
                    true => local.to_string(),
                    false => format!("{}:{local}", config.path),
                };
                let entry = self.provider(config, &local, &source);
                self.providers.insert(key.clone(), entry);
                (key, source)
            });
            keys.insert(local, key);
        }
        keys
    }

    fn provider(&self, config: &Config, local: &LocalProvider, source: &ProviderSource) -> Object {
        let block = config.module.providers.get(local);
        let arguments = block
            .zip(self.schemas.provider(source))
            .and_then(|(block, schema)| expressions(&block.body, &schema.block).filled());
        let is_declared =
            block.is_some() || config.module.required_providers.contains_key(&local.name);
        let versions =
            Some(versions(&config.module, source)).filter(|it| is_declared && !it.is_empty());
        let path = Some(&config.path).filter(|path| !path.is_root());
        Object::new()
            .with("name", &*local.name)
            .with("full_name", Json::text(source))
            .with_some("alias", block.and(local.alias.as_deref()))
            .with_some("version_constraint", versions.map(Json::text))
            .with_some("module_address", path.map(Json::text))
            .with_some("expressions", arguments)
    }

    fn resource(&self, resource: &PlacedResource, keys: &Keys) -> Object {
        let block = &resource.block;
        let schema = self.schemas.get(&resource.provider.source, &block.address);
        let arguments = schema.and_then(|it| expressions(&block.body, &it.block).filled());
        let key = keys.get(&block.provider.local).map(|(key, _)| key.as_str());
        let entry = Object::new()
            .with("address", Json::text(&block.address))
            .with("mode", names::mode(block.address.mode))
            .with("type", &*block.address.type_name)
            .with("name", &*block.address.name)
            .with_some("provider_config_key", key)
            .list(
                "provisioners",
                block.provisioning.provisioners.iter().map(provisioner),
            )
            .with_some("expressions", arguments)
            .with_some("schema_version", schema.map(|schema| schema.version))
            .with_some("depends_on", dependencies(&block.depends_on));
        repeated(entry, &block.repetition)
    }
}

fn action(PlacedResource { block, .. }: &PlacedResource, keys: &Keys) -> Object {
    let key = keys.get(&block.provider.local).map(|(key, _)| key.as_str());
    let entry = Object::new()
        .with("address", Json::text(&block.address))
        .with("type", &*block.address.type_name)
        .with("name", &*block.address.name)
        .with_some("provider_config_key", key);
    repeated(entry, &block.repetition)
}

fn provisioner(block: &firma_config::Provisioner) -> Object {
    let arguments = block.body.just_attributes(&mut Diagnostics::new());
    let arguments = arguments.iter().map(|it| (&it.name, expression(&it.expr)));
    Object::new()
        .with("type", block.kind.name())
        .with_some("expressions", Object::from_iter(arguments).filled())
}

pub(super) fn named_providers(module: &Module) -> BTreeSet<LocalProvider> {
    let required = module.required_providers.iter().flat_map(|(name, it)| {
        let aliases = it.configuration_aliases.iter().cloned().map(Some);
        aliases.chain([None]).map(|alias| LocalProvider {
            name: name.clone(),
            alias,
        })
    });
    let used = module.resources.values().map(|it| &it.provider.local);
    let implied = module
        .blockless_imports()
        .filter(|(it, _)| it.provider.is_none());
    let implied = implied.map(|(import, _)| LocalProvider {
        name: import.to.resource.resource.implied_provider().into(),
        alias: None,
    });
    let required = required.chain(implied);
    let named = used.chain(module.providers.keys()).flat_map(|local| {
        let default = LocalProvider {
            name: local.name.clone(),
            alias: None,
        };
        [local.clone(), default]
    });
    let mut all: BTreeSet<_> = required.chain(named).collect();
    // A provider that its type's name implies is listed under that name too.
    let sources = module.required_providers.values().map(|it| &it.source);
    let implied = sources.filter(|it| module.provider_source(&it.name) == **it);
    all.extend(implied.map(|source| LocalProvider {
        name: source.name.clone(),
        alias: None,
    }));
    all
}

pub(super) fn versions(module: &Module, source: &ProviderSource) -> Constraints {
    let required = (module.required_providers.iter()).map(|(name, it)| (name, &it.version));
    let legacy = (module.providers.values()).map(|it| (&it.local.name, &it.version));
    let mut all = Constraints::default();
    for (name, constraints) in required.chain(legacy) {
        if module.provider_source(name) == *source {
            all.merge(constraints);
        }
    }
    all
}

fn call(call: &ModuleCall, source: &ModuleSource) -> Object {
    let (source, version) = match source {
        ModuleSource::Local(path) => (path, None),
        ModuleSource::Package(it) => (&it.written, it.written_version.as_deref()),
    };
    let arguments = (call.arguments.iter()).map(|(name, it)| (name, expression(&it.expr)));
    let entry = Object::new()
        .with("source", &**source)
        .with_some("version_constraint", version)
        .with_some("expressions", Object::from_iter(arguments).filled())
        .with_some("depends_on", dependencies(&call.depends_on));
    repeated(entry, &call.repetition)
}

fn output(output: &Output) -> Object {
    Object::new()
        .flagged("sensitive", output.sensitive)
        .with("expression", expression(&output.expr))
        .with_some("depends_on", dependencies(&output.depends_on))
        .with_some(
            "description",
            output.description.as_deref().filter(|it| !it.is_empty()),
        )
}

pub(super) fn variable(variable: &Variable) -> Object {
    Object::new()
        .with_some("default", variable.default.as_ref().map(values::known))
        .with_some(
            "description",
            variable.description.as_deref().filter(|it| !it.is_empty()),
        )
        .flagged("sensitive", variable.sensitive)
}

fn repeated(entry: Object, repetition: &Repetition) -> Object {
    match repetition {
        Repetition::Single | Repetition::Enabled(_) => entry,
        Repetition::Count(expr) => entry.with_some("count_expression", expression(expr).filled()),
        Repetition::ForEach(expr) => {
            entry.with_some("for_each_expression", expression(expr).filled())
        }
    }
}

pub(super) fn dependencies(references: &[Reference]) -> Option<Json> {
    Json::filled(references.iter().map(|reference| {
        let (key, output) = match &reference.subject {
            Subject::Resource { key, .. } => (key.as_ref(), None),
            Subject::Module { key, output, .. } => (key.as_ref(), output.as_ref()),
            _ => (None, None),
        };
        let mut text = reference.subject.to_string();
        text.extend(key.map(ToString::to_string));
        text.extend(output.map(|name| format!(".{name}")));
        Json::text(text)
    }))
}

/// The arguments of a body. The format has no place for `dynamic` blocks.
fn expressions(body: &Body, schema: &Block) -> Object {
    let optional: Vec<_> = schema.attributes().keys().map(|name| &**name).collect();
    let blocks = schema.blocks().iter().map(|(name, nested)| {
        let labels: &[&str] = if nested.nesting == Nesting::Map {
            &["key"]
        } else {
            &[]
        };
        (&**name, labels)
    });
    let expected = Expected {
        optional: &optional,
        blocks: &blocks.collect::<Vec<_>>(),
        ..Expected::NOTHING
    };
    let (content, _) = body.partial_content(&expected, &mut Diagnostics::new());
    let attributes = (content.attributes.iter()).map(|it| (&it.name, expression(&it.expr).into()));
    let blocks = schema.blocks().iter().filter_map(|(name, nested)| {
        let mut found =
            (content.blocks_of(name)).map(|block| (block, expressions(&block.body, &nested.block)));
        let gathered: Json = match nested.nesting {
            Nesting::Single | Nesting::Group => found.next()?.1.into(),
            Nesting::List | Nesting::Set => Json::filled(found.map(|(_, inside)| inside))?,
            Nesting::Map => {
                let labelled =
                    found.filter_map(|(it, inside)| Some((&it.labels.first()?.text, inside)));
                Object::from_iter(labelled).filled()?.into()
            }
        };
        Some((name, gathered))
    });
    let written_as_blocks = (schema.attributes().iter())
        .filter_map(|(name, it)| Some((name, attribute_in_blocks(body, name, it)?.into())));
    attributes.chain(written_as_blocks).chain(blocks).collect()
}

/// An attribute that is written as blocks, which all together count as one expression.
fn attribute_in_blocks(body: &Body, name: &Arc<str>, attribute: &Attribute) -> Option<Object> {
    if !body.has_block(name) {
        return None;
    }
    let expected = Expected {
        blocks: &[(name, &[])],
        ..Expected::NOTHING
    };
    let (content, _) = body.partial_content(&expected, &mut Diagnostics::new());
    let span = content.blocks.first()?.span.clone();
    let body = Body::from_content(content, span);
    let schema = Block::new([(name.clone(), attribute.clone())].into(), BTreeMap::new());
    let value = decode_alone(&body, &schema);
    let traversals = body_traversals(&body, &schema);
    Some(described(value.get(name)?, traversals.iter()))
}

fn expression(expr: &Expr) -> Object {
    let value = evaluate_alone(&expr.literally());
    described(&value, expr.traversals().into_iter())
}

fn described<'a>(value: &Value, traversals: impl Iterator<Item = &'a Traversal>) -> Object {
    let constant = Some(value).filter(|it| it.is_wholly_known());
    Object::new()
        .with_some("constant_value", constant.map(values::known))
        .list("references", traversals.flat_map(prefixes))
}

/// A reference, and then each shorter one down to what it names.
fn prefixes(traversal: &Traversal) -> Vec<Json> {
    let Ok(reference) = Reference::parse(traversal) else {
        return Vec::new();
    };
    let shortest = match reference.subject {
        Subject::Module {
            key: Some(_),
            output: Some(_),
            ..
        } => reference.used + 1,
        _ => reference.used,
    };
    let (mut rest, mut found) = (traversal.clone(), vec![Json::text(traversal)]);
    while rest.steps.len() > shortest {
        rest.steps.pop();
        found.push(Json::text(&rest));
    }
    found
}
