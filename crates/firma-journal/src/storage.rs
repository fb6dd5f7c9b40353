//! Where a journal is kept.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Write as _};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::Duration;

use async_trait::async_trait;
use firma_state::file;

/// The two things that a journal stores.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    /// Intents and outcomes. As secret as the state.
    Log,
    /// The addresses and times of recent writes.
    Recent,
}

/// Stable storage. What a call has done when it returns `Ok` survives a crash. Calls never overlap.
#[async_trait(?Send)]
pub trait Storage {
    /// The part's bytes, if it exists.
    async fn read(&self, part: Part) -> io::Result<Option<Vec<u8>>>;

    /// Creates or replaces the part. After a crash it is either as before or as given.
    async fn replace(&self, part: Part, bytes: Vec<u8>) -> io::Result<()>;

    /// Replaces [`Part::Recent`] while the state is being saved, and does not wait for that.
    async fn replace_during_save(&self, recent: Vec<u8>) -> io::Result<()> {
        self.replace(Part::Recent, recent).await
    }

    /// Adds to a part that exists. After a crash, some of `bytes` may be missing or zero.
    async fn append(&self, part: Part, bytes: Vec<u8>) -> io::Result<()>;

    /// Removes the part, if it exists.
    async fn remove(&self, part: Part) -> io::Result<()>;

    /// How long a record may wait for others to share its append, while others are to be expected.
    fn patience(&self) -> Duration {
        Duration::ZERO
    }

    /// Whether each write is a round trip to a server.
    fn is_distant(&self) -> bool {
        false
    }
}

/// Files beside a local state, which only their owner can read. I/O runs off the caller's thread.
pub struct FileStorage {
    state: PathBuf,
    /// Whether the copies that killed runs have left are gone.
    swept: Cell<bool>,
}

impl FileStorage {
    /// The storage for the state file at `state`.
    pub fn beside(state: impl Into<PathBuf>) -> Self {
        Self {
            state: state.into(),
            swept: Cell::new(false),
        }
    }

    /// The file of a part: the state's name with `.journal` or `.recent` added.
    pub fn path(&self, part: Part) -> PathBuf {
        self.state.with_added_extension(match part {
            Part::Log => "journal",
            Part::Recent => "recent",
        })
    }

    /// What cannot be removed now is left for the next run.
    async fn sweep(&self) {
        if !self.swept.replace(true) {
            for part in [Part::Log, Part::Recent] {
                _ = self.off_thread(part, file::sweep).await;
            }
        }
    }

    async fn off_thread<T: Send + 'static>(
        &self,
        part: Part,
        work: impl FnOnce(&Path) -> io::Result<T> + Send + 'static,
    ) -> io::Result<T> {
        let path = self.path(part);
        tokio::task::spawn_blocking(move || work(&path)).await?
    }
}

#[async_trait(?Send)]
impl Storage for FileStorage {
    async fn read(&self, part: Part) -> io::Result<Option<Vec<u8>>> {
        self.off_thread(part, |path| match unless_missing(fs::read(path))? {
            None if path.is_symlink() => Err(io::Error::other("it is a link that leads nowhere")),
            found => Ok(found),
        })
        .await
    }

    async fn replace(&self, part: Part, bytes: Vec<u8>) -> io::Result<()> {
        self.sweep().await;
        self.off_thread(part, move |path| file::replace(path, &bytes))
            .await
    }

    async fn append(&self, part: Part, bytes: Vec<u8>) -> io::Result<()> {
        self.off_thread(part, move |path| {
            let mut file = File::options().append(true).open(path)?;
            file.write_all(&bytes)?;
            file.sync_data()
        })
        .await
    }

    async fn remove(&self, part: Part) -> io::Result<()> {
        self.sweep().await;
        self.off_thread(part, |path| match unless_missing(fs::remove_file(path))? {
            Some(()) => file::sync_folder_of(path),
            None => Ok(()),
        })
        .await
    }

    /// An fsync takes more CPU time than all else that the engine does for a write.
    fn patience(&self) -> Duration {
        Duration::from_millis(2)
    }
}

fn unless_missing<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

/// Storage in memory, for simulations and for runs that must store nothing. Clones share their
/// contents.
#[derive(Clone, Default)]
pub struct MemoryStorage(Rc<RefCell<BTreeMap<Part, Vec<u8>>>>);

impl MemoryStorage {
    /// What `storage` holds now.
    pub async fn copy_of(storage: &dyn Storage) -> io::Result<Self> {
        let log = storage.read(Part::Log).await?;
        // A run does without the times of recent writes if it cannot read them.
        let recent = storage.read(Part::Recent).await.ok().flatten();
        let parts = [(Part::Log, log), (Part::Recent, recent)].into_iter();
        let parts = parts.filter_map(|(part, it)| Some((part, it?))).collect();
        Ok(Self(Rc::new(RefCell::new(parts))))
    }

    pub(crate) fn parts(&self) -> BTreeMap<Part, Vec<u8>> {
        self.0.borrow().clone()
    }
}

#[async_trait(?Send)]
impl Storage for MemoryStorage {
    async fn read(&self, part: Part) -> io::Result<Option<Vec<u8>>> {
        Ok(self.0.borrow().get(&part).cloned())
    }

    async fn replace(&self, part: Part, bytes: Vec<u8>) -> io::Result<()> {
        self.0.borrow_mut().insert(part, bytes);
        Ok(())
    }

    async fn append(&self, part: Part, bytes: Vec<u8>) -> io::Result<()> {
        let mut parts = self.0.borrow_mut();
        let stored = parts.get_mut(&part).ok_or(io::ErrorKind::NotFound)?;
        stored.extend(bytes);
        Ok(())
    }

    async fn remove(&self, part: Part) -> io::Result<()> {
        self.0.borrow_mut().remove(&part);
        Ok(())
    }
}
