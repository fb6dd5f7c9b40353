//! What is known of an object outlives its address, its run and its place in the state.

use firma_journal::JournalError;
use firma_provider::Object;
use firma_state::State;
use firma_value::Type;
use firma_value::schema::Attribute;

use crate::cloud::*;
use crate::lost_writes::lost;
use crate::run::*;

fn lagging() -> World {
    World::new(Script {
        lag: 20,
        ..Script::default()
    })
}

async fn assert_next_run_finds(world: &World, name: &str, object: Object) {
    let read = world.start().await.refresh(&instance(name), &object).await;
    assert_eq!(read.value, Some(object));
}

#[tokio::test(start_paused = true)]
async fn a_young_object_is_read_again_under_another_address() {
    let world = lagging();
    let run = world.start().await;
    let object = run.create(&instance("a")).await.object;
    run.finish().await;
    assert_next_run_finds(&world, "moved", object).await;
}

#[tokio::test(start_paused = true)]
async fn a_young_object_is_read_again_after_its_delete_has_failed() {
    let (world, a) = (lagging(), instance("a"));
    let run = world.start().await;
    let object = run.create(&a).await.object;
    world.cloud.script().answers = [Answer::Refused("Access denied")].into();
    run.delete(&a, &object).await;
    run.finish().await;
    assert_next_run_finds(&world, "a", object).await;
}

#[tokio::test(start_paused = true)]
async fn a_young_object_is_read_again_after_a_crash_that_follows_a_save() {
    let world = lagging();
    let run = world.start().await;
    let object = run.create(&instance("a")).await.object;
    let save = async || Ok::<State, JournalError>(run.journal.state());
    run.journal.fold(save).await.unwrap();
    drop(run);
    assert_next_run_finds(&world, "a", object).await;
}

#[tokio::test(start_paused = true)]
async fn an_object_that_an_earlier_run_deleted_is_no_candidate() {
    let (world, a) = (World::new(Script::default()), instance("a"));
    world.cloud.script().data_source = Some(("name", Attribute::required(Type::String)));
    let run = world.start().await;
    let old = run.create(&a).await.object;
    run.delete(&a, &old).await;
    run.finish().await;

    world.cloud.script().lag = 20;
    world.cloud.script().answers = [Answer::Lost].into();
    assert_eq!(repaired(&world.start().await.create(&a).await), "box-2");
}

#[tokio::test(start_paused = true)]
async fn replicas_that_answer_in_turn_do_not_make_a_guess_the_id() {
    let world = World::new(Script {
        reading: Reading::ByName,
        lag: 0,
        stale_reads: (0..1000).map(|number| number % 2 == 0).collect(),
        ..lost()
    });
    let first = world.start().await.create(&instance("a")).await;
    world.cloud.script().stale_reads = (0..1000).map(|number| number % 2 == 1).collect();
    world.cloud.script().answers = [Answer::Lost].into();
    let second = world.start().await.create(&instance("b")).await;
    assert!(in_doubt(&first).contains("in doubt") && in_doubt(&second).contains("in doubt"));
}
