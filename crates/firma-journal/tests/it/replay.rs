use std::time::{Duration, SystemTime};

use firma_journal::{
    Duplicate, Fate, Journal, JournalError, MemoryStorage, Part, Remark, Storage, Write, id_of,
};
use firma_state::{InstanceState, State};

use crate::fixture::*;

/// The journal of a run on `old=0` that deleted it, created `a` and `b`, and died creating `c`.
async fn crashed_run() -> MemoryStorage {
    let storage = MemoryStorage::default();
    let journal = open(&storage, state(1, &[("old", "0")])).await;
    journal.answer(journal.intend(intent("old", Write::Delete)).await.unwrap());
    journal
        .record(&address("old"), &provider(), &InstanceState::default())
        .await
        .unwrap();
    create(&journal, "a", "1").await;
    create(&journal, "b", "2").await;
    let refused = journal
        .intend(intent("refused", Write::Create))
        .await
        .unwrap();
    journal.dismiss(refused).await.unwrap();
    journal.answer(journal.intend(intent("c", Write::Create)).await.unwrap());
    storage
}

#[tokio::test]
async fn a_replay_gives_what_the_state_lacks_and_what_is_in_doubt() {
    let journal = open(&crashed_run().await, state(1, &[("old", "0")])).await;
    assert_eq!(listing(&journal.state()), ["a=1", "b=2"]);
    assert_eq!(unsettled(&journal), ["c"]);
    assert_eq!(journal.remarks(), [Remark::Unsaved(3)]);
    assert_eq!(
        journal.holder(&address("z"), Some(&provider()), "2"),
        Some(address("b"))
    );
    assert_eq!(journal.holder(&address("z"), Some(&provider()), "0"), None);
}

#[tokio::test]
async fn a_fold_keeps_only_what_is_in_doubt() {
    let storage = crashed_run().await;
    let saved = state(2, &[("a", "1"), ("b", "2")]);
    finish(
        &open(&storage, state(1, &[("old", "0")])).await,
        saved.clone(),
    )
    .await;

    let next = open(&storage, saved.clone()).await;
    assert_eq!(
        (unsettled(&next), next.remarks()),
        (vec!["c".to_owned()], &[][..])
    );
    next.dismiss(next.unsettled()[0].0).await.unwrap();
    finish(&next, saved).await;
    assert_eq!(storage.read(Part::Log).await.unwrap(), None);
}

#[tokio::test]
async fn a_failed_save_leaves_the_journal_whole() {
    let storage = crashed_run().await;
    let before = storage.read(Part::Log).await.unwrap();
    let journal = open(&storage, state(1, &[("old", "0")])).await;
    let failed = journal
        .finish(async || Err(JournalError::Broken("disk full".into())))
        .await;
    assert!(failed.is_err());
    assert_eq!(storage.read(Part::Log).await.unwrap(), before);
}

#[tokio::test]
async fn a_crash_between_the_save_and_the_fold_changes_nothing() {
    let journal = open(&crashed_run().await, state(2, &[("a", "1"), ("b", "2")])).await;
    assert_eq!(listing(&journal.state()), ["a=1", "b=2"]);
    assert_eq!(unsettled(&journal), ["c"]);
}

/// Each as `NAME=ID`, or as `NAME=` if its create was never answered.
fn set_aside(journal: &Journal) -> Vec<String> {
    let line = |it: Duplicate| {
        let id = it.object.as_ref().map(id_of).unwrap_or_default();
        format!("{}={id}", it.address.resource.name)
    };
    journal.duplicates().into_iter().map(line).collect()
}

/// What a replay over `theirs` makes of a run that took `a` from `before` through `steps`.
async fn merged(before: &[(&str, &str)], steps: &[InstanceState], theirs: State) -> Journal {
    let storage = MemoryStorage::default();
    let journal = open(&storage, state(1, before)).await;
    for step in steps {
        (journal.record(&address("a"), &provider(), step).await).unwrap();
    }
    open(&storage, theirs).await
}

fn state_of(name: &str, attributes: &str) -> State {
    let mut state = state(2, &[]);
    state.set_instance(&address(name), &provider(), holding_json(attributes));
    state
}

#[tokio::test]
async fn a_state_that_moved_on_gains_only_the_objects_that_it_lacks() {
    let (storage, theirs) = (crashed_run().await, state(2, &[("old", "0"), ("a", "7")]));
    let journal = open(&storage, theirs).await;
    assert_eq!(listing(&journal.state()), ["a=7", "b=2", "old=0"]);
    assert_eq!(
        journal.remarks(),
        [Remark::Unsaved(1), Remark::StateMovedOn]
    );
    assert_eq!(set_aside(&journal), ["a=1"]);

    // It outlives the run, and its rival, until the state has it.
    finish(&journal, state(3, &[("c", "8")])).await;
    assert_eq!(set_aside(&open(&storage, state(3, &[])).await), ["a=1"]);
    assert!(set_aside(&open(&storage, state(4, &[("z", "1")])).await).is_empty());
}

