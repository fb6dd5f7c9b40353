//! When actions run, and what a failure leaves.

use crate::world::{World, toy, toy_block};

fn action(name: &str, body: &str) -> String {
    toy_block(
        "action",
        name,
        &format!("config {{; name = {name:?}; {body}; }}"),
    )
}

/// `toy.a`, with a trigger for each pair of an event and the names of actions.
fn triggering(body: &str, triggers: &[(&str, &[&str])]) -> String {
    let blocks = triggers.iter().map(|(event, names)| {
        let actions: String = names.iter().map(|it| format!("action.toy.{it},")).collect();
        format!("action_trigger {{; events = [{event}]; actions = [{actions}]; }};")
    });
    let blocks: String = blocks.collect();
    toy(
        "a",
        &format!(r#"name = "a"; {body}; lifecycle {{; {blocks} }}"#),
    )
}

#[tokio::test(start_paused = true)]
async fn the_actions_of_a_change_run_one_by_one_and_only_with_it() {
    let config = action("slow", "ms = 50")
        + &action("quick", "")
        + &triggering(
            "",
            &[
                ("after_create", &["slow", "quick"]),
                ("before_create", &["slow"]),
            ],
        );
    let mut world = World::new();
    assert_eq!(
        world.apply(&config).await,
        "invoke slow, create a, invoke slow, invoke quick"
    );
    assert_eq!(world.apply(&config).await, "");
}

#[tokio::test(start_paused = true)]
async fn nothing_follows_a_create_that_failed() {
    let config =
        action("next", "") + &triggering(r#"fault = "half""#, &[("after_create", &["next"])]);
    assert_eq!(
        World::new().apply(&config).await,
        "fail to create a, error: Refused"
    );
}

#[tokio::test(start_paused = true)]
async fn a_failed_action_keeps_its_secret_and_names_those_that_no_later_plan_has() {
    let config = action("first", r#"fault = "refuse"; secret = "hunter2""#)
        + &action("second", "")
        + &triggering("", &[("after_create", &["first", "second"])]);
    let mut world = World::new();
    let said = world.run(&config).await;
    let details: Vec<_> = said.iter().map(|it| it.detail.as_str()).collect();
    assert_eq!(
        details,
        [
            "These follow changes that were made, so no later plan has them:\n  \
             action.toy.second, after toy.a",
            "Refused: Not with (secret value).",
        ]
    );
    assert_eq!(world.objects(), "toy.a");
    assert_eq!(world.cloud.calls.take(), ["create a", "invoke first"]);
    assert_eq!(world.apply(&config).await, "");
}

/// As in Terraform, the condition of a trigger that follows the change makes no dependency.
#[tokio::test(start_paused = true)]
async fn a_resource_depends_on_the_condition_of_an_action_that_comes_before_it() {
    for (event, calls) in [
        ("before_create", "create switch, invoke note, create a"),
        ("after_create", "create a, invoke note, create switch"),
    ] {
        let trigger = format!(
            r#"events = [{event}]; actions = [action.toy.note]; condition = toy.switch.name != """#
        );
        let lifecycle = format!("lifecycle {{; action_trigger {{; {trigger}; }}; }}");
        let config = action("note", "")
            + &toy("switch", r#"name = "switch"; ms = 50"#)
            + &toy("a", &format!(r#"name = "a"; {lifecycle}"#));
        let mut world = World::new();
        assert_eq!(world.apply(&config).await, calls);
        let stored = world.state.current(&"toy.a".parse().unwrap()).unwrap();
        let names = Vec::from_iter(stored.dependencies.iter().map(ToString::to_string));
        assert_eq!(
            names == ["toy.switch"],
            event == "before_create",
            "{names:?}"
        );
    }
}
