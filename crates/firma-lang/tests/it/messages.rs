//! What errors say, and what they must not.

use firma_lang::{TypeConstraint, evaluate_constant};
use firma_syntax::Diagnostics;
use firma_value::{Marks, Type, Value};

use crate::inputs::{Inputs, expression};

/// Everything that a view could show of the errors.
pub(crate) fn shown(errors: &Diagnostics) -> String {
    let mut text = String::new();
    for error in errors {
        let place = error.span.as_ref().map_or("", |span| span.text());
        text += &format!("  {} at `{place}`: {}\n", error.summary, error.detail);
        for line in error.values.iter().chain(&error.hint) {
            text += &format!("    {line}\n");
        }
    }
    text
}

fn transcript(cases: &[&str], errors: impl Fn(&str) -> Diagnostics) -> String {
    let texts = cases
        .iter()
        .map(|case| format!("{case}\n{}", shown(&errors(case))));
    texts.collect()
}

#[test]
fn errors_in_expressions() {
    let inputs = Inputs::new();
    let cases = [
        "local.template.greting",
        "local.map[\"z\"]",
        "local.list[local.object.b + 1]",
        "local.list[-1]",
        "local.set[0]",
        "local.objects.a",
        "local.nothing.object.a",
        "local.nothing.list[*]",
        "local.object.a + 1",
        "1 + local.nothing.number",
        "[local.object.z, upper([]), !1]",
        "local.object.a ? 1 : 2",
        "true ? { a = 1, b = [] } : { a = 1, b = {} }",
        "true ? { a = 1, b = [] } : { a = 1 }",
        "{ local.any = 1 }",
        "[for x in local.object.b : x]",
        "[for x in range(100) : x.a]",
        "{ for x in local.numbers : x % 2 => x }",
        "\"a${local.list}${local.nothing.string}\"",
        "uper(\"a\")",
        "substr(\"a\")",
        "upper(\"a\", local.unknown.string)",
        "substr([], local.unknown.list, 1)",
        "max(local.map...)",
        "try(local.object.z, local.list[7])",
        "provider::aws::arn_parse(\"a\")",
        "try(nonesuch.a, 1)",
        "templatefile(\"templates/greeting.tftpl\", { nane = 1 })",
        "templatefile(\"templates/greeting.tftpl\", { name = [] })",
        "templatefile(\"templates/endless.tftpl\", {})",
        "templatefile(\"templates/absent.tftpl\", {})",
        "templatestring(\"a\", {})",
    ];
    insta::assert_snapshot!(transcript(&cases, |case| inputs
        .evaluate(case)
        .unwrap_err()));
}

#[test]
fn errors_in_constants_and_types() {
    let constant = |case: &str| evaluate_constant(&expression(case)).unwrap_err();
    let ty = |case: &str| TypeConstraint::parse(&expression(case)).unwrap_err();
    let constants = transcript(&["[abc, var.a]", "true ? 1 : upper(\"a\")"], constant);
    let types = [
        "strng",
        "set",
        "list(map)",
        "object({ a = optional(number, \"a\"), b = 1 })",
    ];
    insta::assert_snapshot!(constants + &transcript(&types, ty));
}

#[test]
fn a_variable_may_have_a_bare_list_or_map_as_its_type() {
    let ty = |text| {
        TypeConstraint::parse(&expression(text))
            .unwrap()
            .ty()
            .clone()
    };
    assert_eq!(ty("list"), Type::list(Type::Dynamic));
    assert_eq!(ty("map"), Type::map(Type::Dynamic));
}

#[test]
fn defaults_leave_marks_where_they_are() {
    let ty = expression("object({ a = string, b = optional(number, 1) })");
    let value = Inputs::new().evaluate("{ a = sensitive(2) }").unwrap();
    let filled = TypeConstraint::parse(&ty).unwrap().apply(&value).unwrap();
    assert_eq!(
        crate::notation::value_text(&filled),
        r#"{"a" = sensitive("2"), "b" = 1}"#
    );
}

#[test]
fn no_error_shows_a_secret() {
    let cases = [
        "var.text + 1",
        "local.map[var.text]",
        "local.object[var.text]",
        "local.list[var.number]",
        "var.object.hunter",
        "var.object[\"hunter\"]",
        "{ for x in [1, 2] : var.text => x }",
        "{ for x in [var.text, \"hunter${2}\"] : x => x }",
        "{ for x in concat(var.list, var.list) : x => x }",
        "[for x in var.list : x + 1]",
        "[for x in var.list : local.map[x]]",
        "[for x in var.list : [for y in [x] : tonumber(y)]]",
        "[for x in var.list : { (x) = 1 }.hunter]",
        "[for k, v in var.object : cidrhost(k, 1)]",
        "[for x in var.list : convert({ (x) = [] }, map(string))]",
        "[for x in var.list : file(x)]",
        "[for x in var.list : templatefile(x, {})]",
        "sensitive([{ (var.text) = 1 }])[*].hunter",
        "\"%{ for x in var.list }${x.a}%{ endfor }\"",
        "true ? var.object : { a = [], b = 1 }",
        "convert(var.object, map(list(string)))",
        "convert(tolist([var.object]), list(map(list(string))))",
        "[for x in var.list : convert(tolist([{ (x) = [] }]), list(map(string)))]",
        "try(local.map[var.text], tonumber(var.text))",
        "max(var.list...)",
        "templatefile(var.text, {})",
        "templatefile(\"templates/items.tftpl\", { items = var.text })",
        "templatefile(\"templates/greeting.tftpl\", { (\"${var.text} \") = 1 })",
        "templatestring(var.template, {})",
    ];
    for marks in [Marks::SENSITIVE, Marks::EPHEMERAL] {
        let mut inputs = Inputs::new();
        let secrets = [
            ("text", Value::string("hunter2")),
            ("number", Value::number(31337)),
            ("list", Value::tuple([Value::string("hunter2")])),
            ("object", Value::object([("hunter2", Value::number(31337))])),
            ("template", Value::string("${hunter2}")),
        ];
        for (name, value) in secrets {
            inputs.set("var", name, value.with_marks(marks));
        }
        for case in cases {
            let text = shown(&inputs.evaluate(case).expect_err(case));
            assert!(
                !text.contains("hunter2") && !text.contains("31337"),
                "{case}\n{text}"
            );
        }
    }
}

#[test]
fn references_are_described_unless_they_are_marked() {
    let text =
        "[local.list, local.object.a, local.unknown.number, local.template.secret, local.list]";
    assert_eq!(
        Inputs::new().evaluator().describe(&expression(text)),
        [
            "local.list is list of string with 3 elements",
            "local.object.a is \"x\"",
            "local.unknown.number is a number, known only after apply",
        ]
    );
}

#[test]
fn secret_results_of_one_kind_are_said_to_differ_inside() {
    let errors = Inputs::new().evaluate("true ? sensitive({ a = {} }) : { a = [] }");
    insta::assert_snapshot!(errors.unwrap_err()[0].detail, @"The two results must convert to one type, but their parts differ in name or type.");
}
