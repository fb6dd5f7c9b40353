//! Gathering the blocks of one type into one value.

use std::collections::BTreeMap;
use std::sync::Arc;

use firma_syntax::{Body, Diagnostic, Span};
use firma_value::schema::{NestedBlock, Nesting};
use firma_value::{Type, Value, convert};

/// One decoded block.
pub(super) struct Instance<'w> {
    pub(super) label: Option<Arc<str>>,
    pub(super) value: Value,
    pub(super) span: &'w Span,
    /// It stands for an unknown number of blocks.
    pub(super) is_unknown: bool,
}

/// The value of the blocks called `name` in `parent`.
pub(super) fn gather(
    name: &str,
    schema: &NestedBlock,
    instances: Vec<Instance<'_>>,
    parent: &Body,
) -> Result<Value, Diagnostic> {
    if !schema.nesting.is_single() && instances.iter().any(|instance| instance.is_unknown) {
        return Ok(Value::unknown(schema.implied_type()));
    }
    check_count(name, schema, &instances, parent)?;
    let Some(first) = instances.first() else {
        return Ok(schema.empty_value());
    };
    let element = schema.block.implied_type().clone();
    let is_mixed = element.has_dynamic();
    let values = instances.iter().map(|instance| instance.value.clone());
    Ok(match schema.nesting {
        Nesting::Single | Nesting::Group => first.value.clone(),
        Nesting::List if is_mixed => Value::tuple(values),
        Nesting::List => Value::list(element, values),
        Nesting::Set if is_mixed => convert(&Value::tuple(values), &Type::set(Type::Dynamic))
            .map_err(|error| {
                let detail = format!("The blocks must agree in their types: {}.", error.message);
                Diagnostic::error(
                    format!("Unconsistent argument types in {name} blocks"),
                    detail,
                )
                .at(first.span)
            })?,
        Nesting::Set => Value::set(element, values),
        Nesting::Map if is_mixed => Value::object(by_label(name, instances)?),
        Nesting::Map => Value::map(element, by_label(name, instances)?),
    })
}

fn check_count(
    name: &str,
    schema: &NestedBlock,
    instances: &[Instance<'_>],
    parent: &Body,
) -> Result<(), Diagnostic> {
    let (min, max, count) = (schema.min_items, schema.max_items, instances.len());
    let (summary, detail, span) = match (schema.nesting, instances) {
        (Nesting::Single | Nesting::Group, [_, second, ..]) => {
            let detail = format!("There can be only one {name:?} block, but there are {count}.");
            (
                format!("Duplicate {name} block"),
                detail,
                second.span.clone(),
            )
        }
        (Nesting::Single, []) if min > 0 => {
            let detail = format!("There must be one {name:?} block.");
            (format!("Missing {name} block"), detail, parent.start_span())
        }
        (Nesting::List | Nesting::Set, _) if count < min => {
            let detail =
                format!("The number of {name:?} blocks must be at least {min}, but is {count}.");
            (
                format!("Insufficient {name} blocks"),
                detail,
                parent.start_span(),
            )
        }
        (Nesting::List | Nesting::Set, _) if max > 0 && count > max => {
            let detail =
                format!("The number of {name:?} blocks must be at most {max}, but is {count}.");
            (
                format!("Too many {name} blocks"),
                detail,
                instances[max].span.clone(),
            )
        }
        _ => return Ok(()),
    };
    Err(Diagnostic::error(summary, detail).at(&span))
}

fn by_label(
    name: &str,
    instances: Vec<Instance<'_>>,
) -> Result<BTreeMap<Arc<str>, Value>, Diagnostic> {
    let mut entries = BTreeMap::new();
    for Instance {
        label, value, span, ..
    } in instances
    {
        if entries.insert(label.unwrap_or_default(), value).is_some() {
            // The label may have come out of a sensitive collection.
            let detail = format!("An earlier {name:?} block has the same label.");
            return Err(Diagnostic::error(format!("Duplicate {name} block"), detail).at(span));
        }
    }
    Ok(entries)
}
