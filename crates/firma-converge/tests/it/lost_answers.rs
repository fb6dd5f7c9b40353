//! Updates and deletes whose error leaves open what they did.

use std::time::Duration;

use firma_provider::{Applied, Cause, IdSource, Object, Repair};
use firma_value::Value;
use tokio::time::sleep;

use crate::cloud::*;
use crate::records::{AWS, aws, world};
use crate::run::*;

const RESET: &str = "Post \"https://api\": connection reset by peer";
const MISSING: &str = "deleting Box (web): NotFound: The specified box does not exist";
const OLD: u64 = 3600;

/// A world that has had `web` for `age` seconds, and whose next writes get these answers.
async fn with_web(age: u64, answers: impl IntoIterator<Item = Answer>) -> (World, Object) {
    let world = world(AWS, []);
    let run = world.start().await;
    let object = run.create(&instance("web")).await.object;
    run.finish().await;
    sleep(Duration::from_secs(age)).await;
    world.cloud.script().answers.extend(answers);
    (world, object)
}

async fn write(world: &World, prior: &Object, config: &Value) -> (Applied, Instance) {
    let (run, web) = (world.start().await, instance("web"));
    let applied = run.write(&web, prior, config).await;
    if !applied.complaints.has_errors() {
        assert_eq!(run.finish().await, 0);
    }
    (applied, web)
}

async fn delete(world: &World, prior: &Object) -> (Applied, Instance) {
    write(world, prior, &nothing().value).await
}

fn assert_deleted(world: &World, applied: &Applied) {
    let told = messages(&applied.complaints);
    assert!(!applied.complaints.has_errors(), "{told}");
    assert!(applied.object.value.is_null());
    assert_eq!(world.cloud.truth("web"), None);
}

#[tokio::test(start_paused = true)]
async fn an_update_is_confirmed_by_reads_or_finished_by_one_more() {
    let (confirmed, updated) = (Repair::Confirmed, Repair::Updated);
    for (answer, repair, updates) in [
        (Answer::Failed(RESET), confirmed(IdSource::Provider), 1),
        (Answer::Refused(RESET), updated(IdSource::Provider), 2),
    ] {
        let (world, prior) = with_web(OLD, [answer]).await;
        let (applied, web) = write(&world, &prior, &sized(&config("web"), 2)).await;
        assert_eq!(
            world.cloud.truth(repaired(&applied)),
            Some(sized(&prior.value, 2))
        );
        assert_eq!(web.told(), (Cause::Unanswered, Some(repair)));
        assert_eq!(world.cloud.count("update"), updates);
    }
}

#[tokio::test(start_paused = true)]
async fn an_echo_does_not_confirm_a_lost_update() {
    for (lost, arrives) in [(1, true), (9, false)] {
        let (world, prior) = with_web(OLD, vec![Answer::Refused(RESET); lost]).await;
        world.cloud.script().is_legacy = true;
        let config = set(&config("web"), "password", Value::string("new"));
        let (applied, _) = write(&world, &prior, &config).await;
        let truth = world.cloud.truth("web").unwrap();
        assert_eq!(text(&truth, "password") == "new", arrives);
        assert_eq!(applied.object.value, truth);
        assert_eq!(applied.complaints.has_errors(), !arrives);
        assert_eq!(world.cloud.count("update"), 2);
    }
}

