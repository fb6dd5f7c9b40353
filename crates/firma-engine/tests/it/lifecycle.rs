//! What becomes of objects: failures, targets, moves and data sources.

use firma_engine::Goal;

use crate::world::{World, toy};

#[tokio::test(start_paused = true)]
async fn a_failure_holds_back_only_its_dependents() {
    let config = toy("a", r#"name = "a"; fault = "refuse""#)
        + &toy("b", r#"name = "b"; note = toy.a.id"#)
        + &toy("c", r#"name = "c"; ms = 9"#);
    let mut world = World::new();
    assert_eq!(
        world.apply(&config).await,
        "fail to create a, create c, error: Refused"
    );
    assert_eq!(world.objects(), "toy.c");
}

#[tokio::test(start_paused = true)]
async fn a_half_made_object_is_tainted_and_then_replaced() {
    let mut world = World::new();
    world
        .apply(&toy("a", r#"name = "a"; fault = "half""#))
        .await;
    assert_eq!(world.objects(), "toy.a tainted");
    assert_eq!(
        world.apply(&toy("a", r#"name = "a""#)).await,
        "delete a, create a"
    );
    assert_eq!(world.objects(), "toy.a");
}

#[tokio::test(start_paused = true)]
async fn a_failed_replacement_never_forgets_the_old_object() {
    let config = |body: &str| {
        toy(
            "a",
            &format!("{body}; lifecycle {{ create_before_destroy = true }}"),
        )
    };
    let mut world = World::with(&config(r#"name = "old"; fault = "keep""#)).await;
    world
        .apply(&config(r#"name = "new"; fault = "refuse""#))
        .await;
    assert_eq!(world.objects(), "toy.a");
    let story = world.apply(&config(r#"name = "new""#)).await;
    assert_eq!(story, "create new, fail to delete old, error: Refused");
    assert_eq!(world.objects(), "toy.a, toy.a deposed");
    assert_eq!(
        world.apply(&config(r#"name = "new""#)).await,
        "fail to delete old, error: Refused"
    );
}

#[tokio::test(start_paused = true)]
async fn a_deposed_object_that_is_also_the_current_one_is_not_deleted() {
    let config = toy("a", r#"name = "a""#);
    let mut world = World::with(&config).await;
    let address = "toy.a".parse().unwrap();
    let provider = world.state.provider(&address).unwrap().clone();
    let object = world.state.current(&address).unwrap().clone();
    world.state.depose(&address);
    world.state.set_object(&address, None, &provider, object);
    assert_eq!(world.apply(&config).await, "");
    assert_eq!(world.objects(), "toy.a");
}

#[tokio::test(start_paused = true)]
async fn a_lost_update_keeps_the_prior_object() {
    let mut world = World::with(&toy("a", r#"name = "a""#)).await;
    let story = world
        .apply(&toy("a", r#"name = "a"; fault = "lose""#))
        .await;
    assert_eq!(
        story,
        "update a, error: Provider produced inconsistent result after apply"
    );
    assert_eq!(world.objects(), "toy.a");
}

#[tokio::test(start_paused = true)]
async fn a_change_of_sensitivity_is_stored_without_a_write() {
    let mut world = World::with(&toy("a", r#"note = "x""#)).await;
    assert_eq!(world.apply(&toy("a", r#"note = sensitive("x")"#)).await, "");
    let stored = world.state.current(&"toy.a".parse().unwrap()).unwrap();
    assert_eq!(
        stored.sensitive_paths,
        [firma_value::Path::attribute("note")]
    );
}

#[tokio::test(start_paused = true)]
async fn ignored_arguments_count_again_in_a_replacement() {
    let config = |body: &str| {
        toy(
            "a",
            &format!("{body}; lifecycle {{ ignore_changes = [note] }}"),
        )
    };
    let output = "output \"note\" { value = toy.a.note }";
    let mut world = World::with(&config(r#"name = "a"; note = "1""#)).await;
    assert_eq!(world.apply(&config(r#"name = "a"; note = "2""#)).await, "");
    world
        .apply(&(config(r#"name = "b"; note = "2""#) + output))
        .await;
    assert_eq!(world.state.outputs["note"].value().as_str(), Some("2"));
}

#[tokio::test(start_paused = true)]
async fn prevent_destroy_also_guards_an_instance_past_the_count() {
    let config = |count| {
        toy(
            "a",
            &format!("count = {count}; lifecycle {{ prevent_destroy = true }}"),
        )
    };
    let mut world = World::with(&config(2)).await;
    assert_eq!(
        world.apply(&config(1)).await,
        "error: Instance cannot be destroyed"
    );
}

#[tokio::test(start_paused = true)]
async fn a_data_source_waits_only_for_changes_that_are_pending() {
    let config = |note: &str| {
        toy("a", &format!(r#"name = "a"; note = "{note}""#))
            + "data \"toy\" \"d\" { name = toy.a.name }\n"
            + &toy("b", r#"name = "b"; note = data.toy.d.id"#)
    };
    let mut world = World::new();
    assert_eq!(
        world.apply(&config("1")).await,
        "create a, read a, create b"
    );
    assert_eq!(world.apply(&config("1")).await, "read a");
    assert_eq!(world.apply(&config("2")).await, "update a, read a");
}

#[tokio::test(start_paused = true)]
async fn a_target_brings_its_dependencies_and_in_a_destroy_its_dependents() {
    let config = toy("a", r#"name = "a""#)
        + &toy(
            "b",
            r#"count = 2; name = "b${count.index}"; note = toy.a.id"#,
        )
        + &toy("c", r#"name = "c""#);
    let mut world = World::new();
    world.target("toy.b[1]");
    assert_eq!(world.apply(&config).await, "create a, create b1");
    world.options.targets.clear();
    world.apply(&config).await;
    world.goal = Goal::Destroy;
    world.target("toy.a");
    world.apply(&config).await;
    assert_eq!(world.objects(), "toy.c");
}

#[tokio::test(start_paused = true)]
async fn objects_follow_count_and_chains_of_moved_blocks() {
    let mut world = World::with(&toy("a", "")).await;
    assert_eq!(world.apply(&toy("a", "count = 1")).await, "");
    let moved = |from, to| format!("moved {{\nfrom = {from}\nto = {to}\n}}\n");
    let config = moved("toy.b[0]", r#"toy.c["x"]"#)
        + &moved("toy.a", "toy.b")
        + &toy("c", r#"for_each = { x = 1 }"#);
    assert_eq!(world.apply(&config).await, "");
    assert_eq!(world.objects(), r#"toy.c["x"]"#);
}

#[tokio::test(start_paused = true)]
async fn an_update_of_a_trigger_replaces_what_names_it() {
    let config = |note: &str| {
        toy("a", &format!(r#"name = "a"; note = "{note}""#))
            + &toy(
                "b",
                r#"name = "b"; lifecycle { replace_triggered_by = [toy.a.note] }"#,
            )
            + &toy(
                "c",
                r#"name = "c"; lifecycle { replace_triggered_by = [toy.a.name] }"#,
            )
    };
    let mut world = World::with(&config("1")).await;
    assert_eq!(
        world.apply(&config("2")).await,
        "delete b, update a, create b"
    );
}

#[tokio::test(start_paused = true)]
async fn the_last_plan_of_a_write_is_given_the_private_data_of_the_approved_one() {
    let mut world = World::new();
    for body in [
        r#"name = "a""#,
        r#"name = "a"; note = "new""#,
        r#"name = "b""#,
    ] {
        world.apply(&toy("a", body)).await;
    }
    let given = world.cloud.planned_private.take();
    let given = Vec::from_iter(given.iter().map(|it| String::from_utf8_lossy(it)));
    // A replacement is planned twice, and the second plan is that of the new object.
    assert_eq!(given, ["", "1", "", "3", "", "", "6"]);
}
