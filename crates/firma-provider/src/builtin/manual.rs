//! The built-in provider's schemas, in the form of `providers schema -json`.

use firma_config::address::Mode;
use firma_lang::provided::{Parameter, Signature};
use firma_value::schema::{Block, Schema};
use serde_json::{Map, Value as Json, json};

use super::tfvars;
use crate::plugin::sparse;
use crate::{IdentitySchema, ProviderSchema};

pub(super) fn manual(all: &ProviderSchema) -> Json {
    let schemas = |mode| -> Map<_, _> {
        let found = |name: &str| Some((name.to_owned(), schema(all.resource(mode, name).ok()?)));
        all.type_names(mode).filter_map(found).collect()
    };
    let found = |name: &str| Some((name.to_owned(), identity(all.identity(name)?)));
    let identities: Map<_, _> = all.type_names(Mode::Managed).filter_map(found).collect();
    json!({
        "provider": schema(all.provider()),
        "resource_schemas": schemas(Mode::Managed),
        "data_source_schemas": schemas(Mode::Data),
        "resource_identity_schemas": identities,
        "functions": Map::from_iter(tfvars::signatures().map(function)),
    })
}

fn function((name, signature): (&str, Signature)) -> (String, Json) {
    let parameter = |it: &Parameter| json!({ "name": it.name, "type": it.ty });
    let parameters: Vec<_> = signature.parameters.iter().map(parameter).collect();
    let function = json!({ "parameters": parameters, "return_type": signature.result });
    (name.to_owned(), function)
}

fn schema(schema: &Schema) -> Json {
    json!({ "version": schema.version, "block": block(&schema.block) })
}

/// The only nested block is a single one.
fn block(content: &Block) -> Json {
    let attributes = content.attributes().iter().map(|(name, it)| {
        let attribute = json!({
            "type": it.ty,
            "description_kind": "plain",
            "required": it.required,
            "optional": it.optional,
            "computed": it.computed,
            "sensitive": it.sensitive,
            "write_only": it.write_only,
        });
        (name.to_string(), sparse(attribute))
    });
    let blocks = content.blocks().iter().map(|(name, it)| {
        let nested = json!({ "nesting_mode": "single", "block": block(&it.block) });
        (name.to_string(), nested)
    });
    sparse(json!({
        "attributes": Map::from_iter(attributes),
        "block_types": Map::from_iter(blocks),
        "description_kind": "plain",
    }))
}

fn identity(identity: &IdentitySchema) -> Json {
    let attributes = identity.ty.as_object().into_iter().flat_map(|it| it.iter());
    let attributes = attributes.map(|(name, it)| {
        let is_required = identity.required_for_import.contains(name);
        (
            name.to_string(),
            sparse(json!({ "type": it, "required_for_import": is_required })),
        )
    });
    json!({ "version": identity.version, "attributes": Map::from_iter(attributes) })
}
