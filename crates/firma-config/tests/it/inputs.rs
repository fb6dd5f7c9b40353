use std::collections::BTreeMap;
use std::sync::Arc;

use firma_config::Snapshot;
use firma_config::inputs::{Argument, Input, Sources};
use firma_environment::Environment;
use firma_syntax::Diagnostics;
use firma_value::Value;

const VARIABLES: &str = r#"
variable "plain" {}
variable "number" { type = number }
variable "any" { type = any }
variable "keys" {
  type      = list(string)
  sensitive = true
}
"#;

type Pairs<'a> = &'a [(&'a str, &'a str)];

fn gather(
    environment: Pairs,
    files: Pairs,
    arguments: &[Argument],
) -> (BTreeMap<Arc<str>, Input>, Diagnostics) {
    let config = crate::config(&[("main.tf", VARIABLES)]);
    let files = Snapshot::from_iter(files.iter().copied());
    let sources = Sources {
        files: &files,
        environment: &Environment::new("/", environment.iter().copied()),
        arguments,
    };
    let mut diagnostics = Diagnostics::new();
    let inputs = sources.collect(&config.module, &mut diagnostics);
    (inputs, diagnostics)
}

fn var(assignment: &str) -> Argument {
    Argument::Var(assignment.into())
}

fn var_file(path: &str) -> Argument {
    Argument::VarFile(path.into())
}

#[test]
fn each_source_beats_those_before_it() {
    let environment = [("TF_VAR_plain", "0")];
    let files = [
        ("terraform.tfvars", "plain = \"1\""),
        ("terraform.tfvars.json", r#"{"plain": "2"}"#),
        ("a.auto.tfvars.json", r#"{"plain": "3"}"#),
        ("b.auto.tfvars", "plain = \"4\""),
        ("named.tfvars", "plain = \"6\""),
    ];
    let arguments = [var("plain=5"), var_file("named.tfvars"), var("plain=7")];
    for last in 0..=7_usize {
        let files = if last < 4 { &files[..last] } else { &files };
        let (inputs, diagnostics) =
            gather(&environment, files, &arguments[..last.saturating_sub(4)]);
        assert!(diagnostics.is_empty(), "{diagnostics}");
        assert_eq!(inputs["plain"].value, Value::string(last.to_string()));
    }
}

#[test]
fn the_type_decides_whether_text_is_an_expression() {
    let arguments = [var("plain=[a=b]"), var("number=1+1"), var("any=[true]")];
    let json = [("terraform.tfvars.json", r#"{"keys": "${literal}"}"#)];
    let (inputs, diagnostics) = gather(&[("TF_VAR_any", "[overridden")], &json, &arguments);
    assert!(diagnostics.is_empty(), "{diagnostics}");
    assert_eq!(inputs["plain"].value, Value::string("[a=b]"));
    assert_eq!(inputs["number"].value, Value::string("1+1"));
    assert_eq!(inputs["any"].value, Value::tuple(vec![Value::bool(true)]));
    assert_eq!(inputs["keys"].value, Value::string("${literal}"));
}

#[test]
fn mistakes_are_told() {
    let files = [(
        "terraform.tfvars",
        "plian = 1\nx = 1\ny = 1\nnumber = max(1)",
    )];
    let arguments = [
        var("nmuber=1"),
        var("plain"),
        var("any=word"),
        var_file("missing.tfvars"),
    ];
    let (inputs, diagnostics) = gather(&[("TF_VAR_other", "1")], &files, &arguments);
    assert!(inputs.is_empty());
    insta::assert_snapshot!(diagnostics);
}

#[test]
fn nothing_that_can_be_shown_holds_a_sensitive_value() {
    let results = [
        gather(&[("TF_VAR_keys", "hunter2")], &[], &[]),
        gather(&[], &[], &[var("keys=[\"hunter2")]),
        gather(&[], &[("terraform.tfvars", "keys = [hunter2]")], &[]),
        gather(
            &[],
            &[("terraform.tfvars", "keys = [\n\"hunter2\" 1]")],
            &[],
        ),
        gather(&[], &[("terraform.tfvars", "kyes = [\"hunter2\"]")], &[]),
        gather(
            &[],
            &[("terraform.tfvars.json", r#"{"keys": [hunter2]}"#)],
            &[],
        ),
    ];
    for (_, diagnostics) in &results {
        assert!(!diagnostics.is_empty());
        assert!(
            diagnostics.iter().all(|found| found.span.is_none()),
            "{diagnostics}"
        );
        assert!(
            !diagnostics.to_string().contains("hunter2"),
            "{diagnostics}"
        );
    }

    let json = "{\"keys\": [\"hunter2\"], \"number\": \"x\",\n\"plain\": 1}";
    let (inputs, _) = gather(&[], &[("terraform.tfvars.json", json)], &[]);
    assert!(inputs["keys"].span.is_none() && inputs["number"].span.is_none());
    assert!(inputs["plain"].span.is_some());
}

#[test]
fn a_search_for_some_variables_quotes_no_line_that_sets_another() {
    let mut variables = crate::config(&[("main.tf", VARIABLES)])
        .module
        .variables
        .clone();
    variables.retain(|name, _| &**name == "plain");
    for file in [
        ("terraform.tfvars", "keys = [\"hunter2\" oops]"),
        (
            "a.auto.tfvars.json",
            r#"{"keys": ["hunter2"], "plain": oops}"#,
        ),
    ] {
        let sources = Sources {
            files: &Snapshot::from_iter([file]),
            environment: &Environment::default(),
            arguments: &[],
        };
        let errors = sources.collect_some(&variables).unwrap_err();
        assert!(errors.iter().all(|it| it.span.is_none()), "{errors}");
        assert!(errors.to_string().contains("Line 1 of"), "{errors}");
    }
}
