//! Young objects that have left the state because a refresh missed them.

use std::time::Duration;

use firma_provider::{Cause, Recovered, Verdict};
use firma_value::Value;
use tokio::time::{sleep, timeout};

use crate::cloud::*;
use crate::next_run::TEMPLATE;
use crate::run::*;

/// A world in which reads miss `a` for `lag` seconds, and an apply has gone on without it.
async fn without_a(lag: u64) -> World {
    let script = Script {
        lag,
        ..Script::default()
    };
    let (world, a) = (World::new(script), instance("a"));
    let run = world.start().await;
    let object = run.create(&a).await.object;
    run.finish().await;
    // A plan waits for it, and so the apply does not.
    let run = world.start().await;
    run.refresh(&a, &object).await;
    run.journal.save_recent().await.unwrap();
    let run = world.start().await;
    assert_eq!(run.refresh(&a, &object).await.value, Some(nothing()));
    run.drop_object(&a).await;
    assert_eq!((run.finish().await, world.seconds()), (1, 30));
    world
}

/// Gives the id of the first watched object, as `firma journal -id` does.
async fn take_back(run: &TestRun<'_>) {
    let (watch, _) = run.journal.unsettled().remove(0);
    let answered = run.journal.amend(watch, |it| {
        it.findings.presumed_gone = false;
        it.findings.given_id = it.findings.id.take();
    });
    answered.await.unwrap();
}

/// Whether the object that recovery finds for `a` is tainted.
async fn comes_back_tainted(run: &TestRun<'_>) -> bool {
    let reply = run.provider.recover(&instance("a")).await;
    match reply.value {
        Some(Recovered::Created { tainted, .. }) => tainted,
        other => panic!("{other:?}: {}", messages(&reply.complaints)),
    }
}

/// A world in which someone has deleted `a`, and a run has died while `b` created `name`.
async fn with_killed_create(name: &str) -> World {
    let script = Script {
        named_ids: true,
        ..Script::default()
    };
    let (world, a) = (World::with_recipes(script, TEMPLATE), instance("a"));
    let run = world.start().await;
    let object = run.create(&a).await.object;
    world.cloud.write("a", None);
    run.refresh(&a, &object).await;
    run.drop_object(&a).await;
    run.finish().await;

    world.cloud.script().answers.push_back(Answer::Hang(true));
    let (run, b, none, config) = (world.start().await, instance("b"), nothing(), config(name));
    let create = run.write(&b, &none, &config);
    assert!(timeout(Duration::from_secs(1), create).await.is_err());
    world
}

#[tokio::test(start_paused = true)]
async fn one_that_shows_again_is_in_doubt_though_it_has_a_successor() {
    let (world, a) = (without_a(100).await, instance("a"));
    let run = world.start().await;
    assert!(run.provider.recover(&a).await.value.is_some());
    assert_eq!(run.create(&a).await.verdict, Verdict::Answered);
    assert_eq!(run.finish().await, 1);

    sleep(Duration::from_secs(86_400)).await;
    let run = world.start().await;
    insta::assert_snapshot!(messages(&run.provider.recover(&a).await.complaints));
    assert_eq!(run.create(&a).await.verdict, Verdict::Unsent);
}

#[tokio::test(start_paused = true)]
async fn a_read_that_goes_by_the_arguments_finds_only_the_successor() {
    let (world, a) = (without_a(100).await, instance("a"));
    let run = world.start().await;
    run.create(&a).await;
    assert_eq!(run.finish().await, 1);

    sleep(Duration::from_secs(200)).await;
    world.cloud.script().reading = Reading::ByName;
    let run = world.start().await;
    assert_eq!(messages(&run.provider.recover(&a).await.complaints), "");
    assert_eq!(run.finish().await, 0);
}

#[tokio::test(start_paused = true)]
async fn one_that_stays_away_costs_each_run_one_read_for_ten_minutes() {
    let world = without_a(u64::from(u32::MAX)).await;
    for (pause, still_open) in [(500, 1), (100, 0)] {
        sleep(Duration::from_secs(pause)).await;
        let (run, a, reads) = (
            world.start().await,
            instance("a"),
            world.cloud.count("read"),
        );
        assert!(run.provider.recover(&a).await.value.is_some());
        assert_eq!(a.told(), (Cause::PresumedGone, None));
        assert_eq!(
            (world.cloud.count("read") - reads, run.finish().await),
            (1, still_open)
        );
    }
}

#[tokio::test(start_paused = true)]
async fn one_that_shows_again_does_not_hide_a_successor_that_was_lost() {
    let (world, a) = (without_a(100).await, instance("a"));
    world.cloud.script().answers.push_back(Answer::Lost);
    world.cloud.script().log = Some("Box ({id}) not found");
    world.timeout.set(Some(Duration::from_secs(3)));
    let run = world.start().await;
    in_doubt(&run.create(&a).await);
    assert_eq!(run.finish().await, 2);

    sleep(Duration::from_secs(200)).await;
    let reply = world.start().await.provider.recover(&a).await;
    assert!(messages(&reply.complaints).contains("with the id box-1"));
    let Some(Recovered::Created { object, .. }) = reply.value else {
        panic!("{:?}", reply.value);
    };
    assert_eq!(text(&object.value, "id"), "box-2");
}

#[tokio::test(start_paused = true)]
async fn one_that_was_tainted_is_taken_back_as_tainted() {
    for was_tainted in [false, true] {
        let script = Script {
            lag: 100,
            ..Script::default()
        };
        let (world, a) = (World::new(script), instance("a"));
        let run = world.start().await;
        let object = run.create(&a).await.object;
        run.record_as(&a, &object, was_tainted).await;
        run.refresh(&a, &object).await;
        run.drop_object(&a).await;
        take_back(&run).await;
        run.finish().await;

        sleep(Duration::from_secs(100)).await;
        assert_eq!(comes_back_tainted(&world.start().await).await, was_tainted);
    }
}

#[tokio::test(start_paused = true)]
async fn one_that_a_killed_create_elsewhere_may_have_made_anew_comes_back_tainted() {
    let world = with_killed_create("a").await;
    let run = world.start().await;
    let told = messages(&run.provider.recover(&instance("a")).await.complaints);
    assert!(
        told.contains("The create of cloud_box.b is not settled"),
        "{told}"
    );

    // The user takes the object for the first one, and calls the other create absent.
    let (killed, _) = run.journal.unsettled().remove(1);
    run.journal.dismiss(killed).await.unwrap();
    take_back(&run).await;
    assert!(comes_back_tainted(&world.start().await).await);
}

#[tokio::test(start_paused = true)]
async fn so_does_one_that_is_taken_back_before_any_run_has_seen_it() {
    let world = with_killed_create("a").await;
    take_back(&world.start().await).await;
    assert!(comes_back_tainted(&world.start().await).await);
}

#[tokio::test(start_paused = true)]
async fn a_create_that_is_found_to_have_another_id_taints_nothing() {
    let world = with_killed_create("other").await;
    let late = set(&config("a"), "id", Value::string("a"));
    world.cloud.write("a", Some(late));
    let run = world.start().await;
    let found = run.provider.recover(&instance("b")).await;
    assert_eq!(messages(&found.complaints), "");
    let told = messages(&run.provider.recover(&instance("a")).await.complaints);
    assert!(
        told.contains("is there") && !told.contains("tainted"),
        "{told}"
    );
    take_back(&run).await;
    assert!(!comes_back_tainted(&run).await);
}
