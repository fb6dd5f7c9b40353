//! Bodies under a schema.

use firma_lang::{body_traversals, locate};
use firma_syntax::{Body, SourceFile, parse_file};
use firma_value::schema::{Attribute, Block, NestedBlock, NestedType, Nesting};
use firma_value::{Path, Step, Type, Value};

use crate::inputs::Inputs;
use crate::messages::shown;
use crate::notation::value_text;

fn body(text: &str) -> Body {
    let name = if text.starts_with('{') {
        "case.tf.json"
    } else {
        "case.tf"
    };
    let (body, errors) = parse_file(&SourceFile::new(name, text));
    assert!(errors.is_empty(), "{errors}");
    body
}

fn with_a(ty: Type) -> Block {
    Block::of_attributes([("a", Attribute::optional(ty))])
}

fn with_b(nesting: Nesting, inner: Block) -> Block {
    Block::default().with_block("b", NestedBlock::new(nesting, inner))
}

/// Blocks `b`, each with a string `a`.
fn blocks(nesting: Nesting) -> Block {
    with_b(nesting, with_a(Type::String))
}

/// An attribute `b` that older providers mean to be written as blocks.
fn objects() -> Block {
    let element = Type::object([("a", Type::String)]);
    Block::of_attributes([("b", Attribute::optional(Type::set(element)))])
}

