//! What comes before what. In each case, the step that must come first is the slower one.

use std::num::NonZeroUsize;
use std::time::Duration;

use firma_config::address::ResourceInstance;
use firma_engine::Goal;

use crate::world::{World, toy};

const FIRST: &str = "lifecycle { create_before_destroy = true }";

#[tokio::test(start_paused = true)]
async fn objects_are_created_along_references_and_destroyed_against_them() {
    let config = toy("a", r#"name = "a"; ms = 5"#)
        + "locals { id = toy.a.id }\n"
        + &toy("b", r#"name = "b"; note = local.id"#)
        + &toy("c", r#"name = "c"; ms = 9; depends_on = [toy.b]"#);
    let mut world = World::new();
    assert_eq!(world.apply(&config).await, "create a, create b, create c");
    assert_eq!(world.apply(&config).await, "");
    assert_eq!(world.apply("").await, "delete c, delete b, delete a");
}

#[tokio::test(start_paused = true)]
async fn a_literal_key_waits_for_one_instance_and_a_computed_one_for_all() {
    let config = toy(
        "a",
        r#"count = 2; name = "a${count.index}"; ms = 1 + 50 * count.index"#,
    ) + &toy("one", r#"name = "one"; note = toy.a[0].id"#)
        + &toy(
            "all",
            r#"count = 1; name = "all"; note = toy.a[count.index].id"#,
        );
    assert_eq!(
        World::new().apply(&config).await,
        "create a0, create one, create a1, create all"
    );
}

#[tokio::test(start_paused = true)]
async fn a_replacement_deletes_first_unless_a_dependent_asks_otherwise() {
    let config = |name: &str, lifecycle: &str| {
        toy("a", &format!(r#"name = "a{name}""#))
            + &toy(
                "b",
                &format!(r#"name = "b{name}"; ms = 9; note = toy.a.id; {lifecycle}"#),
            )
    };
    let mut world = World::with(&config("1", "")).await;
    assert_eq!(
        world.apply(&config("2", "")).await,
        "delete b1, delete a1, create a2, create b2"
    );
    assert_eq!(
        world.apply(&config("3", FIRST)).await,
        "create a3, create b3, delete b2, delete a2"
    );
    assert_eq!(world.objects(), "toy.a, toy.b");
}

#[tokio::test(start_paused = true)]
async fn a_deposed_object_outlives_the_updates_of_its_users() {
    let config = |name: &str| {
        toy("a", &format!(r#"name = "{name}"; {FIRST}"#))
            + &toy("b", r#"name = "b"; ms = 9; note = toy.a.id"#)
    };
    let mut world = World::with(&config("old")).await;
    assert_eq!(
        world.apply(&config("new")).await,
        "create new, update b, delete old"
    );
}

#[tokio::test(start_paused = true)]
async fn removing_a_create_before_destroy_block_while_its_base_is_replaced_is_no_cycle() {
    let user = toy(
        "b",
        &format!(r#"name = "b"; ms = 9; note = toy.a.id; {FIRST}"#),
    );
    let mut world = World::with(&(toy("a", r#"name = "old""#) + &user)).await;
    assert_eq!(
        world.apply(&toy("a", r#"name = "new""#)).await,
        "delete b, delete old, create new"
    );
}

#[tokio::test(start_paused = true)]
async fn a_reversed_dependency_deletes_by_the_old_order_and_creates_by_the_new() {
    let old = toy("a", r#"name = "a1""#) + &toy("b", r#"name = "b1"; ms = 9; note = toy.a.id"#);
    let new = toy("a", r#"name = "a2"; note = toy.b.id"#) + &toy("b", r#"name = "b2"; ms = 9"#);
    let story = World::with(&old).await.apply(&new).await;
    assert_eq!(story, "delete b1, delete a1, create b2, create a2");
}

#[tokio::test(start_paused = true)]
async fn in_a_ring_an_object_goes_before_the_one_whose_arn_it_holds_though_no_recipes_are_given() {
    for (user, used) in [("a", "b"), ("b", "a")] {
        let config = toy(used, r#"name = "used"; arn = "arn:used""#)
            + &toy(user, &format!(r#"name = "user"; note = toy.{used}.arn"#));
        let mut world = World::with(&config).await;
        let [user, used]: [ResourceInstance; 2] =
            [user, used].map(|it| format!("toy.{it}").parse().unwrap());
        let mut object = (**world.state.current(&used).unwrap()).clone();
        object.dependencies = [user.config()].into();
        let provider = world.state.provider(&used).unwrap().clone();
        world.state.set_object(&used, None, &provider, object);
        assert_eq!(world.apply("").await, "delete user, delete used");
    }
}

#[tokio::test(start_paused = true)]
async fn a_blocked_delete_lets_the_update_that_frees_it_go_first() {
    let group = toy("group", r#"name = "group"; fault = "busy""#);
    let mut world = World::with(&(group + &toy("b", r#"name = "b"; note = toy.group.id"#))).await;
    world.settings.parallelism = Some(NonZeroUsize::MIN);
    assert_eq!(
        world.apply(&toy("b", r#"name = "b""#)).await,
        "update b, delete group"
    );
}

#[tokio::test(start_paused = true)]
async fn a_blocked_delete_lets_go_of_an_update_of_what_it_rests_on() {
    let group = toy(
        "group",
        r#"name = "group"; fault = "busy"; note = toy.net.id"#,
    );
    let config = toy("net", r#"name = "net""#) + &group;
    let mut world = World::with(&config).await;
    let changed = toy("net", r#"name = "net"; note = "new""#);
    assert_eq!(world.apply(&changed).await, "update net, delete group");
}

#[tokio::test(start_paused = true)]
async fn a_blocked_delete_lets_go_of_what_waits_for_the_next_delete() {
    let config = toy("net", r#"name = "net""#)
        + &toy(
            "group",
            r#"name = "group"; fault = "busy"; note = toy.net.id"#,
        )
        + &toy("b", r#"name = "b"; note = toy.group.id"#);
    let mut world = World::with(&config).await;
    assert_eq!(
        world.apply(&toy("b", r#"name = "b""#)).await,
        "update b, delete group, delete net"
    );
}

#[tokio::test(start_paused = true)]
async fn objects_that_rest_on_each_other_by_the_state_can_be_deleted() {
    let mut world = World::with(&(toy("a", r#"name = "a""#) + &toy("b", r#"name = "b""#))).await;
    for (user, used) in [("toy.a", "toy.b"), ("toy.b", "toy.a")] {
        let (user, used): (ResourceInstance, ResourceInstance) =
            (user.parse().unwrap(), used.parse().unwrap());
        let provider = world.state.provider(&user).unwrap().clone();
        let mut object = (**world.state.current(&user).unwrap()).clone();
        object.dependencies = [used.config()].into();
        world.state.set_object(&user, None, &provider, object);
    }
    let story = world.apply("").await;
    assert_eq!(world.objects(), "", "{story}");
}

#[tokio::test(start_paused = true)]
async fn where_blocks_rest_on_each_other_the_ids_in_their_objects_tell_the_order() {
    // b is made second, so a1 names b, which names a0.
    let of_a = r#"note = ["", "id2"][count.index]; ms = [1, 50][count.index]"#;
    let config = toy(
        "a",
        &format!(r#"count = 2; name = "a${{count.index}}"; {of_a}"#),
    ) + &toy("b", r#"name = "b"; note = toy.a[0].id; ms = 9"#);
    let mut world = World::with(&config).await;
    let (user, used): (ResourceInstance, ResourceInstance) =
        ("toy.a[1]".parse().unwrap(), "toy.b".parse().unwrap());
    let provider = world.state.provider(&user).unwrap().clone();
    let mut object = (**world.state.current(&user).unwrap()).clone();
    object.dependencies = [used.config()].into();
    world.state.set_object(&user, None, &provider, object);
    assert_eq!(world.apply("").await, "delete a1, delete b, delete a0");
}

#[tokio::test(start_paused = true)]
async fn an_object_is_deleted_before_what_it_rests_on_even_if_that_has_moved() {
    let user = toy("b", r#"name = "b"; note = toy.a.id; ms = 9"#);
    let mut world = World::with(&(toy("a", r#"name = "a""#) + &user)).await;
    let moved = toy("c", r#"name = "a""#) + "moved {\nfrom = toy.a\nto = toy.c\n}";
    world.goal = Goal::Destroy;
    assert_eq!(world.apply(&moved).await, "delete b, delete a");
}

#[tokio::test(start_paused = true)]
async fn instances_of_a_module_do_not_wait_for_each_other() {
    let mut world = World::new();
    world.child = r#"
        variable "n" {}
        resource "toy" "a" {
          name = "a${var.n}"
          ms   = 1 + 50 * var.n
        }
        resource "toy" "b" {
          name = "b${var.n}"
          note = toy.a.id
          ms   = 1 + 70 * var.n
        }"#;
    let config = "module \"m\" {\nsource = \"./child\"\ncount = 2\nn = count.index\n}";
    assert_eq!(
        world.apply(config).await,
        "create a0, create b0, create a1, create b1"
    );
    assert_eq!(
        world.apply("").await,
        "delete b0, delete a0, delete b1, delete a1"
    );
}

#[tokio::test(start_paused = true)]
async fn a_provider_is_configured_from_an_object_that_outlives_its_resources() {
    let config = toy("cluster", r#"name = "cluster""#)
        + "provider \"toy\" {\nalias = \"inner\"\nname = toy.cluster.id\n}\n"
        + &toy("app", r#"provider = toy.inner; name = "app"; ms = 9"#);
    let mut world = World::new();
    assert_eq!(
        world.apply(&config).await,
        "create cluster, configure id1, create app"
    );
    world.goal = Goal::Destroy;
    let story = world.apply(&config).await;
    assert_eq!(
        story,
        "configure id1, configure id1, delete app, delete cluster"
    );
    assert_eq!(world.apply(&config).await, "");
}

#[tokio::test(start_paused = true)]
async fn the_longest_path_starts_first() {
    let mut world = World::new();
    world.settings.parallelism = Some(2.try_into().unwrap());
    let config = toy("a", "count = 3; ms = 1000")
        + &toy("x", "ms = 1000")
        + &toy("y", "name = toy.x.id; ms = 1000")
        + &toy("z", "name = toy.y.id; ms = 1000");
    let start = tokio::time::Instant::now();
    world.apply(&config).await;
    // Six writes in two slots, on a paused clock. In the order of the file they take four seconds.
    assert_eq!(start.elapsed().as_secs(), 3);
}

#[tokio::test(start_paused = true)]
async fn parallelism_bounds_the_calls_under_way() {
    let mut world = World::new();
    world.settings.parallelism = Some(NonZeroUsize::new(3).unwrap());
    world.apply(&toy("a", "count = 20")).await;
    assert_eq!(world.cloud.most_at_once.get(), 3);
}

#[tokio::test(start_paused = true)]
async fn a_result_that_is_being_stored_holds_back_its_dependents_and_no_slot() {
    let config = toy("a", "count = 20") + &toy("b", "depends_on = [toy.a]");
    for (parallelism, waits) in [(3, 2), (1, 21)] {
        let mut world = World::new();
        world.distance = Some(Duration::from_secs(60));
        world.settings.parallelism = NonZeroUsize::new(parallelism);
        let start = tokio::time::Instant::now();
        world.apply(&config).await;
        assert_eq!(start.elapsed().as_secs() / 60, waits);
    }
}

#[tokio::test(start_paused = true)]
async fn an_interrupt_lets_the_write_under_way_finish_and_starts_no_other() {
    let config = toy("a", r#"name = "a"; ms = 100"#) + &toy("b", "note = toy.a.id");
    let mut world = World::new();
    let interrupt = world.settings.interrupt.clone();
    let press = async {
        tokio::time::sleep(Duration::from_millis(50)).await;
        interrupt.raise();
    };
    let (story, ()) = tokio::join!(world.apply(&config), press);
    assert_eq!(story, "create a, error: Operation cancelled");
    assert_eq!(world.objects(), "toy.a");
}

#[tokio::test(start_paused = true)]
async fn a_result_that_cannot_be_recorded_stops_new_writes() {
    let mut world = World::new();
    world.settings.parallelism = Some(NonZeroUsize::MIN);
    world.room.set(1);
    let story = world
        .apply(&toy("a", "count = 4; name = count.index"))
        .await;
    assert_eq!(story, "create 0, create 1, error: Disk full");
    assert_eq!(world.objects(), "toy.a[0], toy.a[1]");
}
