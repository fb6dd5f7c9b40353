//! All that a plugin says about itself, in the form of `providers schema -json`.

use std::error::Error;
use std::str::from_utf8;

use prost::Message;
use prost::bytes::Bytes;
use serde_json::{Map, Value as Json, json};

use super::description::MAX_ATTRIBUTE_DEPTH;
use super::session::Session;
use super::wire::{self, Call, Protocol};
use crate::Complaint;

type Written = Result<Json, Box<dyn Error>>;

pub(super) async fn manual(session: &Session) -> Result<Json, Complaint> {
    let description = session.description().await?;
    let schemas: wire::SchemaResponse = session.ask(Call::SCHEMA, ()).await?;
    let has_identity = |it: &wire::NamedSchema| description.schema.identity(&it.name).is_some();
    let identities = match schemas.resources.iter().any(has_identity) {
        true => session.ask(Call::IDENTITY_SCHEMAS, ()).await?,
        false => wire::IdentitySchemasResponse::default(),
    };
    let written = Writer(description.protocol).provider(schemas, identities);
    written.map_err(|reason| {
        let detail = format!(
            "The schema of provider {} is malformed: {reason}.",
            session.source()
        );
        Complaint::error("Failed to load plugin schemas", detail)
    })
}

/// `object` without the properties that the format leaves out: those that are false, zero or empty.
pub(crate) fn sparse(mut object: Json) -> Json {
    if let Some(properties) = object.as_object_mut() {
        properties.retain(|name, value| match value {
            Json::Null => false,
            Json::Bool(flag) => *flag,
            Json::Number(number) => name == "version" || number.as_u64() != Some(0),
            Json::String(text) => !text.is_empty(),
            Json::Array(items) => !items.is_empty(),
            Json::Object(properties) => !properties.is_empty(),
        });
    }
    object
}

/// An object with a property for each of `items`, in the order of their names.
fn each<T>(items: impl IntoIterator<Item = (String, T)>, write: impl Fn(T) -> Written) -> Written {
    let properties = items
        .into_iter()
        .map(|(name, item)| Ok((name, write(item)?)));
    properties
        .collect::<Result<Map<_, _>, _>>()
        .map(Json::Object)
}

/// Like [`each`], for messages that are still encoded.
fn each_decoded<M: Message + Default>(
    items: Vec<wire::NamedSchema>,
    write: impl Fn(M) -> Written,
) -> Written {
    let encoded = items.into_iter().map(|it| (it.name, it.schema));
    each(encoded, |it| write(M::decode(it)?))
}

struct Writer(Protocol);

impl Writer {
    fn provider(
        &self,
        all: wire::SchemaResponse,
        identities: wire::IdentitySchemasResponse,
    ) -> Written {
        let schemas = |types| each_decoded(types, |it| self.schema(it));
        let action = |it: wire::ActionSchema| {
            Ok(json!({ "block": self.block(it.schema.and_then(|it| it.block))? }))
        };
        let identities = identities.schemas.into_iter();
        let identities = identities.map(|it| (it.name, it.schema.unwrap_or_default()));
        Ok(sparse(json!({
            "provider": self.schema(all.provider.unwrap_or_default())?,
            "resource_schemas": schemas(all.resources)?,
            "data_source_schemas": schemas(all.data_sources)?,
            "ephemeral_resource_schemas": schemas(all.ephemerals)?,
            "list_resource_schemas": schemas(all.list_resources)?,
            "action_schemas": each_decoded(all.actions, action)?,
            "functions": each_decoded(all.functions, function)?,
            "resource_identity_schemas": each(identities, identity)?,
        })))
    }

    fn schema(&self, schema: wire::Schema) -> Written {
        let mut written = json!({ "version": schema.version });
        written["block"] = self.block(schema.block)?;
        Ok(written)
    }

    fn block(&self, block: Option<wire::Block>) -> Written {
        let block = block.unwrap_or_default();
        let mut written = json!({
            "description": from_utf8(&block.description)?,
            "description_kind": kind(block.is_markdown),
            "deprecated": block.deprecated,
            "deprecation_message": from_utf8(&block.deprecation_message)?,
        });
        written["attributes"] = self.attributes(&block.attributes, 0)?;
        let nested = block.blocks.into_iter().map(|it| (it.name.clone(), it));
        written["block_types"] = each(nested, |it| {
            let mut written = sparse(json!({
                "nesting_mode": nesting(it.nesting),
                "min_items": it.min_items,
                "max_items": it.max_items,
            }));
            written["block"] = self.block(it.block)?;
            Ok(written)
        })?;
        Ok(sparse(written))
    }

    fn attributes(&self, encoded: &[Bytes], depth: usize) -> Written {
        if depth > MAX_ATTRIBUTE_DEPTH {
            return Err("its attributes are nested too deeply".into());
        }
        let mut written = Map::new();
        for bytes in encoded {
            let it = wire::Attribute::decode(bytes.clone())?;
            let more = wire::Attribute6::of(bytes, self.0)?;
            let mut attribute = json!({
                "description": from_utf8(&it.description)?,
                "description_kind": kind(it.is_markdown),
                "deprecated": it.deprecated,
                "deprecation_message": from_utf8(&more.deprecation_message)?,
                "required": it.required,
                "optional": it.optional,
                "computed": it.computed,
                "sensitive": it.sensitive,
                "write_only": more.write_only,
            });
            match more.nested_type {
                None => attribute["type"] = ty(&it.type_json)?,
                Some(nested) => {
                    attribute["nested_type"] = sparse(json!({
                        "attributes": self.attributes(&nested.attributes, depth + 1)?,
                        "nesting_mode": nesting(nested.nesting),
                    }));
                }
            }
            written.insert(it.name, sparse(attribute));
        }
        Ok(Json::Object(written))
    }
}

fn function(function: wire::Function) -> Written {
    let parameter = |it: wire::Parameter| -> Written {
        Ok(sparse(json!({
            "name": it.name,
            "description": from_utf8(&it.description)?,
            "is_nullable": it.allow_null,
            "type": ty(&it.type_json)?,
        })))
    };
    let parameters: Result<Vec<_>, _> = function.parameters.into_iter().map(parameter).collect();
    Ok(sparse(json!({
        "description": from_utf8(&function.description)?,
        "summary": from_utf8(&function.summary)?,
        "deprecation_message": from_utf8(&function.deprecation_message)?,
        "return_type": ty(&function.result.unwrap_or_default().type_json)?,
        "parameters": parameters?,
        "variadic_parameter": function.variadic.map(parameter).transpose()?,
    })))
}

fn identity(identity: wire::IdentitySchema) -> Written {
    let attributes = identity
        .attributes
        .into_iter()
        .map(|it| (it.name.clone(), it));
    let attributes = each(attributes, |it| {
        Ok(sparse(json!({
            "type": ty(&it.type_json)?,
            "description": from_utf8(&it.description)?,
            "required_for_import": it.required_for_import,
            "optional_for_import": it.optional_for_import,
        })))
    })?;
    Ok(sparse(
        json!({ "version": identity.version, "attributes": attributes }),
    ))
}

fn ty(encoded: &[u8]) -> Written {
    Ok(serde_json::from_slice(encoded)?)
}

fn kind(is_markdown: bool) -> &'static str {
    if is_markdown { "markdown" } else { "plain" }
}

fn nesting(number: i32) -> &'static str {
    match number {
        1 => "single",
        2 => "list",
        3 => "set",
        4 => "map",
        5 => "group",
        _ => "invalid",
    }
}
