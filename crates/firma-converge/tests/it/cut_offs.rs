//! Updates and deletes during which the provider dies.

use std::time::Duration;

use firma_provider::{Applied, Cause, Object, Repair, Verdict};
use tokio::time::{sleep, timeout};

use crate::cloud::*;
use crate::run::*;

/// A world with the object of `a`, in which the next write is made but not answered.
async fn crashing(age: u64, lag: u64) -> (World, Object) {
    let world = World::new(Script::default());
    let run = world.start().await;
    let object = run.create(&instance("a")).await.object;
    run.finish().await;
    sleep(Duration::from_secs(age)).await;
    world.cloud.script().answers.push_back(Answer::Crash);
    world.cloud.script().lag = lag;
    (world, object)
}

fn assert_error_stands(applied: &Applied, prior: &Object) {
    assert_eq!(applied.verdict, Verdict::Unanswered);
    assert_eq!(messages(&applied.complaints), "Provider crashed");
    assert_eq!(applied.object.value, prior.value);
}

#[tokio::test(start_paused = true)]
async fn an_update_that_reads_show_is_confirmed() {
    let ((world, prior), a) = (crashing(0, 3).await, instance("a"));
    let larger = sized(&config("a"), 2);
    let applied = world.start().await.write(&a, &prior, &larger).await;
    assert_eq!(repaired(&applied), "box-1");
    assert_eq!(applied.object.value, sized(&prior.value, 2));
    assert_eq!(world.cloud.count("update"), 1);
}

#[tokio::test(start_paused = true)]
async fn an_update_that_reads_do_not_show_is_not_sent_again() {
    let ((world, prior), a) = (crashing(0, 60).await, instance("a"));
    let larger = sized(&config("a"), 2);
    let applied = world.start().await.write(&a, &prior, &larger).await;
    assert_error_stands(&applied, &prior);
    assert_eq!((world.seconds(), world.cloud.count("update")), (10, 1));
}

#[tokio::test(start_paused = true)]
async fn a_delete_is_confirmed_once_reads_miss_the_object() {
    let ((world, prior), a) = (crashing(3600, 3).await, instance("a"));
    let applied = world.start().await.delete(&a, &prior).await;
    assert!(applied.object.value.is_null() && !applied.complaints.has_errors());
    assert_eq!(a.told(), (Cause::Unanswered, Some(Repair::Absent)));
}

#[tokio::test(start_paused = true)]
async fn a_young_object_stays_in_the_state_whatever_reads_say() {
    let ((world, prior), a) = (crashing(0, 0).await, instance("a"));
    assert_error_stands(&world.start().await.delete(&a, &prior).await, &prior);
}

/// A world whose reads fail with `error` where there is no object, after a killed delete of `a`.
async fn after_killed_delete(age: u64, error: &'static str) -> (World, Object) {
    let (world, prior) = crashing(age, 0).await;
    world.cloud.script().answers = [Answer::Hang(true)].into();
    world.cloud.script().miss_error = Some(error);
    let (run, a) = (world.start().await, instance("a"));
    let killed = timeout(Duration::from_secs(1), run.delete(&a, &prior)).await;
    assert!(killed.is_err());
    drop(run);
    (world, prior)
}

#[tokio::test(start_paused = true)]
async fn a_read_that_fails_on_what_we_have_deleted_shows_it_gone_until_a_state_is_saved() {
    let (world, prior) = after_killed_delete(3600, "box {id} not found").await;
    let a = instance("a");
    for is_apply in [false, true] {
        let run = world.start().await;
        run.provider.recover(&a).await;
        let reply = run.refresh(&a, &prior).await;
        assert!(reply.value.unwrap().value.is_null());
        assert!(messages(&reply.complaints).starts_with("Provider error overruled"));
        if is_apply {
            assert_eq!(run.finish().await, 0);
        }
    }
    let without_a_delete = world.start().await.refresh(&a, &prior).await;
    assert!(without_a_delete.value.is_none());
}

#[tokio::test(start_paused = true)]
async fn any_other_error_of_a_read_after_a_delete_stands() {
    for error in ["box {id}: access denied", "vault key-7 not found"] {
        let ((world, prior), a) = (after_killed_delete(3600, error).await, instance("a"));
        let run = world.start().await;
        run.provider.recover(&a).await;
        assert!(run.refresh(&a, &prior).await.value.is_none(), "{error}");
    }
}

#[tokio::test(start_paused = true)]
async fn such_a_read_of_a_young_object_counts_once_the_wait_for_it_is_over() {
    let (world, prior) = after_killed_delete(0, "box {id} not found").await;
    let (run, a) = (world.start().await, instance("a"));
    run.provider.recover(&a).await;
    assert!(run.refresh(&a, &prior).await.value.unwrap().value.is_null());
    assert!(!a.never_waited());
}
