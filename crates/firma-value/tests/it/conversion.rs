use firma_value::{Marks, Type, Value, convert, json, unify};

use crate::generate::{any_value, constraint, samples};

fn value(text: &str) -> Value {
    json::decode_implied(text).unwrap()
}

#[test]
fn errors_say_where_and_what() {
    let cases = [
        (r#""x""#, r#""number""#, "a number is required"),
        (
            r#""True""#,
            r#""bool""#,
            "a bool is required; write it in lower case",
        ),
        ("[]", r#""string""#, "string required, but have tuple"),
        (
            "1",
            r#"["map","dynamic"]"#,
            "map of any single type required, but have number",
        ),
        (
            "[1,[]]",
            r#"["list","dynamic"]"#,
            "all list elements must have the same type",
        ),
        (
            "[1]",
            r#"["tuple",[]]"#,
            "a tuple of length 0 is required, but this one has length 1",
        ),
        (
            "{}",
            r#"["object",{"a":"bool","b":"bool","c":"bool"},["c"]]"#,
            r#"attributes "a" and "b" are required"#,
        ),
        (
            r#"{"k":[{"a":1},{"a":"x"}]}"#,
            r#"["map",["list",["object",{"a":"number"}]]]"#,
            r#"element "k": element 1: attribute "a": a number is required"#,
        ),
    ];
    for (text, ty, message) in cases {
        let error = convert(&value(text), &json::decode_type(ty).unwrap()).unwrap_err();
        assert_eq!(error.to_string(), message);
    }
}

#[test]
fn errors_keep_the_keys_of_a_sensitive_value_secret() {
    for text in [r#"{"hunter2":"x"}"#, r#"{"hunter2":[]}"#] {
        let outer = Value::tuple([value(text).with_marks(Marks::SENSITIVE)]);
        let error = convert(&outer, &Type::list(Type::map(Type::Number))).unwrap_err();
        assert_eq!(error.path.to_string(), "[0]");
        assert!(!error.to_string().contains("hunter2"));
    }
}

#[test]
fn a_set_of_unknown_length_makes_an_unknown_list() {
    let set = Value::set(Type::String, ["a".into(), Value::unknown(Type::String)]);
    let list = Type::list(Type::String);
    assert_eq!(
        convert(&set, &Type::list(Type::Dynamic)),
        Ok(Value::unknown(list))
    );
}

#[test]
fn an_unknown_tuple_makes_a_list_of_its_length() {
    let tuple = Value::unknown(Type::tuple([Type::Number, Type::String])).not_null();
    let list = convert(&tuple, &Type::list(Type::Dynamic)).unwrap();
    assert_eq!(
        format!("{list:?}"),
        "list[unknown(string), unknown(string)]"
    );
}

#[test]
fn the_dynamic_type_gives_way_to_a_primitive_one() {
    assert_eq!(unify([&Type::Dynamic, &Type::Number]), Some(Type::Number));
}

#[test]
fn results_conform_and_gain_no_mark() {
    let mut converted = 0;
    for (value, ty) in samples((any_value(), constraint()), 3000) {
        if let Ok(result) = convert(&value, &ty) {
            assert!(
                result.ty().conforms_to(&ty) && !result.ty().has_optional(),
                "{value:?} to {ty:?}"
            );
            assert!(value.deep_marks().contains(result.deep_marks()));
            assert!(result.marks().contains(value.marks()));
            converted += 1;
        }
    }
    assert!(converted > 300);
}

#[test]
fn a_long_tuple_of_differing_objects_converts() {
    let objects = (0..20_000).map(|at| Value::object([(format!("key{at}"), at.into())]));
    let set = convert(&Value::tuple(objects), &Type::set(Type::Dynamic)).unwrap();
    assert_eq!(*set.ty(), Type::set(Type::map(Type::Number)));
    assert_eq!(set.children().len(), 20_000);
}
