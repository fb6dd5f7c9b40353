//! What all backends on servers share. Each says only how to read, write and lock; the rules on
//! who may write what are here.

mod ahead;
mod journal;
mod session;
mod store;
mod witness;
mod worker;

use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use firma_encryption::{Cipher, SealedJournal};
use firma_environment::Environment;
use firma_journal::{FileStorage, Part};
use firma_state::LockInfo;

use self::ahead::ReadAhead;
pub(crate) use self::journal::RemoteJournal;
use self::journal::Spare;
use self::session::Session;
use self::store::RemoteStore;
pub(crate) use self::worker::Worker;
use crate::digest::sha256;
use crate::{DEFAULT_WORKSPACE, Opened, Purpose, Tell};

/// A server that holds states. Its calls block, and their errors are clauses.
pub(crate) trait Service: Send + Sync {
    fn has_workspaces(&self) -> bool {
        true
    }

    /// The workspace that nobody has to create, if there is one.
    fn given_workspace(&self) -> Option<&str> {
        Some(DEFAULT_WORKSPACE)
    }

    /// A workspace's name in its organization, where configurations share one list of workspaces.
    fn full_name(&self, _workspace: &str) -> Option<String> {
        None
    }

    /// The workspace that a [full name](Self::full_name) stands for.
    fn short_name(&self, _full_name: &str) -> Option<String> {
        None
    }

    /// Makes a workspace, where one exists apart from its state.
    fn establish(&self, _workspace: &str) -> io::Result<()> {
        Ok(())
    }

    /// Sentences on why the server's settings for a workspace rule this out, if they do.
    fn objection(&self, _workspace: &str, _: Purpose) -> io::Result<Option<String>> {
        Ok(None)
    }

    /// Whether the settings ask for a lock.
    fn has_lock(&self) -> bool {
        true
    }

    /// Whether a further slot costs little, and one slot can write over a part of the journal that
    /// another has read. The parts are then read beside the state.
    fn reads_at_once(&self) -> bool {
        false
    }

    /// In any order, with or without the default one. It fails if the server is out of reach.
    fn workspaces(&self) -> io::Result<Vec<String>>;

    /// Where a state is, for messages.
    fn location(&self, workspace: &str) -> String;

    /// Where its journal is, if the backend has room for one.
    fn journal_location(&self, workspace: &str) -> Option<String>;

    /// What tells the state from all others. Unlike the location, it may hold secrets.
    fn identity(&self, workspace: &str) -> String {
        self.location(workspace)
    }

    fn slot(self: Arc<Self>, workspace: &str) -> Box<dyn Slot>;
}

/// One run's way to the items and the lock of one workspace.
///
/// An error of the kind `PermissionDenied` says that the credentials are good, but do not reach
/// that far.
pub(crate) trait Slot: Send {
    fn get(&mut self, item: Item) -> io::Result<Option<Stored>>;

    /// Whether an item exists and is not empty, when getting it has met with this `denial`. An
    /// error of the kind `PermissionDenied` says that these credentials cannot tell.
    fn has(&mut self, _item: Item, denial: io::Error) -> io::Result<bool> {
        Err(denial)
    }

    /// Stores `bytes` and tells their version, or `None` if the stored item is not the version
    /// `over` (with none, if there is one).
    fn put(&mut self, item: Item, bytes: &[u8], over: Option<&str>) -> io::Result<Option<String>>;

    /// Succeeds also if there is no such item.
    fn delete(&mut self, item: Item) -> io::Result<()>;

    /// Finding the lock held under `info` itself, as a repeated request does, is taking it.
    fn lock(&mut self, info: &LockInfo) -> io::Result<Attempt>;

    /// Removes the lock if it has the holder's ID, and tells whether it had.
    fn unlock(&mut self, holder: &LockInfo) -> io::Result<bool>;
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Item {
    State,
    Journal(Part),
}

impl Item {
    pub(crate) const LOG: Self = Self::Journal(Part::Log);

    /// What its name has after that of the state.
    pub(crate) fn suffix(self) -> &'static str {
        match self {
            Self::State => "",
            Self::Journal(Part::Log) => ".journal",
            Self::Journal(Part::Recent) => ".recent",
        }
    }

    pub(crate) fn content_type(self) -> &'static str {
        match self {
            Self::State => "application/json",
            Self::Journal(_) => "text/plain",
        }
    }
}

pub(crate) struct Stored {
    pub(crate) bytes: Vec<u8>,
    /// Changes with each write. It may be older than the bytes, but not newer.
    pub(crate) version: String,
}

pub(crate) enum Attempt {
    /// With the ID by which the lock is removed.
    Taken(String),
    /// By this holder, if it says who it is.
    Held(Option<Box<LockInfo>>),
}

impl Attempt {
    /// The meaning of finding a lock in place, after asking for it under `ours`.
    pub(crate) fn finding(holder: Option<LockInfo>, ours: &LockInfo) -> Self {
        match holder {
            Some(holder) if holder.id == ours.id => Self::Taken(holder.id),
            holder => Self::Held(holder.map(Box::new)),
        }
    }
}

/// The state of one workspace on a server.
#[derive(Clone)]
pub(crate) struct Remote {
    pub(crate) environment: Environment,
    pub(crate) service: Arc<dyn Service>,
    pub(crate) workspace: String,
    pub(crate) data_dir: PathBuf,
}

impl Remote {
    pub(crate) fn location(&self) -> String {
        self.service.location(&self.workspace)
    }

