//! Decodes what a plugin says about itself.

use std::collections::BTreeMap;
use std::sync::Arc;

use firma_config::address::Mode;
use firma_lang::provided::{Parameter, Signature};
use firma_value::schema::{Attribute, Block, NestedBlock, NestedType, Nesting, Schema};
use firma_value::{Type, json};
use prost::Message;
use prost::bytes::Bytes;

use super::cache::RawSchemas;
use super::wire::{self, Protocol};
use crate::{IdentitySchema, ProviderSchema};

/// Nested attributes are decoded one at a time, which escapes prost's own limit on depth.
pub(super) const MAX_ATTRIBUTE_DEPTH: usize = 64;

/// A plugin's schemas and capabilities.
pub(crate) struct Description {
    pub(crate) protocol: Protocol,
    pub(crate) schema: Arc<ProviderSchema>,
    pub(crate) capabilities: wire::ServerCapabilities,
}

impl Description {
    /// The error says what is malformed.
    pub(crate) fn new(raw: RawSchemas) -> Result<Self, String> {
        let protocol = Protocol::from_number(raw.protocol).ok_or("its protocol is unknown")?;
        let response = raw.schemas;
        let mut all = ProviderSchema::new(schema(response.provider.unwrap_or_default(), protocol)?);
        if let Some(meta) = response.provider_meta.filter(|meta| meta.block.is_some()) {
            all = all.with_provider_meta(schema(meta, protocol)?);
        }
        for (mode, types) in [
            (Mode::Managed, response.resources),
            (Mode::Data, response.data_sources),
            (Mode::Ephemeral, response.ephemerals),
            (Mode::List, response.list_resources),
        ] {
            for named in types {
                let decode = move || schema(message(&named.schema)?, protocol);
                all = all.with_lazy_resource(mode, named.name, decode);
            }
        }
        for named in response.actions {
            let decode = move || {
                let action: wire::ActionSchema = message(&named.schema)?;
                schema(action.schema.unwrap_or_default(), protocol)
            };
            all = all.with_lazy_resource(Mode::Action, named.name, decode);
        }
        for named in response.functions {
            let signature = signature(&named.name, message(&named.schema)?)?;
            all = all.with_function(named.name, signature);
        }
        for named in raw.identities.schemas {
            all = all.with_identity(named.name, identity(named.schema.unwrap_or_default())?);
        }
        Ok(Self {
            protocol,
            schema: Arc::new(all),
            capabilities: response.capabilities.unwrap_or_default(),
        })
    }
}

fn schema(schema: wire::Schema, protocol: Protocol) -> Result<Schema, String> {
    Ok(Schema {
        version: schema.version,
        block: block(schema.block.unwrap_or_default(), protocol)?,
    })
}

fn block(content: wire::Block, protocol: Protocol) -> Result<Block, String> {
    let mut blocks = BTreeMap::new();
    for nested in content.blocks {
        let inner = nested.block.unwrap_or_default();
        let decoded = NestedBlock {
            nesting: nesting(nested.nesting, &nested.name)?,
            min_items: nested.min_items as usize,
            max_items: nested.max_items as usize,
            computed: inner.computed,
            deprecated: inner.deprecated,
            block: block(inner, protocol)?,
        };
        blocks.insert(nested.name.into(), decoded);
    }
    Ok(Block::new(
        attributes(&content.attributes, protocol, 0)?,
        blocks,
    ))
}

fn attributes(
    encoded: &[Bytes],
    protocol: Protocol,
    depth: usize,
) -> Result<BTreeMap<Arc<str>, Attribute>, String> {
    if depth > MAX_ATTRIBUTE_DEPTH {
        return Err(format!(
            "attributes are nested more than {MAX_ATTRIBUTE_DEPTH} deep"
        ));
    }
    encoded
        .iter()
        .map(|encoded| attribute(encoded, protocol, depth))
        .collect()
}

fn attribute(
    encoded: &Bytes,
    protocol: Protocol,
    depth: usize,
) -> Result<(Arc<str>, Attribute), String> {
    let fields: wire::Attribute = message(encoded)?;
    let more = wire::Attribute6::of(encoded, protocol).map_err(|error| error.to_string())?;
    let typed = match more.nested_type {
        None => Attribute::new(ty(&fields.type_json, &fields.name)?),
        Some(nested) => Attribute::nested(NestedType {
            nesting: nesting(nested.nesting, &fields.name)?,
            block: Block::of_attributes(attributes(&nested.attributes, protocol, depth + 1)?),
        }),
    };
    let attribute = Attribute {
        required: fields.required,
        optional: fields.optional,
        computed: fields.computed,
        sensitive: fields.sensitive,
        deprecated: fields.deprecated,
        write_only: more.write_only,
        ..typed
    };
    Ok((fields.name.into(), attribute))
}

fn identity(schema: wire::IdentitySchema) -> Result<IdentitySchema, String> {
    let mut types = Vec::new();
    let mut required_for_import = Vec::new();
    for attribute in schema.attributes {
        let name: Arc<str> = attribute.name.into();
        types.push((name.clone(), ty(&attribute.type_json, &name)?));
        if attribute.required_for_import {
            required_for_import.push(name);
        }
    }
    Ok(IdentitySchema {
        version: schema.version,
        ty: Type::object(types),
        required_for_import,
    })
}

fn signature(name: &str, function: wire::Function) -> Result<Signature, String> {
    let parameter = |it: wire::Parameter| -> Result<Parameter, String> {
        Ok(Parameter {
            ty: ty(&it.type_json, name)?,
            name: it.name,
            takes_null: it.allow_null,
            takes_unknown: it.allow_unknown,
        })
    };
    let parameters = function.parameters.into_iter().map(parameter);
    Ok(Signature {
        parameters: parameters.collect::<Result<_, _>>()?,
        variadic: function.variadic.map(parameter).transpose()?,
        result: ty(&function.result.unwrap_or_default().type_json, name)?,
    })
}

fn nesting(number: i32, name: &str) -> Result<Nesting, String> {
    match number {
        1 => Ok(Nesting::Single),
        2 => Ok(Nesting::List),
        3 => Ok(Nesting::Set),
        4 => Ok(Nesting::Map),
        5 => Ok(Nesting::Group),
        _ => Err(format!("{name:?} has the unknown nesting mode {number}")),
    }
}

fn ty(encoded: &[u8], name: &str) -> Result<Type, String> {
    json::decode_type(&String::from_utf8_lossy(encoded))
        .map_err(|error| format!("{name:?} has an invalid type ({error})"))
}

fn message<M: Message + Default>(encoded: &Bytes) -> Result<M, String> {
    M::decode(encoded.clone()).map_err(|error| error.to_string())
}
