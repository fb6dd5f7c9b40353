//! Writes that were refused because another was changing the same thing.

use firma_provider::{Cause, Notice, Repair};

use crate::cloud::*;
use crate::run::*;

const RECIPE: &str = "[[error]]\nkind = 'conflict'\npattern = 'Concurrent'";
const COLLIDES: Answer = Answer::Refused("Concurrent change");

fn world(answers: impl IntoIterator<Item = Answer>) -> World {
    let script = Script {
        answers: answers.into_iter().collect(),
        ..Script::default()
    };
    World::with_recipes(script, RECIPE)
}

#[tokio::test(start_paused = true)]
async fn each_kind_of_write_is_sent_again() {
    let once = [COLLIDES, Answer::Truthful];
    let world = world([once.clone(), once.clone(), once].concat());
    let run = world.start().await;
    let [created, updated, deleted] = ["web"; 3].map(instance);
    let object = run.create(&created).await.object;
    let object = (run
        .write(&updated, &object, &sized(&config("web"), 2))
        .await)
        .object;
    assert_eq!(world.cloud.truth("box-1"), Some(object.value.clone()));
    assert!(!run.delete(&deleted, &object).await.complaints.has_errors());
    assert_eq!(world.cloud.truth("box-1"), None);
    for it in [created, updated, deleted] {
        assert_eq!(it.told(), (Cause::Conflict, Some(Repair::SentAgain)));
    }
    assert_eq!(run.finish().await, 0);
}

#[tokio::test(start_paused = true)]
async fn a_create_that_may_have_made_something_is_not_sent_again() {
    let answers = [
        Answer::HalfMade("setting the size: Concurrent change"),
        Answer::CutOff("waiting for the box: Concurrent change"),
        Answer::CutOff("Concurrent change: connection reset by peer"),
    ];
    for answer in answers {
        let world = world([answer]);
        let applied = world.start().await.create(&instance("web")).await;
        assert!(applied.complaints.has_errors());
        assert_eq!(world.cloud.count("create"), 1);
    }
}

#[tokio::test(start_paused = true)]
async fn a_conflict_that_lasts_is_the_providers_error_and_no_doubt() {
    let (world, web) = (world([COLLIDES; 200]), instance("web"));
    let run = world.start().await;
    let applied = run.create(&web).await;
    assert_eq!(messages(&applied.complaints), "Concurrent change");
    assert_eq!(web.told(), (Cause::Conflict, None));
    assert_eq!((world.seconds(), run.finish().await), (300, 0));
}

#[tokio::test(start_paused = true)]
async fn writes_that_have_collided_go_again_one_at_a_time() {
    let world = world([[COLLIDES; 3], [const { Answer::Slow(10) }; 3]].concat());
    let (run, [a, b, c]) = (world.start().await, ["a", "b", "c"].map(instance));
    tokio::join!(run.create(&a), run.create(&b), run.create(&c));
    assert_eq!((world.seconds(), world.cloud.count("create")), (30, 6));
}

#[tokio::test(start_paused = true)]
async fn a_delete_that_turns_out_to_be_blocked_says_so() {
    let world = world([
        Answer::Truthful,
        COLLIDES,
        Answer::Refused("the box is in use"),
    ]);
    let (run, web) = (world.start().await, instance("web"));
    let object = run.create(&web).await.object;
    run.delete(&web, &object).await;
    let is_blocked =
        |it: &Notice| matches!(it, Notice::Waiting { cause, .. } if *cause == Cause::DeleteBlocked);
    assert!(web.notices.borrow().iter().any(is_blocked));
}

#[tokio::test(start_paused = true)]
async fn a_delete_that_collides_while_the_provider_waits_is_not_sent_again() {
    let waits = Answer::Refused("waiting for the box to go: Concurrent change");
    let world = world([Answer::Truthful, waits]);
    let (run, web) = (world.start().await, instance("web"));
    let object = run.create(&web).await.object;
    assert!(run.delete(&web, &object).await.complaints.has_errors());
    assert_eq!(world.cloud.count("delete"), 1);
}

#[tokio::test(start_paused = true)]
async fn an_update_that_has_changed_the_id_is_not_sent_again() {
    let world = world([Answer::Truthful, Answer::Failed("Concurrent change")]);
    let (run, web) = (world.start().await, instance("web"));
    let object = run.create(&web).await.object;
    let renamed = set(&config("web"), "id", firma_value::Value::string("renamed"));
    assert!(
        run.write(&web, &object, &renamed)
            .await
            .complaints
            .has_errors()
    );
    assert_eq!(world.cloud.count("update"), 1);
}