/// Checks the value of `b`, in which `T` abbreviates the usual type of a block, or the first error.
#[track_caller]
fn check(schema: &Block, text: &str, expected: &str) {
    let actual = match Inputs::new().evaluator().decode(&body(text), schema) {
        Ok(value) => value_text(value.get("b").unwrap()),
        Err(errors) => errors[0].summary.clone(),
    };
    assert_eq!(
        actual
            .replace(r#"object({"a" = string})"#, "T")
            .replace('"', ""),
        expected
    );
}

fn dynamic(for_each: &str, a: &str) -> String {
    format!("dynamic \"b\" {{\n for_each = {for_each}\n content {{ a = {a} }}\n}}\n")
}

const TWO: &str = "b { a = 2 }\nb { a = 1 }\n";

#[test]
fn nesting_modes() {
    check(&blocks(Nesting::Single), "", "null(T)");
    check(&blocks(Nesting::Single), "b { a = 1 }", "{a = 1}");
    check(&blocks(Nesting::Single), TWO, "Duplicate b block");
    check(&blocks(Nesting::Group), "", "{a = null(string)}");
    check(&blocks(Nesting::List), "", "list(T)[]");
    check(&blocks(Nesting::List), TWO, "list(T)[{a = 2}, {a = 1}]");
    check(
        &blocks(Nesting::Set),
        &TWO.repeat(2),
        "set(T)[{a = 1}, {a = 2}]",
    );
    check(
        &blocks(Nesting::Map),
        "b \"k\" { a = 1 }",
        "map(T){k = {a = 1}}",
    );
    check(&blocks(Nesting::Map), "b k {}\nb k {}", "Duplicate b block");
}

#[test]
fn blocks_with_an_attribute_of_any_type() {
    let mixed = |nesting| with_b(nesting, with_a(Type::Dynamic));
    check(
        &mixed(Nesting::List),
        "b { a = 1 }\nb { a = [] }",
        "[{a = 1}, {a = []}]",
    );
    check(&mixed(Nesting::Map), "b k { a = 1 }", "{k = {a = 1}}");
    check(
        &mixed(Nesting::Set),
        "b { a = 1 }\nb { a = \"x\" }",
        "set(T)[{a = 1}, {a = x}]",
    );
}

#[test]
fn limits_on_the_number_of_blocks() {
    let one = NestedBlock {
        min_items: 1,
        max_items: 1,
        ..NestedBlock::new(Nesting::List, with_a(Type::String))
    };
    let schema = Block::default().with_block("b", one);
    check(&schema, "", "Insufficient b blocks");
    check(&schema, TWO, "Too many b blocks");
    check(&schema, &dynamic("[]", "1"), "Insufficient b blocks");
    check(
        &schema,
        &(dynamic("local.any", "1") + TWO),
        "unknown(list(T))",
    );
}

#[test]
fn dynamic_blocks() {
    let list = blocks(Nesting::List);
    let around = format!(
        "b {{ a = 0 }}\n{}b {{ a = 9 }}",
        dynamic("local.map", "\"${b.key}${b.value}\"")
    );
    check(
        &list,
        &around,
        "list(T)[{a = 0}, {a = a1}, {a = b2}, {a = 9}]",
    );
    check(
        &list,
        &dynamic("local.set", "b.key"),
        "list(T)[{a = a}, {a = b}]",
    );
    check(
        &list,
        &dynamic("[local.any]", "b.value"),
        "list(T)[{a = unknown(string)}]",
    );
    check(
        &list,
        &dynamic("local.unknown.list", "{}.absent"),
        "unknown(list(T))",
    );
    check(
        &list,
        &dynamic("null", "1"),
        "Invalid dynamic for_each value",
    );
    check(
        &list,
        &dynamic("local.unknown.string", "1"),
        "Invalid dynamic for_each value",
    );
    check(
        &blocks(Nesting::Single),
        &dynamic("local.any", "1"),
        "{a = unknown(string)}",
    );
    let labelled = "dynamic b {\n for_each = [7]\n iterator = it\n labels = [it.value]\n content { a = it.key }\n}";
    check(&blocks(Nesting::Map), labelled, "map(T){7 = {a = 0}}");
}

#[test]
fn a_sensitive_for_each_marks_the_attributes_that_are_set() {
    let list = blocks(Nesting::List);
    check(
        &list,
        &dynamic("sensitive([1])", "0"),
        "list(T)[{a = sensitive(0)}]",
    );
    check(&list, &dynamic("sensitive([])", "0"), "list(T)[]");
    check(
        &list,
        &dynamic("sensitive(local.unknown.list)", "0"),
        "unknown(list(T))",
    );
    check(
        &objects(),
        &dynamic("sensitive([1])", "0"),
        "sensitive(set(T)[{a = 0}])",
    );
}

#[test]
fn a_sensitive_for_each_leaves_inner_blocks_unmarked_as_in_terraform() {
    let schema = with_b(Nesting::List, blocks(Nesting::List));
    let text = "dynamic b {\n for_each = sensitive([1])\n content {\n b { a = b.value }\n}\n}";
    check(
        &schema,
        text,
        "list(object({b = list(T)}))[{b = list(T)[{a = 1}]}]",
    );
}

#[test]
fn an_inner_iterator_hides_an_outer_one_but_not_from_its_own_for_each() {
    let schema = with_b(Nesting::List, blocks(Nesting::List));
    let text = format!(
        "dynamic b {{\n for_each = [[1], [2]]\n content {{\n{}}}\n}}",
        dynamic("b.value", "b.value")
    );
    let expected = "list(object({b = list(T)}))[{b = list(T)[{a = 1}]}, {b = list(T)[{a = 2}]}]";
    check(&schema, &text, expected);
    assert!(body_traversals(&body(&text), &schema).is_empty());
}

#[test]
fn an_attribute_written_as_blocks() {
    check(&objects(), "", "null(set(T))");
    check(&objects(), "b = []", "set(T)[]");
    check(&objects(), "b = [{}]", "Incorrect attribute value type");
    check(&objects(), "b {}", "set(T)[{a = null(string)}]");
    check(&objects(), "b = []\nb {}", "Unsupported argument");
    check(&objects(), &dynamic("[1]", "b.value"), "set(T)[{a = 1}]");
    check(&objects(), &dynamic("[]", "1"), "null(set(T))");
    check(
        &objects(),
        &dynamic("local.any", "1"),
        "set(T)[{a = unknown(string)}]",
    );
}

#[test]
fn nested_attributes_may_leave_out_what_is_optional() {
    let nested = NestedType {
        nesting: Nesting::List,
        block: with_a(Type::String),
    };
    let schema = Block::of_attributes([(
        "b",
        Attribute {
            optional: true,
            ..Attribute::nested(nested)
        },
    )]);
    check(
        &schema,
        "b = [{}, { a = 1 }]",
        "list(T)[{a = null(string)}, {a = 1}]",
    );
    check(&schema, "b {}", "Unsupported block type");
}

#[test]
fn json_bodies() {
    let list = blocks(Nesting::List);
    check(
        &list,
        r#"{"b": [{"a": "${1 + 1}"}, {}]}"#,
        "list(T)[{a = 2}, {a = null(string)}]",
    );
    check(
        &blocks(Nesting::Map),
        r#"{"b": {"k": {"a": 1}}}"#,
        "map(T){k = {a = 1}}",
    );
    check(&objects(), r#"{"b": [{"a": 1}]}"#, "set(T)[{a = 1}]");
    let generated =
        r#"{"dynamic": {"b": {"for_each": "${local.set}", "content": {"a": "${b.key}"}}}}"#;
    check(&list, generated, "list(T)[{a = a}, {a = b}]");
    check(&objects(), generated, "set(T)[{a = a}, {a = b}]");
}

#[test]
fn a_read_only_attribute_is_left_to_its_provider() {
    let read_only = Block::of_attributes([("a", Attribute::computed(Type::String))]);
    let text = dynamic("local.unknown.list", "null");
    check(&with_b(Nesting::List, read_only), &text, "unknown(list(T))");
}

#[test]
fn all_mistakes_of_a_body_are_told_once() {
    let attributes = [
        ("name", Attribute::required(Type::String)),
        ("ports", Attribute::optional(Type::list(Type::Number))),
    ];
    let rule = NestedBlock {
        max_items: 1,
        ..NestedBlock::new(Nesting::List, with_a(Type::String))
    };
    let schema = Block::of_attributes(attributes).with_block("rule", rule);
    let text = r#"
        nane  = "a"
        ports = local.list
        dynamic "rules" {}
        dynamic "rule" { for_each = [] }
        dynamic "rule" {
          for_each = [1, 2]
          content { b = 1 }
        }
    "#;
    let errors = Inputs::new().evaluator().decode(&body(text), &schema);
    insta::assert_snapshot!(shown(&errors.unwrap_err()));
}

#[test]
fn traversals_leave_out_iterators_and_loop_variables() {
    let text = format!(
        "b {{ a = b.outer }}\n{}",
        dynamic("b.source", "[for x in var.a : [x, b.value]]")
    );
    for schema in [blocks(Nesting::List), objects()] {
        let found = body_traversals(&body(&text), &schema);
        let found: Vec<_> = found.iter().map(ToString::to_string).collect();
        assert_eq!(found, ["b.outer", "b.source", "var.a"]);
    }
}

#[test]
fn a_path_leads_to_the_nearest_text() {
    let find = |schema: &Block, text: &str, step: Step| {
        let path = Path::attribute("b")
            .join(step)
            .join(Step::Attribute("a".into()));
        locate(&body(text), schema, &path).map(|span| span.text().to_owned())
    };
    let (list, some) = (blocks(Nesting::List), |text: &str| Some(text.to_owned()));
    assert_eq!(find(&list, TWO, Step::Index(1)), some("1"));
    assert_eq!(find(&list, "b {}", Step::Index(0)), some("b"));
    assert_eq!(find(&list, "", Step::Index(0)), None);
    assert_eq!(
        find(
            &list,
            &(TWO.to_owned() + &dynamic("x", "y")),
            Step::Index(5)
        ),
        some("y")
    );
    assert_eq!(
        find(
            &blocks(Nesting::Map),
            "b j {}\nb k { a = 3 }",
            Step::Key("k".into())
        ),
        some("3")
    );
    assert_eq!(
        find(&blocks(Nesting::Set), TWO, Step::Element(Value::dynamic())),
        some("b")
    );
    assert_eq!(
        find(&objects(), "b = [{ a = 4 }]", Step::Index(0)),
        some("4")
    );
}
