//! The real program refuses input past each limit of docs/compatibility.md, and takes input at it.

use std::fs::File;

use crate::project::Project;

/// Locals `l0` to `lN`, each made of the one before, which `step` calls `@`.
fn chain(first: &str, step: &str, length: usize) -> String {
    let local = |it: usize| {
        format!(
            "l{} = {}\n",
            it + 1,
            step.replace('@', &format!("local.l{it}"))
        )
    };
    let locals: String = (0..length).map(local).collect();
    format!(
        "locals {{\nl0 = {first}\n{locals}}}\noutput \"last\" {{ value = length(local.l{length}) }}\n"
    )
}

fn output(expression: &str) -> String {
    let kilo = r#"format("%1000s", "")"#;
    let mega = r#"format("%1000000s", "")"#;
    format!(
        "locals {{\nkilo = {kilo}\nmega = {mega}\n}}\noutput \"it\" {{ value = {expression} }}\n"
    )
}

#[track_caller]
fn assert_refused(project: &Project, limit: &str) {
    let ended = project.start("plan").wait();
    let said = ended
        .stderr
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ");
    assert_eq!(ended.code, Some(1), "{limit}: {said:.2000}");
    assert!(said.contains(limit), "{limit}: {said:.2000}");
    assert!(said.len() < 5000, "{said:.2000}");
}

#[test]
fn files_and_expressions_past_their_limits_are_refused() {
    let project = Project::new("");
    let huge = File::create(project.path("huge.tf")).unwrap();
    huge.set_len(1 << 40).unwrap();
    assert_refused(&project, "limit of 64 MiB");

    let many = 100_000;
    for (text, limit) in [
        (output(&"[".repeat(many)), "256 levels"),
        (output(&"\"${".repeat(many)), "256 levels"),
        ("a {\n".repeat(many), "256 levels"),
        (output(&"1 + ".repeat(many)), "2048 operations"),
        (output(&"true ? 1 : ".repeat(many)), "Error: "),
        (output(&"-".repeat(many)), "Error: "),
    ] {
        assert_refused(&Project::new(&text), limit);
    }
}

#[test]
fn values_that_grow_from_one_local_to_the_next_are_refused() {
    for (first, step, length, limit) in [
        ("[]", "[@]", 5000, "more than 1000 levels"),
        ("[]", "[@, @]", 100, "more than 10000000 elements"),
        ("[]", "true ? null : [@]", 5000, "more than 1000 levels"),
        (
            "[]",
            "true ? null : [@, @]",
            100,
            "more than 10000000 elements",
        ),
        (
            "[]",
            "true ? null : { a = @, b = @ }",
            100,
            "more than 10000000 elements",
        ),
        (
            "[]",
            "slice(tolist([[@, @]]), 0, 0)",
            100,
            "more than 10000000 elements",
        ),
        (
            "{}",
            "{ for key in [1, 2] : key => @ }",
            100,
            "more than 10000000 elements",
        ),
        (
            r#"[format("%1000000s", "")]"#,
            "concat(@, @)",
            100,
            "more than 512 MiB",
        ),
    ] {
        assert_refused(&Project::new(&chain(first, step, length)), limit);
    }
}

#[test]
fn functions_refuse_a_result_before_they_build_it() {
    let thousand = "range(1000)";
    for (expression, limit) in [
        ("range(1e15)".to_owned(), "1024"),
        (
            format!("setproduct({thousand}, {thousand}, {thousand})"),
            "1000000",
        ),
        (format!("join(local.mega, {thousand})"), "512 MiB"),
        (
            r#"replace(local.mega, " ", local.mega)"#.to_owned(),
            "512 MiB",
        ),
        (
            r#"replace(local.kilo, "/ /", local.mega)"#.to_owned(),
            "512 MiB",
        ),
        (
            r#"format(replace(local.kilo, " ", "%[1]s"), local.mega)"#.to_owned(),
            "512 MiB",
        ),
        (
            format!(r#"formatlist("%s%s", local.mega, {thousand})"#),
            "512 MiB",
        ),
        (
            r#"split("", join(local.mega, range(12)))"#.to_owned(),
            "10000000 elements",
        ),
        (r#"file("/dev/zero")"#.to_owned(), "512 MiB"),
    ] {
        assert_refused(&Project::new(&output(&expression)), limit);
    }
}

#[test]
fn instances_and_modules_past_their_limits_are_refused() {
    let counted = Project::new("resource \"terraform_data\" \"a\" { count = 1e12 }");
    assert_refused(&counted, "limit of 1000000 instances");

    let providers = Project::new(
        r#"
provider "terraform" {
  alias    = "many"
  for_each = toset(formatlist("%d", range(501)))
}
resource "terraform_data" "a" { provider = terraform.many["0"] }
"#,
    );
    assert_refused(&providers, "limit is 500");

    let call = |count: &str| format!("module \"m\" {{\nsource = \"./m\"\n{count}\n}}\n");
    let wide = Project::new(&call("count = 1000000"));
    wide.write("m/main.tf", &chain("[]", "@", 10));
    assert_refused(&wide, "limit of 5000000 steps");

    let pass_on = call("count = var.size\nsize = var.size");
    let nested = Project::new(&format!("variable \"size\" {{ default = 100 }}\n{pass_on}"));
    for depth in 1..=4 {
        let text = format!(
            "variable \"size\" {{}}\n{}",
            if depth < 4 { &pass_on } else { "" }
        );
        nested.write(&("m/".repeat(depth) + "main.tf"), &text);
    }
    assert_refused(&nested, "limit of 5000000 steps");
    nested.succeed("plan -var size=3");

    let deep = Project::new(&call(""));
    (1..100).for_each(|depth| deep.write(&("m/".repeat(depth) + "main.tf"), &call("")));
    assert_refused(&deep, "64 deep");
}

#[test]
fn the_deepest_and_longest_that_is_allowed_works() {
    let nested = format!("length({}{})", "[".repeat(250), "]".repeat(250));
    for (text, result) in [
        (chain("[1]", "@", 20_000), "last = 1"),
        (chain("[]", "[@]", 999), "last = 1"),
        (output(&nested), "it = 1"),
        (output(&format!("{}1", "1 + ".repeat(2000))), "it = 2001"),
    ] {
        let applied = Project::new(&text).succeed("apply -auto-approve");
        assert!(applied.contains(result), "{applied}");
    }
}
