//! The `store` block of `terraform_data`, which keeps a write-only value in the state.

use firma_value::schema::{Attribute, Block, NestedBlock, Nesting};
use firma_value::{Path, Step, Type, Value};

use crate::Complaint;

pub(super) const NAME: &str = "store";

/// The one that is not sensitive, and the one that is. At most one of them has a value.
pub(super) const OUTPUTS: [&str; 2] = ["output", "sensitive_output"];

pub(super) fn schema() -> NestedBlock {
    let (argument, output) = (Attribute::optional, Attribute::computed(Type::Dynamic));
    let block = Block::of_attributes([
        (
            "input",
            Attribute {
                write_only: true,
                ..argument(Type::Dynamic)
            },
        ),
        ("output", output.clone()),
        (
            "sensitive_output",
            Attribute {
                sensitive: true,
                ..output
            },
        ),
        ("version", argument(Type::Dynamic)),
        ("sensitive", argument(Type::Bool)),
        ("replace", argument(Type::Bool)),
    ]);
    NestedBlock::new(Nesting::Single, block)
}

/// The path of one of its attributes.
pub(super) fn path(name: &str) -> Path {
    [NAME, name]
        .map(|it| Step::Attribute(it.into()))
        .into_iter()
        .collect()
}

/// Plans the block, and says whether that replaces the object. Either value may be null.
pub(super) fn plan(prior: &Value, proposed: &Value) -> Result<(Value, bool), Complaint> {
    if proposed.entries().is_none() {
        return Ok((proposed.clone(), false));
    }
    let (is_sensitive, replaces) = (flag(proposed, "sensitive")?, flag(proposed, "replace")?);
    let (input, version) = (part(proposed, "input"), part(proposed, "version"));
    let held = held(prior);
    let changes = match &held {
        None if input.is_null() => false,
        _ if !version.is_null() => version != part(prior, "version"),
        held => held.as_ref() != Some(&input),
    };
    let output = match changes {
        true => Value::unknown(input.ty().clone()),
        false => held.unwrap_or_else(|| Value::null(input.ty().clone())),
    };
    let parts = proposed
        .entries()
        .into_iter()
        .flatten()
        .map(|(name, given)| match &**name {
            name if name == OUTPUTS[usize::from(is_sensitive)] => output.clone(),
            "input" | "output" | "sensitive_output" => Value::null(Type::Dynamic),
            _ => given.clone(),
        });
    Ok((proposed.with_children(parts.collect()), changes && replaces))
}

/// The block as a configuration that would leave `stored` as it is.
pub(super) fn as_configured(stored: &Value) -> Option<Value> {
    let given = stored.with_attribute("input", held(stored)?)?;
    (OUTPUTS.iter()).try_fold(given, |all, it| {
        all.with_attribute(it, Value::null(Type::Dynamic))
    })
}

fn held(store: &Value) -> Option<Value> {
    OUTPUTS
        .iter()
        .map(|it| part(store, it))
        .find(|it| !it.is_null())
}

/// Gives the output that is to change the input of this moment.
pub(super) fn apply(planned: &Value, config: &Value) -> Value {
    let changing = OUTPUTS.iter().find(|it| part(planned, it).is_unknown());
    let applied = changing.and_then(|it| planned.with_attribute(it, part(config, "input")));
    applied.unwrap_or_else(|| planned.clone())
}

fn part(store: &Value, name: &str) -> Value {
    store
        .get(name)
        .cloned()
        .unwrap_or(Value::null(Type::Dynamic))
}

fn flag(store: &Value, name: &str) -> Result<bool, Complaint> {
    let value = part(store, name);
    if value.is_known() {
        return Ok(value.as_bool() == Some(true));
    }
    let detail = format!("The plan depends on {name:?}, so it must be known before the apply.");
    Err(Complaint {
        path: Some(path(name)),
        ..Complaint::error("unexpected unknown value", detail)
    })
}
