use std::cell::Cell;
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::rc::Rc;
use std::time::{Duration, SystemTime};

use async_trait::async_trait;
use firma_journal::{FileStorage, Journal, JournalError, MemoryStorage, Part, Storage, Write};
use futures_util::future::join_all;

use crate::fixture::*;

/// Counts the writes to a storage, and fails them on demand.
#[derive(Clone, Default)]
struct Disk {
    patience: Duration,
    is_distant: bool,
    stored: MemoryStorage,
    syncs: Rc<Cell<usize>>,
    is_full: Rc<Cell<bool>>,
}

impl Disk {
    async fn sync(&self) -> io::Result<()> {
        self.syncs.set(self.syncs.get() + 1);
        tokio::task::yield_now().await;
        if self.is_full.get() {
            Err(io::ErrorKind::StorageFull.into())
        } else {
            Ok(())
        }
    }
}

#[async_trait(?Send)]
impl Storage for Disk {
    async fn read(&self, part: Part) -> io::Result<Option<Vec<u8>>> {
        self.stored.read(part).await
    }

    async fn replace(&self, part: Part, bytes: Vec<u8>) -> io::Result<()> {
        self.sync().await?;
        self.stored.replace(part, bytes).await
    }

    async fn append(&self, part: Part, bytes: Vec<u8>) -> io::Result<()> {
        self.sync().await?;
        self.stored.append(part, bytes).await
    }

    async fn remove(&self, part: Part) -> io::Result<()> {
        self.stored.remove(part).await
    }

    fn patience(&self) -> Duration {
        self.patience
    }

    fn is_distant(&self) -> bool {
        self.is_distant
    }
}

fn server() -> Disk {
    Disk {
        is_distant: true,
        ..Disk::default()
    }
}

/// The bytes of a journal with two whole creates: a header and four lines.
async fn two_creates() -> Vec<u8> {
    let storage = MemoryStorage::default();
    let journal = open(&storage, state(1, &[])).await;
    create(&journal, "a", "1").await;
    create(&journal, "b", "2").await;
    storage.read(Part::Log).await.unwrap().unwrap()
}

async fn reopen(bytes: &[u8]) -> (MemoryStorage, Result<Journal, JournalError>) {
    let storage = MemoryStorage::default();
    storage.replace(Part::Log, bytes.to_vec()).await.unwrap();
    let journal = load(Box::new(storage.clone()), state(1, &[])).await;
    (storage, journal)
}

fn line_ends(bytes: &[u8]) -> Vec<usize> {
    (1..=bytes.len())
        .filter(|&end| bytes[end - 1] == b'\n')
        .collect()
}

#[tokio::test]
async fn records_that_wait_together_share_one_sync() {
    let disk = Disk::default();
    let journal = load(Box::new(disk.clone()), state(1, &[])).await.unwrap();
    let names: Vec<_> = (0..100).map(|n| format!("n{n}")).collect();
    join_all(
        names
            .iter()
            .map(|name| journal.intend(intent(name, Write::Create))),
    )
    .await;
    assert!(disk.syncs.get() <= 2, "{} syncs", disk.syncs.get());
    assert_eq!(
        open(&disk.stored, state(1, &[])).await.unsettled().len(),
        100
    );
}

#[tokio::test]
async fn a_harmless_intent_waits_only_for_a_log_that_is_not_in_place() {
    let disk = server();
    let journal = load(Box::new(disk.clone()), state(1, &[])).await.unwrap();
    let intend = async |name| {
        let before = disk.syncs.get();
        let id = journal.intend_harmless(intent(name, Write::Create)).await;
        id.map(|id| (id, disk.syncs.get() - before))
    };
    let ((a, first), (b, second)) = (intend("a").await.unwrap(), intend("b").await.unwrap());
    assert_eq!((first, second), (1, 0));
    journal.dismiss(a).await.unwrap();
    assert_eq!(unsettled(&open(&disk.stored, state(1, &[])).await), ["b"]);

    journal.dismiss(b).await.unwrap();
    let save = async || Ok::<_, JournalError>(state(2, &[]));
    journal.fold(save).await.unwrap();
    let (c, after_a_save) = intend("c").await.unwrap();
    assert_eq!(after_a_save, 1);

    disk.is_full.set(true);
    journal.dismiss(c).await.unwrap_err();
    intend("d").await.unwrap_err();
}

#[tokio::test(start_paused = true)]
async fn a_harmless_write_that_lasts_has_its_intent_stored() {
    let disk = server();
    let journal = load(Box::new(disk.clone()), state(1, &[])).await.unwrap();
    create(&journal, "a", "1").await;
    let slow = intent("slow", Write::Create);
    journal.intend_harmless(slow).await.unwrap();
    for (millis, stored) in [(10, 0), (1000, 1)] {
        let write = tokio::time::sleep(Duration::from_millis(millis));
        journal.await_harmless(write).await;
        let reopened = open(&disk.stored, state(1, &[])).await;
        assert_eq!(reopened.unsettled().len(), stored);
    }
}

