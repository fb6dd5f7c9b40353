//! Applies that meet a write which an earlier run left in doubt.

use firma_config::address::{ProviderConfig, ProviderSource, ResourceInstance};
use firma_engine::{Goal, Planned};
use firma_syntax::Diagnostics;

use crate::estate::Estate;
use crate::world::{World, toy};

fn doubting(mut world: World, address: &str) -> World {
    let provider = ProviderConfig::root_default(ProviderSource::implied("toy"));
    (world.options.unsettled).push((address.parse().unwrap(), provider));
    world
}

/// An estate in which the create of `toy.a` is in doubt.
async fn in_doubt(config: &str) -> Estate {
    let mut estate = Estate::with(config).await;
    estate.world = doubting(estate.world, "toy.a");
    estate.world.options.refresh = firma_engine::Refresh::Nothing;
    estate
}

#[tokio::test(start_paused = true)]
async fn independent_work_is_done_whether_or_not_the_block_is_still_there() {
    let free = toy("free", r#"name = "free""#);
    let held = toy("a", r#"name = "a""#) + &toy("b", r#"name = "b"; note = toy.a.id"#);
    for config in [held + &free, free] {
        let mut estate = in_doubt("").await;
        assert_eq!(
            estate.finish(&config).await,
            "create free | error: In doubt"
        );
        assert_eq!(estate.plans[0].waiting.groups[0].obstacle.subject, "toy.a");
        assert_eq!(estate.plans[0].tally().add, 1);
    }
}

#[tokio::test(start_paused = true)]
async fn what_the_object_in_doubt_may_rest_on_stays_and_other_deletions_go_ahead() {
    let config = |names: [&str; 3]| {
        let blocks = ["base", "b", "free"].into_iter().zip(names);
        let named = blocks.filter(|(_, name)| !name.is_empty());
        String::from_iter(named.map(|(label, name)| toy(label, &format!("name = {name:?}"))))
    };
    for base in ["", "base2"] {
        let mut estate = in_doubt(&config(["base1", "b1", "free1"])).await;
        let rested_on = "toy.base".parse::<ResourceInstance>().unwrap().config();
        estate.world.options.rested_on = [("toy.a".parse().unwrap(), vec![rested_on])].into();
        let edited = config([base, "", "free2"])
            + &toy("a", r#"name = "a""#)
            + &toy("b", r#"name = "b2"; note = toy.a.id"#);
        assert_eq!(
            estate.finish(&edited).await,
            "delete free1, create free2 | error: In doubt"
        );
        assert_eq!(estate.names(), "b1 base1 free2");
    }
}

#[tokio::test(start_paused = true)]
async fn a_destroy_does_nothing_while_a_create_is_in_doubt() {
    let config = toy("free", r#"name = "free""#);
    let mut estate = in_doubt(&config).await;
    estate.world.goal = Goal::Destroy;
    assert_eq!(estate.finish(&config).await, "error: In doubt");
}

#[tokio::test(start_paused = true)]
async fn writes_under_both_addresses_of_a_move_are_taken_up() {
    let mut world = doubting(doubting(World::new(), "toy.old"), "toy.a");
    let config = toy("a", r#"name = "a""#) + "moved {\n from = toy.old\n to = toy.a\n}\n";
    world.apply(&config).await;
    assert_eq!(world.cloud.recovered.take(), ["toy.old", "toy.a"]);
}

/// Whether the object found for `toy.found` is set aside, and the calls of the apply.
async fn recover_beside(
    mut world: World,
    predecessors: Vec<String>,
    config: &str,
) -> (bool, String) {
    world = doubting(world, "toy.found");
    world.options.predecessors = [("toy.found".parse().unwrap(), predecessors)].into();
    let (engine, mut diagnostics) = (world.engine(config), Diagnostics::new());
    let Planned { plan, found, .. } = world.plan(&engine, &mut diagnostics).await;
    engine.apply(&plan.unwrap(), &world, &mut diagnostics).await;
    (
        found[0].may_be_duplicate,
        world.cloud.calls.take().join(", "),
    )
}

#[tokio::test(start_paused = true)]
async fn a_found_object_deposes_its_predecessor_and_no_other() {
    let config = toy("found", r#"name = "a""#);
    let world = World::with(&config).await;
    let old = world.state.current(&"toy.found".parse().unwrap());
    let old = vec![old.unwrap().id().unwrap()];
    let outcome = recover_beside(world, old, &config).await;
    assert_eq!(outcome, (false, "delete a".into()));

    // Someone else has made the instance since: here, and under another name with and without a move.
    let renamed = toy("new", r#"name = "a""#);
    let moved = format!("{renamed}moved {{\n from = toy.found\n to = toy.new\n}}\n");
    for config in [config, moved, renamed] {
        let outcome = recover_beside(World::with(&config).await, Vec::new(), &config).await;
        assert_eq!(outcome, (true, String::new()), "{config}");
    }

    let unlike = toy("new", r#"name = "b""#);
    let outcome = recover_beside(World::with(&unlike).await, Vec::new(), &unlike).await;
    assert_eq!(outcome, (false, "delete a".into()));
}
