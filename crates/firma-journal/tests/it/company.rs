//! A run that reads the journal of another, which may be alive.

use firma_journal::{
    Author, Draft, Fate, Journal, JournalError, Liveness, MemoryStorage, PULSE_INTERVAL, Part,
    Storage, Watcher, Write,
};
use firma_state::LockInfo;
use tokio::time::sleep;

use crate::fixture::*;

fn author(has_lock: bool) -> Author {
    Author::new(
        LockInfo::new(&Default::default(), "apply", String::new()),
        has_lock,
    )
}

/// A run that waits for the answer to the create of `a`.
async fn creating(storage: &MemoryStorage, author: Author) -> Journal {
    let journal = open(storage, state(1, &[])).await;
    journal.sign(author).await.unwrap();
    journal.intend(intent("a", Write::Create)).await.unwrap();
    journal
}

async fn liveness(storage: &MemoryStorage, has_lock: bool) -> Option<Liveness> {
    seen_by(
        storage,
        Watcher {
            has_lock,
            writes: true,
        },
    )
    .await
}

async fn seen_by(storage: &MemoryStorage, watcher: Watcher) -> Option<Liveness> {
    let journal = open(storage, state(1, &[])).await;
    let liveness = journal.unfinished()?.liveness(storage, watcher, || {});
    Some(liveness.await.unwrap())
}

#[tokio::test(start_paused = true)]
async fn a_run_on_another_machine_is_alive_for_as_long_as_it_has_a_pulse() {
    let storage = MemoryStorage::default();
    let apply = creating(&storage, author(false).seen_from_afar()).await;
    let beat = async {
        sleep(PULSE_INTERVAL).await;
        apply.pulse().await.unwrap();
    };
    let (seen, ()) = tokio::join!(liveness(&storage, false), beat);
    assert_eq!(seen, Some(Liveness::Alive));
    assert_eq!(liveness(&storage, false).await, Some(Liveness::Dead));

    let end = async {
        sleep(PULSE_INTERVAL).await;
        apply.sign_off().await.unwrap();
    };
    let (seen, ()) = tokio::join!(liveness(&storage, false), end);
    assert_eq!(seen, Some(Liveness::Ended));
    assert_eq!(liveness(&storage, false).await, None);
    assert_eq!(unsettled(&open(&storage, state(1, &[])).await), ["a"]);
}

#[tokio::test(start_paused = true)]
async fn a_writer_watches_a_run_whose_clock_is_far_behind() {
    let storage = MemoryStorage::default();
    let apply = creating(&storage, author(false).seen_from_afar()).await;
    let log = String::from_utf8(storage.read(Part::Log).await.unwrap().unwrap()).unwrap();
    let (header, rest) = log.split_once(' ').unwrap().1.split_once('\n').unwrap();
    let mut header: serde_json::Value = serde_json::from_str(header).unwrap();
    header["author"]["signed_at"] = 0.into();
    let checksum = crc32fast::hash(header.to_string().as_bytes());
    let log = format!("{checksum:08x} {header}\n{rest}");
    storage.replace(Part::Log, log.into()).await.unwrap();

    let reader = Watcher {
        has_lock: false,
        writes: false,
    };
    assert_eq!(seen_by(&storage, reader).await, Some(Liveness::Silent));
    let beat = async {
        sleep(PULSE_INTERVAL).await;
        apply.pulse().await.unwrap();
    };
    let (seen, ()) = tokio::join!(liveness(&storage, false), beat);
    assert_eq!(seen, Some(Liveness::Alive));
}

#[tokio::test(start_paused = true)]
async fn a_run_has_a_pulse_during_a_slow_save() {
    let storage = MemoryStorage::default();
    let apply = creating(&storage, author(false).seen_from_afar()).await;
    let fold = apply.fold(async || {
        sleep(PULSE_INTERVAL * 10).await;
        Ok::<_, JournalError>(state(1, &[]))
    });
    let (folded, seen) = tokio::join!(fold, liveness(&storage, false));
    folded.unwrap();
    assert_eq!(seen, Some(Liveness::Alive));
}

#[tokio::test(start_paused = true)]
async fn the_lock_proves_the_death_only_of_a_run_that_had_it() {
    for (had_lock, has_lock, verdict) in [
        (true, true, Liveness::Dead),
        (true, false, Liveness::Alive),
        (false, true, Liveness::Alive),
    ] {
        let storage = MemoryStorage::default();
        creating(&storage, author(had_lock)).await;
        assert_eq!(liveness(&storage, has_lock).await, Some(verdict));
    }
}

#[tokio::test]
async fn a_run_with_no_lock_claims_a_journal_before_its_first_write_and_not_past_its_end() {
    let storage = MemoryStorage::default();
    creating(&storage, author(true))
        .await
        .sign_off()
        .await
        .unwrap();
    let apply = open(&storage, state(1, &[])).await;
    apply.sign(author(false)).await.unwrap();
    assert_eq!(liveness(&storage, true).await, Some(Liveness::Alive));
    finish(&apply, state(1, &[])).await;
    assert_eq!(liveness(&storage, true).await, None);
}

#[tokio::test]
async fn a_draft_is_stored_only_over_what_it_was_made_from() {
    for is_overtaken in [false, true] {
        let storage = MemoryStorage::default();
        let apply = creating(&storage, author(true)).await;
        let copy = MemoryStorage::copy_of(&storage).await.unwrap();
        let draft = Draft::new(Box::new(storage.clone()), copy.clone());
        let plan = open(&copy, state(1, &[])).await;
        plan.dismiss(plan.unsettled()[0].0).await.unwrap();
        if is_overtaken {
            apply.intend(intent("b", Write::Create)).await.unwrap();
        }
        let before = storage.read(Part::Log).await.unwrap();
        draft.publish().await.unwrap();
        assert_eq!(
            storage.read(Part::Log).await.unwrap() == before,
            is_overtaken
        );
    }
}

#[tokio::test]
async fn notes_carry_what_a_plan_learnt_but_not_over_newer_news() {
    let storage = MemoryStorage::default();
    let dead = creating(&storage, author(true)).await;
    let b = dead.intend(intent("b", Write::Create)).await.unwrap();
    let c = dead.intend(intent("c", Write::Create)).await.unwrap();
    let plan = open(
        &MemoryStorage::copy_of(&storage).await.unwrap(),
        state(1, &[]),
    )
    .await;
    let (baseline, a) = (plan.baseline(), plan.unsettled()[0].0);
    let missing = Fate::Missing(plan.unsettled()[0].1.sent_at);
    plan.dismiss(a).await.unwrap();
    plan.dismiss(b).await.unwrap();
    plan.amend(c, |it| it.findings.presumed_gone = true)
        .await
        .unwrap();
    plan.set_fate(&address("z"), &provider(), "9", missing);
    let notes = serde_json::to_string(&plan.notes_since(&baseline)).unwrap();

    dead.amend(b, |it| it.findings.given_id = Some("2".into()))
        .await
        .unwrap();
    let apply = open(&storage, state(1, &[])).await;
    apply
        .take_notes(&serde_json::from_str(&notes).unwrap())
        .await
        .unwrap();
    assert_eq!(unsettled(&apply), ["b", "c"]);
    assert!(apply.unsettled()[1].1.findings.presumed_gone);
    assert_eq!(apply.fate(&address("z"), &provider(), "9"), Some(missing));
}
