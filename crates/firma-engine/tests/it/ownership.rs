//! Blocks that manage the same collection.

use firma_engine::Goal;
use firma_provider::Notice;

use crate::town::Town;

/// The two kinds of additive owner: one writes changes, the other the whole list.
pub(crate) const LISTS: [&str; 2] = ["roll", "ballot"];

/// Blocks of one kind for one club. `"a=xy b=z"` is a block `a` with `x` and `y`, and a `b` with `z`.
pub(crate) fn lists(kind: &str, blocks: &str) -> String {
    let blocks = blocks.split(' ').flat_map(|block| block.split_once('='));
    let block = |(label, members): (&str, &str)| {
        let members: Vec<_> = members.chars().map(String::from).collect();
        format!(r#"resource "club_{kind}" "{label}" {{;club = "c";members = {members:?};}};"#)
    };
    blocks.map(block).collect()
}

/// A house with `body`, and a seat in it for each letter of `seats`.
pub(crate) fn house(body: &str, seats: &str) -> String {
    let seat = |name| {
        format!(r#"resource "club_seat" "{name}" {{;club = club_house.h.id;name = "{name}";}};"#)
    };
    let seats: String = seats.chars().map(seat).collect();
    format!(r#"resource "club_house" "h" {{;name = "c";{body};}};{seats}"#)
}

fn intrude(town: &Town, member: &str) {
    town.cloud
        .clubs
        .borrow_mut()
        .entry("c".into())
        .or_default()
        .insert(member.into());
}

#[tokio::test(start_paused = true)]
async fn lists_keep_each_other_and_remove_strangers() {
    for kind in LISTS {
        let (mut town, config) = (Town::new(), lists(kind, "a=x b=y"));
        assert_eq!(town.apply(&config).await, "+x +y", "{kind}");
        town.cloud.reads.set(0);
        assert!(!town.plan(&config).await.has_changes(), "{kind}");
        assert_eq!(town.cloud.reads.get(), 2, "{kind}");
        intrude(&town, "s");
        assert_eq!(town.apply(&config).await, "-s", "{kind}");
        assert!(!town.plan(&config).await.has_changes(), "{kind}");
    }
}

#[tokio::test(start_paused = true)]
async fn only_what_nobody_declares_any_more_goes() {
    let cases = [
        ("a=x b=y", "a=xw b=yz", "+w +z"),
        ("a=xw b=yz", "a=x b=y", "-w -z"),
        ("a=x b=y", "a=x", "-y"),
        ("a=x b=y", "b=y", "-x"),
        ("a=xs b=ys", "a=xs", "-y"),
        ("a=xs b=ys", "a=x b=ys", ""),
        ("a=xs b=ys", "a=x b=y", "-s"),
        ("a=xm b=y", "a=x b=ym", ""),
        ("a=x b=ym", "a=xm b=y", ""),
        ("a=x b=y", "a=xy", ""),
        ("a=x b=y", "a=x c=y", ""),
        ("a=x", "a=x b=y", "+y"),
        ("a=xs b=ys", "", "-s -x -y"),
    ];
    for (kind, (before, after, story)) in LISTS
        .into_iter()
        .flat_map(|kind| cases.map(|it| (kind, it)))
    {
        let (mut town, config) = (Town::with(&lists(kind, before)).await, lists(kind, after));
        assert_eq!(
            town.apply(&config).await,
            story,
            "{kind}: {before} to {after}"
        );
        assert!(
            !town.plan(&config).await.has_changes(),
            "{kind}: {before} to {after}"
        );
    }
}

/// A state in which each block holds every member, as a refresh by Terraform leaves it.
async fn in_mid_fight(kind: &str) -> Town {
    let config = lists(kind, "a=x b=y");
    let mut town = Town::with(&config).await;
    intrude(&town, "s");
    town.converges = false;
    let plan = town.plan(&config).await;
    assert_eq!((plan.tally().change, town.said()), (2, String::new()));
    (town.world.state, town.converges) = (plan.prior_state, true);
    town
}

#[tokio::test(start_paused = true)]
async fn a_state_from_mid_fight_does_not_mislead() {
    for kind in LISTS {
        let config = lists(kind, "a=x b=y");
        let mut town = in_mid_fight(kind).await;
        town.cloud.reads.set(0);
        town.plan(&config).await;
        assert_eq!(
            town.cloud.reads.get(),
            2,
            "a second round reads nothing again"
        );
        assert_eq!(town.apply(&config).await, "-s", "{kind}");

        let mut town = in_mid_fight(kind).await;
        assert_eq!(town.apply(&lists(kind, "b=y")).await, "-s -x", "{kind}");

        let mut town = in_mid_fight(kind).await;
        town.world.target(&format!("club_{kind}.a"));
        assert_eq!(town.apply(&config).await, "-s", "{kind}");

        let mut town = in_mid_fight(kind).await;
        town.world.target(&format!("club_{kind}.a"));
        town.world.goal = Goal::Destroy;
        assert_eq!(town.apply(&config).await, "-s -x", "{kind}");

        let mut town = in_mid_fight(kind).await;
        town.world.goal = Goal::Destroy;
        assert_eq!(town.apply(&config).await, "-s -x -y", "{kind}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_member_that_moves_to_a_block_outside_the_targets_stays() {
    for kind in LISTS {
        let mut town = Town::with(&lists(kind, "a=xmw b=y")).await;
        town.world.target(&format!("club_{kind}.a"));
        assert_eq!(town.apply(&lists(kind, "a=x b=ym")).await, "-w", "{kind}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_whole_write_carries_the_separate_members() {
    let mut town = Town::with(&house(r#"members = ["x"]"#, "y")).await;
    assert_eq!(
        town.apply(&house(r#"members = ["w"]"#, "yz")).await,
        "+w +z -x"
    );
    let claimant = "club_seat.y".parse().unwrap();
    assert_eq!(
        town.cloud.notices.take(),
        [Notice::Kept {
            members: 1,
            claimant
        }]
    );

    // A seat's create is not repeatable, so the house lets go of `w` first.
    let config = house(r#"members = ["y"]"#, "wz");
    assert_eq!(town.apply(&config).await, "+w -w");
    assert!(!town.plan(&config).await.has_changes());

    town.world.target("club_seat.z");
    town.world.goal = Goal::Destroy;
    assert_eq!(town.apply(&config).await, "-z");
}

#[tokio::test(start_paused = true)]
async fn with_convergence_off_they_fight() {
    let config = house(r#"members = ["x"]"#, "y");
    let mut town = Town::with(&config).await;
    let plan = town.plan(&config).await;
    town.converges = false;
    assert_eq!(
        town.carry_out(&plan, &config).await,
        "Saved plan needs convergence"
    );
    assert_eq!(town.apply(&config).await, "-y");
    assert_eq!(town.said(), "");
}

#[tokio::test(start_paused = true)]
async fn a_plan_is_not_applied_with_entries_that_would_not_keep_what_it_hides() {
    let edits = [
        (r#"["id", "name", "note"]"#, r#"["name", "note"]"#),
        (
            "\nmember = [\".\"]\nrepeatable = true\nrewrite = \"Use one ballot.\"\nsiblings",
            "\nrewrite = ''\n#",
        ),
    ];
    for (old, new) in edits {
        let mut town = Town::with(&lists("ballot", "a=x b=y")).await;
        let config = lists("ballot", "a=w b=y");
        let plan = town.plan(&config).await;
        town.recipes = town.recipes.replace(old, new);
        let story = town.carry_out(&plan, &config).await;
        assert_eq!(story, "Saved plan was made with other recipes");
    }
}

#[tokio::test(start_paused = true)]
async fn a_collection_that_is_left_out_or_ignored_is_no_overlap() {
    for body in [
        "",
        r#"members = ["x"];lifecycle { ignore_changes = [members] }"#,
    ] {
        let mut town = Town::with(&house(body, "y")).await;
        assert!(!town.plan(&house(body, "y")).await.has_changes());
        assert_eq!(town.said(), "");
        assert_eq!(town.apply(&house(body, "")).await, "-y");
    }
}

#[tokio::test(start_paused = true)]
async fn references_to_one_new_object_are_an_overlap() {
    let mut town = Town::new();
    town.world.child = r#"
        variable "ids" { type = list(string) }
        resource "club_seat" "many" {
          count = 2000
          club  = var.ids[count.index % 2]
          name  = count.index
        }"#;
    let config = r#"resource "club_house" "h" {;count = 3;name = count.index;members = [];}
        locals { ids = [for house in club_house.h : house.id] }
        resource "club_house" "alone" {;name = "alone";members = [];}
        module "m" {;source = "./child";ids = local.ids;}"#;
    town.plan(config).await;
    insta::assert_snapshot!(town.said());
}
