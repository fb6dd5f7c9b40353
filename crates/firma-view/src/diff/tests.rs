use firma_value::schema::{Attribute, Block, NestedBlock, NestedType, Nesting};
use firma_value::{Marks, Path, Type, Value, json};

use super::{Printer, resource};
use crate::Style;

fn rule() -> Block {
    Block::of_attributes([
        ("port", Attribute::optional(Type::Number)),
        ("note", Attribute::optional(Type::String)),
    ])
}

/// A type as the legacy SDK could define it.
fn legacy() -> Block {
    let password = Attribute {
        sensitive: true,
        ..Attribute::optional(Type::String)
    };
    let login = Block::of_attributes([("password", password.clone())]);
    Block::of_attributes([
        ("id", Attribute::computed(Type::String)),
        ("text", Attribute::optional(Type::String)),
        ("list", Attribute::optional(Type::list(Type::String))),
        ("set", Attribute::optional(Type::set(Type::String))),
        ("tags", Attribute::optional(Type::map(Type::String))),
        ("password", password),
    ])
    .with_block("disk", NestedBlock::new(Nesting::List, rule()))
    .with_block("rule", NestedBlock::new(Nesting::Set, rule()))
    .with_block("login", NestedBlock::new(Nesting::Set, login))
}

fn object(schema: &Block, text: &str) -> Value {
    json::decode(text, schema.implied_type()).unwrap()
}

fn show(schema: &Block, before: &Value, after: &Value, forcing: &[&str]) -> String {
    let forcing: Vec<_> = forcing.iter().map(|name| Path::attribute(*name)).collect();
    let mut printer = Printer::for_plan(Style::PLAIN);
    printer.print(&resource(Style::PLAIN, schema, before, after, &forcing));
    printer.text
}

fn change(before: &str, after: &str, forcing: &[&str]) -> String {
    let schema = legacy();
    show(
        &schema,
        &object(&schema, before),
        &object(&schema, after),
        forcing,
    )
}

fn text_change(before: &str, after: &str) -> String {
    let [before, after] = [before, after].map(|text| format!("{{\"text\":{}}}", json::quote(text)));
    change(&before, &after, &[])
}

const FULL: &str = r#"{"id": "i", "text": "", "list": ["a", "b", "c", "d"], "set": ["a", "b"],
    "tags": {"Name": "n", "x": "1"}, "password": "SECRET", "disk": [{"port": 1, "note": ""}],
    "rule": [{"port": 1}, {"port": 2}], "login": [{"password": "SECRET"}]}"#;

#[test]
fn an_object_comes_and_goes() {
    insta::assert_snapshot!(change("null", FULL, &[]) + &change(FULL, "null", &[]));
}

#[test]
fn an_empty_block_is_one_line_unless_it_has_room_for_blocks() {
    let list = |block| NestedBlock::new(Nesting::List, block);
    let schema = rule()
        .with_block("filter", list(rule().with_block("and", list(rule()))))
        .with_block("leaf", list(rule()));
    let after = object(&schema, r#"{"filter": [{"and": []}], "leaf": [{}]}"#);
    let text = show(&schema, &object(&schema, "null"), &after, &[]);
    assert!(
        text.contains("filter {\n") && text.contains("leaf {}"),
        "{text}"
    );
}

#[test]
fn each_kind_of_member_changes() {
    let after = r#"{"id": "i", "list": ["a", "b", "c", "x", "d"], "set": ["b", "c"],
        "tags": {"Name": "n", "ééé": "2"}, "password": "SECRET2", "disk": [{"port": 2}],
        "rule": [{"port": 1}, {"port": 3}], "login": [{"password": "SECRET2"}]}"#;
    insta::assert_snapshot!(change(FULL, after, &["set", "password", "rule"]));
}

