//! Random expressions, computed here and by Terraform. Types and values must agree to the byte.

use std::fs;
use std::path::Path;
use std::process::Command;

use firma_value::{Number, NumberError, Type, Value, convert, json, unify};
use proptest::collection::vec;
use proptest::prelude::*;

use crate::generate::{constraint, known_value, number, samples, spell, string};

/// An expression, and its value unless it fails.
type Case = (String, Option<Value>);

/// Terraform's values, read from the output in its state. Each is a tuple: empty on an error.
fn terraform(cases: &[Case]) -> Value {
    let lab = std::env::var_os("FIRMA_LAB").expect("FIRMA_LAB is not set: run ./test rust");
    let folder = tempfile::tempdir().unwrap();
    let items: String = cases
        .iter()
        .map(|(text, _)| format!("try([{text}], []),\n"))
        .collect();
    let config = format!("output \"all\" {{\nvalue = [\n{items}]\n}}\n");
    fs::write(folder.path().join("main.tf"), config).unwrap();
    let run = Command::new(Path::new(&lab).join("bin/terraform"))
        .args(["apply", "-auto-approve", "-no-color"])
        .env("CHECKPOINT_DISABLE", "1")
        .current_dir(&folder)
        .output()
        .unwrap();
    assert!(
        run.status.success(),
        "{}",
        String::from_utf8_lossy(&run.stderr)
    );
    let text = fs::read_to_string(folder.path().join("terraform.tfstate")).unwrap();
    let state = json::decode_implied(&text).unwrap();
    let output = state.get("outputs").unwrap().get("all").unwrap();
    json::decode(&json::encode_plain(output).unwrap(), &Type::Dynamic).unwrap()
}

fn agree(cases: &[Case]) {
    let answers = terraform(cases);
    assert_eq!(answers.children().len(), cases.len());
    let show = |value: Option<&Value>| value.map(|value| format!("{value:?}: {:?}", value.ty()));
    let mut wrong = Vec::new();
    for ((text, ours), theirs) in cases.iter().zip(answers.children()) {
        let (ours, theirs) = (show(ours.as_ref()), show(theirs.children().first()));
        if ours != theirs {
            wrong.push(format!(
                "{text}\n  firma:     {ours:?}\n  terraform: {theirs:?}"
            ));
        }
    }
    wrong.sort_by_key(String::len);
    let shortest = wrong[..wrong.len().min(12)].join("\n");
    assert!(
        wrong.is_empty(),
        "{} of {} differ:\n{shortest}",
        wrong.len(),
        cases.len()
    );
    assert!(cases.iter().filter(|(_, value)| value.is_some()).count() > cases.len() / 10);
}

#[test]
fn conversion() {
    let cases = (known_value(), constraint())
        .prop_filter("of kinds that may convert", |(value, ty)| {
            let keyed = |ty: &Type| matches!(ty, Type::Map(_) | Type::Object(_));
            *ty != Type::Dynamic
                && value.ty().is_primitive() == ty.is_primitive()
                && keyed(value.ty()) == keyed(ty)
        })
        .prop_map(|(value, ty)| {
            (
                format!("convert({}, {ty:?})", spell(&value)),
                convert(&value, &ty).ok(),
            )
        });
    agree(&samples(cases, 2000));
}

#[test]
fn unification() {
    let cases = (known_value(), known_value())
        .prop_filter("of kinds that may unify", |(a, b)| {
            !a.is_null() && !b.is_null() && a.entries().is_some() == b.entries().is_some()
        })
        // Terraform rejects some of these by accident, where firma finds the common type.
        .prop_filter("not against a collection of no type", |(_, b)| {
            b.ty().element() != Some(&Type::Dynamic)
        })
        .prop_map(|(a, b)| {
            let value = unify([a.ty(), b.ty()]).and_then(|ty| convert(&a, &ty).ok());
            (format!("true ? {} : {}", spell(&a), spell(&b)), value)
        });
    agree(&samples(cases, 2000));
}

#[test]
fn equality() {
    let cases = (known_value(), known_value(), any::<bool>()).prop_map(|(a, b, alike)| {
        let b = convert(&a, b.ty()).ok().filter(|_| alike).unwrap_or(b);
        (
            format!("{} == {}", spell(&a), spell(&b)),
            Some(a.equals(&b)),
        )
    });
    agree(&samples(cases, 500));
}

#[test]
fn order_of_sets() {
    fn case(leaves: Vec<Value>, shape: usize) -> Case {
        let ty = leaves[0].ty().clone();
        let items = leaves.iter().enumerate().map(|(at, leaf)| {
            let some = leaves.iter().skip(at).take(at % 3).cloned();
            match shape {
                0 => leaf.clone(),
                1 => Value::object([("a", leaf.clone())]),
                2 => Value::list(ty.clone(), some),
                3 => Value::set(ty.clone(), some),
                4 => Value::map(ty.clone(), ["a", "b"].into_iter().zip(some)),
                _ => Value::tuple([if at == 1 {
                    Value::null(ty.clone())
                } else {
                    leaf.clone()
                }]),
            }
        });
        let items = Value::tuple(items);
        let set = convert(&items, &Type::set(Type::Dynamic)).unwrap();
        (
            format!("jsonencode(toset({}))", spell(&items)),
            Some(json::encode_plain(&set).unwrap().into()),
        )
    }
    let leaves = prop_oneof![
        vec(string(), 2..8),
        vec(number().prop_map(Value::number), 2..8)
    ];
    agree(&samples(
        (leaves, 0..6_usize).prop_map(|(leaves, shape)| case(leaves, shape)),
        500,
    ));
}

#[test]
fn arithmetic() {
    type Operation = fn(&Number, &Number) -> Result<Number, NumberError>;
    let operations: [(&str, Operation); 5] = [
        ("+", Number::add),
        ("-", Number::sub),
        ("*", Number::mul),
        ("/", Number::div),
        ("%", Number::rem),
    ];
    // Terraform's zero has a sign, which adding zero removes.
    let cases = (number(), number(), 0..5_usize).prop_map(|(a, b, at)| {
        let (symbol, operation) = operations[at];
        let result = operation(&a, &b)
            .ok()
            .map(|number| number.to_string().into());
        (format!("tostring(({a}) {symbol} ({b}) + 0)"), result)
    });
    agree(&samples(cases, 1000));
}
