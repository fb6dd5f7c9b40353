//! Changes that would undo themselves, or strand an object.

use crate::estate::Estate;
use crate::world::{toy, toy_block};

const FIRST: &str = "lifecycle {; create_before_destroy = true;}";

/// An estate whose plans read nothing, so that every read in a story is one of the apply's.
async fn unrefreshed(config: &str) -> Estate {
    let mut estate = Estate::with(config).await;
    estate.world.options.refresh = firma_engine::Refresh::Nothing;
    estate
}

#[tokio::test(start_paused = true)]
async fn a_renamed_block_deletes_first_and_is_offered_a_moved_block() {
    let slow = |label| toy(label, r#"name = "app"; ms = 50"#);
    let mut estate = unrefreshed(&slow("old")).await;
    let story = estate
        .finish(&(slow("new") + &toy("other", r#"name = "other""#)))
        .await;
    assert_eq!(story, "create other, delete app, create app");
    let offered = [("toy.old".to_owned(), "toy.new".to_owned())];
    assert_eq!(estate.plans[0].insight.renames, offered);

    let story = estate.finish(&toy("newer", r#"name = "app""#)).await;
    assert_eq!(story, "delete other, delete app, create app");
    assert!(estate.plans[0].insight.renames.is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_shifted_count_frees_each_name_before_it_is_taken() {
    let config = |names: &str| {
        let pace = "ms = 1 + 20 * count.index";
        toy(
            "a",
            &format!("count = length({names}); name = {names}[count.index]; {pace}"),
        )
    };
    let mut estate = unrefreshed(&config(r#"["x", "y", "z"]"#)).await;
    estate.finish(&config(r#"["y", "z"]"#)).await;
    assert_eq!((estate.names(), estate.plans.len()), ("y z".into(), 1));
}

#[tokio::test(start_paused = true)]
async fn a_create_waits_for_good_if_its_namesake_cannot_be_deleted() {
    let mut estate = unrefreshed(&toy("old", r#"name = "app"; fault = "keep""#)).await;
    assert_eq!(
        estate.finish(&toy("new", r#"name = "app""#)).await,
        "fail to delete app, error: Refused"
    );
}

/// `toy.a` is replaced create-first under its name whenever `version` changes.
fn versioned(version: u32) -> String {
    let lifecycle = "lifecycle {; create_before_destroy = true; replace_triggered_by = [toy.v];}";
    toy("v", &format!(r#"name = "v"; note = {version}"#))
        + &toy("a", &format!(r#"name = "app"; {lifecycle}"#))
        + &toy("user", r#"name = "user"; note = toy.a.id"#)
        + &toy(
            "child",
            r#"name = "child"; note = toy.a.name; fault = "child""#,
        )
}

#[tokio::test(start_paused = true)]
async fn an_object_that_goes_with_its_predecessor_is_made_again_and_its_users_follow() {
    let mut estate = unrefreshed(&versioned(1)).await;
    let story = estate.finish(&versioned(2)).await;
    assert!(
        story.ends_with("create app, create child, update user"),
        "{story}"
    );
    assert_eq!(
        (estate.names(), estate.plans.len()),
        ("app child user v".into(), 2)
    );
    assert_eq!(estate.finish(&versioned(2)).await, "");
}

#[tokio::test(start_paused = true)]
async fn a_deposed_object_that_an_earlier_apply_left_cannot_take_its_successor_unnoticed() {
    let mut estate = unrefreshed(&versioned(1)).await;
    let failing = versioned(2).replace(r#"name = "user""#, "name = \"user\"\nfault = \"refuse\"");
    assert!(estate.finish(&failing).await.ends_with("error: Refused"));
    estate.finish(&versioned(2)).await;
    assert_eq!(estate.names(), "app child user v");
}

#[tokio::test(start_paused = true)]
async fn a_create_first_under_another_name_reads_nothing() {
    let config = |name: &str| toy("a", &format!("name = {name:?}; {FIRST}"));
    let story = unrefreshed(&config("x")).await.finish(&config("y")).await;
    assert_eq!(story, "create y, delete x");
}

#[tokio::test(start_paused = true)]
async fn children_that_go_with_a_replaced_parent_are_restored_however_they_name_it() {
    let config = |version: u32, reference: &str| {
        toy("v", &format!(r#"name = "v"; note = {version}"#))
            + &toy(
                "role",
                r#"name = "role"; lifecycle {; replace_triggered_by = [toy.v];}"#,
            )
            + &toy(
                "child",
                &format!(r#"name = "child"; note = {reference}; fault = "child""#),
            )
            + &toy("stranger", r#"name = "stranger""#)
    };
    for reference in ["toy.role.name", r#""role""#] {
        let mut estate = unrefreshed(&config(1, reference)).await;
        assert_eq!(
            estate.finish(&config(2, reference)).await,
            "delete role, update v, create role, refresh child | refresh child, create child"
        );
        let exposures = &estate.plans[0].insight.exposures;
        assert_eq!(exposures[0].children, ["toy.child".parse().unwrap()]);
    }
}

#[tokio::test(start_paused = true)]
async fn the_children_of_a_renamed_parent_are_restored_and_one_that_is_there_costs_no_round() {
    let config = |label: &str, fault: &str| {
        toy(label, r#"name = "role""#)
            + &toy(
                "child",
                &format!(r#"name = "child"; note = toy.{label}.name; fault = "{fault}""#),
            )
    };
    let mut estate = unrefreshed(&config("old", "child")).await;
    estate.finish(&config("new", "child")).await;
    assert_eq!(estate.names(), "child role");

    let mut estate = unrefreshed(&config("old", "none")).await;
    assert_eq!(
        estate.finish(&config("new", "none")).await,
        "delete role, create role, refresh child"
    );
}

fn group_in_use(name: &str, more: &str) -> String {
    toy("group", &format!("name = {name:?}; {more}"))
        + &toy(
            "nic",
            r#"name = "nic"; note = toy.group.id; fault = "user""#,
        )
}

#[tokio::test(start_paused = true)]
async fn a_replacement_creates_first_if_the_update_that_frees_it_needs_the_successor() {
    let base = toy("base", r#"name = "base""#);
    let mut estate = unrefreshed(&(base + &group_in_use("web", "note = toy.base.id"))).await;
    assert_eq!(
        estate.finish(&group_in_use("front", "")).await,
        "refuse web, create front, update nic, delete web, delete base"
    );
    assert_eq!(estate.world.objects(), "toy.group, toy.nic");
}

#[tokio::test(start_paused = true)]
async fn if_that_successor_or_that_update_fails_the_old_object_stays_in_the_state() {
    let mut estate = unrefreshed(&group_in_use("web", "")).await;
    let story = estate
        .finish(&group_in_use("front", r#"fault = "refuse""#))
        .await;
    assert!(
        story.starts_with("refuse web, fail to create front, error"),
        "{story}"
    );
    assert_eq!(estate.world.objects(), "toy.group, toy.nic");

    let story = (estate.finish(&group_in_use("front", "").replace("user", "refuse"))).await;
    assert!(
        story.contains("fail to update nic") && story.contains("error: In use"),
        "{story}"
    );
    assert_eq!(
        estate.world.objects(),
        "toy.group, toy.group deposed, toy.nic"
    );
    assert_eq!(
        estate.finish(&group_in_use("front", "")).await,
        "update nic, delete web"
    );
}

#[tokio::test(start_paused = true)]
async fn a_successor_with_the_same_name_is_not_created_beside_the_old_object() {
    let mut estate = unrefreshed(&group_in_use("web", "")).await;
    estate.world.goal = firma_engine::Goal::Converge {
        replace: vec!["toy.group".parse().unwrap()],
        generated_file: None,
    };
    assert_eq!(
        estate.finish(&group_in_use("web", "")).await,
        "refuse web, error: In use"
    );
}

#[tokio::test(start_paused = true)]
async fn a_failed_delete_does_not_hold_back_a_create_that_no_longer_uses_it() {
    let home = toy("home", r#"name = "home"; fault = "keep""#);
    let mut estate = unrefreshed(&(home + &toy("app", r#"name = "a"; note = toy.home.id"#))).await;
    assert_eq!(
        estate.finish(&toy("app", r#"name = "b""#)).await,
        "delete a, fail to delete home, create b, error: Refused"
    );
}

/// The name of `toy.key` is unknown in each plan that changes `release`, and that of `toy.cert` then too.
fn late_read(release: u32, suffix: &str, more: &str) -> String {
    toy("release", &format!(r#"name = "release"; note = {release}"#))
        + &toy_block("data", "it", "name = toy.release.name")
        + &toy(
            "key",
            &format!(r#"name = "${{data.toy.it.id}}{suffix}"; {more}"#),
        )
        + &toy("cert", r#"name = "cert-${toy.key.id}""#)
}

#[tokio::test(start_paused = true)]
async fn a_replacement_that_only_unknown_values_force_keeps_the_object_if_they_are_the_same() {
    for (lifecycle, deletions) in [("", 2), (FIRST, 2), ("lifecycle { destroy = false }", 1)] {
        let mut estate = unrefreshed(&late_read(1, "", lifecycle)).await;
        let story = estate.finish(&late_read(2, "", lifecycle)).await;
        assert_eq!(story, "update release, read release");
        assert_eq!(estate.plans[0].tally().destroy, deletions);

        let story = (estate.finish(&late_read(3, "", &format!("ms = 2; {lifecycle}")))).await;
        assert_eq!(story, "update release, read release, update found");
        assert_eq!(estate.world.objects().matches("deposed").count(), 0);
    }
}

#[tokio::test(start_paused = true)]
async fn if_they_differ_it_is_made_in_the_usual_order() {
    let mut estate = unrefreshed(&late_read(1, "", "")).await;
    assert_eq!(
        estate.finish(&late_read(2, "2", "")).await,
        "update release, read release, delete cert-id2, delete found, create found2, create cert-id4"
    );
}

#[tokio::test(start_paused = true)]
async fn an_object_is_not_kept_if_the_plan_promised_values_that_only_a_new_one_has() {
    let ignoring = |note| format!(r#"note = "{note}"; lifecycle {{; ignore_changes = [note];}}"#);
    let mut estate = unrefreshed(&late_read(1, "", &ignoring("old"))).await;
    let story = estate.finish(&late_read(2, "", &ignoring("new"))).await;
    assert!(story.contains("delete found, create found"), "{story}");
}

#[tokio::test(start_paused = true)]
async fn nothing_is_deleted_for_a_replacement_whose_values_never_come() {
    let mut estate = unrefreshed(&late_read(1, "", "")).await;
    let failing = late_read(2, "", "").replace("note = 2", "fault = \"refuse\"");
    assert_eq!(
        estate.finish(&failing).await,
        "fail to update release, error: Refused"
    );
}

#[tokio::test(start_paused = true)]
async fn an_id_inside_an_argument_shows_a_twin() {
    let block = |label, more| toy(label, &format!(r#"note = "id=id1,{more}"; ms = {more}"#));
    let mut estate = unrefreshed(&block("old", 50)).await;
    assert_eq!(estate.finish(&block("new", 1)).await, "delete , create ");
}
