//! Sensitive and write-only attributes in a block's value.

use super::{Attribute, Block, Member};
use crate::{Marks, Path, Value};

impl Block {
    /// Where a value of this block has sensitive attributes, null ones included; sorted. A set with
    /// one inside counts as a whole.
    pub fn sensitive_paths(&self, value: &Value) -> Vec<Path> {
        self.mark_sensitive(&value.unmarked())
            .marked_paths(Marks::SENSITIVE)
    }

    /// Marks what [`sensitive_paths`](Self::sensitive_paths) finds.
    pub fn mark_sensitive(&self, value: &Value) -> Value {
        self.rewrite_flagged(value, Block::has_sensitive, |attribute, part| {
            attribute
                .sensitive
                .then(|| part.clone().with_marks(Marks::SENSITIVE))
        })
    }

    /// The value with null in each write-only attribute, which keeps only a sensitive mark.
    pub fn without_write_only(&self, value: &Value) -> Value {
        self.rewrite_flagged(value, Block::has_write_only, |attribute, part| {
            let marks = part.marks().without(Marks::EPHEMERAL);
            attribute
                .write_only
                .then(|| Value::null(attribute.ty.clone()).with_marks(marks))
        })
    }

    /// Replaces the attributes for which `rewrite` answers, in the blocks that `concerns` picks.
    fn rewrite_flagged(
        &self,
        value: &Value,
        concerns: fn(&Block) -> bool,
        rewrite: fn(&Attribute, &Value) -> Option<Value>,
    ) -> Value {
        let Some(entries) = value.entries().filter(|_| concerns(self)) else {
            return value.clone();
        };
        let items = entries.iter().map(|(name, part)| {
            let member = self.member(name);
            if let Some(Member::Attribute(attribute)) = member
                && let Some(rewritten) = rewrite(attribute, part)
            {
                return rewritten;
            }
            match member
                .and_then(Member::nested)
                .filter(|(_, block)| concerns(block))
            {
                None => part.clone(),
                Some((nesting, block)) => {
                    let inner = |object| block.rewrite_flagged(object, concerns, rewrite);
                    if nesting.is_single() {
                        inner(part)
                    } else {
                        part.with_children(part.children().iter().map(inner).collect())
                    }
                }
            }
        });
        value.with_children(items.collect())
    }
}