#[test]
fn members_become_unknown() {
    let (schema, mut after) = (legacy(), object(&legacy(), FULL));
    for name in ["id", "text", "set", "disk"] {
        let unknown = Value::unknown(after.get(name).unwrap().ty().clone());
        after = after.with_attribute(name, unknown).unwrap();
    }
    insta::assert_snapshot!(show(
        &schema,
        &object(&schema, FULL),
        &after,
        &["set", "disk"]
    ));
}

#[test]
fn strings_are_compared_by_their_structure() {
    let cases = [
        ("a\nb\nc\n", "a\nx\x1b[2J\nc\n"),
        ("a", "a\nb"),
        (
            r#"{"a": [1, 2], "b": null, "c": 1}"#,
            r#"{"a": {}, "b": [], "c": 1}"#,
        ),
        ("[1]", "[ 1 ]"),
        ("{}", "\u{202e}text\0"),
    ];
    insta::assert_snapshot!(
        cases
            .map(|(before, after)| text_change(before, after))
            .concat()
    );
}

#[test]
fn nested_attributes_have_their_own_layout() {
    let nested = |nesting| {
        Attribute::nested(NestedType {
            nesting,
            block: rule(),
        })
    };
    let schema = Block::of_attributes([
        ("one", nested(Nesting::Single)),
        ("list", nested(Nesting::List)),
        ("map", nested(Nesting::Map)),
        ("set", nested(Nesting::Set)),
    ]);
    let before = r#"{"one": {"port": 1, "note": ""}, "list": [{"port": 1}, {"port": 2}],
        "map": {"a": {"port": 1}}, "set": [{"port": 1}]}"#;
    let after = r#"{"one": {"note": "n"}, "list": [{"port": 1}, {"port": 3}],
        "map": {"b": {"port": 1}}, "set": [{"port": 2}]}"#;
    insta::assert_snapshot!(show(
        &schema,
        &object(&schema, before),
        &object(&schema, after),
        &["set"]
    ));
}

#[test]
fn a_mark_on_either_side_hides_both() {
    let schema = legacy();
    let open = object(
        &schema,
        &FULL
            .replace("\"a\"", "\"SECRET\"")
            .replace("Name", "SECRET"),
    );
    let paths = ["list", "set", "tags", "disk"].map(Path::attribute);
    let marked = open.mark_paths(&paths, Marks::SENSITIVE);
    let other = object(
        &schema,
        r#"{"list": ["SECRET2"], "disk": [{"note": "SECRET2"}]}"#,
    );
    let whole = open.clone().with_marks(Marks::SENSITIVE);
    for (a, b) in [(&open, &marked), (&marked, &other), (&whole, &other)] {
        let text = show(&schema, a, b, &[]) + &show(&schema, b, a, &[]);
        assert!(!text.contains("SECRET"), "{text}");
    }
    insta::assert_snapshot!(show(&schema, &open, &marked, &[]));
}

fn count_signs(text: &str, sign: &str) -> usize {
    text.lines()
        .filter(|line| line.trim_start().starts_with(sign))
        .count()
}

#[test]
fn a_large_set_shows_only_what_changes() {
    let rules = |first: usize| {
        let rules: Vec<_> = (first..first + 5000)
            .map(|port| format!("{{\"port\":{port}}}"))
            .collect();
        format!("{{\"rule\": [{}]}}", rules.join(","))
    };
    let text = change(&rules(0), &rules(1), &[]);
    assert_eq!(
        (count_signs(&text, "- rule"), count_signs(&text, "+ rule")),
        (1, 1)
    );
    assert!(text.contains("# (4999 unchanged blocks hidden)"));
}

#[test]
fn a_large_string_marks_only_the_lines_that_change() {
    let lines = |edited: &str| -> String {
        let line = |n| format!("line {n:05}{}\n", if n % 1000 == 0 { edited } else { "" });
        (0..100_000).map(line).collect()
    };
    let text = text_change(&lines(""), &lines("!"));
    assert_eq!(
        (count_signs(&text, "- line"), count_signs(&text, "+ line")),
        (100, 100)
    );
}
