//! The engine's own messages.

use insta::assert_snapshot;

use crate::world::{World, toy};

async fn errors(config: &str) -> String {
    World::new().run(config).await.to_string()
}

#[tokio::test(start_paused = true)]
async fn a_cycle_is_shown_as_its_path() {
    let config =
        toy("a", "note = local.b") + "locals { b = toy.b.id }\n" + &toy("b", "note = toy.a.id");
    assert_snapshot!(errors(&config).await);
}

#[tokio::test(start_paused = true)]
async fn bad_references_are_reported_together() {
    let config = toy("a", "count = 1")
        + &toy(
            "b",
            "note = toy.a.id; name = toy.c[0].id; fault = toy.c.nmae; ms = var.nope",
        )
        + &toy("c", "note = toy.c.id");
    assert_snapshot!(errors(&config).await);
}

#[tokio::test(start_paused = true)]
async fn each_unusable_expansion_says_why() {
    let invalid = toy("a", "count = -1")
        + &toy("b", r#"for_each = ["x"]"#)
        + &toy("c", r#"for_each = sensitive({ secret = 1 })"#)
        + &toy("d", "count = 1e9")
        + &toy("e", "note = each.key");
    assert_snapshot!(errors(&invalid).await);
    let unknown = toy("a", "") + &toy("b", "for_each = toset([toy.a.id])");
    assert_snapshot!(errors(&unknown).await);
}

#[tokio::test(start_paused = true)]
async fn a_sensitive_variable_shows_in_no_error() {
    let config = r#"
        variable "key" {
          default   = "hunter2"
          sensitive = true
          validation {
            condition     = length(var.key) > 10
            error_message = "${var.key} is short."
          }
        }"#;
    let diagnostics = World::new().run(config).await;
    assert!(!format!("{:?}", diagnostics[0].values).contains("hunter2"));
    assert_snapshot!(diagnostics.to_string());
}

#[tokio::test(start_paused = true)]
async fn a_removed_provider_block_is_named() {
    let config =
        "provider \"toy\" { alias = \"old\" }\n".to_owned() + &toy("a", "provider = toy.old");
    assert_snapshot!(World::with(&config).await.run("").await.to_string());
}

#[tokio::test(start_paused = true)]
async fn a_postcondition_that_fails_during_apply_keeps_the_object() {
    let rule =
        r#"lifecycle {; postcondition {; condition = self.id == "x"; error_message = "No."; }; }"#;
    let mut world = World::new();
    let story = world
        .apply(&(toy("a", &format!(r#"name = "a"; {rule}"#)) + &toy("b", "note = toy.a.id")))
        .await;
    assert_eq!(story, "create a, error: Resource postcondition failed");
    assert_eq!(world.objects(), "toy.a");
}

#[tokio::test(start_paused = true)]
async fn an_object_that_no_state_can_hold_is_not_written() {
    let mut world = World::new();
    let known = toy("a", r#"name = "a""#) + &toy("b", "ms = 1 / 0");
    assert_eq!(world.apply(&known).await, "error: Value cannot be stored");
    let late = toy("a", r#"name = "a""#) + &toy("b", "ms = length(toy.a.id) / 0");
    assert_eq!(
        world.apply(&late).await,
        "create a, error: Value cannot be stored"
    );
    assert_eq!(world.objects(), "toy.a");
}

#[tokio::test(start_paused = true)]
async fn a_result_with_an_infinite_number_is_not_forgotten() {
    let mut world = World::new();
    assert_eq!(
        world
            .apply(&toy("a", r#"name = "a"; fault = "overflow""#))
            .await,
        "create a, error: Provider returned invalid result object after apply"
    );
    assert_eq!(world.objects(), "toy.a tainted");
}

#[tokio::test(start_paused = true)]
async fn a_sensitive_key_of_an_import_shows_in_no_address() {
    let config = r#"
        locals { key = sensitive("hunter2") }
        import {
          to = toy.a[local.key]
          id = "i"
        }"#;
    let said = errors(&(toy("a", r#"for_each = toset(["x"])"#) + config)).await;
    assert!(
        said.contains("The key is sensitive") && !said.contains("hunter2"),
        "{said}"
    );
}
