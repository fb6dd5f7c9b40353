use firma_config::Reference;
use firma_syntax::{SourceFile, parse_expression};

#[test]
fn references_name_their_subject_or_say_what_is_wrong() {
    let text = r#"
        variable "region" {}
        locals { name = 1 }
        resource "aws_vpc" "main" {}
        data "aws_ami" "base" {}
        module "net" { source = "./net" }
    "#;
    let config = crate::config(&[("main.tf", text), ("net/main.tf", "")]);
    let written = r#"var.region.x local.name aws_vpc.main[0].id resource.aws_vpc.main
        data.aws_ami.base["a"] module.net module.net.id module.net[1].id.x count.index each.value.x
        path.cwd terraform.workspace self.id
        var var["region"] data.aws_ami region each.index terraform.applying ephemeral.a.b
        var.regoin local.zzz aws_ami.base module.ent"#;
    let describe = |text: &str| {
        let expr = parse_expression(&SourceFile::new("test", text)).unwrap();
        let reference = Reference::parse(&expr.as_traversal().unwrap());
        match reference.and_then(|reference| reference.check(&config).map(|()| reference)) {
            Ok(found) => format!("{text}: {} steps, {:?}\n", found.used, found.subject),
            Err(error) => format!("{text}: {error}\n"),
        }
    };
    insta::assert_snapshot!(written.split_whitespace().map(describe).collect::<String>());
}

#[test]
fn a_huge_module_gets_no_suggestions() {
    let hint = |count| {
        let text: String = (0..count)
            .map(|n| format!("variable \"name{n}\" {{}}\n"))
            .collect();
        let expr = parse_expression(&SourceFile::new("test", "var.nme1")).unwrap();
        let reference = Reference::parse(&expr.as_traversal().unwrap()).unwrap();
        let error = reference
            .check(&crate::config(&[("main.tf", &text)]))
            .unwrap_err();
        error.hint.clone().unwrap()
    };
    assert_eq!(hint(1000), "Did you mean \"var.name1\"?");
    assert_eq!(hint(1001), "Declare it, or correct the name.");
}
