//! Ids that are journalled from the cloud's answer, while the provider still waits.

use std::time::Duration;

use firma_provider::{IdSource, Recovered, Repair};
use firma_value::Value;
use futures_util::future::join_all;
use serde_json::json;
use tokio::time::timeout;

use crate::cloud::*;
use crate::next_run::{TEMPLATE, crash, doubt, found, put};
use crate::run::*;

const AWS: &str = include_str!("../../../../recipes/aws.toml");
const ANSWER: &str = "[[id]]\ntypes = ['cloud_box']\nanswer = '{answer.Box.Handle}'";
const BODY: &str = r#"{"Box": {"Handle": "{id}", "BoxId": "{id}", "Key": "hunter2"}}"#;

fn world(recipes: &str, traces: impl IntoIterator<Item = Vec<String>>) -> World {
    let script = Script {
        early_traces: traces.into_iter().collect(),
        ..Script::default()
    };
    let entries = &AWS[AWS.find("[[").unwrap()..];
    World::with_recipes(script, &format!("{recipes}\n{entries}"))
}

/// The lines of a call that sends one request about `name`.
fn trace(call: &str, operation: &str, name: &str, status: u16) -> Vec<String> {
    let lines = [
        json!({"@message": "Received request"}),
        json!({"@message": "HTTP Request Sent", "rpc.method": operation, "http.request.body": name}),
        json!({"@message": "HTTP Response Received", "http.status_code": status, "http.response.body": BODY}),
    ];
    Vec::from(lines.map(|mut line| {
        line["tf_req_id"] = call.into();
        line["tf_resource_type"] = TYPE.into();
        line["tf_rpc"] = "ApplyResourceChange".into();
        line.to_string()
    }))
}

#[tokio::test(start_paused = true)]
async fn a_kill_while_the_provider_waits_keeps_the_id_and_nothing_else_of_the_answer() {
    for (recipe, source) in [(ANSWER, IdSource::Answer), ("", IdSource::Log)] {
        let (world, a) = (
            world(recipe, [trace("call-1", "CreateBox", "a", 200)]),
            instance("a"),
        );
        crash(&world, true).await;
        let run = world.start().await;
        let stored = serde_json::to_string(&run.journal.unsettled()).unwrap();
        assert!(!stored.contains("hunter2"), "{stored}");
        let Some(Recovered::Created {
            object, if_deleted, ..
        }) = run.provider.recover(&a).await.value
        else {
            panic!("not found");
        };
        assert_eq!((text(&object.value, "id"), if_deleted), ("box-1", None));
        assert_eq!(a.told().1, Some(Repair::Confirmed(source)));
    }
}

#[tokio::test(start_paused = true)]
async fn each_of_two_creates_side_by_side_gets_its_own_answer() {
    let traces = [("call-1", 200), ("call-2", 400), ("call-3", 200)];
    let world = world(
        ANSWER,
        traces.map(|(call, it)| trace(call, "CreateBox", "same", it)),
    );
    world.cloud.script().answers = [true, false, true].map(Answer::Hang).into();
    let (instances, none, same) = (["a", "b", "c"].map(instance), nothing(), config("same"));
    let run = world.start().await;
    let creates = join_all(instances.iter().map(|it| run.write(it, &none, &same)));
    assert!(timeout(Duration::from_secs(1), creates).await.is_err());

    doubt(&world, &instances[1]).await;
    let run = world.start().await;
    assert_eq!(text(&found(&run, &instances[2]).await.value, "id"), "box-2");
    assert_eq!(text(&found(&run, &instances[0]).await.value, "id"), "box-1");
}

#[tokio::test(start_paused = true)]
async fn the_answer_to_a_read_names_no_new_object() {
    let world = world(ANSWER, [trace("call-1", "DescribeBoxes", "a", 200)]);
    crash(&world, true).await;
    doubt(&world, &instance("a")).await;
}

#[tokio::test(start_paused = true)]
async fn a_write_that_only_prepares_the_create_does_not_make_a_namesake_ours() {
    let world = world(TEMPLATE, [trace("call-1", "EnableBoxes", "a", 200)]);
    put(&world, "a", &set(&config("a"), "size", Value::number(1)));
    crash(&world, false).await;
    assert!(
        doubt(&world, &instance("a"))
            .await
            .contains("was there before")
    );
}

#[tokio::test(start_paused = true)]
async fn a_provider_that_logs_no_start_holds_up_its_writes_only_once() {
    let world = world(ANSWER, []);
    world.cloud.script().answers = vec![Answer::Slow(60); 4].into();
    let (run, instances) = (world.start().await, ["a", "b", "c", "d"].map(instance));
    join_all(instances.iter().map(|it| run.create(it))).await;
    assert_eq!(world.seconds(), 70);
}

#[tokio::test(start_paused = true)]
async fn a_twin_does_not_take_the_object_whose_id_was_answered_to_another() {
    let listing =
        "[[id]]\ntypes = ['cloud_box']\nlisting = { type = 'cloud_boxes', members = 'ids' }";
    let traces = [("call-1", 200), ("call-2", 400)];
    let world = world(
        &format!("{ANSWER}\n{listing}"),
        traces.map(|(call, it)| trace(call, "CreateBox", "same", it)),
    );
    world.cloud.script().answers = [true, false].map(Answer::Hang).into();
    let (instances, none, same) = (["a", "b"].map(instance), nothing(), config("same"));
    let run = world.start().await;
    let creates = join_all(instances.iter().map(|it| run.write(it, &none, &same)));
    assert!(timeout(Duration::from_secs(1), creates).await.is_err());
    assert!(
        doubt(&world, &instances[1])
            .await
            .contains("nothing is new")
    );
}
