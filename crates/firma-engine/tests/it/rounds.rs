//! Changes that cannot be planned in one go.

use firma_engine::Goal;

use crate::estate::Estate;
use crate::world::{toy, toy_block};

/// A block with one instance for the id of `toy.net`.
fn keyed(more: &str) -> String {
    toy(
        "sub",
        &format!(r#"for_each = toset([toy.net.id]); name = "sub-${{each.key}}"; {more}"#),
    )
}

fn net(name: &str) -> String {
    toy("net", &format!("name = {name:?}"))
}

#[tokio::test(start_paused = true)]
async fn unknown_keys_hold_back_their_block_and_what_needs_it_and_nothing_else() {
    let config = net("net")
        + &keyed("")
        + &toy("user", r#"name = "user"; depends_on = [toy.sub]"#)
        + &toy("free", r#"name = "free"; ms = 5"#)
        + "output \"keys\" { value = keys(toy.sub) }\n";
    let mut estate = Estate::new();
    assert_eq!(
        estate.finish(&config).await,
        "create net, create free | create sub-id1, create user"
    );
    assert_eq!(
        estate.waited(),
        "Create toy.sub[*] for toy.net, Create toy.user for toy.net"
    );
    assert!(estate.plans[0].outputs.is_empty());
    assert!(estate.world.state.outputs.contains_key("keys"));

    let mut unfinishing = Estate::new();
    unfinishing.world.settings.finishes = false;
    assert_eq!(
        unfinishing.finish(&config).await,
        "error: Invalid for_each argument"
    );
}

#[tokio::test(start_paused = true)]
async fn keys_that_no_change_can_reveal_are_refused_before_anything_is_done() {
    let config = net("net") + &toy("sub", "count = length(timestamp())");
    assert_eq!(
        Estate::new().finish(&config).await,
        "error: Invalid count argument"
    );
}

#[tokio::test(start_paused = true)]
async fn existing_instances_are_left_alone_and_nothing_is_read_twice() {
    let rest = keyed("") + &toy("free", r#"name = "free""#);
    let mut estate = Estate::with(&(net("a") + &rest)).await;
    let story = estate.finish(&(net("b") + &rest)).await;
    let (first, second) = story.split_once(" | ").unwrap();
    assert!(
        first.ends_with("delete a, create b") && !first.contains("sub"),
        "{story}"
    );
    assert_eq!(second, "refresh sub-id2, delete sub-id2, create sub-id4");
    assert_eq!(estate.plans[0].waiting.groups[0].changes[0].existing, 1);
}

#[tokio::test(start_paused = true)]
async fn a_block_that_changes_in_every_plan_is_written_once() {
    let config = toy("net", "name = uuid()") + &keyed("");
    let mut estate = Estate::with(&config).await;
    estate.finish(&config).await;
    let added = estate.plans.iter().map(|it| it.tally().add);
    assert_eq!(Vec::from_iter(added), [1, 1]);
}

#[tokio::test(start_paused = true)]
async fn modules_and_data_sources_wait_through_several_rounds() {
    let mut estate = Estate::new();
    estate.world.child = r#"
        variable "key" {}
        resource "toy" "own" { name = "own-${var.key}" }
        data "toy" "seen" {
          count = length(toy.own.id) > 0 ? 1 : 0
          name  = toy.own.name
        }
    "#;
    let call =
        "module \"m\" {\nsource = \"./child\"\nfor_each = toset([toy.net.id])\nkey = each.key\n}\n";
    assert_eq!(
        estate.finish(&(net("net") + call)).await,
        "create net | create own-id1 | read own-id1"
    );
    assert_eq!(
        estate.waited(),
        "Read module.m[*].data.toy.seen[*] for toy.net, Create module.m[*].toy.own for toy.net"
    );
    assert!(estate.plans[0].module_instances.is_empty());
}

#[tokio::test(start_paused = true)]
async fn what_may_have_no_instance_is_not_held_to_its_expressions() {
    let mut estate = Estate::new();
    estate.world.child = "variable \"it\" {}\noutput \"name\" { value = var.it.name }\n";
    let none = r#"count = toy.net.id == "other" ? 1 : 0"#;
    let config = net("net")
        + "variable \"nothing\" { default = null }\n"
        + &toy("sub", &format!("{none}; name = var.nothing.name"))
        + &format!("module \"m\" {{\nsource = \"./child\"\n{none}\nit = var.nothing\n}}\n");
    assert_eq!(estate.finish(&config).await, "create net | ");
}

#[tokio::test(start_paused = true)]
async fn a_mistake_in_what_waits_shows_before_the_first_round() {
    let config = net("net") + &keyed("") + &toy("user", r#"ms = "long"; depends_on = [toy.sub]"#);
    assert_eq!(
        Estate::new().finish(&config).await,
        "error: Incorrect attribute value type"
    );
}

#[tokio::test(start_paused = true)]
async fn an_import_waits_for_its_id() {
    let mut estate = Estate::with(&toy("old", r#"name = "of-id2""#)).await;
    estate.world.state = Default::default();
    let config = net("net")
        + &toy("old", r#"name = "of-id2""#)
        + "import {\nto = toy.old\nid = \"of-${toy.net.id}\"\n}\n";
    assert_eq!(estate.finish(&config).await, "create net | refresh of-id2");
    assert_eq!(estate.plans[1].tally().import, 1);
}

#[tokio::test(start_paused = true)]
async fn nothing_is_deleted_while_an_object_that_waits_rests_on_it() {
    let old = toy("old", r#"name = "old""#);
    let first = toy(
        "net",
        r#"name = "a"; lifecycle {; create_before_destroy = true;}"#,
    );
    let mut estate = Estate::with(&(first.clone() + &old + &keyed("note = toy.old.id"))).await;
    estate.world.options.refresh = firma_engine::Refresh::Nothing;
    let story = estate
        .finish(&(first.replace(r#""a""#, r#""b""#) + &keyed("")))
        .await;
    assert_eq!(
        story,
        "create b | delete sub-id1, create sub-id4, delete old, delete a"
    );
    assert_eq!(estate.plans[0].tally().destroy, 0);
    assert_eq!(estate.names(), "b sub-id4");
}

const INNER: &str = "provider \"toy\" {\nalias = \"inner\"\nname = toy.net.id\n}\n";

#[tokio::test(start_paused = true)]
async fn a_provider_with_objects_is_never_given_unknown_values() {
    let rest = INNER.to_owned() + &toy("pod", r#"name = "pod"; provider = toy.inner"#);
    let gone = toy("gone", r#"name = "gone"; provider = toy.inner"#);
    let mut estate = Estate::with(&(net("a") + &rest + &gone)).await;
    assert_eq!(
        estate.finish(&(net("b") + &rest)).await,
        "refresh a, delete a, create b | configure id4, refresh gone, refresh pod, delete gone"
    );
    assert_eq!(
        estate.waited(),
        "Delete toy.gone for toy.net, NoOp toy.pod for toy.net"
    );
}

#[tokio::test(start_paused = true)]
async fn a_new_provider_is_not_given_unknown_values_either() {
    let pod = toy("pod", r#"name = "pod"; provider = toy.inner"#);
    assert_eq!(
        Estate::new().finish(&(net("net") + INNER + &pod)).await,
        "create net | configure id1, create pod"
    );
    let lookup = toy_block("data", "it", r#"name = "net"; provider = toy.inner"#);
    assert_eq!(
        Estate::new().finish(&(net("net") + INNER + &lookup)).await,
        "create net | configure id1, read net"
    );
}

#[tokio::test(start_paused = true)]
async fn a_destroy_stops_rather_than_look_for_objects_with_a_setting_that_has_no_value() {
    let config = net("net") + INNER + &toy("pod", r#"name = "pod"; provider = toy.inner"#);
    let mut estate = Estate::with(&config).await;
    (estate.world.state).remove_instance(&"toy.net".parse().unwrap());
    estate.world.goal = Goal::Destroy;
    assert_eq!(
        estate.finish(&config).await,
        "error: A provider's configuration is not known"
    );
    (estate.world.state).remove_instance(&"toy.pod".parse().unwrap());
    assert_eq!(estate.finish(&config).await, "");
}

#[tokio::test(start_paused = true)]
async fn a_replacement_under_an_object_that_waits_is_made_in_that_round() {
    let config = |name: &str| {
        net(name)
            + &toy("base", &format!(r#"name = "base-{name}""#))
            + &keyed(r#"note = toy.base.id; fault = "user""#)
    };
    let mut estate = Estate::with(&config("a")).await;
    estate.world.options.refresh = firma_engine::Refresh::Nothing;
    let story = estate.finish(&config("b")).await;
    assert_eq!(
        story,
        "delete a, create b | delete sub-id2, delete base-a, create base-b, create sub-id4"
    );
}

#[tokio::test(start_paused = true)]
async fn what_the_keys_wait_for_is_created_first_if_an_object_that_waits_uses_it() {
    let config = |name: &str| net(name) + &keyed(r#"note = toy.net.id; fault = "user""#);
    let mut estate = Estate::with(&config("a")).await;
    estate.world.options.refresh = firma_engine::Refresh::Nothing;
    assert_eq!(
        estate.finish(&config("b")).await,
        "refuse a, create b | delete sub-id1, create sub-id3, delete a"
    );
    assert_eq!(estate.names(), "b sub-id3");
}

#[tokio::test(start_paused = true)]
async fn a_provider_whose_configuration_is_never_known_works_as_in_terraform() {
    let config = "provider \"toy\" { note = timestamp() }\n".to_owned() + &net("net");
    let mut estate = Estate::with(&config).await;
    assert_eq!(
        estate.finish(&config).await,
        "configure with unknowns, refresh net"
    );
}

#[tokio::test(start_paused = true)]
async fn a_change_that_the_provider_defers_waits_and_holds_only_its_own_instance() {
    let kinds = r#"for_each = { a = "kind", b = null }; name = each.key; note = each.value"#;
    let config = toy("kind", r#"name = "kind""#)
        + &toy(
            "custom",
            &format!(r#"{kinds}; fault = each.key == "a" ? "defer" : null"#),
        )
        + &toy("user", r#"name = "user"; note = toy.custom["b"].id"#);
    let mut estate = Estate::new();
    assert_eq!(
        estate.finish(&config).await,
        "create b, create kind | create a, create user"
    );

    let mut unfinishing = Estate::new();
    unfinishing.world.settings.finishes = false;
    assert_eq!(unfinishing.finish(&config).await, "error: No such kind");
}

#[tokio::test(start_paused = true)]
async fn a_round_that_makes_no_progress_names_the_cause() {
    let config = net("net") + &toy("custom", r#"name = "a"; note = "kind"; fault = "defer""#);
    let mut estate = Estate::new();
    assert_eq!(
        estate.finish(&config).await,
        "create net | error: The round makes no progress, error: The provider put off its answer"
    );
    assert!(estate.said[0].detail.contains("toy.custom"));
}

#[tokio::test(start_paused = true)]
async fn a_failed_lookup_waits_only_for_what_it_rests_on() {
    let lookup = |name: &str| {
        format!("locals {{ name = {name} }}\n") + &toy_block("data", "it", "name = local.name")
    };
    let mut estate = Estate::new();
    assert_eq!(
        estate.finish(&(net("net") + &lookup(r#""net""#))).await,
        "error: Not found"
    );
    assert_eq!(
        estate.finish(&(net("net") + &lookup("toy.net.name"))).await,
        "create net | read net"
    );
    let misspelt = lookup(r#""${toy.net.name}x""#);
    assert_eq!(
        Estate::new().finish(&(net("net") + &misspelt)).await,
        "create net | error: Not found"
    );
}

#[tokio::test(start_paused = true)]
async fn a_trigger_of_an_instance_that_waits_is_owed() {
    let config = |name: &str| {
        net(name)
            + &toy(
                "sub",
                r#"count = length(toy.net.id) > 0 ? 1 : 0; name = "sub"; lifecycle {; replace_triggered_by = [toy.net];}"#,
            )
    };
    let mut estate = Estate::with(&config("a")).await;
    estate.finish(&config("b")).await;
    let owed = &estate.plans[0].owed;
    assert_eq!(
        (owed.len(), owed[0].address.to_string()),
        (1, "toy.sub[0]".into())
    );

    estate.world.options.owed = vec![owed[0].address.clone()];
    assert_eq!(
        estate.finish(&config("b")).await,
        "refresh b, refresh sub, delete sub, create sub"
    );
}

#[tokio::test(start_paused = true)]
async fn a_replacement_by_request_is_made_once_in_its_own_round() {
    let config = net("net")
        + &toy(
            "sub",
            r#"count = length(toy.net.id) > 0 ? 1 : 0; name = "sub""#,
        );
    let mut estate = Estate::with(&config).await;
    estate.world.options.refresh = firma_engine::Refresh::Nothing;
    estate.world.goal = Goal::Converge {
        replace: ["toy.net", "toy.sub[0]"]
            .map(|it| it.parse().unwrap())
            .into(),
        generated_file: None,
    };
    assert_eq!(
        estate.finish(&config).await,
        "delete net, create net | delete sub, create sub"
    );
}
