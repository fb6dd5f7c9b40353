use firma_value::{MAX_DEPTH, Marks, Number, Path, Step, Type, Value, json, msgpack};
use proptest::collection::vec;
use proptest::prelude::*;

use crate::generate::{any_value, constraint, samples};

fn number(text: &str) -> Value {
    Value::number(text.parse::<Number>().unwrap())
}

#[test]
fn msgpack_has_the_protocols_bytes() {
    let unknown = || Value::unknown(Type::String);
    let cases: [(Value, Type, &[u8]); 9] = [
        (unknown(), Type::String, b"\xd4\0\0"),
        (Value::dynamic(), Type::Dynamic, b"\xd4\0\0"),
        (
            unknown().with_prefix("a-").not_null(),
            Type::String,
            b"\xc7\x07\x0c\x82\x01\xc2\x02\xa2a-",
        ),
        (true.into(), Type::Dynamic, b"\x92\xc4\x06\"bool\"\xc3"),
        ((-1).into(), Type::Number, b"\xff"),
        (number("1.5"), Type::Number, b"\xcb\x3f\xf8\0\0\0\0\0\0"),
        (number("Inf"), Type::Number, b"\xcb\x7f\xf0\0\0\0\0\0\0"),
        (number("0.1"), Type::Number, b"\xa30.1"),
        (
            Value::object([("a", 1.into())]),
            Type::object([("a", Type::Number)]),
            b"\x81\xa1a\x01",
        ),
    ];
    for (value, ty, bytes) in cases {
        assert_eq!(msgpack::encode(&value, &ty).unwrap(), bytes, "{value:?}");
        assert_eq!(msgpack::decode(bytes, &ty), Ok(value));
    }
}

#[test]
fn msgpack_passes_over_refinements_that_it_does_not_know() {
    let decoded = msgpack::decode(b"\xc7\x07\x0c\x82\x63\x92\x01\x02\x01\xc2", &Type::Bool);
    assert_eq!(decoded, Ok(Value::unknown(Type::Bool).not_null()));
}

#[test]
fn msgpack_that_is_damaged_is_an_error() {
    let list = Type::list(Type::String);
    let cases: [(&[u8], &str); 5] = [
        (
            b"\xdd\xff\xff\xff\xff",
            "element 0: the data ends in the middle of a value",
        ),
        (
            b"\x91\xdb\xff\xff\xff\xff",
            "element 0: the data ends in the middle of a value",
        ),
        (b"\x91\x01", "element 0: a string is required"),
        (b"\x90\x90", "more data follows the value"),
        (b"\xc1", "the data is not MessagePack"),
    ];
    for (bytes, message) in cases {
        assert_eq!(
            msgpack::decode(bytes, &list).unwrap_err().to_string(),
            message
        );
    }
    for (bytes, ty) in samples((vec(any::<u8>(), 0..12), constraint()), 3000) {
        if let Ok(value) = msgpack::decode(&bytes, &ty) {
            assert!(value.ty().conforms_to(&ty));
        }
    }
}

#[test]
fn nesting_has_a_limit() {
    let too_deep = |error: firma_value::PathError| assert!(error.message.contains("levels deep"));
    too_deep(
        msgpack::decode(&b"\x92\xc4\x09\"dynamic\"".repeat(10_000), &Type::Dynamic).unwrap_err(),
    );
    too_deep(json::decode_implied(&("[".repeat(10_000) + &"]".repeat(10_000))).unwrap_err());
    too_deep(json::decode_type(&"[\"list\",".repeat(10_000)).unwrap_err());
    let deep = (1..MAX_DEPTH).fold(Value::bool(true), |inner, _| Value::tuple([inner]));
    assert_eq!(
        serde_json::from_str::<Value>(&serde_json::to_string(&deep).unwrap()).unwrap(),
        deep
    );
    too_deep(msgpack::encode(&Value::tuple([deep]), &Type::Dynamic).unwrap_err());
}

#[test]
fn every_value_survives_each_form() {
    for value in samples(any_value(), 1000) {
        let stored = serde_json::to_string(&value).unwrap();
        assert_eq!(serde_json::from_str::<Value>(&stored).unwrap(), value);
        let known = value.unmarked().unknown_as_null();
        for ty in [known.ty(), &Type::Dynamic] {
            assert_eq!(
                json::decode(&json::encode(&known, ty).unwrap(), ty).as_ref(),
                Ok(&known)
            );
        }
    }
}

#[test]
fn every_type_survives_json() {
    for ty in samples(constraint(), 300) {
        assert_eq!(json::decode_type(&json::encode_type(&ty)), Ok(ty));
    }
}

#[test]
fn json_is_written_as_the_state_holds_it() {
    let value = Value::object([("a", "<&>\u{2028}\u{8}é".into())]);
    assert_eq!(
        json::encode(&value, &Type::Dynamic).unwrap(),
        r#"{"value":{"a":"\u003c\u0026\u003e\u2028\bé"},"type":["object",{"a":"string"}]}"#
    );
}

#[test]
fn json_keeps_every_digit() {
    let text = "[123456789012345678901234567890.000000000000000000001]";
    assert_eq!(
        json::encode_plain(&json::decode_implied(text).unwrap()).unwrap(),
        text
    );
}

#[test]
fn json_fills_in_absent_attributes_and_refuses_others() {
    let ty = Type::object([("a", Type::String), ("b", Type::Bool)]);
    let read = |text| {
        json::decode(text, &ty)
            .map(|v| format!("{v:?}"))
            .map_err(|e| e.to_string())
    };
    assert_eq!(
        read(r#" {"a": 1} "#).unwrap(),
        r#"{"a": "1", "b": null(bool)}"#
    );
    assert_eq!(
        read(r#"{"c": 1}"#).unwrap_err(),
        r#"unsupported attribute "c""#
    );
    assert_eq!(
        read(r#"{"b": []}"#).unwrap_err(),
        r#"attribute "b": a bool is required"#
    );
}

#[test]
fn what_a_format_cannot_hold_is_refused() {
    let secret = Value::tuple([Value::bool(true).with_marks(Marks::SENSITIVE)]);
    assert!(msgpack::encode(&secret, secret.ty()).is_err());
    for value in [secret, Value::dynamic(), number("Inf")] {
        assert!(json::encode_plain(&value).is_err());
    }
}

#[test]
fn paths_are_spelled_as_in_the_state() {
    let path = Path::attribute("a")
        .join(Step::Index(1))
        .join(Step::Key("k".into()));
    let text = concat!(
        r#"[{"type":"get_attr","value":"a"},"#,
        r#"{"type":"index","value":{"value":1,"type":"number"}},"#,
        r#"{"type":"index","value":{"value":"k","type":"string"}}]"#
    );
    assert_eq!(serde_json::to_string(&path).unwrap(), text);
    assert_eq!(serde_json::from_str::<Path>(text).unwrap(), path);
}
