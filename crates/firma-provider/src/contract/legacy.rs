//! Making up for the legacy SDK, which does not tell null from empty.

use firma_value::Value;
use firma_value::schema::{Block, NestedBlock};

/// Gives absent blocks the value that a configuration gives them: an empty collection, not null.
/// Attributes and unknowns stay as they are.
pub fn normalize_legacy(schema: &Block, value: &Value) -> Value {
    let Some(entries) = value.entries().filter(|_| !schema.blocks().is_empty()) else {
        return value.clone();
    };
    let items = entries
        .iter()
        .map(|(name, part)| match schema.blocks().get(name) {
            Some(nested) => normalize_blocks(nested, part),
            None => part.clone(),
        });
    value.with_children(items.collect())
}

fn normalize_blocks(nested: &NestedBlock, value: &Value) -> Value {
    if value.is_null() {
        nested.empty_value().with_marks(value.marks())
    } else if nested.nesting.is_single() {
        normalize_legacy(&nested.block, value)
    } else if nested.block.blocks().is_empty() || value.children().is_empty() {
        value.clone()
    } else {
        let items = value
            .children()
            .iter()
            .map(|item| normalize_legacy(&nested.block, item));
        value.with_children(items.collect())
    }
}
