//! Which commands read query files. `tests/query` runs lists on a real provider.

use crate::project::Project;

const MISTAKES: &str = r#"
resource "terraform_data" "a" {}

list "terraform_data" "a" {
  depends_on = []
  config {}
  config {}
}
"#;

#[test]
fn only_a_query_and_its_validation_stop_at_a_query_file() {
    let mut project = Project::new("");
    project.run("query");
    project.write("find.tfquery.hcl", MISTAKES);
    project.write(".hidden.tfquery.hcl", "{");
    project.write("main.tf", "module \"m\" { source = \"./m\" }");
    project.write("m/find.tfquery.hcl", "{");
    project.succeed("validate");
    project.succeed("plan");
    assert!(
        project
            .succeed("init")
            .contains("The query files have errors")
    );
    project.run("validate -query");

    let list = r#"{"list": {"terraform_data": {"a": {"provider": "terraform"}}}}"#;
    project.write("find.tfquery.hcl", "\u{feff}locals {\r\n\té = 1\r\n}\r\n");
    project.write("more.tfquery.json", list);
    project.run("query");
    project.run("query -generate-config-out=main.tf");
    project.write("main.tf", "locals { é = 2 }");
    project.run("query");
    insta::assert_snapshot!(project.transcript());
}

#[test]
fn init_installs_what_only_a_query_needs_unless_the_lock_file_forbids_that() {
    let project = Project::in_lab("resource \"null_resource\" \"a\" {}");
    project.succeed("init");
    project.write(
        "find.tfquery.hcl",
        "list \"random_pet\" \"a\" { provider = random }",
    );
    assert!(
        !project
            .succeed("init -lockfile=readonly")
            .contains("random")
    );
    assert!(project.succeed("init").contains("hashicorp/random"));
    assert!(
        project
            .succeed("init -lockfile=readonly")
            .contains("hashicorp/random")
    );
    let said = project.start("query").wait().stderr;
    assert!(said.contains("Invalid list resource"), "{said}");
    project.succeed("plan");
}

#[test]
fn fmt_lays_out_a_query_file() {
    let project = Project::new("");
    project.write(
        "a.tfquery.hcl",
        "list \"a\" \"b\" {\nlimit=1\nprovider=a\n}\n",
    );
    assert_eq!(project.succeed("fmt"), "a.tfquery.hcl\n");
    let text = std::fs::read_to_string(project.path("a.tfquery.hcl")).unwrap();
    assert_eq!(
        text,
        "list \"a\" \"b\" {\n  limit    = 1\n  provider = a\n}\n"
    );
}
