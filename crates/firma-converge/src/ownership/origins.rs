//! Names for values that are not known yet, so that two references to one of them can be matched.

use std::sync::Arc;

use firma_config::address::ResourceInstance;
use firma_value::{Type, Value};
use rustc_hash::FxHashMap;

use crate::values::id::ID;

/// The unknown attributes of planned objects. Expressions pass such a value on unchanged, through
/// locals, variables, outputs and collections, so its identity tells where it came from.
#[derive(Default)]
pub(super) struct Origins(FxHashMap<usize, (Value, Origin)>);

enum Origin {
    Attribute(ResourceInstance, Arc<str>),
    /// An id that will be this text.
    Foreseen(String),
}

impl Origins {
    /// Notes the unknown strings of `planned`. Its id will be its attribute `named_by`.
    pub(super) fn note(
        &mut self,
        address: &ResourceInstance,
        planned: &Value,
        named_by: Option<&str>,
    ) {
        let attributes = planned.entries().into_iter().flatten();
        for (name, value) in attributes.filter(|(_, value)| *value.ty() == Type::String) {
            let Some(identity) = value.unknown_identity() else {
                continue;
            };
            let twin = named_by.filter(|_| &**name == ID);
            let origin = match twin.map(|twin| (twin, planned.get(twin).and_then(Value::as_str))) {
                Some((_, Some(text))) => Origin::Foreseen(text.into()),
                Some((twin, None)) => Origin::Attribute(address.clone(), twin.into()),
                None => Origin::Attribute(address.clone(), name.clone()),
            };
            // The value is kept so that no other can take over its identity.
            self.0.entry(identity).or_insert((value.clone(), origin));
        }
    }

    /// A text that stands for the unknown `value`, and for no other value.
    pub(super) fn name(&self, value: &Value) -> Option<String> {
        Some(match &self.0.get(&value.unknown_identity()?)?.1 {
            Origin::Attribute(address, name) => format!("{UNKNOWN}{address}.{name}"),
            Origin::Foreseen(text) => text.clone(),
        })
    }
}

/// Starts the name of an unknown.
const UNKNOWN: char = '\0';