#[tokio::test(start_paused = true)]
async fn the_record_tells_whether_an_update_was_lost() {
    let cases: [(&[_], _, _); 5] = [
        (&[("Resize", 502)], "sizing: odd words", true),
        (&[("Resize", 0), ("Resize", 409)], "sizing: busy", true),
        (&[("Resize", 403)], RESET, false),
        (&[("Resize", 503)], "RequestLimitExceeded", false),
        (
            &[("Resize", 200), ("GetBox", 200)],
            "waiting: timeout",
            false,
        ),
    ];
    for (calls, error, is_lost) in cases {
        let (world, prior) = with_web(OLD, [Answer::Failed(error)]).await;
        world.cloud.script().traces = [aws("1", calls, error)].into();
        let (applied, web) = write(&world, &prior, &sized(&config("web"), 2)).await;
        assert_eq!(applied.complaints.has_errors(), !is_lost, "{calls:?}");
        assert_eq!(web.never_waited(), !is_lost, "{calls:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn an_update_that_failed_or_timed_out_in_its_wait_stands() {
    for error in [
        "waiting for Box (web) update: timeout while waiting for state to become 'ready'",
        "updating Box: UPDATE_FAILED: internal error",
    ] {
        let (world, prior) = with_web(OLD, [Answer::Failed(error)]).await;
        let (applied, web) = write(&world, &prior, &sized(&config("web"), 2)).await;
        assert!(applied.complaints.has_errors() && web.never_waited());
    }
}

#[tokio::test(start_paused = true)]
async fn a_lost_delete_is_confirmed_by_a_read_only_if_the_object_is_old() {
    for (age, answer, repair, deletes) in [
        (OLD, Answer::Failed(RESET), Repair::Absent, 1),
        (OLD, Answer::Refused(RESET), Repair::SentAgain, 2),
        (0, Answer::Failed(RESET), Repair::SentAgain, 2),
        (
            OLD,
            Answer::Failed("error deleting box \"web\""),
            Repair::Absent,
            1,
        ),
    ] {
        let (world, prior) = with_web(age, [answer]).await;
        let (applied, web) = delete(&world, &prior).await;
        assert_deleted(&world, &applied);
        assert_eq!(web.told(), (Cause::Unanswered, Some(repair)));
        assert_eq!(world.cloud.count("delete"), deletes);
    }
}

#[tokio::test(start_paused = true)]
async fn a_second_delete_that_finds_nothing_is_evidence() {
    let (world, prior) = with_web(0, [Answer::Failed(RESET), Answer::Refused(MISSING)]).await;
    let (applied, _) = delete(&world, &prior).await;
    assert_deleted(&world, &applied);
    assert_eq!(world.cloud.count("delete"), 2);
}

#[tokio::test(start_paused = true)]
async fn a_young_object_that_reads_miss_is_not_left_behind() {
    for error in [RESET, MISSING, "AccessDenied"] {
        let first = Answer::Refused(if error == MISSING { MISSING } else { RESET });
        let answers = [first].into_iter().chain(vec![Answer::Refused(error); 50]);
        let (world, prior) = with_web(0, answers).await;
        world.cloud.script().lag = 100;
        let (applied, _) = delete(&world, &prior).await;
        assert!(applied.complaints.has_errors(), "{error}");
        assert_eq!(applied.object, prior);
    }
}

#[tokio::test(start_paused = true)]
async fn a_delete_that_is_refused_as_not_found_is_settled() {
    let (young, prior) = with_web(0, [const { Answer::Refused(MISSING) }; 3]).await;
    assert_deleted(&young, &delete(&young, &prior).await.0);

    let (gone, prior) = with_web(OLD, [Answer::Refused(MISSING)]).await;
    gone.cloud.write("web", None);
    assert_deleted(&gone, &delete(&gone, &prior).await.0);
    assert_eq!(gone.cloud.count("delete"), 1);
}

#[tokio::test(start_paused = true)]
async fn a_delete_that_really_failed_is_reported_at_once() {
    for error in [
        "deleting Box (web): NotFound: Key 'key-7' does not exist",
        "deleting Box (web): AccessDenied",
        "waiting for Box (web) delete: unexpected state 'DELETE_FAILED', wanted target ''",
        "waiting for Box (web) delete: unexpected state 'ROLLBACK_COMPLETE', wanted target ''",
    ] {
        let (world, prior) = with_web(OLD, [Answer::Refused(error)]).await;
        let (applied, web) = delete(&world, &prior).await;
        assert_eq!(messages(&applied.complaints), error);
        assert!(web.never_waited(), "{error}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_waiter_that_a_stale_read_has_misled_is_overruled_once_the_object_is_gone() {
    let error = "waiting for Box (web) delete: unexpected state 'available', wanted target ''";
    for age in [10, OLD] {
        let (world, prior) = with_web(age, [Answer::Failed(error)]).await;
        world.cloud.script().lag = 3;
        assert_deleted(&world, &delete(&world, &prior).await.0);
    }
    let (world, prior) = with_web(OLD, [Answer::Failed(error)]).await;
    let telling_its_state = Object::new(set(&prior.value, "pin", Value::string("available")));
    assert_deleted(&world, &delete(&world, &telling_its_state).await.0);

    let (world, prior) = with_web(OLD, [Answer::Refused(error)]).await;
    assert_eq!(messages(&delete(&world, &prior).await.0.complaints), error);
    assert_eq!(world.cloud.count("delete"), 1);
}

#[tokio::test(start_paused = true)]
async fn a_second_delete_spares_another_instance_s_object_of_the_same_name() {
    for answer in [Answer::Truthful, Answer::Slow(60)] {
        let (world, prior) = with_web(OLD, [Answer::Failed(RESET), answer]).await;
        let (run, web, heir) = (world.start().await, instance("web"), instance("heir"));
        let (none, config) = (nothing(), config("web"));
        let create = async {
            sleep(Duration::from_millis(100)).await;
            run.write(&heir, &none, &config).await
        };
        tokio::join!(run.delete(&web, &prior), create);
        assert!(world.cloud.truth("web").is_some());
        assert_eq!(world.cloud.count("delete"), 1);
    }
}

#[tokio::test(start_paused = true)]
async fn no_read_confirms_an_update_whose_later_step_was_lost() {
    let (world, prior) = with_web(OLD, [Answer::Failed(RESET)]).await;
    let calls = [("Stop", 200), ("Resize", 200), ("Start", 0)];
    world.cloud.script().traces = [aws("1", &calls, RESET)].into();
    let (applied, _) = write(&world, &prior, &sized(&config("web"), 2)).await;
    assert!(messages(&applied.complaints).contains("The update is not confirmed"));
}

#[tokio::test(start_paused = true)]
async fn no_read_confirms_a_delete_whose_step_on_another_object_was_lost() {
    let (world, prior) = with_web(OLD, [Answer::Failed(RESET)]).await;
    let mut lines = aws("1", &[("DeleteBox", 200), ("DeleteDisk", 0)], RESET);
    lines[2] = lines[2].replace("Name=web", "Disk=7");
    world.cloud.script().traces = [lines].into();
    assert_eq!(messages(&delete(&world, &prior).await.0.complaints), RESET);
}
