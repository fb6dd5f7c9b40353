//! Writes that one run leaves unsettled, and the next takes up.

use std::time::Duration;

use firma_provider::{Cause, IdSource, Object, Recovered, Repair, Verdict};
use firma_value::{Path, Value};
use tokio::time::{sleep, timeout};

use crate::cloud::*;
use crate::lost_writes::lost;
use crate::run::*;

pub(crate) const TEMPLATE: &str = "[[id]]\ntypes = ['cloud_box']\ntemplate = '{name}'";

/// A run that dies while the create of `a` is under way.
pub(crate) async fn crash(world: &World, is_made: bool) {
    world
        .cloud
        .script()
        .answers
        .push_back(Answer::Hang(is_made));
    let (run, a) = (world.start().await, instance("a"));
    assert!(
        timeout(Duration::from_secs(1), run.create(&a))
            .await
            .is_err()
    );
}

pub(crate) async fn found(run: &TestRun<'_>, instance: &Instance) -> Object {
    let reply = run.provider.recover(instance).await;
    match reply.value {
        Some(Recovered::Created { object, .. }) => object,
        other => panic!("{other:?}: {}", messages(&reply.complaints)),
    }
}

#[tokio::test(start_paused = true)]
async fn a_lag_that_outlasts_the_timeout_is_settled_by_the_next_run() {
    let world = World::new(Script {
        lag: 20,
        log: Some("Box ({id}) not found"),
        ..lost()
    });
    let mut a = instance("a").depending_on(&instance("parent"));
    a.sensitive_paths.push(Path::attribute("size"));
    world.timeout.set(Some(Duration::from_secs(3)));
    let run = world.start().await;
    in_doubt(&run.create(&a).await);
    assert_eq!((world.seconds(), run.finish().await), (3, 1));

    // A plan finds it and saves no state. The block is gone, so the operation knows nothing.
    world.timeout.set(None);
    let reply = world.start().await.provider.recover(&instance("a")).await;
    let Some(Recovered::Created {
        dependencies,
        sensitive_paths,
        ..
    }) = reply.value
    else {
        panic!("{}", messages(&reply.complaints));
    };
    assert_eq!(
        (dependencies, sensitive_paths),
        (a.dependencies, a.sensitive_paths)
    );

    let (run, a) = (world.start().await, instance("a"));
    let object = found(&run, &a).await;
    assert_eq!(Some(&object.value), world.cloud.truth("box-1").as_ref());
    run.record(&a, &object).await;
    assert_eq!((run.finish().await, world.cloud.count("create")), (0, 1));
}

#[tokio::test(start_paused = true)]
async fn a_create_cut_off_by_a_crash_is_found() {
    let script = Script {
        named_ids: true,
        lag: 9,
        ..Script::default()
    };
    let (world, a) = (World::with_recipes(script, TEMPLATE), instance("a"));
    crash(&world, true).await;
    assert_eq!(
        text(&found(&world.start().await, &a).await.value, "id"),
        "a"
    );
    assert_eq!(
        a.told(),
        (
            Cause::EarlierRun,
            Some(Repair::Confirmed(IdSource::Template))
        )
    );
}

#[tokio::test(start_paused = true)]
async fn one_that_cannot_be_found_is_never_sent_again_until_the_user_decides() {
    let (world, a) = (World::new(Script::default()), instance("a[\"it's\"]"));
    world.cloud.script().answers.push_back(Answer::Hang(true));
    assert!(
        timeout(Duration::from_secs(1), world.start().await.create(&a))
            .await
            .is_err()
    );
    sleep(Duration::from_secs(3600)).await;

    let run = world.start().await;
    insta::assert_snapshot!(messages(&run.provider.recover(&a).await.complaints));
    assert_eq!(run.create(&a).await.verdict, Verdict::Unsent);
    assert_eq!(world.cloud.count("create"), 1);

    let intent = run.journal.unsettled()[0].0;
    for (id, is_found) in [("box-9", false), ("box-1", true)] {
        run.journal
            .amend(intent, |intent| intent.findings.given_id = Some(id.into()))
            .await
            .unwrap();
        assert_eq!(
            world
                .start()
                .await
                .provider
                .recover(&a)
                .await
                .value
                .is_some(),
            is_found
        );
    }
}

#[tokio::test(start_paused = true)]
async fn one_whose_name_stays_free_for_the_whole_budget_is_absent() {
    let world = World::with_recipes(
        Script {
            named_ids: true,
            ..Script::default()
        },
        TEMPLATE,
    );
    crash(&world, false).await;
    let (run, a) = (world.start().await, instance("a"));
    assert!(matches!(
        run.provider.recover(&a).await.value,
        Some(Recovered::Nothing)
    ));
    assert_eq!((a.told().1, world.seconds()), (Some(Repair::Absent), 120));
    assert_eq!(run.create(&a).await.verdict, Verdict::Answered);
    assert_eq!(run.finish().await, 0);
}

