use crate::project::Project;

const MAIN: &str = r#"
variable "name" { description = "What to call it" }
variable "ports" { type = list(number) }
output "all" { value = "${var.name} ${join(",", var.ports)}" }
"#;

#[test]
fn missing_variables_are_asked_for_unless_input_is_off() {
    let mut project = Project::new(MAIN);
    project.run("plan -input=false");
    project.run("TF_INPUT=0 TF_VAR_name=a plan");
    project.answer("plan", "web\n");
    project.answer("apply", "web\n[80, 443]\nyes\n");
    insta::assert_snapshot!(project.transcript());
}

#[test]
fn the_command_line_is_read_from_left_to_right() {
    let project = Project::new(MAIN);
    project.write(
        "terraform.tfvars",
        "\u{feff}name = \"automatic\"\r\nports = [1]\r\n",
    );
    project.write("named.tfvars", "name = \"file\"");
    let result = |options: &str| {
        project.succeed(&format!(
            "TF_VAR_name=environment apply -auto-approve {options}"
        ));
        project.succeed("output -raw all")
    };
    assert_eq!(result(""), "automatic 1");
    assert_eq!(result("-var name=option -var-file named.tfvars"), "file 1");
    assert_eq!(
        result("-var-file=named.tfvars -var 'name=-a=b c'"),
        "-a=b c 1"
    );
}

#[test]
fn a_bad_sensitive_value_is_not_shown() {
    let project = Project::new("variable \"keys\" {\ntype = list(number)\nsensitive = true\n}");
    project.write("secret.tfvars", "keys = [\"hunter2\"]");
    for line in [
        "plan -var keys=[hunter2",
        "TF_VAR_keys=hunter2 plan",
        "plan -var-file=secret.tfvars",
    ] {
        let ended = project.start(line).wait();
        assert_eq!(ended.code, Some(1));
        assert!(ended.stderr.contains("keys"), "{ended:?}");
        assert!(!format!("{ended:?}").contains("hunter2"), "{ended:?}");
    }
}
