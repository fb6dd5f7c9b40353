//! Refreshes that do not find their object.

use std::time::Duration;

use firma_provider::{Cause, Object};
use tokio::time::{Instant, sleep};

use crate::cloud::*;
use crate::run::*;

/// Creates `a` in a run of its own.
async fn created(world: &World) -> Object {
    let run = world.start().await;
    let object = run.create(&instance("a")).await.object;
    run.finish().await;
    object
}

#[tokio::test(start_paused = true)]
async fn an_object_written_by_the_last_run_is_read_again() {
    let (world, a) = (
        World::new(Script {
            lag: 20,
            ..Script::default()
        }),
        instance("a"),
    );
    let object = created(&world).await;
    assert_eq!(
        world.start().await.refresh(&a, &object).await.value,
        Some(object)
    );
    assert_eq!(a.told().0, Cause::StaleRefresh);
}

#[tokio::test(start_paused = true)]
async fn a_deletion_is_believed_after_thirty_seconds_and_then_at_once() {
    let world = World::new(Script::default());
    let object = created(&world).await;
    world.cloud.write("box-1", None);
    for _ in 0..2 {
        let run = world.start().await;
        assert_eq!(
            run.refresh(&instance("a"), &object).await.value,
            Some(nothing())
        );
        run.journal.save_recent().await.unwrap();
        assert_eq!(world.seconds(), 30);
    }
}

#[tokio::test(start_paused = true)]
async fn old_objects_and_those_of_local_providers_are_gone_at_once() {
    for (recipes, pause) in [("", 601), ("local = true", 0)] {
        let (world, a) = (
            World::with_recipes(Script::default(), recipes),
            instance("a"),
        );
        let object = created(&world).await;
        world.cloud.write("box-1", None);
        sleep(Duration::from_secs(pause)).await;
        assert_eq!(
            world.start().await.refresh(&a, &object).await.value,
            Some(nothing())
        );
        assert!(a.never_waited());
    }
}

#[tokio::test(start_paused = true)]
async fn an_interrupted_wait_does_not_report_the_object_gone() {
    let (world, mut a) = (
        World::new(Script {
            lag: 20,
            ..Script::default()
        }),
        instance("a"),
    );
    let object = created(&world).await;
    a.interrupted_at = Some(Instant::now() + Duration::from_secs(2));
    let reply = world.start().await.refresh(&a, &object).await;
    assert_eq!(reply.value, None);
    insta::assert_snapshot!(messages(&reply.complaints));
}

#[tokio::test(start_paused = true)]
async fn many_vanished_objects_draw_one_warning() {
    let world = World::new(Script::default());
    let (run, mut warnings) = (world.start().await, Vec::new());
    for number in 0..25 {
        warnings.extend(
            run.refresh(
                &instance(&format!("a{}", number % 12)),
                &Object::new(config("a")),
            )
            .await
            .complaints,
        );
    }
    insta::assert_snapshot!(messages(&warnings.into_iter().collect()));
}

#[tokio::test(start_paused = true)]
async fn a_read_that_shows_the_object_before_its_update_is_stale_and_other_drift_is_not() {
    let (world, a) = (World::new(Script::default()), instance("a"));
    let object = created(&world).await;
    world.cloud.script().lag = 12;
    let run = world.start().await;
    let updated = run.write(&a, &object, &sized(&config("a"), 2)).await.object;
    run.finish().await;
    let run = world.start().await;
    assert_eq!(
        run.refresh(&a, &updated).await.value.as_ref(),
        Some(&updated)
    );
    assert_eq!(a.told().0, Cause::StaleRefresh);
    assert_eq!(*a.awaited.borrow(), ["size"]);

    let (a, drifted) = (instance("a"), sized(&updated.value, 3));
    world.cloud.script().lag = 0;
    world.cloud.write("box-1", Some(drifted.clone()));
    assert_eq!(
        run.refresh(&a, &updated).await.value,
        Some(Object::new(drifted))
    );
    assert!(a.never_waited());
}
