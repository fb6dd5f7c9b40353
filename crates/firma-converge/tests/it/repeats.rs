//! Unanswered creates that are sent again, since they cannot make a second object.

use std::time::Duration;

use firma_provider::{Cause, Repair, Verdict};
use firma_value::{Type, Value};
use tokio::time::sleep;

use crate::cloud::*;
use crate::next_run::{TEMPLATE, crash, doubt, found, put, with_nothing_found};
use crate::run::*;

const EXISTS: Answer = Answer::Refused("BoxExists: the name is taken");
const RESET: &str = "read tcp: connection reset by peer";

fn world(recipes: &str, facts: &str) -> World {
    let script = Script {
        named_ids: true,
        ..Script::default()
    };
    let facts = format!("[[create]]\ntypes = ['cloud_box']\n{facts}");
    World::with_recipes(script, &format!("{recipes}\n{facts}"))
}

fn unique() -> World {
    world(TEMPLATE, "repeat = 'refused'\nkey = ['name']")
}

#[tokio::test(start_paused = true)]
async fn the_next_run_repeats_one_that_it_does_not_find_without_a_wait() {
    let (world, a) = (unique(), instance("a"));
    crash(&world, false).await;
    let run = with_nothing_found(&world, &a).await;
    assert_eq!(a.told(), (Cause::EarlierRun, Some(Repair::Repeated)));
    assert_eq!(run.create(&a).await.verdict, Verdict::Answered);
    assert_eq!((world.seconds(), run.finish().await), (1, 0));
}

#[tokio::test(start_paused = true)]
async fn a_refusal_of_the_second_leads_to_the_late_object_of_the_first() {
    let (world, a) = (unique(), instance("a"));
    world.cloud.script().lag = 10;
    crash(&world, true).await;
    let run = with_nothing_found(&world, &a).await;
    world.cloud.script().answers.push_back(EXISTS);
    assert_eq!(repaired(&run.create(&a).await), "a");
    assert_eq!(run.finish().await, 0);
}

#[tokio::test(start_paused = true)]
async fn none_is_repeated_under_a_name_that_was_taken() {
    let (world, a) = (unique(), instance("a"));
    put(&world, "a", &config("a"));
    crash(&world, false).await;
    assert!(doubt(&world, &a).await.contains("was there before"));
    assert_eq!(world.cloud.count("create"), 1);
}

#[tokio::test(start_paused = true)]
async fn a_dropped_answer_is_mended_in_the_same_run_and_still_told() {
    for (kind, reads) in [("overwrites", 0), ("refused", 2)] {
        let (world, a) = (
            world(TEMPLATE, &format!("repeat = '{kind}'")),
            instance("a"),
        );
        world
            .cloud
            .script()
            .answers
            .push_back(Answer::Refused(RESET));
        let run = world.start().await;
        let applied = run.create(&a).await;
        assert_eq!(repaired(&applied), "a");
        assert!(messages(&applied.complaints).contains(RESET));
        assert_eq!(
            (world.cloud.count("create"), world.cloud.count("read")),
            (2, reads)
        );
        assert_eq!(run.finish().await, 0);
    }
}

#[tokio::test(start_paused = true)]
async fn a_second_lost_answer_is_not_followed_by_a_third_create() {
    let world = world("", "repeat = 'overwrites'");
    world.cloud.script().answers = vec![Answer::Refused(RESET); 2].into();
    let run = world.start().await;
    in_doubt(&run.create(&instance("a")).await);
    assert_eq!((world.cloud.count("create"), run.finish().await), (2, 1));
}

#[tokio::test(start_paused = true)]
async fn nothing_is_repeated_without_its_key_or_against_a_recipe() {
    let never = "[[create]]\ntypes = ['cloud_box']\nrepeat = 'never'";
    let worlds = [
        world("", "repeat = 'refused'\nkey = ['name', 'password']"),
        world(never, "repeat = 'overwrites'"),
    ];
    for world in worlds {
        crash(&world, false).await;
        doubt(&world, &instance("a")).await;
        world.start().await.create(&instance("a")).await;
        assert_eq!(world.cloud.count("create"), 1);
    }
}

