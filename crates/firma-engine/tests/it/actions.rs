//! When actions run, and what a failure leaves.

use firma_engine::{Goal, Refresh};

use crate::estate::Estate;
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

/// An action that is named after the object that calls it.
fn calling(name: &str, attribute: &str) -> String {
    let body = format!(r#"config {{; name = "{name} ${{caller.{attribute}}}"; }}"#);
    toy_block("action", name, &body)
}

/// `toy.a`, with one trigger for `action.toy.x`.
fn triggering_x(body: &str, trigger: &str) -> String {
    let trigger = format!("action_trigger {{; actions = [action.toy.x]; {trigger}; }}");
    toy("a", &format!("{body}; lifecycle {{; {trigger}; }}"))
}

#[tokio::test(start_paused = true)]
async fn each_deletion_runs_between_its_actions_with_the_old_object_as_caller() {
    let config = |body: &str| {
        calling("x", "id") + &triggering_x(body, "events = [before_destroy, after_destroy]")
    };
    let mut world = World::with(&config(r#"name = "a"; count = 2"#)).await;
    let story = world.apply(&config(r#"name = "a"; count = 1"#)).await;
    assert_eq!(story, "invoke x id2, delete a, invoke x id2");
    let replaced = config(r#"name = "b"; count = 1"#);
    assert_eq!(
        world.apply(&replaced).await,
        "invoke x id1, delete a, invoke x id1, create b"
    );
    let state = world.state.clone();
    for refresh in [Refresh::All, Refresh::Nothing] {
        (world.state, world.goal, world.options.refresh) = (state.clone(), Goal::Destroy, refresh);
        assert_eq!(
            world.apply(&replaced).await,
            "invoke x id3, delete b, invoke x id3"
        );
    }
}

#[tokio::test(start_paused = true)]
async fn no_object_is_deleted_past_a_failed_action_unless_the_trigger_says_so() {
    for (trigger, story) in [
        (
            "events = [before_destroy]",
            "invoke x, error: Error when invoking action",
        ),
        (
            "events = [before_destroy]; on_failure = continue",
            "invoke x, delete a",
        ),
        ("events = [after_destroy]", "delete a, invoke x"),
    ] {
        let config = action("x", r#"fault = "refuse""#) + &triggering_x(r#"name = "a""#, trigger);
        let mut world = World::with(&config).await;
        world.goal = Goal::Destroy;
        assert_eq!(world.apply(&config).await, story);
        assert_eq!(world.objects().is_empty(), story.contains("delete"));
    }
}

#[tokio::test(start_paused = true)]
async fn a_deposed_object_still_gets_the_action_that_comes_before_its_deletion() {
    let config = |name: &str, fault: &str| {
        let resource = triggering_x(&format!("name = {name:?}"), "events = [before_destroy]");
        action("x", fault)
            + &resource.replace("lifecycle {", "lifecycle {\ncreate_before_destroy = true")
    };
    let mut world = World::with(&config("a", "")).await;
    let story = world.apply(&config("b", r#"fault = "refuse""#)).await;
    assert_eq!(
        story,
        "create b, invoke x, error: Error when invoking action"
    );
    assert_eq!(world.objects(), "toy.a, toy.a deposed");
    assert_eq!(world.apply(&config("b", "")).await, "invoke x, delete a");
}

#[tokio::test(start_paused = true)]
async fn an_action_of_a_deletion_must_be_planned_in_full_while_its_instance_is_declared() {
    let resource = |body: &str| triggering_x(body, "events = [before_destroy]");
    for (argument, error) in [
        ("note = timestamp()", "error: Unknown action config"),
        (
            r#"secret = "hunter2""#,
            "error: Action config contains ephemeral values",
        ),
    ] {
        let config = |body| action("x", argument) + &resource(body);
        let mut world = World::with(&config(r#"name = "a""#)).await;
        assert_eq!(world.apply(&config(r#"name = "b""#)).await, error);
        (world.goal, world.options.refresh) = (Goal::Destroy, Refresh::Nothing);
        assert_eq!(world.apply(&config(r#"name = "a""#)).await, error);
        world.goal = Goal::default();
        let said = world.run(&config("count = 0")).await;
        assert!(
            said.iter()
                .any(|it| it.summary == "Orphaned action failed to plan")
        );
        assert_eq!(world.cloud.calls.take(), ["delete a"]);
    }
}

#[tokio::test(start_paused = true)]
async fn on_failure_decides_what_follows_a_failed_action() {
    let halted = "create a, invoke x, error: Error when invoking action";
    for (mode, story, objects) in [
        ("halt", halted, "toy.a"),
        ("taint", halted, "toy.a tainted"),
        (
            "continue",
            "create a, invoke x, create user",
            "toy.a, toy.user",
        ),
    ] {
        // An action that names its resource cannot come before all that does so.
        let config = action("x", r#"fault = "refuse"; ms = 50; note = toy.a.id"#)
            + &triggering_x(
                r#"name = "a""#,
                &format!("events = [after_create]; on_failure = {mode}"),
            )
            + &toy("user", r#"name = "user"; note = toy.a.id"#);
        let mut world = World::new();
        assert_eq!(world.apply(&config).await, story);
        assert_eq!(world.objects(), objects);
    }

    let config = |note: &str| {
        let body = format!(r#"name = "a"; note = {note:?}"#);
        action("x", r#"fault = "refuse""#)
            + &triggering_x(&body, "events = [after_update]; on_failure = taint")
    };
    let mut world = World::with(&config("old")).await;
    world.apply(&config("new")).await;
    assert_eq!(world.objects(), "toy.a");
}

#[tokio::test(start_paused = true)]
async fn caller_has_the_values_that_are_known_by_then() {
    let config = toy("net", r#"name = "net""#)
        + &calling("early", "note")
        + &calling("late", "id")
        + &triggering(
            "note = toy.net.id",
            &[("before_create", &["early"]), ("after_create", &["late"])],
        );
    assert_eq!(
        World::new().apply(&config).await,
        "create net, invoke early id1, create a, invoke late id2"
    );
}

#[tokio::test(start_paused = true)]
async fn the_apply_decides_a_condition_that_the_plan_does_not_know() {
    for (condition, story) in [
        (r#"self.id == "id1""#, "create a, invoke x, create late"),
        (r#"self.id == "id2""#, "create a, create late"),
        (r#"toy.late.id == "id2""#, "create a, create late, invoke x"),
    ] {
        let config = action("x", "")
            + &toy("late", r#"name = "late"; note = toy.a.id"#)
            + &triggering_x(
                r#"name = "a""#,
                &format!("events = [after_create]; condition = {condition}"),
            );
        let mut world = World::new();
        assert!(world.run(&config).await.is_empty());
        assert_eq!(world.cloud.calls.take().join(", "), story);
    }
}

#[tokio::test(start_paused = true)]
async fn an_action_that_is_invoked_by_name_runs_for_each_of_its_callers() {
    let config =
        calling("x", "id") + &triggering_x(r#"name = "a"; count = 2"#, "events = [after_update]");
    let mut world = World::with(&config).await;
    world.goal = Goal::Invoke("action.toy.x".parse().unwrap());
    assert_eq!(world.apply(&config).await, "invoke x id1, invoke x id2");
    world.target("toy.a[1]");
    assert_eq!(world.apply(&config).await, "invoke x id2");
    world.state = Default::default();
    assert_eq!(world.apply(&config).await, "error: Invalid action");
}

#[tokio::test(start_paused = true)]
async fn an_unknown_condition_cannot_rest_on_what_waits_for_a_later_round() {
    let config = |condition: &str, body: &str| {
        let trigger = format!("events = [after_create]; condition = {condition}");
        action("x", "")
            + &toy("net", r#"name = "net""#)
            + &toy("sub", r#"name = "sub"; for_each = toset([toy.net.id])"#)
            + &triggering_x(&format!(r#"name = "a"; ms = 5; {body}"#), &trigger)
    };
    for (condition, body, story) in [
        (
            "length(toy.sub) == 1",
            "",
            "error: An action cannot wait for a later round",
        ),
        (
            "length(toy.sub) == 1",
            "depends_on = [toy.sub]",
            "create net | create sub, create a, invoke x",
        ),
        (
            r#"toy.net.id == "id1""#,
            "",
            "create net, create a, invoke x | create sub",
        ),
    ] {
        assert_eq!(Estate::new().finish(&config(condition, body)).await, story);
    }
}

#[tokio::test(start_paused = true)]
async fn what_the_action_of_a_deletion_refers_to_is_deleted_after_it() {
    let (before, after) = ("events = [before_destroy]", "events = [after_destroy]");
    let (refusal, resting) = (r#"fault = "refuse""#, "note = toy.a.id");
    for (trigger, fault, key, story) in [
        (before, "", "", "invoke x, delete a, delete key"),
        (after, "", "", "delete a, invoke x, delete key"),
        (
            before,
            refusal,
            "",
            "invoke x, error: Error when invoking action",
        ),
        (before, "", resting, "delete key, invoke x, delete a"),
    ] {
        let config = action("x", &format!(r#"ms = toy.key.id == "" ? 0 : 50; {fault}"#))
            + &toy("key", &format!(r#"name = "key"; {key}"#))
            + &triggering_x(r#"name = "a""#, trigger);
        let mut world = World::with(&config).await;
        world.goal = Goal::Destroy;
        assert_eq!(world.apply(&config).await, story);
    }
}
