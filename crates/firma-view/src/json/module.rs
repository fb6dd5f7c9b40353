//! What one module declares, as OpenTofu's `show -module` has it: with no expression and no schema.

use firma_config::address::Mode;
use firma_config::{LocalProvider, Module, ModuleCall, Output, ResourceBlock, Variable};
use firma_value::json::encode_type;

use super::configuration::{self, dependencies, named_providers, versions};
use super::document::{Json, Object};
use super::names;

/// The declarations of `module`, without those of the modules that it calls.
pub fn module(module: &Module) -> String {
    let providers = named_providers(module);
    let providers = (providers.iter()).map(|it| (it.to_string(), provider(module, it)));
    let outputs = module.outputs.iter().map(|(name, it)| (name, output(it)));
    let resources = module.resources.values();
    let resources = resources.filter(|it| it.address.mode != Mode::Action);
    let calls = module.calls.iter().map(|(name, it)| (name, call(it)));
    let variables = (module.variables.iter()).map(|(name, it)| (name, variable(it)));
    let root = Object::new()
        .with_some("outputs", Object::from_iter(outputs).filled())
        .list("resources", resources.map(|it| resource(it)))
        .with_some("module_calls", Object::from_iter(calls).filled())
        .with_some("variables", Object::from_iter(variables).filled());
    Object::new()
        .with_some("provider_config", Object::from_iter(providers).filled())
        .with("root_module", root)
        .line()
}

fn provider(module: &Module, local: &LocalProvider) -> Object {
    let source = module.provider_source(&local.name);
    let versions = Some(versions(module, &source)).filter(|it| !it.is_empty());
    Object::new()
        .with("name", &*local.name)
        .with("full_name", Json::text(source))
        .with_some("alias", local.alias.as_deref())
        .with_some("version_constraint", versions.map(Json::text))
}

fn output(output: &Output) -> Object {
    Object::new()
        .flagged("sensitive", output.sensitive)
        .with_some("depends_on", dependencies(&output.depends_on))
        .with_some("description", output.description.as_deref())
}

fn resource(block: &ResourceBlock) -> Object {
    Object::new()
        .with("address", Json::text(&block.address))
        .with("mode", names::mode(block.address.mode))
        .with("type", &*block.address.type_name)
        .with("name", &*block.address.name)
        .with("provider_config_key", Json::text(&block.provider.local))
        .with_some("depends_on", dependencies(&block.depends_on))
}

fn call(call: &ModuleCall) -> Object {
    let version = call.version.as_ref().and_then(|it| it.as_str());
    Object::new()
        .with_some("source", call.source.as_str().map(|it| &**it))
        .with_some("version_constraint", version.map(|it| &**it))
        .with_some("depends_on", dependencies(&call.depends_on))
}

fn variable(variable: &Variable) -> Object {
    let ty = (variable.constraint.as_ref()).map(|it| Json(encode_type(it.ty())));
    configuration::variable(variable)
        .with_some("type", ty)
        .flagged("required", variable.default.is_none())
}
