//! Lookups that miss.

use std::time::Duration;

use firma_provider::{Cause, IdSource, ReadDataRequest, Repair, Reply};
use firma_value::schema::Attribute;
use firma_value::{Type, Value};
use tokio::time::sleep;

use crate::cloud::*;
use crate::run::*;

/// A world whose reads lag, and in which an earlier run has just made `web` with a password.
async fn world(argument: &'static str, attribute: fn(Type) -> Attribute, lag: u64) -> World {
    let world = World::new(Script {
        data_source: Some((argument, attribute(Type::String))),
        lag,
        ..Script::default()
    });
    let run = world.start().await;
    let config = set(&config("web"), "password", Value::string("blue"));
    run.write(&instance("web"), &nothing(), &config).await;
    run.finish().await;
    world.cloud.calls.borrow_mut().clear();
    world
}

async fn look_up(world: &World, reader: &Instance, text: &str) -> Reply<Value> {
    let argument = world.cloud.script().data_source.as_ref().unwrap().0;
    let config = &Value::object([
        (argument, Value::string(text)),
        ("id", Value::null(Type::String)),
    ]);
    let type_name = TYPE;
    let provider = world.start().await.provider;
    (provider.read_data(reader, ReadDataRequest { type_name, config })).await
}

fn not_visible() -> Cause {
    Cause::LookupMissed(instance("web").address.config())
}

#[tokio::test(start_paused = true)]
async fn one_that_names_a_new_object_waits_for_it() {
    let (world, reader) = (world("name", Attribute::required, 60).await, instance("r"));
    let found = look_up(&world, &reader, "web").await.value.unwrap();
    assert_eq!(text(&found, "id"), "box-1");
    let repair = Repair::Confirmed(IdSource::Provider);
    assert_eq!(reader.told(), (not_visible(), Some(repair)));
}

#[tokio::test(start_paused = true)]
async fn one_that_only_describes_it_waits_if_it_rests_on_it() {
    for rests_on_it in [true, false] {
        let world = world("password", Attribute::optional, 5).await;
        let reader = match rests_on_it {
            true => instance("r").depending_on(&instance("web")),
            false => instance("r"),
        };
        let reply = look_up(&world, &reader, "blue").await;
        assert_eq!(reply.value.is_some(), rests_on_it);
    }
}

#[tokio::test(start_paused = true)]
async fn a_mistyped_name_fails_at_once() {
    let world = world("name", Attribute::required, 5).await;
    let reader = instance("r").depending_on(&instance("web"));
    let reply = look_up(&world, &reader, "wbe").await;
    assert_eq!(messages(&reply.complaints), "no matching box");
    assert!(reader.never_waited());
}

#[tokio::test(start_paused = true)]
async fn another_error_fails_at_once() {
    for error in ["AccessDenied", "reading web: Key 'key-7' does not exist"] {
        let (world, reader) = (world("name", Attribute::required, 0).await, instance("r"));
        world.cloud.script().lookup_error = Some(error);
        let reply = look_up(&world, &reader, "web").await;
        assert_eq!(messages(&reply.complaints), error);
        assert!(reader.never_waited());
    }
}

#[tokio::test(start_paused = true)]
async fn one_that_may_act_is_never_repeated() {
    let world = world("password", Attribute::required, 5).await;
    let reader = instance("r").depending_on(&instance("web"));
    assert!(look_up(&world, &reader, "blue").await.value.is_none());
    assert_eq!(world.cloud.count("lookup"), 1);
}

#[tokio::test(start_paused = true)]
async fn an_old_object_is_not_waited_for() {
    let (world, reader) = (world("name", Attribute::required, 0).await, instance("r"));
    sleep(Duration::from_secs(601)).await;
    world.cloud.write("box-1", None);
    assert!(look_up(&world, &reader, "web").await.value.is_none());
    assert!(reader.never_waited());
}

#[tokio::test(start_paused = true)]
async fn a_miss_that_lasts_is_the_providers_error() {
    let (world, reader) = (world("name", Attribute::required, 999).await, instance("r"));
    let reply = look_up(&world, &reader, "web").await;
    assert_eq!(messages(&reply.complaints), "no matching box");
    assert_eq!(
        (reader.told(), world.seconds()),
        ((not_visible(), None), 120)
    );
}
