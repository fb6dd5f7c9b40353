//! Ephemeral resources and write-only arguments.

use firma_engine::Goal;

use crate::world::{World, toy, toy_block};

fn ephemeral(label: &str, body: &str) -> String {
    toy_block("ephemeral", label, body)
}

const USER: &str = r#"name = "a"; secret = "key-${ephemeral.toy.key.id}""#;

#[tokio::test(start_paused = true)]
async fn the_apply_opens_anew_and_its_value_reaches_the_provider_alone() {
    let config = ephemeral("key", r#"name = "key""#) + &toy("a", USER);
    let mut world = World::new();
    assert_eq!(
        world.apply(&config).await,
        "open key, close key, open key, given key-id2, create a, close key"
    );
    let stored = world.state.to_text();
    assert!(
        stored.contains(r#""secret": null"#) && !stored.contains("key-id"),
        "{stored}"
    );
    // A new value alone is no change.
    assert!(!world.apply(&config).await.contains("update"));
}

#[tokio::test(start_paused = true)]
async fn a_lease_is_renewed_for_as_long_as_the_write_takes() {
    let config =
        ephemeral("key", r#"name = "key"; ms = 40"#) + &toy("a", &format!("{USER}; ms = 100"));
    assert_eq!(
        World::new().apply(&config).await,
        "open key, close key, open key, given key-id2, renew key, renew key, create a, close key"
    );
}

#[tokio::test(start_paused = true)]
async fn after_a_failed_renewal_the_write_under_way_ends_and_no_other_starts() {
    let config = ephemeral("key", r#"name = "key"; ms = 40; fault = "refuse""#)
        + &toy("a", &format!("{USER}; ms = 100"))
        + &toy("b", r#"name = "b"; note = toy.a.id"#);
    let mut world = World::new();
    let story = world.apply(&config).await;
    assert!(
        story.ends_with("renew key, create a, close key, error: Expired"),
        "{story}"
    );
    assert_eq!(world.objects(), "toy.a");
}

#[tokio::test(start_paused = true)]
async fn what_is_open_is_closed_in_reverse_even_after_a_failure() {
    let config = ephemeral("login", r#"name = "login""#)
        + &ephemeral("key", r#"name = "key"; note = ephemeral.toy.login.id"#)
        + &toy("a", &format!(r#"{USER}; fault = "refuse""#));
    let story = World::new().apply(&config).await;
    assert!(
        story.ends_with("fail to create a, close key, close login, error: Refused"),
        "{story}"
    );
}

#[tokio::test(start_paused = true)]
async fn a_provider_gets_the_value_of_each_phase_and_keeps_it_through_its_deletions() {
    let config = r#"
provider "toy" { alias = "login" }
provider "toy" { name = ephemeral.toy.key.id }
"#
    .to_owned()
        + &ephemeral("key", r#"name = "key"; provider = toy.login"#)
        + &toy("a", r#"name = "a""#);
    let mut world = World::with(&config).await;
    world.goal = Goal::Destroy;
    assert_eq!(
        world.apply(&config).await,
        "open key, configure id4, close key, open key, configure id5, delete a, close key"
    );
}

#[tokio::test(start_paused = true)]
async fn a_refused_import_does_not_repeat_the_key_of_its_provider() {
    let config = r#"
variable "key" {
  default   = "hunter2"
  ephemeral = true
}
provider "toy" { name = var.key }
import {
  to = toy.a
  id = "i"
}
"#;
    let said = World::new().run(&(toy("a", "") + config)).await;
    assert_eq!(said[0].detail, "Not after configure (secret value).");
}
