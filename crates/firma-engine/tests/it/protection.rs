//! Expressions in `prevent_destroy`.

use firma_engine::{Goal, Refresh};

use crate::world::{World, toy};

const REFUSED: &str = "error: Instance cannot be destroyed";
const INVALID: &str = "error: Invalid value for prevent_destroy";

const CHILD: &str = r#"
variable "protect" {}
locals { protect = var.protect }
resource "toy" "a" {
  name = "a"
  lifecycle { prevent_destroy = local.protect }
}
"#;

fn guarded(expr: &str, body: &str) -> String {
    toy(
        "a",
        &format!("{body}; lifecycle {{ prevent_destroy = {expr} }}"),
    )
}

#[tokio::test(start_paused = true)]
async fn it_is_evaluated_for_replacements_and_for_instances_that_are_gone() {
    let config = |protect: bool, body| {
        format!("variable \"p\" {{ default = {protect} }}\n") + &guarded("var.p", body)
    };
    let mut world = World::with(&config(true, r#"name = "a"; count = 1"#)).await;
    for body in [r#"name = "b"; count = 1"#, "count = 0"] {
        assert_eq!(world.apply(&config(true, body)).await, REFUSED);
    }
    assert_eq!(world.apply(&config(false, "count = 0")).await, "delete a");
}

#[tokio::test(start_paused = true)]
async fn a_destroy_evaluates_it_in_each_instance_of_a_module() {
    let call = "module \"m\" {\nsource = \"./child\"\ncount = 2\nprotect = count.index == 0\n}";
    for refresh in [Refresh::All, Refresh::Nothing] {
        let mut world = World::new();
        world.child = CHILD;
        world.apply(call).await;
        (world.goal, world.options.refresh) = (Goal::Destroy, refresh);
        assert_eq!(world.apply(call).await, REFUSED);
        world.target("module.m[1]");
        assert_eq!(world.apply(call).await, "delete a");
        assert_eq!(world.objects(), "module.m[0].toy.a");
    }
}

#[tokio::test(start_paused = true)]
async fn a_value_that_cannot_be_had_protects() {
    let call = |count| {
        format!("module \"m\" {{\nsource = \"./child\"\ncount = {count}\nprotect = true\n}}")
    };
    let mut world = World::new();
    world.child = CHILD;
    world.apply(&call(1)).await;
    assert_eq!(world.apply(&call(0)).await, INVALID);

    let other = toy("other", r#"name = "other""#);
    for expr in [
        r#"toy.other.id == "x""#,
        "sensitive(false)",
        "null",
        r#""maybe""#,
    ] {
        let mut world = World::with(&toy("a", r#"name = "a""#)).await;
        let config = other.clone() + &guarded(expr, r#"name = "b""#);
        assert_eq!(world.apply(&config).await, INVALID, "{expr}");
    }
}