#[tokio::test(start_paused = true)]
async fn records_wait_for_company_only_while_they_have_had_some() {
    let patience = Duration::from_millis(50);
    let disk = Disk {
        patience,
        ..Disk::default()
    };
    let journal = load(Box::new(disk.clone()), state(1, &[]));
    let journal = journal.await.unwrap();
    let store_after = async |millis| {
        tokio::time::sleep(Duration::from_millis(millis)).await;
        journal.intend(intent("a", Write::Create)).await.unwrap();
    };
    // The syncs, and the pauses that ran to their end, for records that come at these times.
    let cost = async |times: &[u64]| {
        let (syncs, start) = (disk.syncs.get(), tokio::time::Instant::now());
        join_all(times.iter().map(|it| store_after(*it))).await;
        let pauses = start.elapsed().div_duration_f32(patience) as usize;
        (disk.syncs.get() - syncs, pauses)
    };
    assert_eq!(cost(&[0]).await, (1, 0));
    assert_eq!(cost(&[0, 0, 10, 20]).await, (1, 1));
    assert_eq!(cost(&[0, 2, 4, 6, 8, 10, 12, 14]).await, (1, 0));
    assert_eq!(cost(&[0]).await, (1, 1));
    assert_eq!(cost(&[0]).await, (1, 0));
    let stored = open(&disk.stored, state(1, &[])).await;
    assert_eq!(stored.unsettled().len(), 15);
}

#[tokio::test]
async fn a_tail_torn_at_any_byte_is_dropped_and_the_journal_goes_on() {
    let bytes = two_creates().await;
    let ends = line_ends(&bytes);
    for cut in ends[3]..ends[4] - 1 {
        let (storage, journal) = reopen(&bytes[..cut]).await;
        let journal = journal.unwrap();
        assert_eq!(listing(&journal.state()), ["a=1"]);
        assert_eq!(unsettled(&journal), ["b"]);

        create(&journal, "c", "3").await;
        let again = open(&storage, state(1, &[])).await;
        assert_eq!(listing(&again.state()), ["a=1", "c=3"]);
        assert_eq!(unsettled(&again), ["b"]);
    }
}

#[tokio::test]
async fn a_last_line_with_a_hole_is_torn() {
    let mut bytes = two_creates().await;
    let start = line_ends(&bytes)[3];
    bytes[start..start + 20].fill(0);
    assert_eq!(unsettled(&reopen(&bytes).await.1.unwrap()), ["b"]);
}

#[tokio::test]
async fn a_changed_byte_is_an_error_that_destroys_nothing() {
    let whole = two_creates().await;
    for at in 0..whole.len() - 1 {
        let mut bytes = whole.clone();
        bytes[at] ^= 1;
        let (storage, journal) = reopen(&bytes).await;
        let expected = line_ends(&whole).partition_point(|&end| end <= at) + 1;
        assert!(
            matches!(journal, Err(JournalError::Damaged { line, .. }) if line == expected),
            "byte {at}"
        );
        assert_eq!(storage.read(Part::Log).await.unwrap().unwrap(), bytes);
    }
}

#[tokio::test]
async fn a_later_format_is_refused_by_name() {
    let json = r#"{"firma_journal":3}"#;
    let line = format!("{:08x} {json}\n", crc32fast::hash(json.as_bytes()));
    assert!(matches!(
        reopen(line.as_bytes()).await.1,
        Err(JournalError::UnknownFormat(3))
    ));
}

#[tokio::test]
async fn after_a_failed_append_nothing_is_intended_until_the_state_is_saved() {
    let disk = Disk::default();
    let journal = load(Box::new(disk.clone()), state(1, &[])).await.unwrap();
    create(&journal, "a", "1").await;
    disk.is_full.set(true);
    assert!(matches!(
        journal.intend(intent("b", Write::Create)).await,
        Err(JournalError::Io(_))
    ));
    disk.is_full.set(false);
    let refused = journal.intend(intent("c", Write::Create)).await;
    assert!(matches!(refused, Err(JournalError::Broken(_))));

    finish(&journal, state(2, &[("a", "1")])).await;
    assert_eq!(disk.read(Part::Log).await.unwrap(), None);
}

#[tokio::test]
async fn the_file_is_private_and_only_the_times_of_writes_outlive_the_run() {
    let folder = tempfile::tempdir().unwrap();
    let storage = || Box::new(FileStorage::beside(folder.path().join("terraform.tfstate")));
    let (log, now) = (storage().path(Part::Log), SystemTime::now().into());
    let journal = load(storage(), state(1, &[])).await.unwrap();
    assert!(!log.exists());

    let written = firma_journal::Written {
        at: now,
        replaced: vec![("size".into(), 7)],
    };
    journal.set_written(&address("a"), Some(written.clone()));
    create(&journal, "a", "secret-id").await;
    assert_eq!(log.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    let after_crash = load(storage(), state(1, &[])).await.unwrap();
    assert_eq!(after_crash.written(&address("a")).as_ref(), Some(&written));

    finish(&journal, state(2, &[("a", "secret-id")])).await;
    assert!(!log.exists());
    let recent = std::fs::read_to_string(storage().path(Part::Recent)).unwrap();
    assert!(!recent.contains("secret-id"));
    let next = load(storage(), state(2, &[])).await.unwrap();
    assert_eq!(next.written(&address("a")), Some(written));
}
