//! `import -config`, which takes only the configuration from another folder.

use crate::project::Project;

const OTHER: &str = r#"
terraform {
  backend "local" { path = "unused.tfstate" }
}

variable "where" {
  validation {
    condition     = var.where == "here" && path.module == "other" && fileexists("other/main.tf")
    error_message = "Only the configuration comes from the other folder."
  }
}

module "child" { source = "./child" }
"#;

#[test]
fn the_state_and_the_values_are_those_of_the_working_directory() {
    let mut project =
        Project::new("terraform {\n  backend \"local\" { path = \"own.tfstate\" }\n}\n");
    project.write("terraform.tfvars", "where = \"here\"");
    project.write("other/terraform.tfvars", "where = \"there\"");
    project.write("other/main.tf", OTHER);
    project.write(
        "other/child/main.tf",
        "resource \"terraform_data\" \"a\" {}",
    );
    project.write("empty/notes.txt", "");
    project.succeed("init");
    project.run("import -config=./other/ module.child.terraform_data.a x");
    project.run("state list -state=own.tfstate");
    for dir in ["other", ".", "empty", "missing"] {
        project.run(&format!("import -config={dir} terraform_data.a x"));
    }
    insta::assert_snapshot!(project.transcript());
}
