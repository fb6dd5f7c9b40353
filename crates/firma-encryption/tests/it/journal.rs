//! A sealed journal is as durable as a plain one, and opens only with its key.

use std::io;
use std::rc::Rc;

use async_trait::async_trait;
use firma_encryption::{Cipher, Lineage, SealedJournal, is_orphan};
use firma_journal::{MemoryStorage, Part, Storage};

use crate::site::Site;

const LINEAGE: &str = "7c0f3f0e-the-lineage";
const CLEAR_FALLBACK: &str = "fallback { method = method.unencrypted.no }";

struct Stored(Option<&'static str>);

#[async_trait(?Send)]
impl Lineage for Stored {
    async fn lineage(&self) -> io::Result<Option<String>> {
        Ok(self.0.map(String::from))
    }
}

fn on_server(
    disk: &MemoryStorage,
    cipher: &Cipher,
    lineage: Option<&'static str>,
) -> SealedJournal {
    SealedJournal::new(disk.clone(), cipher, Some(Rc::new(Stored(lineage))))
}

fn by_lineage(disk: &MemoryStorage) -> SealedJournal {
    on_server(disk, &Cipher::default(), Some(LINEAGE))
}

async fn text(storage: &dyn Storage, part: Part) -> String {
    String::from_utf8(storage.read(part).await.unwrap().unwrap()).unwrap()
}

/// Writes three records, and gives what is stored after each.
async fn fill(journal: &SealedJournal, disk: &MemoryStorage) -> [String; 3] {
    journal
        .replace(Part::Log, "1 hunter2\n".into())
        .await
        .unwrap();
    let first = text(disk, Part::Log).await;
    journal
        .append(Part::Log, "2 hunter2\n".into())
        .await
        .unwrap();
    let second = text(disk, Part::Log).await;
    journal
        .append(Part::Log, "3 hunter2\n".into())
        .await
        .unwrap();
    [first, second, text(disk, Part::Log).await]
}

#[tokio::test]
async fn appends_stay_appends_and_the_key_is_fetched_once() {
    let (site, disk) = (Site::new(), MemoryStorage::default());
    let journal = SealedJournal::new(disk.clone(), &site.keyed('A', "").state, None);
    let [first, second, third] = fill(&journal, &disk).await;
    journal
        .replace(Part::Recent, "hunter2".into())
        .await
        .unwrap();
    assert!(second.starts_with(&first) && third.starts_with(&second));
    assert!(!(third + &text(&disk, Part::Recent).await).contains("hunter2"));
    assert_eq!(site.questions(), ["null"]);

    let next = SealedJournal::new(disk.clone(), &site.keyed('A', "").state, None);
    assert_eq!(
        text(&next, Part::Log).await,
        "1 hunter2\n2 hunter2\n3 hunter2\n"
    );
    assert_eq!(text(&next, Part::Recent).await, "hunter2");
    assert_eq!(site.questions().len(), 2);
}

#[tokio::test]
async fn a_tail_that_is_torn_anywhere_is_dropped_and_can_be_followed() {
    let disk = MemoryStorage::default();
    let [_, before, whole] = fill(&by_lineage(&disk), &disk).await;
    assert!(!whole.contains(LINEAGE) && !whole.contains("hunter2"));
    for at in before.len()..whole.len() - 1 {
        let mut zeroed = whole.clone().into_bytes();
        zeroed[at] = 0;
        for torn in [whole[..at].into(), zeroed] {
            disk.replace(Part::Log, torn).await.unwrap();
            let journal = by_lineage(&disk);
            assert_eq!(text(&journal, Part::Log).await, "1 hunter2\n2 hunter2\n");
            journal.append(Part::Log, "4\n".into()).await.unwrap();
            assert_eq!(
                text(&by_lineage(&disk), Part::Log).await,
                "1 hunter2\n2 hunter2\n4\n"
            );
        }
    }
}

#[tokio::test]
async fn a_line_that_is_changed_moved_or_dropped_is_damage() {
    let disk = MemoryStorage::default();
    let [_, _, whole] = fill(&by_lineage(&disk), &disk).await;
    let lines: Vec<_> = whole.split_inclusive('\n').collect();
    let changed = format!("AAAA{}", lines[3]);
    for (stored, line) in [
        (vec![lines[0], lines[1], lines[2], &changed], 4),
        (vec![lines[0], lines[1], lines[3], lines[2]], 3),
        (vec![lines[0], lines[1], lines[3]], 3),
        (vec![lines[0], &lines[1][..20]], 2),
        (vec![lines[0]], 2),
        (vec![&lines[0][..20]], 1),
    ] {
        disk.replace(Part::Log, stored.concat().into())
            .await
            .unwrap();
        let error = by_lineage(&disk).read(Part::Log).await.unwrap_err();
        assert_eq!(
            error.to_string(),
            format!("line {line} is damaged: its seal is broken")
        );
    }
}

#[tokio::test]
async fn without_its_state_a_log_is_an_error_and_recent_writes_are_forgotten() {
    let disk = MemoryStorage::default();
    fill(&by_lineage(&disk), &disk).await;
    by_lineage(&disk)
        .replace(Part::Recent, "times".into())
        .await
        .unwrap();
    for lineage in [None, Some(""), Some("another")] {
        let journal = on_server(&disk, &Cipher::default(), lineage);
        assert!(is_orphan(&journal.read(Part::Log).await.unwrap_err()));
        assert_eq!(journal.read(Part::Recent).await.unwrap(), None);
    }
    let early = on_server(&disk, &Cipher::default(), None);
    assert!(early.replace(Part::Log, "hunter2".into()).await.is_err());
}

#[tokio::test]
async fn an_encrypted_state_takes_a_weaker_journal_only_through_a_fallback() {
    let (site, clear, sealed) = (
        Site::new(),
        MemoryStorage::default(),
        MemoryStorage::default(),
    );
    clear.replace(Part::Log, "1\n".into()).await.unwrap();
    by_lineage(&sealed)
        .replace(Part::Log, "1\n".into())
        .await
        .unwrap();
    for disk in [clear, sealed] {
        let open = |lines| on_server(&disk, &site.keyed('A', lines).state, Some(LINEAGE));
        let error = open("").read(Part::Log).await.unwrap_err();
        assert!(
            error.to_string().starts_with("it is not encrypted"),
            "{error}"
        );
        open(CLEAR_FALLBACK)
            .append(Part::Log, "2\n".into())
            .await
            .unwrap();
        assert_eq!(text(&open(""), Part::Log).await, "1\n2\n");
        assert!(by_lineage(&disk).read(Part::Log).await.is_err());
    }
}

#[tokio::test]
async fn recent_writes_follow_a_new_key_when_an_apply_ends() {
    let (site, disk) = (Site::new(), MemoryStorage::default());
    disk.replace(Part::Recent, "times".into()).await.unwrap();
    let migrating = SealedJournal::new(disk.clone(), &site.keyed('A', CLEAR_FALLBACK).state, None);
    assert_eq!(text(&migrating, Part::Recent).await, "times");
    assert_eq!(text(&disk, Part::Recent).await, "times");
    migrating.remove(Part::Log).await.unwrap();
    let later = SealedJournal::new(disk.clone(), &site.keyed('A', "").state, None);
    assert_eq!(text(&later, Part::Recent).await, "times");
}