#[tokio::test(start_paused = true)]
async fn it_stays_in_doubt_if_no_create_follows_or_one_with_other_arguments() {
    let (world, mut a) = (world("", "repeat = 'overwrites'"), instance("a"));
    crash(&world, true).await;
    let run = with_nothing_found(&world, &a).await;
    let renamed = run.write(&a, &nothing(), &config("b")).await;
    assert_eq!((renamed.verdict, run.finish().await), (Verdict::Unsent, 1));
    a.will_create = false;
    doubt(&world, &a).await;
}

#[tokio::test(start_paused = true)]
async fn a_generated_id_that_misses_gives_way_to_a_repeat_or_to_new_arguments() {
    let facts = "[types]\ncloud_box = { id = [{ template = 'wrong-{name}' }] }";
    let script = "repeat = 'refused'";
    for (name, open) in [("a", 1), ("b", 0)] {
        let (world, a) = (world(facts, script), instance("a"));
        crash(&world, name == "a").await;
        sleep(Duration::from_secs(3600)).await;
        let run = with_nothing_found(&world, &a).await;
        world
            .cloud
            .script()
            .answers
            .extend((name == "a").then_some(EXISTS));
        run.write(&a, &nothing(), &config(name)).await;
        assert_eq!((world.cloud.count("create"), run.finish().await), (2, open));
    }
}

#[tokio::test(start_paused = true)]
async fn a_new_object_may_lack_a_later_argument_but_not_have_its_own() {
    let lacking = set(&config("a"), "size", Value::null(Type::Number));
    let later = "later_arguments = ['size']";
    for (facts, object, is_taken) in [
        (later, &lacking, true),
        (later, &sized(&lacking, 7), false),
        ("later_arguments = ['pin']", &lacking, false),
    ] {
        let (world, a) = (world(TEMPLATE, facts), instance("a"));
        crash(&world, false).await;
        put(&world, "a", object);
        match is_taken {
            true => drop(found(&world.start().await, &a).await),
            false => assert!(doubt(&world, &a).await.contains("differs from the plan")),
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_namesake_that_shows_long_after_the_first_create_is_not_changed() {
    let generated = "[types]\ncloud_box = { id = [{ template = '{name}' }] }";
    let (world, a) = (
        world(generated, "repeat = 'refused'\nlater_arguments = ['size']"),
        instance("a"),
    );
    crash(&world, false).await;
    sleep(Duration::from_secs(3600)).await;
    let run = with_nothing_found(&world, &a).await;
    put(
        &world,
        "a",
        &set(&config("a"), "size", Value::null(Type::Number)),
    );
    world.cloud.script().answers.push_back(EXISTS);
    in_doubt(&run.create(&a).await);
    assert_eq!(world.cloud.count("update"), 0);
}

#[tokio::test(start_paused = true)]
async fn a_taken_name_is_the_client_s_own_resend_only_if_the_name_was_free() {
    let recipes = format!("{TEMPLATE}\n[[error]]\nkind = 'taken'\npattern = 'BoxExists'");
    let (free, taken) = (world(&recipes, ""), world(&recipes, ""));
    free.cloud.script().answers = [Answer::CutOff("BoxExists")].into();
    assert_eq!(
        repaired(&free.start().await.create(&instance("a")).await),
        "a"
    );

    put(&taken, "a", &config("a"));
    taken.cloud.script().answers.push_back(EXISTS);
    let (run, a) = (taken.start().await, instance("a"));
    assert_eq!(run.create(&a).await.verdict, Verdict::Answered);
    assert!(a.never_waited());
    assert_eq!(run.finish().await, 0);
}

#[tokio::test(start_paused = true)]
async fn what_a_read_finds_under_any_id_does_not_show_the_name_as_taken() {
    let by_arguments = "[[id]]\ntypes = ['cloud_box']\nplaceholder = true";
    let (world, a) = (world(by_arguments, "repeat = 'refused'"), instance("a"));
    world.cloud.script().reading = Reading::ByName;
    put(&world, "a", &sized(&config("a"), 7));
    crash(&world, false).await;
    with_nothing_found(&world, &a).await;
    assert_eq!(a.told(), (Cause::EarlierRun, Some(Repair::Repeated)));
}
