//! Seeded random values and types, and their spelling in the language.

use firma_value::{Marks, Number, Type, Value, View, convert, json};
use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

/// The same `count` samples on every run.
pub(crate) fn samples<S: Strategy>(strategy: S, count: usize) -> Vec<S::Value> {
    let mut runner = TestRunner::deterministic();
    (0..count)
        .map(|_| strategy.new_tree(&mut runner).unwrap().current())
        .collect()
}

fn name() -> impl Strategy<Value = &'static str> + Clone {
    select(&["a", "b", "c"][..])
}

pub(crate) fn number() -> impl Strategy<Value = Number> {
    prop_oneof![
        (-20..120).prop_map(Number::from),
        any::<i64>().prop_map(Number::from),
        (any::<i32>(), -12..4).prop_map(|(n, e)| format!("{n}e{e}").parse().unwrap()),
        (1..999, -300..300).prop_map(|(n, e)| format!("{n}e{e}").parse().unwrap()),
    ]
}

pub(crate) fn string() -> impl Strategy<Value = Value> {
    let letters = "ab !\"#\\]~<\n\t\u{1}\u{7f}\u{a0}\u{ad}\u{200b}\u{2028}é\u{301}😀\u{e0001}";
    vec(select(letters.chars().collect::<Vec<_>>()), 0..3)
        .prop_map(|letters| Value::string(String::from_iter(letters)))
}

fn primitive() -> impl Strategy<Value = Value> {
    prop_oneof![
        1 => Just(Value::null(Type::Dynamic)),
        1 => any::<bool>().prop_map(Value::bool),
        3 => (0..3).prop_map(Value::number),
        3 => select(&["1", "true", "x"][..]).prop_map(Value::string),
    ]
}

fn nest(leaf: impl Strategy<Value = Value> + 'static) -> impl Strategy<Value = Value> {
    leaf.prop_recursive(3, 12, 2, |inner| {
        let tuple = vec(inner.clone(), 0..3).prop_map(Value::tuple);
        let object = btree_map(name(), inner, 0..3).prop_map(Value::object);
        let collect = |kind: fn(Type) -> Type| {
            move |value| convert(&value, &kind(Type::Dynamic)).unwrap_or(value)
        };
        prop_oneof![
            2 => tuple.clone(),
            2 => object.clone(),
            1 => tuple.clone().prop_map(collect(Type::list)),
            1 => tuple.prop_map(collect(Type::set)),
            1 => object.prop_map(collect(Type::map)),
        ]
    })
}

/// Known values from a small alphabet, so that conversions between them often succeed.
pub(crate) fn known_value() -> impl Strategy<Value = Value> {
    nest(primitive())
}

/// Values with unknowns, refinements and marks.
pub(crate) fn any_value() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        primitive(),
        string(),
        number().prop_map(Value::number),
        constraint().prop_map(Value::null),
        constraint().prop_map(Value::unknown),
        Just(Value::unknown(Type::String).with_prefix("arn:").not_null()),
        Just(Value::unknown(Type::list(Type::Bool)).length()),
    ];
    let marks = select(&[Marks::NONE, Marks::NONE, Marks::SENSITIVE, Marks::EPHEMERAL][..]);
    nest((leaf, marks).prop_map(|(value, marks)| value.with_marks(marks)))
}

pub(crate) fn constraint() -> impl Strategy<Value = Type> {
    let leaf = select(vec![
        Type::Dynamic,
        Type::Dynamic,
        Type::String,
        Type::Number,
        Type::Bool,
    ]);
    leaf.prop_recursive(3, 8, 2, |inner| {
        prop_oneof![
            inner.clone().prop_map(Type::list),
            inner.clone().prop_map(Type::set),
            inner.clone().prop_map(Type::map),
            vec(inner.clone(), 0..3).prop_map(Type::tuple),
            btree_map(name(), (inner, any::<bool>()), 0..3).prop_map(|attributes| {
                let triples = attributes
                    .into_iter()
                    .map(|(name, (ty, optional))| (name, ty, optional));
                Type::object_with_optional(triples)
            }),
        ]
    })
}

/// An expression for a known value.
pub(crate) fn spell(value: &Value) -> String {
    let items: Vec<_> = value.children().iter().map(spell).collect();
    let content = match (value.view(), value.entries()) {
        (View::Null, _) => "null".to_owned(),
        (View::Bool(_) | View::Number(_) | View::String(_), _) => {
            return json::encode_plain(value).unwrap();
        }
        (_, Some(entries)) => {
            let pairs = entries
                .keys()
                .iter()
                .zip(items)
                .map(|(key, item)| format!("{key} = {item}"));
            format!("{{{}}}", pairs.collect::<Vec<_>>().join(", "))
        }
        _ => format!("[{}]", items.join(", ")),
    };
    if value.ty().is_collection() || (value.is_null() && *value.ty() != Type::Dynamic) {
        return format!("convert({content}, {:?})", value.ty());
    }
    content
}
