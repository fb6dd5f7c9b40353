//! `console`, `graph`, `metadata` and `providers schema`, beside Terraform's.

use serde_json::Value;

use crate::project::Project;
use crate::state_editing::nested;
use crate::twins::Twins;

#[test]
fn a_piped_console_answers_as_terraforms() {
    let twins = nested();
    let agree = |line, input| assert_eq!(twins.agree_on(line, input), 0, "{input}");
    agree(
        "console",
        "[terraform_data.a, module.m, local.l, var.secret]",
    );
    agree("console -plan -var v=y", "terraform_data.a");
    twins.prepare("apply -auto-approve");
    for input in [
        "{ a = terraform_data.c, b = module.m[1].o, c = toset([1]), d = \"x\\ny\" }\n",
        "type({ a = [1, tolist([\"a\"])], b = tomap({ x = { y = 1 } }), c = null, d = {} })",
        "1\nupper(local.l)\r\n",
        "1\nexit\n2\n",
        "",
    ] {
        agree("console", input);
    }
    for mistake in ["1\nvar.none\n2", "[type(1)]", "1 +"] {
        assert_eq!(twins.agree_on("console", mistake), 1);
    }
}

#[test]
fn a_console_takes_long_entries_and_keeps_secrets() {
    let mut project = Project::new(
        r#"
        variable "secret" { sensitive = true }
        variable "unset" {}
        locals { broken = 1 + [] }
        "#,
    );
    let entry = "[\n  var.unset,\n  \"a${var.secret}\",\n  <<E\n(\nE\n]\n";
    project.answer("console -var secret=hush", entry);
    insta::assert_snapshot!(project.transcript());
}

#[test]
fn graphs_are_terraforms() {
    let twins = nested();
    assert_eq!(twins.agree("graph"), 0);
    assert_eq!(twins.agree("graph -type=plan"), 0);
    assert_eq!(twins.agree("graph -type=other"), 1);
}

#[test]
fn a_cycle_is_an_error_unless_it_is_to_be_drawn() {
    let mut project = Project::new(
        r#"
        resource "terraform_data" "a" { input = local.l }
        resource "terraform_data" "b" { input = terraform_data.a.id }
        locals { l = terraform_data.a.id }
        "#,
    );
    project.run("graph");
    project.run("graph -draw-cycles");
    insta::assert_snapshot!(project.transcript());
}

fn documents(twins: &Twins, line: &str) -> [Value; 2] {
    twins
        .run(line, "")
        .map(|it| serde_json::from_str(&it.stdout).unwrap())
}

/// The paths at which two documents differ, apart from the properties that are `ignored`.
fn differences(path: &str, ours: &Value, theirs: &Value, ignored: &[&str]) -> Vec<String> {
    match (ours, theirs) {
        (Value::Object(left), Value::Object(right)) => {
            let names = left
                .keys()
                .chain(right.keys().filter(|it| !left.contains_key(*it)));
            let names = names.filter(|name| !ignored.contains(&name.as_str()));
            names
                .flat_map(|it| {
                    differences(&format!("{path}.{it}"), &ours[it], &theirs[it], ignored)
                })
                .collect()
        }
        (Value::Array(left), Value::Array(right)) if left.len() == right.len() => {
            let pairs = left.iter().zip(right);
            pairs
                .flat_map(|(ours, theirs)| differences(path, ours, theirs, ignored))
                .collect()
        }
        _ if ours == theirs => Vec::new(),
        _ => vec![format!("{path}: {ours:.200} but {theirs:.200}")],
    }
}

#[test]
fn functions_have_terraforms_signatures() {
    let [mut ours, theirs] = documents(&Twins::new(""), "metadata functions -json");
    let listed = ours["function_signatures"].as_object_mut().unwrap();
    for of_opentofu in ["base64gunzip", "cidrcontains", "urldecode"] {
        listed.remove(of_opentofu).unwrap();
        listed.remove(&format!("core::{of_opentofu}")).unwrap();
    }
    // It takes null since Terraform 1.16.
    for name in ["contains", "core::contains"] {
        listed[name]["parameters"][1]
            .as_object_mut()
            .unwrap()
            .remove("is_nullable")
            .unwrap();
    }
    assert_eq!(differences("", &ours, &theirs, &["description"]), [""; 0]);
}

/// Takes a few small providers, or those that `FIRMA_SCHEMAS` names, such as `aws google`.
#[test]
fn providers_have_terraforms_schemas() {
    let names = std::env::var("FIRMA_SCHEMAS").unwrap_or("local tls time helm".into());
    let blocks = names
        .split(' ')
        .map(|it| format!("provider \"{it}\" {{}}\n"));
    let twins = Twins::new("");
    assert_eq!(twins.agree("providers schema -json"), 0);
    twins.write("main.tf", &String::from_iter(blocks));
    twins.prepare("init");
    let [ours, theirs] = documents(&twins, "providers schema -json");
    assert_eq!(
        ours["provider_schemas"].as_object().unwrap().len(),
        names.split(' ').count()
    );
    assert_eq!(differences("", &ours, &theirs, &[]), [""; 0]);

    let twins = Twins::new("resource \"terraform_data\" \"a\" {}");
    let [mut ours, theirs] = documents(&twins, "providers schema -json");
    // The block `store` came with Terraform 1.16.
    let types = &mut ours["provider_schemas"]["terraform.io/builtin/terraform"]["resource_schemas"];
    let blocks = types["terraform_data"]["block"]
        .as_object_mut()
        .unwrap()
        .remove("block_types")
        .unwrap();
    assert_eq!(
        blocks["store"]["block"]["attributes"]["input"]["write_only"],
        true
    );
    let ignored = ["description", "description_kind", "summary"];
    assert_eq!(differences("", &ours, &theirs, &ignored), [""; 0]);
}