#[tokio::test(start_paused = true)]
async fn one_that_shows_after_it_counted_as_absent_is_in_doubt_again() {
    let script = Script {
        named_ids: true,
        lag: 200,
        ..Script::default()
    };
    let (world, a) = (World::with_recipes(script, TEMPLATE), instance("a"));
    crash(&world, true).await;
    let reply = world.start().await.provider.recover(&a).await;
    assert!(matches!(reply.value, Some(Recovered::Nothing)));
    sleep(Duration::from_secs(3600)).await;
    let reply = world.start().await.provider.recover(&a).await;
    assert!(messages(&reply.complaints).contains("is there, with the id a."));
}

#[tokio::test(start_paused = true)]
async fn someone_elses_object_under_the_name_is_not_adopted() {
    let world = World::with_recipes(
        Script {
            named_ids: true,
            ..Script::default()
        },
        TEMPLATE,
    );
    world.cloud.write(
        "a",
        Some(set(&sized(&config("a"), 5), "id", Value::string("a"))),
    );
    crash(&world, false).await;
    let reply = world.start().await.provider.recover(&instance("a")).await;
    assert!(messages(&reply.complaints).contains("differs from the plan"));
    assert_eq!(world.cloud.count("update"), 0);
}

#[tokio::test(start_paused = true)]
async fn a_local_object_is_simply_made_again() {
    let (world, a) = (
        World::with_recipes(Script::default(), "local = true"),
        instance("a"),
    );
    crash(&world, true).await;
    let run = world.start().await;
    assert!(matches!(
        run.provider.recover(&a).await.value,
        Some(Recovered::Nothing)
    ));
    assert!(a.never_waited() && run.journal.unsettled().is_empty());
}

#[tokio::test(start_paused = true)]
async fn an_update_in_doubt_is_left_to_the_next_refresh() {
    let (world, a) = (World::new(Script::default()), instance("a"));
    world.timeout.set(Some(Duration::from_secs(3)));
    let run = world.start().await;
    let created = run.create(&a).await.object;
    *world.cloud.script() = Script { lag: 20, ..lost() };
    let config = set(&sized(&config("a"), 2), "password", Value::string("new"));
    let applied = run.write(&a, &created, &config).await;
    // The state must not have a password that may never have been set.
    assert_eq!(
        (applied.verdict, &applied.object),
        (Verdict::InDoubt, &created)
    );
    insta::assert_snapshot!(messages(&applied.complaints));
    assert_eq!(run.finish().await, 1);

    sleep(Duration::from_secs(20)).await;
    let run = world.start().await;
    let recovered = run.provider.recover(&a).await.value;
    assert!(matches!(recovered, Some(Recovered::Nothing)));
    // The cloud has confirmed the size. The password is planned again.
    let refreshed = run.refresh(&a, &created).await.value.unwrap();
    assert_eq!(refreshed.value, sized(&created.value, 2));
    assert_eq!((run.finish().await, world.cloud.count("update")), (0, 1));
}

#[tokio::test(start_paused = true)]
async fn a_read_that_takes_too_long_is_given_up_and_shows_no_absence() {
    let script = Script {
        answers: [Answer::Hang(false)].into(),
        named_ids: true,
        miss_takes: 900,
        ..Script::default()
    };
    let (world, web) = (World::with_recipes(script, TEMPLATE), instance("web"));
    let run = world.start().await;
    let _killed = tokio::time::timeout(Duration::from_secs(200), run.create(&web)).await;
    drop(run);
    let recovered = world.start().await.provider.recover(&instance("web")).await;
    let said = messages(&recovered.complaints);
    assert!(
        said.contains("is in doubt") && said.contains("did not answer in time"),
        "{said}"
    );
    assert!(world.seconds() < 200 + 100, "{}", world.seconds());
}

/// The errors of a run that finds the create of `instance` in doubt.
pub(crate) async fn doubt(world: &World, instance: &Instance) -> String {
    let reply = world.start().await.provider.recover(instance).await;
    assert!(reply.value.is_none(), "{:?}", reply.value);
    messages(&reply.complaints)
}

/// A run whose recovery leaves `instance` to be created.
pub(crate) async fn with_nothing_found<'a>(world: &'a World, instance: &Instance) -> TestRun<'a> {
    let run = world.start().await;
    let reply = run.provider.recover(instance).await;
    let is_nothing = matches!(reply.value, Some(Recovered::Nothing));
    assert!(
        is_nothing,
        "{:?} {}",
        reply.value,
        messages(&reply.complaints)
    );
    run
}

/// Someone else's box.
pub(crate) fn put(world: &World, id: &str, config: &Value) {
    (world.cloud).write(id, Some(set(config, "id", Value::string(id))));
}

#[tokio::test(start_paused = true)]
async fn an_id_that_lacks_a_part_shows_no_absence() {
    let lookup = "data_source = { type = 'cloud_boxes', id = 'account/{self.pin}' }";
    let recipe = format!("[[id]]\ntypes = ['cloud_box']\n{lookup}");
    let world = World::with_recipes(Script::default(), &recipe);
    crash(&world, true).await;
    sleep(Duration::from_secs(3600)).await;
    doubt(&world, &instance("a")).await;
}