    fn worker(&self, reads_ahead: bool) -> Worker<Session> {
        let (service, workspace) = (self.service.clone(), self.workspace.clone());
        let slot = move || service.clone().slot(&workspace);
        let (own, other) = (slot(), reads_ahead.then(|| Box::new(slot) as _));
        Worker::new(Session::new(own, ReadAhead::new(other)))
    }

    pub(crate) fn open(&self, tell: Tell, cipher: &Cipher) -> Opened {
        let (worker, remote) = (self.worker(self.service.reads_at_once()), self.clone());
        let spare = Spare::new(Box::new(move || remote.worker(false)));
        let name = hex::encode(&sha256(self.service.identity(&self.workspace).as_bytes())[..8]);
        let files = FileStorage::beside(
            self.environment
                .path(&self.data_dir)
                .join("journals")
                .join(name),
        );
        let beside = self.service.journal_location(&self.workspace);
        let local = files.path(Part::Log).display().to_string();
        let journal =
            RemoteJournal::new(worker.clone(), spare, files, beside.is_some(), tell.clone());
        let store = RemoteStore::new(worker, self, cipher, tell);
        let state = beside.is_some().then(|| store.as_lineage());
        let sealed = SealedJournal::new(journal.clone(), cipher, state);
        Opened {
            store: Box::new(store),
            journal_needs_state: sealed.needs_state(),
            storage: Box::new(sealed),
            journal_location: beside.unwrap_or(local),
            remote: Some(journal),
        }
    }

    /// Whether there was such a lock.
    pub(crate) async fn force_unlock(&self, id: &str) -> io::Result<bool> {
        if !self.service.has_lock() {
            return Err(io::Error::other("the backend's arguments ask for no lock"));
        }
        let mut holder = LockInfo::new(&self.environment, "force-unlock", self.location());
        holder.id = id.into();
        let worker = Worker::new(self.service.clone().slot(&self.workspace));
        worker.run(move |slot| slot.unlock(&holder)).await
    }
}

/// The error for an answer, whose kind tells whether a permission is lacking.
pub(crate) fn refusal(response: &firma_http::Response, is_denial: bool) -> io::Error {
    let error = firma_cloud::refusal(response);
    match is_denial {
        true => io::Error::new(io::ErrorKind::PermissionDenied, error),
        false => error,
    }
}

pub(crate) fn is_denial(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::PermissionDenied
}

/// The names in an XML listing, each with whether it has content. A server may give no sizes.
pub(crate) fn listed(
    response: &firma_http::Response,
    [name, size]: [&str; 2],
) -> io::Result<Vec<(String, bool)>> {
    let names = firma_cloud::xml_texts(response, name)?;
    let mut sizes = firma_cloud::xml_texts(response, size)?;
    if sizes.len() != names.len() {
        sizes.clear();
    }
    let filled = sizes
        .iter()
        .map(|it| it != "0")
        .chain(std::iter::repeat(true));
    Ok(names.into_iter().zip(filled).collect())
}

/// A header that the answer must have.
pub(crate) fn header(response: &firma_http::Response, name: &str) -> io::Result<String> {
    let missing = || io::Error::other(format!("the server's answer has no {name}"));
    response.header(name).map(String::from).ok_or_else(missing)
}

#[cfg(test)]
mod tests {
    use std::rc::Rc;
    use std::sync::{Condvar, Mutex};
    use std::time::Duration;

    use firma_state::State;

    use super::*;

    /// It refuses a state unless the recent writes arrive while that is being sent.
    #[derive(Default)]
    struct Slow(Mutex<bool>, Condvar);

    impl Service for Slow {
        fn workspaces(&self) -> io::Result<Vec<String>> {
            Ok(Vec::new())
        }

        fn location(&self, workspace: &str) -> String {
            workspace.into()
        }

        fn journal_location(&self, workspace: &str) -> Option<String> {
            Some(workspace.into())
        }

        fn slot(self: Arc<Self>, _: &str) -> Box<dyn Slot> {
            Box::new(self)
        }
    }

    impl Slot for Arc<Slow> {
        fn get(&mut self, _: Item) -> io::Result<Option<Stored>> {
            Ok(None)
        }

        fn put(&mut self, item: Item, _: &[u8], _: Option<&str>) -> io::Result<Option<String>> {
            let mut has_pulse = self.0.lock().unwrap();
            *has_pulse |= item == Item::Journal(Part::Recent);
            self.1.notify_all();
            let limit = Duration::from_secs(20);
            let waited = self.1.wait_timeout_while(has_pulse, limit, |it| !*it);
            let has_pulse = *waited.unwrap().0;
            has_pulse
                .then(|| Some("1".into()))
                .ok_or(io::ErrorKind::TimedOut.into())
        }

        fn delete(&mut self, _: Item) -> io::Result<()> {
            Ok(())
        }

        fn lock(&mut self, _: &LockInfo) -> io::Result<Attempt> {
            Ok(Attempt::Held(None))
        }

        fn unlock(&mut self, _: &LockInfo) -> io::Result<bool> {
            Ok(false)
        }
    }

    #[tokio::test]
    async fn a_pulse_overtakes_the_upload_of_the_state() {
        let remote = Remote {
            environment: Environment::default(),
            service: Arc::new(Slow::default()),
            workspace: "default".into(),
            data_dir: PathBuf::new(),
        };
        let opened = remote.open(Rc::new(|_| {}), &Cipher::default());
        let state = State {
            lineage: "the key to the pulse".into(),
            ..State::default()
        };
        let pulse = opened.storage.replace_during_save(b"pulse".into());
        let (saved, sent) = tokio::join!(opened.store.overwrite(&state), pulse);
        saved.unwrap();
        sent.unwrap();
    }
}
