use std::ops::Range;

use firma_sim::{Report, Simulation};

fn assert_clean(report: &Report) {
    if let Some((simulation, _)) = report.failures.first() {
        panic!("{simulation:?} fails:\n{}", simulation.story());
    }
}

fn assert_eventful_and_clean(seeds: Range<u64>) {
    let report: Report = seeds.map(Simulation::of).collect();
    assert_clean(&report);
    assert!(report.repairs > report.simulations / 2, "{report}");
    assert!(report.kills_between_rounds > 0, "{report}");
    assert!(report.answered_doubt > 0, "{report}");
    assert!(report.reported_doubt > report.answered_doubt, "{report}");
}

#[test]
fn the_first_seeds_keep_the_invariants() {
    assert_eventful_and_clean(0..150);
}

#[test]
fn the_next_seeds_keep_the_invariants() {
    assert_eventful_and_clean(150..300);
}

/// Their turns of events are too rare for the first 300 seeds to have them.
#[test]
fn seeds_with_rare_stories_keep_the_invariants() {
    let seeds = [
        20998, 24208, 39089, 46297, 48057, 59563, 65474, 66630, 83228, 85757, 91189,
    ];
    assert_clean(&seeds.into_iter().map(Simulation::of).collect());
}

#[test]
fn a_crash_in_any_disk_operation_keeps_the_invariants() {
    let is_small = |it: &Simulation| (25..40).contains(&it.run().disk_operations);
    let small = (0..).map(Simulation::of).filter(is_small).take(3);
    let report: Report = small.flat_map(Simulation::with_each_crash).collect();
    assert_clean(&report);
    assert!(report.simulations >= 3 * 25 * 3, "{report}");
}

#[test]
fn a_seed_replays() {
    for seed in 0..30 {
        let simulation = Simulation::of(seed);
        assert_eq!(simulation.story(), simulation.story(), "seed {seed}");
    }
}

#[test]
fn telling_the_story_changes_nothing_else() {
    let plain = Simulation::of(7);
    let told = Simulation {
        tells_story: true,
        ..plain
    };
    let mut outcome = told.run();
    assert!(outcome.story.contains("resource \"sim_"));
    outcome.story.clear();
    assert_eq!(outcome, plain.run());
}