#[tokio::test]
async fn a_second_object_is_deposed_only_if_the_cloud_names_it_apart() {
    let ours = [holding_json(r#"{"id": "x1", "arn": "arn:box/x1"}"#)];
    let theirs = state_of("a", r#"{"id": "x7", "arn": "arn:box/x7"}"#);
    let journal = merged(&[], &ours, theirs).await;
    assert_eq!(listing(&journal.state()), ["a=x7", "a~x1"]);
    assert!(journal.remarks().contains(&Remark::Duplicate(address("a"))));

    for (id, arn) in [("X1", "arn:box/X1"), ("x7", "arn:shelf/9")] {
        let theirs = state_of("a", &format!(r#"{{"id": "{id}", "arn": "{arn}"}}"#));
        let journal = merged(&[], &ours, theirs).await;
        assert_eq!(listing(&journal.state()), [format!("a={id}")]);
        assert_eq!(set_aside(&journal), ["a=x1"]);
    }
}

#[tokio::test]
async fn an_object_with_no_id_or_with_its_like_under_another_name_is_set_aside() {
    let ours = [holding_json(r#"{"size": 1}"#)];
    let journal = merged(&[], &ours, state_of("a", r#"{"size": 2}"#)).await;
    assert_eq!(set_aside(&journal), ["a="]);
    let journal = merged(&[], &ours, state_of("a", r#"{"size": 1}"#)).await;
    assert!(set_aside(&journal).is_empty());

    let ours = [holding_json(r#"{"id": "1", "port": 80}"#)];
    let journal = merged(&[], &ours, state_of("b", r#"{"id": "7", "port": 80}"#)).await;
    assert_eq!(listing(&journal.state()), ["b=7"]);
    assert_eq!(set_aside(&journal), ["a=1"]);
    let journal = merged(&[], &ours, state_of("b", r#"{"id": "7", "port": 81}"#)).await;
    assert_eq!(listing(&journal.state()), ["a=1", "b=7"]);
}

#[tokio::test]
async fn a_predecessor_is_deposed_only_if_the_run_had_yet_to_delete_it() {
    let (old, mut both) = ([("a", "0")], holding("1"));
    both.add_deposed(holding("0").current.unwrap());
    let journal = merged(&old, &[both], state(2, &old)).await;
    assert_eq!(listing(&journal.state()), ["a=1", "a~0"]);

    // The old id may by now lead to the successor, so it is not deleted a second time.
    let steps = [InstanceState::default(), holding("1")];
    let journal = merged(&old, &steps, state(2, &old)).await;
    assert_eq!(listing(&journal.state()), ["a=1"]);
    assert!(set_aside(&journal).is_empty());
}

/// A save that reports a failure may have been stored, between the delete and the create.
#[tokio::test]
async fn a_successor_with_its_predecessor_s_id_is_added_to_a_state_that_has_neither() {
    let steps = [InstanceState::default(), holding("0")];
    for newer in [state(2, &[]), state(2, &[("a", "0")])] {
        let journal = merged(&[("a", "0")], &steps, newer).await;
        assert_eq!(listing(&journal.state()), ["a=0"]);
    }
}

#[tokio::test]
async fn an_object_is_compared_only_with_those_that_are_new_in_the_state() {
    let like = |id: &str| holding_json(&format!(r#"{{"id": "{id}", "port": 80}}"#));
    let with = |serial, objects: &[(&str, &str)]| {
        let mut state = state(serial, &[]);
        for (name, id) in objects {
            state.set_instance(&address(name), &provider(), like(id));
        }
        state
    };
    let (storage, old) = (MemoryStorage::default(), [("a[0]", "0"), ("b", "5")]);
    let saved = [old[0], old[1], ("c", "6")];
    let journal = open(&storage, with(1, &old)).await;
    let record = async |name, id| {
        let recorded = journal.record(&address(name), &provider(), &like(id)).await;
        recorded.unwrap();
    };
    record("c", "6").await;
    let save = async || Ok::<_, JournalError>(with(2, &saved));
    journal.fold(save).await.unwrap();
    record("a[1]", "1").await;

    for _ in 0..2 {
        let moved = open(&storage, with(3, &[old[0], ("moved", "5"), saved[2]])).await;
        assert_eq!(listing(&moved.state()), ["a=0", "a=1", "c=6", "moved=5"]);
        let rivalled = open(&storage, with(3, &[old[0], ("a[\"x\"]", "7")])).await;
        assert_eq!(set_aside(&rivalled), ["a=1"]);

        // The same holds once another run has rewritten the journal.
        let next = open(&storage, with(2, &saved)).await;
        next.intend(intent("d", Write::Create)).await.unwrap();
    }
}

#[tokio::test]
async fn a_create_that_another_run_has_overtaken_is_not_forgotten() {
    let storage = MemoryStorage::default();
    let before = State {
        serial: 1,
        ..state_of("b", "{}")
    };
    let journal = open(&storage, before.clone()).await;
    for name in ["a", "b"] {
        let values = r#"{"schema_version": 0, "object": {}, "config": {}}"#;
        let mut create = intent(name, Write::Create);
        create.values = serde_json::from_str(values).unwrap();
        journal.intend(create).await.unwrap();
    }
    let predecessors = |journal: &Journal| journal.predecessors()[&address("b")].clone();
    assert_eq!(predecessors(&open(&storage, before).await), [""]);

    let mut theirs = state_of("b", "{}");
    theirs.set_instance(&address("a"), &provider(), holding("7"));
    let journal = open(&storage, theirs).await;
    assert_eq!(
        (set_aside(&journal), unsettled(&journal)),
        (vec!["a=".into()], vec!["b".into()])
    );
    assert!(predecessors(&journal).is_empty());
}

#[tokio::test]
async fn an_object_imported_under_another_name_is_not_added_again() {
    let journal = open(
        &crashed_run().await,
        state(2, &[("a", "1"), ("renamed", "2")]),
    )
    .await;
    assert_eq!(listing(&journal.state()), ["a=1", "renamed=2"]);
}

#[tokio::test]
async fn a_create_before_destroy_stays_in_doubt_beside_the_old_object() {
    let (storage, saved) = (MemoryStorage::default(), state(1, &[("a", "1")]));
    let journal = open(&storage, saved.clone()).await;
    let id = journal.intend(intent("a", Write::Create)).await.unwrap();
    finish(&journal, saved.clone()).await;
    assert_eq!(unsettled(&open(&storage, saved).await), ["a"]);

    journal
        .amend(id, |intent| intent.findings.id = Some("2".into()))
        .await
        .unwrap();
    let found = open(&storage, state(2, &[("moved", "2")])).await;
    assert!(found.unsettled().is_empty() && found.remarks().is_empty());
}

#[tokio::test]
async fn the_journal_of_another_state_is_refused() {
    let other = State {
        lineage: "theirs".into(),
        ..state(1, &[])
    };
    let opened = load(Box::new(crashed_run().await), other).await;
    assert!(matches!(opened, Err(JournalError::OtherLineage)));
}

#[tokio::test]
async fn a_journal_begun_before_any_state_fits_the_first_one() {
    let storage = MemoryStorage::default();
    create(&open(&storage, State::default()).await, "a", "1").await;
    assert_eq!(
        listing(&open(&storage, State::default()).await.state()),
        ["a=1"]
    );
    assert_eq!(
        listing(&open(&storage, state(1, &[("b", "2")])).await.state()),
        ["a=1", "b=2"]
    );
}

#[tokio::test]
async fn an_id_that_an_open_create_has_found_is_held() {
    let journal = open(&MemoryStorage::default(), state(1, &[])).await;
    let mut found = intent("a", Write::Create);
    found.findings.id = Some("box-1".into());
    journal.intend(found).await.unwrap();
    let holder = |like| journal.holder(&address(like), Some(&provider()), "box-1");
    assert_eq!((holder("a"), holder("b")), (None, Some(address("a"))));
}

#[tokio::test]
async fn what_a_plan_has_learnt_of_an_object_outweighs_the_older_log() {
    let at = |seconds| (SystemTime::UNIX_EPOCH + Duration::from_secs(seconds)).into();
    let (storage, a) = (MemoryStorage::default(), address("a"));
    let apply = open(&storage, state(1, &[])).await;
    apply.set_fate(&a, &provider(), "1", Fate::Written(at(1)));
    create(&apply, "a", "1").await;

    let plan = open(&storage, state(1, &[])).await;
    assert_eq!(plan.fate(&a, &provider(), "1"), Some(Fate::Written(at(1))));
    plan.set_fate(&a, &provider(), "1", Fate::Missing(at(2)));
    plan.save_recent().await.unwrap();

    let next = open(&storage, state(1, &[])).await;
    assert_eq!(next.fate(&a, &provider(), "1"), Some(Fate::Missing(at(2))));
}
