use firma_value::schema::{Attribute, Block, NestedBlock, NestedType, Nesting};
use firma_value::{Path, Step, Type, Value, json};

fn login() -> Block {
    Block::of_attributes([
        ("user", Attribute::required(Type::String)),
        (
            "password",
            Attribute {
                sensitive: true,
                ..Attribute::optional(Type::String)
            },
        ),
        (
            "token",
            Attribute {
                write_only: true,
                ..Attribute::optional(Type::String)
            },
        ),
    ])
}

fn schema() -> Block {
    let nested = Attribute::nested(NestedType {
        nesting: Nesting::Map,
        block: login(),
    });
    Block::of_attributes([(
        "by_name",
        Attribute {
            optional: true,
            ..nested
        },
    )])
    .with_block("admin", NestedBlock::new(Nesting::Single, login()))
    .with_block("list", NestedBlock::new(Nesting::List, login()))
    .with_block("set", NestedBlock::new(Nesting::Set, login()))
}

fn coerce(text: &str) -> Result<Value, String> {
    schema()
        .coerce(&json::decode_implied(text).unwrap())
        .map_err(|error| error.to_string())
}

#[test]
fn an_empty_block_has_null_attributes_and_no_blocks() {
    let empty = schema().empty_value();
    assert_eq!(empty.ty(), schema().implied_type());
    assert_eq!(
        json::encode_plain(&empty).unwrap(),
        r#"{"admin":null,"by_name":null,"list":[],"set":[]}"#
    );
    assert_eq!(coerce("{}"), Ok(empty));
}

#[test]
fn a_list_of_blocks_with_a_dynamic_attribute_is_a_tuple() {
    let inner = Block::of_attributes([("a", Attribute::optional(Type::Dynamic))]);
    let block = Block::default().with_block("b", NestedBlock::new(Nesting::List, inner));
    assert_eq!(*block.implied_type(), Type::object([("b", Type::Dynamic)]));
    assert_eq!(block.empty_value().get("b"), Some(&Value::tuple([])));
}

#[test]
fn coercion_names_what_is_wrong() {
    assert_eq!(
        coerce(r#"{"x":1}"#).unwrap_err(),
        r#"unexpected attribute "x""#
    );
    assert_eq!(
        coerce(r#"{"list":[{}]}"#).unwrap_err(),
        r#"attribute "list": element 0: attribute "user" is required"#
    );
}

#[test]
fn sensitive_paths_reach_into_blocks_but_not_sets() {
    let value =
        coerce(r#"{"by_name":{"k":{"user":1}},"list":[{"user":1}],"set":[{"user":1}]}"#).unwrap();
    assert_eq!(value.ty(), schema().implied_type());
    let paths: Vec<_> = schema()
        .sensitive_paths(&value)
        .iter()
        .map(Path::to_string)
        .collect();
    assert_eq!(
        paths,
        [r#"by_name["k"].password"#, "list[0].password", "set"]
    );
}

#[test]
fn write_only_attributes_are_nulled() {
    let written = coerce(r#"{"admin":{"user":"a","token":"t"}}"#).unwrap();
    assert_eq!(
        Ok(schema().without_write_only(&written)),
        coerce(r#"{"admin":{"user":"a"}}"#)
    );
}

#[test]
fn a_path_finds_its_attribute() {
    let path = Path::attribute("list")
        .join(Step::Index(0))
        .join(Step::Attribute("token".into()));
    assert!(schema().attribute_at(&path).unwrap().write_only);
    assert_eq!(schema().attribute_at(&Path::attribute("list")), None);
}
