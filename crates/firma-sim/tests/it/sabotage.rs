//! Each test breaks one rule, and the referee must name it.

use firma_sim::Invariant::*;
use firma_sim::Sabotage::*;
use firma_sim::{Invariant, Sabotage, Simulation};

fn assert_caught(sabotage: Sabotage, invariant: Invariant) {
    let is_caught = |seed| {
        let simulation = Simulation {
            sabotage: Some(sabotage),
            ..Simulation::of(seed)
        };
        let violation = simulation.run().violation;
        violation.is_some_and(|it| it.invariant == invariant)
    };
    assert!((0..150).any(is_caught));
}

#[test]
fn a_journal_that_is_not_synced() {
    assert_caught(SkipSync, NoWriteIsForgotten);
}

#[test]
fn a_stale_refresh_that_is_believed() {
    assert_caught(ForgetRecentWrites, NoWriteIsForgotten);
}

#[test]
fn a_lost_create_that_is_sent_again() {
    assert_caught(CreateAgain, NoCreateIsMadeTwice);
}

#[test]
fn an_id_that_is_made_up() {
    assert_caught(MakeUpId, NothingOnFaith);
}

#[test]
fn an_existing_object_that_is_adopted() {
    assert_caught(AdoptExisting, NothingForeignIsAdopted);
}

#[test]
fn an_update_that_turns_into_a_replacement() {
    assert_caught(ReplaceToUpdate, NothingPastThePlan);
}

#[test]
fn a_read_after_every_write() {
    assert_caught(AlwaysReadBack, HealthyRunsPayNothing);
}

#[test]
fn a_pause_after_every_write() {
    assert_caught(AlwaysPause, HealthyRunsPayNothing);
}

#[test]
fn a_repair_that_is_not_told() {
    assert_caught(KeepQuiet, EveryRepairIsTold);
}

#[test]
fn an_update_that_is_never_sent() {
    assert_caught(SkipUpdate, RunsConverge);
}
