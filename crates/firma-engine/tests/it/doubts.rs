//! Applies that meet a write which an earlier run left in doubt.

use firma_config::address::{ProviderConfig, ProviderSource};
use firma_engine::{Engine, Goal, PlanOptions, Planned};
use firma_syntax::Diagnostics;

use crate::world::{World, toy};

fn doubting(mut world: World, address: &str) -> World {
    let provider = ProviderConfig::root_default(ProviderSource::implied("toy"));
    (world.options.unsettled).push((address.parse().unwrap(), provider));
    world
}

async fn plan_past_doubts(world: &World, engine: &Engine, said: &mut Diagnostics) -> Planned {
    let options = PlanOptions {
        goes_past_doubts: true,
        ..world.options.clone()
    };
    (engine.plan(world.state.clone(), Goal::default(), options, said)).await
}

/// The calls, and then the summaries of the warnings and errors.
async fn apply_past_doubts(world: &World, config: &str) -> String {
    let (engine, mut diagnostics) = (world.engine(config), Diagnostics::new());
    if let Some(plan) = plan_past_doubts(world, &engine, &mut diagnostics)
        .await
        .plan
    {
        engine.apply(&plan, world, &mut diagnostics).await;
    }
    let mut story = world.cloud.calls.take();
    story.extend(diagnostics.iter().map(|it| it.summary.to_string()));
    story.join(", ")
}

#[tokio::test(start_paused = true)]
async fn independent_work_is_done_whether_or_not_the_block_is_still_there() {
    let free = toy("free", r#"name = "free""#);
    let held = toy("a", r#"name = "a""#) + &toy("b", r#"name = "b"; note = toy.a.id"#);
    for config in [held + &free, free] {
        let mut world = doubting(World::new(), "toy.a");
        assert_eq!(
            apply_past_doubts(&world, &config).await,
            "create free, Some writes of an earlier run are unsettled, In doubt"
        );
        // A plan that may be saved is refused.
        assert_eq!(world.apply(&config).await, "error: In doubt");
    }
}

#[tokio::test(start_paused = true)]
async fn nothing_is_done_if_the_plan_deletes_anything() {
    let world = doubting(World::with(&toy("b", r#"name = "b1""#)).await, "toy.a");
    let config = toy("a", r#"name = "a""#)
        + &toy("b", r#"name = "b2"; note = toy.a.id"#)
        + &toy("free", r#"name = "free""#);
    assert_eq!(apply_past_doubts(&world, &config).await, "In doubt");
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
    let Planned { plan, found, .. } = plan_past_doubts(&world, &engine, &mut diagnostics).await;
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
