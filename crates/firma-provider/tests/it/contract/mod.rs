//! The rules between configuration, plan and result, on one schema with every kind of nesting.

mod compatible;
mod ignore;
mod plan;
mod propose;

use firma_provider::contract::Difference;
use firma_value::schema::{Attribute, Block, NestedBlock, NestedType, Nesting};
use firma_value::{Type, Value, json};

fn rule() -> Block {
    Block::of_attributes([
        ("id", Attribute::computed(Type::String)),
        ("port", Attribute::optional(Type::Number)),
        ("zone", Attribute::optional_computed(Type::String)),
    ])
}

fn schema() -> Block {
    let nested = |nesting| Attribute {
        optional: true,
        computed: true,
        ..Attribute::nested(NestedType {
            nesting,
            block: rule(),
        })
    };
    let text = || Attribute::optional(Type::String);
    Block::of_attributes([
        ("id", Attribute::computed(Type::String)),
        ("name", text()),
        ("zone", Attribute::optional_computed(Type::String)),
        (
            "password",
            Attribute {
                sensitive: true,
                ..text()
            },
        ),
        (
            "token",
            Attribute {
                write_only: true,
                ..text()
            },
        ),
        ("tags", Attribute::optional(Type::map(Type::String))),
        ("names", Attribute::optional(Type::set(Type::String))),
        ("any", Attribute::optional(Type::Dynamic)),
        ("inner", nested(Nesting::Single)),
        ("inner_set", nested(Nesting::Set)),
    ])
    .with_block("single", NestedBlock::new(Nesting::Single, rule()))
    .with_block("list", NestedBlock::new(Nesting::List, rule()))
    .with_block("map", NestedBlock::new(Nesting::Map, rule()))
    .with_block("set", NestedBlock::new(Nesting::Set, rule()))
}

/// A value of the schema, from JSON with single quotes, in which `'?'` is unknown.
fn value(text: &str) -> Value {
    let parsed = json::decode_implied(&text.replace('\'', "\"")).unwrap();
    let with_unknowns = parsed.transform(&mut |_, part| match part.as_str() {
        Some("?") => Value::dynamic(),
        _ => part,
    });
    schema().coerce(&with_unknowns).unwrap()
}

/// A value with 5,000 elements in `set`.
fn large_set(element: impl Fn(usize) -> String) -> Value {
    let elements: Vec<_> = (0..5000).map(element).collect();
    value(&format!("{{'set': [{}]}}", elements.join(",")))
}

fn summary(differences: &[Difference]) -> String {
    let lines = differences
        .iter()
        .map(|found| format!("{} {:?}", found.path, found.kind));
    lines.collect::<Vec<_>>().join("; ").trim().to_owned()
}
