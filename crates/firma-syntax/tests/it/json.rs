use firma_syntax::Expr;

use crate::bodies::read;
use crate::outline::outline;
use crate::{first_value, parse, valid};

fn value(json: &str) -> Expr {
    first_value(&valid("main.tf.json", &format!("{{\"x\": {json}}}")))
}

#[test]
fn objects_and_arrays_stand_for_blocks() {
    let text = r#"[{"//": "why", "name": [-1.5e3, null, {"${k}": "a${b}"}],
        "rule": [{}, {}], "rule": null},
        {"resource": {"a": [{"b": {}}, {"c": {}}]}}]"#;
    let wanted = r#"name = [-1.5e3 null {only(k)=template("a" b)}]
rule [] line 2
rule [] line 2
resource ["a", "b"] line 3
resource ["a", "c"] line 3"#;
    assert_eq!(read(&valid("main.tf.json", text)), wanted);
}

#[test]
fn a_string_is_a_template_an_expression_or_text() {
    let call = value(r#""map(list(string))""#).as_call().unwrap();
    assert_eq!(outline(&call.arguments[0]), "list(string)");
    assert_eq!(
        value(r#""a.b[0]""#).as_traversal().unwrap().to_string(),
        "a.b[0]"
    );
    assert_eq!(value(r#""all""#).as_keyword().as_deref(), Some("all"));
    let text = value(r#"{"${": ["\ud83d\ude00\ud83d\/"]}"#).literally();
    assert_eq!(outline(&text), "{\"${\"=[\"😀\u{fffd}/\"]}");
}

#[test]
fn spans_inside_a_string_allow_for_its_escapes() {
    let expr = value(r#""\u00e9\n${f(\"a\", var.b)}""#);
    assert_eq!(expr.traversals()[0].span.text(), "var.b");
}

#[test]
fn a_body_of_the_wrong_shape_is_reported() {
    let text = r#"{"name": {"a": 1, "a": 2}, "name": 2, "cuont": 1, "rule": 1,
        "resource": [{}, {"a": "b"}]}"#;
    insta::assert_snapshot!(read(&valid("main.tf.json", text)));
}

#[test]
fn bad_json_is_reported() {
    let texts = [
        "",
        "1",
        "{} {}",
        "{a: 1}",
        "{\"a\" = 1}",
        "{\"a\": 1,}",
        "{\"a\": [1 2]}",
        "{\"a\": 01}",
        "{\"a\": True}",
        "{\"a\": \"\\x\"}",
        "{\"a\": \"b\n\"}",
        "// c\n{}",
        "{\0}\0",
    ];
    let report = texts.map(|text| format!("{text:?}\n{}\n", parse("a.tf.json", text).1));
    insta::assert_snapshot!(report.join("\n"));
}
