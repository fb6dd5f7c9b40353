//! Creates that the cloud accepts and then fails, and for which the provider returns no object.

use std::time::Duration;

use firma_value::schema::Attribute;
use firma_value::{Type, Value};
use tokio::time::sleep;

use crate::cloud::*;
use crate::next_run::TEMPLATE;
use crate::run::*;

const FAILED: Answer = Answer::CutOff("waiting for Box create: CREATE_FAILED");

#[tokio::test(start_paused = true)]
async fn a_successor_stays_in_doubt_when_a_stale_look_saw_another_under_its_name() {
    let world = World::new(Script {
        answers: [FAILED].into(),
        data_source: Some(("name", Attribute::required(Type::String))),
        stale_reads: [true].into(),
        ..Script::default()
    });
    let predecessor = set(&config("a"), "id", Value::string("box-1"));
    world.cloud.write("box-1", Some(predecessor));
    world.cloud.write("box-1", None);

    let run = world.start().await;
    in_doubt(&run.create(&instance("a")).await);
    assert!(world.cloud.truth("box-2").is_some());
    assert_eq!(run.finish().await, 1);
}

#[tokio::test(start_paused = true)]
async fn a_successor_stays_in_doubt_when_a_stale_look_saw_the_deleted_object_with_its_id() {
    let script = Script {
        answers: [Answer::Truthful, Answer::Truthful, FAILED].into(),
        named_ids: true,
        ..Script::default()
    };
    let (world, a) = (World::with_recipes(script, TEMPLATE), instance("a"));
    let run = world.start().await;
    let predecessor = run.create(&a).await.object;
    run.delete(&a, &predecessor).await;

    world.cloud.script().stale_reads.push_back(true);
    in_doubt(&run.create(&a).await);
    assert!(world.cloud.truth("a").is_some());
    assert_eq!(run.finish().await, 1);
}

#[tokio::test(start_paused = true)]
async fn a_create_does_not_take_the_object_of_a_failed_twin_from_their_shared_log() {
    let script = Script {
        answers: [FAILED, FAILED].into(),
        lag: 2,
        log: Some("made {id}"),
        ..Script::default()
    };
    let recipe = "[[id]]\ntypes = ['cloud_box']\nlog = 'made (?<id>.*)'";
    let world = World::with_recipes(script, recipe);
    let (run, none, same) = (world.start().await, nothing(), config("twin"));
    let first = run.write(&instance("a"), &none, &same).await;
    assert!(first.object.value.is_null());

    // Reads now show the first one's object, and will not show that of the second.
    sleep(Duration::from_secs(3)).await;
    in_doubt(&run.write(&instance("b"), &none, &same).await);
}
