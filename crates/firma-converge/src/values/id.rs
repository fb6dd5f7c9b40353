//! The attribute `id`, to which Terraform's own protocol and state give a meaning.

use firma_value::schema::Block;
use firma_value::{Type, Value};

pub(crate) const ID: &str = "id";

/// An object's id, if its type has one and it is known.
pub(crate) fn id_of(value: &Value) -> Option<&str> {
    value.get(ID)?.as_str().filter(|id| !id.is_empty())
}

pub(crate) fn has_id(block: &Block) -> bool {
    let id = block.attributes().get(ID);
    id.is_some_and(|id| id.ty == Type::String)
}
