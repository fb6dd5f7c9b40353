//! Which objects a plan reads and when, and which providers it configures.

use firma_engine::{Action, Refresh};

use crate::estate::Estate;
use crate::world::{World, toy, toy_block};

/// `b` rests on `a` by way of a data source.
fn chain(b: &str) -> String {
    toy("a", r#"name = "a""#)
        + &toy_block("data", "way", "name = toy.a.name")
        + &toy("b", &format!("depends_on = [data.toy.way]; {b}"))
}

#[tokio::test(start_paused = true)]
async fn an_object_is_refreshed_before_what_it_rests_on_is_planned() {
    let config = chain(r#"name = "b""#);
    let mut estate = Estate::with(&config).await;
    assert_eq!(estate.finish(&config).await, "refresh a, refresh b, read a");
    estate.world.target("toy.a");
    assert_eq!(estate.finish(&config).await, "refresh a");
}

#[tokio::test(start_paused = true)]
async fn a_read_that_fails_before_its_turn_is_made_again_in_its_turn() {
    let config = chain(r#"name = "b"; fault = "tunnel""#);
    let mut estate = Estate::with(&config).await;
    assert_eq!(
        estate.finish(&config).await,
        "refresh a, refresh b, read a, refresh b"
    );

    let config = toy("b", r#"name = "b"; fault = "tunnel""#);
    let mut estate = Estate::with(&config).await;
    assert_eq!(estate.finish(&config).await, "refresh b, error: No route");
}

#[tokio::test(start_paused = true)]
async fn what_may_wait_for_unknown_keys_is_read_only_in_its_own_round() {
    let user = toy("user", r#"name = "user"; depends_on = [toy.sub]"#);
    let rest = toy("sub", r#"count = toy.net.id == "" ? 1 : 0"#) + &user;
    let mut estate = Estate::with(&toy("user", r#"name = "user""#)).await;
    assert_eq!(
        estate.finish(&(toy("net", r#"name = "a""#) + &rest)).await,
        "create a | refresh user"
    );
}

#[tokio::test(start_paused = true)]
async fn an_object_that_is_missed_before_its_turn_is_looked_for_again() {
    let config = chain(r#"name = "b""#);
    let mut estate = Estate::with(&config).await;
    estate.lose("b");
    assert_eq!(
        estate.finish(&config).await,
        "refresh a, refresh b, read a, refresh b, create b"
    );
}

#[tokio::test(start_paused = true)]
async fn a_minimal_refresh_reads_what_changes_or_is_new_and_counts_the_rest() {
    let named = |name: &str, more: &str| toy(name, &format!("name = {name:?}; {more}"));
    let stay = named("same", "") + &named("young", "");
    let mut estate = Estate::with(&(stay.clone() + &named("edited", "") + &named("old", ""))).await;
    estate.world.options.refresh = Refresh::Minimal;
    estate.world.options.recent = ["toy.young".parse().unwrap()].into();
    assert_eq!(
        estate
            .finish(&(stay + &named("edited", r#"note = "new""#)))
            .await
            .split(", delete")
            .next(),
        Some("refresh edited, refresh young, refresh old")
    );
    assert_eq!(estate.plans[0].unread, 1);
}

#[tokio::test(start_paused = true)]
async fn a_minimal_refresh_plans_a_change_from_the_fresh_object() {
    let mut estate = Estate::with(&toy("a", r#"name = "a""#)).await;
    estate.lose("a");
    estate.world.options.refresh = Refresh::Minimal;
    assert_eq!(estate.finish(&toy("a", r#"name = "a""#)).await, "");
    estate
        .finish(&toy("a", r#"name = "a"; note = "new""#))
        .await;
    assert_eq!(
        (estate.plans[0].changes[0].action, estate.plans[0].unread),
        (Action::Create, 0)
    );
}

#[tokio::test(start_paused = true)]
async fn an_alias_is_configured_only_for_an_instance() {
    let alias = |name: &str, count: usize| {
        format!("provider \"toy\" {{\nalias = {name:?}\nname = {name:?}\n}}\n")
            + &toy(
                name,
                &format!("provider = toy.{name}; count = {count}; name = {name:?}"),
            )
    };
    let mut world = World::new();
    assert_eq!(
        world.apply(&(alias("idle", 0) + &alias("used", 2))).await,
        "configure used, configure used, create used, create used"
    );
}
