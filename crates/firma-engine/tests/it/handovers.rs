//! Members that pass from one block to another. A `?` in a story would be one left behind.

use firma_engine::Goal;

use crate::ownership::{LISTS, house, lists};
use crate::town::Town;

const CREATES_FIRST: &str = "lifecycle { create_before_destroy = true }";

/// A block of the club `c`.
fn block(kind: &str, label: &str, body: &str) -> String {
    format!(r#"resource "club_{kind}" "{label}" {{;club = "c";{body};}};"#)
}

/// One instance for each letter of `names`, by `count`.
pub(crate) fn counted(kind: &str, names: &str, body: &str) -> String {
    let names: Vec<_> = names.chars().map(String::from).collect();
    let count = format!("count = {};name = {names:?}[count.index]", names.len());
    block(kind, "all", &format!("{count};{body}"))
}

fn pass(label: &str, clubs: &[&str]) -> String {
    format!(r#"resource "club_pass" "{label}" {{;name = "u";clubs = {clubs:?};}};"#)
}

/// A `form` whose id is not known until the apply, and is then `x`.
fn unknown_x() -> &'static str {
    r#"resource "club_form" "x" { club = "x" };"#
}

#[tokio::test(start_paused = true)]
async fn each_club_of_one_block_is_judged_by_itself() {
    let before = pass("a", &["c"]) + &pass("b", &["c", "d", "e"]);
    let cases = [
        (pass("a", &["c"]), "-u@d -u@e"),
        (pass("a", &["c"]) + &pass("b", &["e"]), "-u@d"),
        (pass("a", &["c", "d"]) + &pass("b", &["e"]), ""),
        (pass("a", &["d"]) + &pass("new", &["c"]), "-u@e"),
        (String::new(), "-u -u@d -u@e"),
    ];
    for (after, story) in cases {
        let mut town = Town::with(&before).await;
        assert_eq!(town.apply(&after).await, story, "{after}");
        assert!(!town.plan(&after).await.has_changes(), "{after}");
    }
}

#[tokio::test(start_paused = true)]
async fn the_old_holder_keeps_a_member_until_the_new_one_is_stored() {
    let card = |label| block("card", label, r#"name = "m""#);
    let chair = |label| block("chair", label, "");
    let mut cases = vec![
        (card("old"), card("new"), "-m"),
        (chair("old"), chair("new"), "-chair"),
    ];
    for kind in LISTS {
        cases.push((lists(kind, "old=m"), card("new"), "-m"));
        cases.push((card("old"), lists(kind, "new=m"), "-m"));
        cases.push((
            lists(kind, "a=xm"),
            lists(kind, "a=x") + &card("new"),
            "-m -x",
        ));
    }
    for (before, after, end) in cases {
        let mut town = Town::with(&before).await;
        assert_eq!(town.apply(&after).await, "", "{after}");

        let mut town = Town::with(&before).await;
        town.cloud.refuses_after.set(Some(0));
        assert_eq!(town.apply(&after).await, "Refused", "{after}");
        // Without a refresh, only the state can tell that the member is there.
        town.world.options.refresh = firma_engine::Refresh::Nothing;
        assert_eq!(town.apply("").await, end, "{after}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_new_list_does_not_make_the_member_of_a_block_that_never_starts() {
    let mut town = Town::new();
    let card = block("card", "m", r#"name = "m";depends_on = [club_ballot.a]"#);
    town.cloud.refuses_after.set(Some(1));
    let story = town.apply(&(lists("ballot", "a=x") + &card)).await;
    assert_eq!(story, "+x Refused");
}

#[tokio::test(start_paused = true)]
async fn a_shifted_count_ends_with_every_member() {
    let cases = [
        ("card", "ab", "fab", "+f"),
        ("card", "abc", "bc", "-a"),
        // Of a ring, one member has to go first.
        ("card", "ab", "ba", "+b -b"),
        ("seat", "ab", "fab", "+a +b +f -a -b"),
        ("seat", "ab", "ba", "+a +b -a -b"),
    ];
    for (time, (kind, before, after, story)) in [1, 9].iter().flat_map(|t| cases.map(|it| (t, it)))
    {
        let mut town = Town::with(&counted(kind, before, "")).await;
        town.cloud.deletion_time.set(*time);
        let config = counted(kind, after, "");
        assert_eq!(town.apply(&config).await, story, "{kind}: {after}");
        assert!(!town.plan(&config).await.has_changes(), "{kind}: {after}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_member_that_is_known_only_in_the_apply_is_there_at_its_end() {
    let card = block("card", "old", r#"name = "x""#);
    let mut cases = vec![(card.clone(), block("card", "new", "name = club_form.x.id"))];
    for kind in LISTS {
        let unknown = block(kind, "a", "members = [club_form.x.id]");
        cases.push((lists(kind, "a=x b=x"), unknown.clone()));
        cases.push((lists(kind, "a=x") + &card, unknown));
    }
    for (time, (before, after)) in [1, 3, 9]
        .iter()
        .flat_map(|t| cases.iter().map(move |it| (t, it)))
    {
        let (mut town, config) = (Town::with(before).await, after.clone() + unknown_x());
        town.cloud.deletion_time.set(*time);
        let story = town.apply(&config).await;
        assert!(["", "+x -x"].contains(&&*story), "{story}: {after}");
        assert!(!town.plan(&config).await.has_changes(), "{after}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_deposed_object_spares_what_its_successor_holds() {
    for kind in LISTS {
        let list = |name, members| {
            let body = format!("name = {name};members = {members};{CREATES_FIRST}");
            block(kind, "a", &body)
        };
        let mut town = Town::with(&list(1, r#"["x", "y"]"#)).await;
        assert_eq!(town.apply(&list(2, r#"["x"]"#)).await, "-y", "{kind}");
    }
    let mut town = Town::with(&counted("card", "ab", CREATES_FIRST)).await;
    assert_eq!(town.apply(&counted("card", "ba", CREATES_FIRST)).await, "");
}

#[tokio::test(start_paused = true)]
async fn ignore_changes_does_not_let_a_create_or_a_deletion_remove_others() {
    for kind in LISTS {
        let config = |count| {
            let rest = r#"members = ["x"];lifecycle { ignore_changes = [members] }"#;
            block(kind, "a", &format!("count = {count};{rest}")) + &counted("card", "m", "")
        };
        let mut town = Town::with(&config(0)).await;
        assert_eq!(town.apply(&config(1)).await, "+x", "{kind}");
        assert_eq!(town.apply(&config(0)).await, "-x", "{kind}");
    }
}

#[tokio::test(start_paused = true)]
async fn outside_the_targets_only_what_is_stored_holds_a_member() {
    for kind in LISTS {
        let mut town = Town::with(&lists(kind, "a=xm b=y")).await;
        town.world.target(&format!("club_{kind}.a"));
        assert_eq!(town.apply(&lists(kind, "b=ym")).await, "-m -x", "{kind}");

        for lifecycle in ["", CREATES_FIRST] {
            let mut town = Town::with(&lists(kind, "a=xm b=y")).await;
            town.world.target(&format!("club_{kind}.a"));
            let replaced = block(kind, "a", &format!("name = 1;members = [];{lifecycle}"));
            let story = town.apply(&(replaced + &lists(kind, "b=ym"))).await;
            assert_eq!(story, "-m -x", "{kind}: {lifecycle}");
        }
    }
    let card = |label| block("card", label, r#"name = "m""#);
    let mut town = Town::with(&(card("a") + &card("b"))).await;
    town.world.target("club_card.a");
    town.world.goal = Goal::Destroy;
    assert_eq!(town.apply("").await, "");
    town.world.options.targets.clear();
    assert_eq!(town.apply("").await, "-m");
}

#[tokio::test(start_paused = true)]
async fn an_update_that_would_take_a_kept_member_away_becomes_a_replacement() {
    let badge = |note| {
        block(
            "badge",
            "b",
            &format!(r#"note = "{note}";depends_on = [club_house.h]"#),
        )
    };
    let mut town = Town::with(&(house("members = []", "") + &badge("x"))).await;
    let config = house(r#"members = ["x"]"#, "") + &badge("y");
    assert_eq!(town.apply(&config).await, "+y");

    let config = house(r#"members = ["x"]"#, "") + &badge("z");
    assert_eq!(town.plan(&config).await.tally().change, 1);
}

#[tokio::test(start_paused = true)]
async fn a_roster_that_makes_members_keeps_them() {
    let register = lists("register", "r=m");
    let mut town = Town::with(&(counted("card", "m", "") + &register)).await;
    assert_eq!(town.apply(&register).await, "");
    assert_eq!(town.apply(&lists("register", "r=")).await, "-m");
}

#[tokio::test(start_paused = true)]
async fn a_holder_that_is_in_the_way_of_its_successor_goes_first() {
    let config = |label| {
        let card = format!(r#"name = "m";depends_on = [club_seat.{label}]"#);
        block("seat", label, r#"name = "s""#) + &block("card", label, &card)
    };
    let mut town = Town::with(&config("old")).await;
    assert_eq!(town.apply(&config("new")).await, "+m +s -m -s");
}

#[tokio::test(start_paused = true)]
async fn a_collection_that_is_made_anew_without_a_declared_member_fails_the_apply() {
    let config = house(r#"members = ["x"]"#, "")
        + &block("seat", "y", r#"name = "y";depends_on = [club_house.h]"#);
    let mut town = Town::with(&config).await;
    town.world.goal = Goal::Converge {
        replace: vec!["club_house.h".parse().unwrap()],
        generated_file: None,
    };
    assert_eq!(
        town.apply(&config).await,
        "+x -x -y A declared member is missing"
    );
    let errors = town.diagnostics.iter().filter(|it| it.is_error());
    town.diagnostics = errors.cloned().collect();
    insta::assert_snapshot!(town.said(), @r"
    A declared member is missing [main.tf:1,1-26] []
    club_house.h has been created without what club_seat.y had put into it. That block has no change in this plan that would put it back.
    hint: Apply again to restore it.
    ");
    town.world.goal = Goal::default();
    assert_eq!(town.apply(&config).await, "+y");
}

#[tokio::test(start_paused = true)]
async fn a_failed_update_keeps_what_it_was_to_remove() {
    let mut cases = vec![(pass("a", &["c", "d"]), pass("a", &["c"]), "-u@d")];
    cases.extend(LISTS.map(|kind| (lists(kind, "a=xy"), lists(kind, "a=x"), "-y")));
    for (before, after, story) in cases {
        let mut town = Town::with(&before).await;
        town.cloud.refuses_after.set(Some(0));
        town.cloud.fails_with_plan.set(true);
        assert_eq!(town.apply(&after).await, "Refused", "{after}");
        assert_eq!(town.apply(&after).await, story, "{after}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_member_is_not_left_to_an_owner_whose_state_has_dropped_it() {
    let mut town = Town::with(&lists("ballot", "a=y b=y")).await;
    let replaced = block(
        "ballot",
        "a",
        &format!("name = 1;members = [];{CREATES_FIRST}"),
    );
    assert_eq!(town.apply(&(replaced + &lists("ballot", "b="))).await, "-y");
}

#[tokio::test(start_paused = true)]
async fn a_whole_write_carries_a_new_member_that_its_read_misses() {
    let updated = block(
        "ballot",
        "a",
        r#"members = ["w"];depends_on = [club_card.all]"#,
    );
    for (before, after, story) in [("a=x", &*updated, "+m +w -x"), ("a=xm", "", "-x")] {
        let mut town = Town::with(&lists("ballot", before)).await;
        let config = counted("card", "m", "") + after;
        let plan = town.plan(&config).await;
        town.cloud.lagging.set("m");
        assert_eq!(town.carry_out(&plan, &config).await, story);
    }
}

#[tokio::test(start_paused = true)]
async fn what_is_carried_for_an_object_that_is_then_deposed_goes_with_it() {
    // In one of the two, the new list is being written when the replacement starts.
    for (new, old) in [("a", "b"), ("b", "a")] {
        let mut town = Town::with(&lists("ballot", &format!("{old}=z"))).await;
        let replaced = block(
            "ballot",
            old,
            &format!("name = 1;members = [];{CREATES_FIRST}"),
        );
        let config = replaced + &lists("ballot", &format!("{new}=x"));
        assert_eq!(town.apply(&config).await, "+x -z", "{new}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_destroy_spares_nothing_for_a_block_whose_object_is_in_another_collection() {
    for kind in LISTS {
        let elsewhere = lists(kind, "a=m").replace(r#"club = "c""#, r#"club = "d""#);
        let mut town = Town::with(&(elsewhere + &lists(kind, "b=m c=y"))).await;
        town.world.goal = Goal::Destroy;
        let story = town.apply(&lists(kind, "a=m b=m c=y")).await;
        assert_eq!(story, "-m -m@d -y", "{kind}");
    }
}
