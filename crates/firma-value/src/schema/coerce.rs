//! Bringing a loosely typed value to a block's type.

use super::{Block, Member, NestedBlock};
use crate::{PathError, Step, Value};

impl Block {
    /// Converts an object to the block's type. Absent attributes become null unless they are
    /// required, and absent blocks empty.
    pub fn coerce(&self, value: &Value) -> Result<Value, PathError> {
        if value.is_null() || value.is_unknown() {
            let typed = if value.is_null() {
                Value::null
            } else {
                Value::unknown
            };
            return Ok(typed(self.implied_type().clone()).with_marks(value.marks()));
        }
        let entries = value
            .entries()
            .ok_or_else(|| PathError::new("an object is required"))?;
        if let Some(name) = entries
            .keys()
            .iter()
            .find(|name| self.member(name).is_none())
        {
            return Err(PathError::new(format!("unexpected attribute {name:?}")));
        }
        let items = self.members().map(|(name, member)| {
            let item = match (member, entries.get(name)) {
                (Member::Attribute(attribute), None) if attribute.required => {
                    return Err(PathError::new(format!("attribute {name:?} is required")));
                }
                (Member::Attribute(attribute), None) => Ok(Value::null(attribute.ty.clone())),
                (Member::Attribute(attribute), Some(part)) => {
                    crate::convert(part, &attribute.constraint())
                }
                (Member::Block(nested), None) => Ok(nested.empty_value()),
                (Member::Block(nested), Some(part)) => nested.coerce(part),
            };
            item.map_err(|error| error.within(Step::Attribute(name.clone())))
        });
        Ok(self
            .object(items.collect::<Result<_, _>>()?)
            .with_marks(value.marks()))
    }
}

impl NestedBlock {
    fn coerce(&self, value: &Value) -> Result<Value, PathError> {
        if self.nesting.is_single() {
            return self.block.coerce(value);
        }
        let items = value.children().iter().enumerate().map(|(at, item)| {
            self.block
                .coerce(item)
                .map_err(|error| error.within(value.step_to(at)))
        });
        let coerced = value.with_children(items.collect::<Result<_, _>>()?);
        crate::convert(&coerced, &self.implied_type())
    }
}
