//! Deals a few members out to blocks at random, again and again, with refusals, targets and values
//! that only the apply knows. No member may be left behind, and none that is declared be missing.
//! `SEEDS=0..1000` tries more deals.

use std::collections::BTreeSet;

use fastrand::Rng;
use firma_engine::Goal;

use crate::town::Town;

const MEMBERS: [&str; 3] = ["x", "y", "z"];

/// One configuration for the club `c`.
struct Deal<'a> {
    rng: &'a mut Rng,
    config: String,
    declared: BTreeSet<(String, String)>,
    blocks: Vec<String>,
    /// Whether a member can be made only once, so that it goes to one block at most.
    is_exclusive: bool,
}

impl<'a> Deal<'a> {
    fn new(rng: &'a mut Rng, owner: &str, round: usize) -> Self {
        // Each round replaces these, so their ids are unknown in its plan.
        let form =
            |it| format!(r#"resource "club_form" "{it}" {{;club = "{it}";name = {round};}};"#);
        let mut deal = Self {
            rng,
            config: MEMBERS.map(form).concat(),
            declared: BTreeSet::new(),
            blocks: Vec::new(),
            is_exclusive: owner == "house",
        };
        if deal.is_exclusive {
            let members = deal.members();
            deal.add("house", "a", format!(r#"name = "c";members = {members}"#));
            deal.add_counted("seat", "club_house.a.id");
            return deal;
        }
        for label in ["a", "b"] {
            if deal.rng.bool() {
                let (name, members) = (deal.rng.u8(..4) / 3, deal.members());
                deal.add(
                    owner,
                    label,
                    format!(r#"club = "c";name = {name};members = {members}"#),
                );
            }
        }
        deal.add_counted("card", r#""c""#);
        deal
    }

    /// A tuple of some of the members, in any order.
    fn members(&mut self) -> String {
        let (mut names, mut items) = (MEMBERS, Vec::new());
        self.rng.shuffle(&mut names);
        for name in &names[..self.rng.usize(..3)] {
            let is_new = self.declared.insert(("c".into(), name.to_string()));
            match (self.is_exclusive, is_new) {
                (true, false) => {}
                (false, _) if self.rng.u8(..5) == 0 => items.push(format!("club_form.{name}.id")),
                _ => items.push(format!("{name:?}")),
            }
        }
        format!("[{}]", items.join(", "))
    }

    fn add_counted(&mut self, kind: &str, club: &str) {
        let (label, members) = (["m", "n"][self.rng.usize(..2)], self.members());
        let body = format!("count = length({members});name = {members}[count.index]");
        self.add(kind, label, format!("{body};club = {club}"));
    }

    fn add(&mut self, kind: &str, label: &str, body: String) {
        let creates_first = !self.is_exclusive && self.rng.u8(..4) == 0;
        let lifecycle = format!("lifecycle {{ create_before_destroy = {creates_first} }}");
        self.config += &format!(r#"resource "club_{kind}" "{label}" {{;{body};{lifecycle};}};"#);
        self.blocks.push(format!("club_{kind}.{label}"));
    }
}

async fn play(seed: u64) {
    let (mut rng, mut town) = (Rng::with_seed(seed), Town::new());
    let owner = ["roll", "ballot", "house"][rng.usize(..3)];
    town.cloud.fails_with_plan.set(rng.bool());
    let mut history = format!("seed {seed}");
    for round in 0..4 {
        let deal = Deal::new(&mut rng, owner, round);
        let (config, declared, blocks) = (deal.config, deal.declared, deal.blocks);
        let refusal = (rng.u8(..3) == 0).then(|| rng.usize(..12));
        let target = (rng.u8(..5) == 0).then(|| &blocks[rng.usize(..blocks.len())]);
        town.cloud.refuses_after.set(refusal);
        town.cloud.deletion_time.set(rng.u64(1..6));
        town.world.options.targets = Vec::from_iter(target.map(|it| it.parse().unwrap()));

        let story = town.apply(&config).await;
        history += &format!("\n{config}\nrefusal {refusal:?}, target {target:?}: {story}");
        assert!(!story.contains('?'), "{history}");
        if target.is_none() && !story.contains("Refused") {
            assert!(!town.diagnostics.has_errors(), "{history}");
            assert_eq!(town.cloud.members(), declared, "{history}");
            assert!(!town.plan(&config).await.has_changes(), "{history}");
        }
    }
    town.cloud.refuses_after.set(None);
    town.world.options.targets.clear();
    town.world.goal = Goal::Destroy;
    let story = town.apply("").await;
    assert_eq!(town.cloud.members(), BTreeSet::new(), "{history}\n{story}");
}

#[tokio::test(start_paused = true)]
async fn no_member_is_left_behind_or_missing() {
    let seeds = std::env::var("SEEDS").unwrap_or("0..30".into());
    let (first, end) = seeds.split_once("..").unwrap();
    for seed in first.parse().unwrap()..end.parse().unwrap() {
        play(seed).await;
    }
}
