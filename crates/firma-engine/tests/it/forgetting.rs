//! `destroy = false` in the `lifecycle` of a resource.

use firma_config::address::ProviderConfig;
use firma_engine::{Goal, Refresh};

use crate::estate::Estate;
use crate::world::{World, toy};

fn kept(name: &str, more: &str) -> String {
    toy(
        "a",
        &format!("name = {name:?}; {more}; lifecycle {{ destroy = false }}"),
    )
}

fn plain(name: &str) -> String {
    toy("a", &format!("name = {name:?}"))
}

#[tokio::test(start_paused = true)]
async fn nothing_deletes_such_an_object() {
    let mut world = World::with(&kept("a", "count = 2")).await;
    assert_eq!(world.apply(&kept("a", "count = 1")).await, "");
    assert_eq!(world.apply(&kept("b", "count = 1")).await, "create b");
    world.goal = Goal::Converge {
        replace: vec!["toy.a[0]".parse().unwrap()],
        generated_file: None,
    };
    assert_eq!(world.apply(&kept("b", "count = 1")).await, "create b");
    assert_eq!(world.objects(), "toy.a[0]");

    for refresh in [Refresh::All, Refresh::Nothing] {
        let base = toy("base", r#"name = "base""#);
        let mut world = World::with(&(base.clone() + &plain("a"))).await;
        (world.goal, world.options.refresh) = (Goal::Destroy, refresh);
        let config = base + &kept("a", "note = toy.base.id");
        assert_eq!(world.apply(&config).await, "delete base");
        assert_eq!(world.objects(), "");
    }
}

#[tokio::test(start_paused = true)]
async fn the_old_object_stays_in_the_state_until_it_has_a_whole_successor() {
    let mut world = World::with(&kept("a", "")).await;
    let story = world.apply(&kept("b", r#"fault = "refuse""#)).await;
    assert_eq!(story, "fail to create b, error: Refused");
    assert_eq!(world.objects(), "toy.a");

    world.apply(&kept("b", r#"fault = "half""#)).await;
    assert_eq!(world.objects(), "toy.a tainted, toy.a deposed");
    assert_eq!(world.apply(&kept("b", "")).await, "create b");
    assert_eq!(world.objects(), "toy.a");
}

#[tokio::test(start_paused = true)]
async fn the_state_remembers_it_until_a_block_takes_it_back() {
    let removed =
        |destroy| format!("removed {{\nfrom = toy.a\nlifecycle {{ destroy = {destroy} }}\n}}");
    for (goal, config, story) in [
        (Goal::default(), String::new(), ""),
        (Goal::Destroy, String::new(), ""),
        (Goal::default(), toy("a", "count = 0"), ""),
        (Goal::Destroy, removed(false), ""),
        (Goal::default(), removed(true), "delete a"),
        (Goal::default(), plain("b"), "delete a, create b"),
        (Goal::Destroy, plain("a"), ""),
        (Goal::Destroy, removed(true), "delete a"),
    ] {
        // The argument is added to an object that does not change.
        let mut world = World::with(&plain("a")).await;
        assert_eq!(world.apply(&kept("a", "")).await, "");
        world.goal = goal;
        assert_eq!(world.apply(&config).await, story, "{config}");
        assert_eq!(
            world.objects().is_empty(),
            !story.contains("create"),
            "{config}"
        );
    }

    let mut world = World::with(&kept("a", "")).await;
    assert_eq!(world.apply(&plain("a")).await, "");
    assert_eq!(world.apply("").await, "delete a");
}

#[tokio::test(start_paused = true)]
async fn an_object_whose_successor_is_recovered_is_forgotten_even_without_its_block() {
    let config = |name| kept(name, "").replace(r#""a" {"#, r#""found" {"#);
    for (later, left) in [(config("a"), "toy.found"), (String::new(), "")] {
        let mut world = World::with(&config("old")).await;
        let address = "toy.found".parse().unwrap();
        let provider: ProviderConfig = world.state.provider(&address).unwrap().clone();
        world.options.unsettled = vec![(address, provider)];
        assert_eq!(world.apply(&later).await, "");
        assert_eq!(world.objects(), left);
    }
}

#[tokio::test(start_paused = true)]
async fn an_instance_that_waits_is_forgotten_in_its_own_round() {
    let config = |net: &str| {
        toy("net", &format!("name = {net:?}")) + &kept("a", "for_each = toset([toy.net.id])")
    };
    let mut estate = Estate::with(&config("old")).await;
    assert_eq!(
        estate.finish(&config("new")).await,
        "refresh old, delete old, create new | create a"
    );
    assert_eq!(estate.world.objects(), r#"toy.a["id3"], toy.net"#);
}

#[tokio::test(start_paused = true)]
async fn a_destroy_heeds_the_state_whether_or_not_it_reads() {
    for refresh in [Refresh::All, Refresh::Nothing] {
        let mut world = World::with(&kept("a", "")).await;
        (world.goal, world.options.refresh) = (Goal::Destroy, refresh);
        let config = plain("a") + "output \"id\" { value = toy.a.id }";
        assert_eq!(world.apply(&config).await, "");
        assert_eq!(world.objects(), "");
    }
}

#[tokio::test(start_paused = true)]
async fn a_destroy_that_fails_forgets_nothing() {
    let config = kept("a", "") + &toy("stuck", r#"name = "stuck"; fault = "keep""#);
    let mut world = World::with(&config).await;
    world.goal = Goal::Destroy;
    assert_eq!(
        world.apply(&config).await,
        "fail to delete stuck, error: Refused"
    );
    assert_eq!(world.objects(), "toy.a, toy.stuck");
}

#[tokio::test(start_paused = true)]
async fn a_plan_warns_if_a_deletion_may_take_such_an_object_along() {
    let config = |parent: &str, name: &str| {
        toy("parent", &format!("name = {parent:?}")) + &kept("a", "").replace(r#"name = "a""#, name)
    };
    let (tied, apart) = (r#"name = "on-${toy.parent.id}""#, r#"name = "a""#);
    for (goal, name, warns) in [
        (Goal::default(), tied, true),
        (Goal::Destroy, tied, true),
        (Goal::Destroy, apart, false),
    ] {
        let mut world = World::with(&config("old", name)).await;
        world.goal = goal;
        let found = world.run(&config("new", name)).await;
        let is_warning = found
            .iter()
            .any(|it| it.detail.contains("- toy.a, with toy.parent"));
        assert_eq!(is_warning, warns, "{found:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn an_instance_that_a_smaller_count_forgets_is_not_read() {
    let mut estate = Estate::with(&kept("a", "count = 2")).await;
    assert_eq!(estate.finish(&kept("a", "count = 1")).await, "refresh a");
}
