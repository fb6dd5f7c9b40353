//! Creates that were cut short, of which a plan finds nothing to change.

use firma_provider::{Recovered, Verdict};
use firma_value::Value;

use crate::cloud::*;
use crate::next_run::{TEMPLATE, crash};
use crate::run::*;

const WAITER_MISSED: &str = "waiting for Box ({id}) create: couldn't find resource";
const READ_MISSED: &str = "reading Box ({id}): couldn't find resource";

fn world(answer: Answer, create: &str) -> World {
    let script = Script {
        answers: [answer].into(),
        named_ids: true,
        ..Script::default()
    };
    World::with_recipes(script, &format!("{TEMPLATE}\n[[create]]\n{create}"))
}

#[tokio::test(start_paused = true)]
async fn a_step_that_no_plan_sees_taints_the_object_unless_the_create_is_past_it() {
    let cases = [
        (Answer::Failed(WAITER_MISSED), "before_reads = true", false),
        (Answer::Failed(READ_MISSED), "", false),
        (Answer::Crash, "when = ['password', 'name=w*']", false),
        (Answer::Failed(READ_MISSED), "before_reads = true", true),
        (Answer::Lost, "", true),
        (Answer::Crash, "when = ['password', 'name=w']", true),
        (Answer::Crash, "unless = ['size']", true),
    ];
    for (number, (answer, keys, is_whole)) in cases.into_iter().enumerate() {
        let world = world(answer, &format!("later_step = 'locking it'\n{keys}"));
        let applied = world.start().await.create(&instance("web")).await;
        assert_eq!(text(&applied.object.value, "id"), "web", "case {number}");
        assert_eq!(
            applied.verdict == Verdict::Repaired,
            is_whole,
            "case {number}"
        );
        let told = messages(&applied.complaints);
        assert_eq!(told.contains("locking it"), !is_whole, "case {number}");
    }
}

#[tokio::test(start_paused = true)]
async fn an_argument_that_reads_only_repeat_is_sent_if_the_create_may_not_have() {
    let config = set(&config("web"), "password", Value::string("secret"));
    for (error, updates) in [(WAITER_MISSED, 1), (READ_MISSED, 0)] {
        let world = world(Answer::Failed(error), "");
        let run = world.start().await;
        let applied = run.write(&instance("web"), &nothing(), &config).await;
        assert_eq!(repaired(&applied), "web");
        assert_eq!(text(&applied.object.value, "password"), "secret");
        assert_eq!((world.cloud.count("update"), world.seconds()), (updates, 0));
    }
}

#[tokio::test(start_paused = true)]
async fn a_later_run_leaves_that_argument_to_its_plan() {
    let (world, web) = (world(Answer::Hang(true), ""), instance("web"));
    let config = set(&config("web"), "password", Value::string("secret"));
    let (run, none) = (world.start().await, nothing());
    let create = run.write(&web, &none, &config);
    let limit = std::time::Duration::from_secs(1);
    assert!(tokio::time::timeout(limit, create).await.is_err());

    let reply = world.start().await.provider.recover(&web).await;
    let Some(Recovered::Created {
        object,
        tainted: false,
        ..
    }) = reply.value
    else {
        panic!("{}", messages(&reply.complaints));
    };
    assert_eq!(
        object.value,
        set(&crate::run::config("web"), "id", Value::string("web"))
    );
}

#[tokio::test(start_paused = true)]
async fn an_update_that_may_not_have_come_to_its_step_keeps_its_error() {
    for (keys, is_confirmed) in [("", true), ("writes = ['update']", false)] {
        let world = world(
            Answer::Truthful,
            &format!("later_step = 'rolling it out'\n{keys}"),
        );
        world.cloud.script().answers.push_back(Answer::Crash);
        let (run, web) = (world.start().await, instance("web"));
        let created = run.create(&web).await.object;
        let applied = run.write(&web, &created, &sized(&config("web"), 2)).await;
        assert_eq!(applied.complaints.has_errors(), !is_confirmed);
    }
}

#[tokio::test(start_paused = true)]
async fn an_object_that_must_show_that_it_is_ready_is_in_doubt_until_it_does() {
    let world = world(Answer::Failed(WAITER_MISSED), "ready = 'COMPLETE'");
    let error = in_doubt(&world.start().await.create(&instance("web")).await);
    assert!(error.contains("does not show it as ready"), "{error}");
}

#[tokio::test(start_paused = true)]
async fn a_half_made_object_of_an_unanswered_create_is_tainted_only_on_the_users_word() {
    let (world, a) = (
        world(Answer::Truthful, "later_step = 'locking it'"),
        instance("a"),
    );
    world.cloud.script().answers.clear();
    crash(&world, true).await;
    let run = world.start().await;
    let reply = run.provider.recover(&a).await;
    assert!(reply.value.is_none() && messages(&reply.complaints).contains("locking it"));

    let intent = run.journal.unsettled()[0].0;
    let vouched = run
        .journal
        .amend(intent, |it| it.findings.given_id = Some("a".into()));
    vouched.await.unwrap();
    let recovered = world.start().await.provider.recover(&a).await.value;
    assert!(matches!(
        recovered,
        Some(Recovered::Created {
            tainted: true,
            if_deleted: None,
            ..
        })
    ));
}

#[tokio::test(start_paused = true)]
async fn a_lost_secret_that_a_read_writes_back_as_empty_taints_the_object() {
    let world = world(Answer::Crash, "");
    world.cloud.script().keeps_pin = true;
    let applied = world.start().await.create(&instance("web")).await;
    assert_eq!(text(&applied.object.value, "id"), "web");
    assert!(messages(&applied.complaints).contains("what its create may have: pin."));
}

#[tokio::test(start_paused = true)]
async fn a_short_budget_leaves_time_for_the_update_that_finishes_the_object() {
    let world = world(Answer::HalfMade(READ_MISSED), "");
    world.timeout.set(Some(std::time::Duration::from_secs(3)));
    let applied = world.start().await.create(&instance("web")).await;
    assert_eq!(repaired(&applied), "web");
    assert_eq!(world.cloud.count("update"), 1);
}
