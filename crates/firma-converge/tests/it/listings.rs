//! Objects whose ids the cloud chooses, found or shown absent by a listing.

use std::time::Duration;

use firma_provider::{Cause, IdSource, Repair};
use firma_value::Value;
use futures_util::future::join_all;
use tokio::time::{sleep, timeout};

use crate::cloud::*;
use crate::next_run::{crash, doubt, found, put, with_nothing_found};
use crate::run::*;

fn world(is_complete: bool) -> World {
    world_with(&format!("complete = {is_complete}"))
}

fn world_with(keys: &str) -> World {
    let listing = format!("{{ type = 'cloud_boxes', members = 'ids', {keys} }}");
    let recipe = format!("[[id]]\ntypes = ['cloud_box']\nlisting = {listing}");
    let world = World::with_recipes(Script::default(), &recipe);
    put(&world, "older-twin", &config("a"));
    world
}

#[tokio::test(start_paused = true)]
async fn the_new_member_is_taken_and_not_its_older_twin() {
    let (world, a) = (world(false), instance("a"));
    crash(&world, true).await;
    put(&world, "unrelated", &config("z"));
    let object = found(&world.start().await, &a).await;
    assert_eq!(text(&object.value, "id"), "box-2");
    assert_eq!(a.told().1, Some(Repair::Confirmed(IdSource::Listing)));
}

#[tokio::test(start_paused = true)]
async fn of_two_new_twins_none_is_taken() {
    let world = world(true);
    crash(&world, true).await;
    put(&world, "newer-twin", &config("a"));
    assert!(
        doubt(&world, &instance("a"))
            .await
            .contains("more than one")
    );
}

#[tokio::test(start_paused = true)]
async fn creates_with_the_same_arguments_share_one_listing_and_what_they_made() {
    let world = world(true);
    let instances = ["a", "b", "c"].map(instance);
    world.cloud.script().answers = [true, false, true].map(Answer::Hang).into();
    let (run, none, same) = (world.start().await, nothing(), config("same"));
    let creates = join_all(instances.iter().map(|it| run.write(it, &none, &same)));
    assert!(timeout(Duration::from_secs(1), creates).await.is_err());
    assert_eq!(world.cloud.count("lookup"), 1);

    let run = world.start().await;
    join_all(instances.iter().map(|it| run.provider.recover(it))).await;
    let listed = Some(Repair::Confirmed(IdSource::Listing));
    let repairs = instances.each_ref().map(|it| it.told().1);
    assert_eq!(repairs, [listed, listed, Some(Repair::Absent)]);
}

#[tokio::test(start_paused = true)]
async fn only_a_complete_listing_shows_absence_and_an_old_create_needs_no_wait() {
    let (complete, partial, a) = (world(true), world(false), instance("a"));
    crash(&complete, false).await;
    crash(&partial, false).await;
    sleep(Duration::from_secs(198)).await;
    with_nothing_found(&complete, &a).await;
    assert_eq!(a.told(), (Cause::EarlierRun, Some(Repair::Absent)));
    assert_eq!(complete.seconds(), 200);
    assert!(doubt(&partial, &a).await.contains("may leave objects out"));
}

#[tokio::test(start_paused = true)]
async fn a_short_timeout_does_not_make_a_late_object_absent() {
    let (world, a) = (world(true), instance("a"));
    sleep(Duration::from_secs(60)).await;
    world.timeout.set(Some(Duration::from_secs(1)));
    world.cloud.script().lag = 20;
    crash(&world, true).await;
    assert_eq!(
        text(&found(&world.start().await, &a).await.value, "id"),
        "box-2"
    );
}

#[tokio::test(start_paused = true)]
async fn a_new_member_that_differs_may_be_half_made_and_so_shows_no_absence() {
    let world = world(true);
    crash(&world, false).await;
    put(&world, "other", &sized(&config("a"), 2));
    assert!(
        doubt(&world, &instance("a"))
            .await
            .contains("differs from the plan in size.")
    );
}

#[tokio::test(start_paused = true)]
async fn a_listing_that_fails_shows_nothing() {
    let (world, a) = (world(true), instance("a"));
    world.cloud.script().lookup_error = Some("AccessDenied");
    crash(&world, false).await;
    assert!(doubt(&world, &a).await.contains("No look before"));
}

#[tokio::test(start_paused = true)]
async fn an_object_that_shows_after_its_successor_was_made_is_named() {
    let (world, a) = (world(true), instance("a"));
    crash(&world, false).await;
    let run = with_nothing_found(&world, &a).await;
    run.create(&a).await;
    assert_eq!(run.finish().await, 1);
    put(&world, "late", &config("a"));
    assert!(doubt(&world, &a).await.contains("with the id late"));
}

#[tokio::test(start_paused = true)]
async fn what_came_with_a_new_dependency_is_not_taken() {
    let (world, a) = (world(false), instance("a"));
    let child = set(&config("a"), "pin", Value::string("net-1"));
    let run = world.start().await;
    run.store_written("net", r#"{"id": "net-1", "main_box_id": "main"}"#)
        .await;
    world.cloud.script().answers.push_back(Answer::Hang(false));
    let none = nothing();
    assert!(
        timeout(Duration::from_secs(1), run.write(&a, &none, &child))
            .await
            .is_err()
    );
    put(&world, "main", &child);
    assert!(doubt(&world, &a).await.contains("nothing is new"));
}

#[tokio::test(start_paused = true)]
async fn a_member_that_came_attached_to_something_else_is_not_taken() {
    let (world, a) = (world_with("attached_by = ['pin']"), instance("a"));
    crash(&world, false).await;
    let attached = set(&config("a"), "pin", Value::string("balancer-1"));
    put(&world, "the-balancer-s", &attached);
    assert!(doubt(&world, &a).await.contains("nothing is new"));
}

#[tokio::test(start_paused = true)]
async fn what_was_made_under_another_alias_is_not_taken() {
    let (world, a, b) = (
        world(false),
        instance("a"),
        instance("b").with_alias("same"),
    );
    crash(&world, false).await;
    let run = world.start().await;
    let made = run.write(&b, &nothing(), &config("a")).await;
    run.record(&b, &made.object).await;
    run.finish().await;
    assert!(doubt(&world, &a).await.contains("belongs to cloud_box.b"));
}

#[tokio::test(start_paused = true)]
async fn long_after_the_create_only_an_object_with_a_name_or_tags_is_taken() {
    for (name, is_taken) in [("a", true), ("", false)] {
        let (world, a, none) = (world(true), instance("a"), nothing());
        world.cloud.script().answers.push_back(Answer::Hang(true));
        let (run, config) = (world.start().await, config(name));
        let killed = timeout(Duration::from_secs(1), run.write(&a, &none, &config));
        assert!(killed.await.is_err());
        sleep(Duration::from_secs(3600)).await;
        let reply = world.start().await.provider.recover(&a).await;
        let told = messages(&reply.complaints);
        assert_eq!(told.contains("may be anyone's"), !is_taken, "{told}");
        assert_eq!(reply.value.is_some(), is_taken);
    }
}
