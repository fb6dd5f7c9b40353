//! A state on a server.

use std::cell::{Cell, RefCell};
use std::io;
use std::mem::take;
use std::rc::Rc;

use async_trait::async_trait;
use firma_encryption::{Cipher, Lineage};
use firma_environment::Environment;
use firma_state::{Codec, Decoded, LockInfo, Overwrite, Revision, State, Store, StoreError};
use firma_syntax::Diagnostic;

use super::session::{Entry, Session};
use super::{Item, Remote, Worker};
use crate::Tell;

/// It refuses to write over a state that it has not read. Dropping it releases its lock.
pub(super) struct RemoteStore {
    environment: Environment,
    content: Rc<Content>,
    has_lock: bool,
    tell: Tell,
    may_hold_lock: Cell<bool>,
}

/// The state itself, which the journal also looks at, and may do after the lock is gone.
struct Content {
    worker: Worker<Session>,
    location: String,
    cipher: Cipher,
    /// `None` until the state has been read.
    known: RefCell<Option<Known>>,
}

#[derive(Default)]
struct Known {
    /// The last that was read or sent.
    revision: Option<Revision>,
    /// What is stored, if that is certain.
    state: Option<State>,
    /// Whether even the same content is to be stored again.
    is_outdated: bool,
    /// Whether it was read for the journal's key alone, and so answers the next read.
    is_early: bool,
}

impl Content {
    fn failed(&self, action: &'static str) -> impl FnOnce(io::Error) -> StoreError {
        let location = self.location.clone();
        move |error| StoreError::Io {
            action,
            location,
            error,
        }
    }

    async fn fetch(&self, is_early: bool) -> Result<(), StoreError> {
        let bytes = self.worker.run(|it| it.read(Item::State)).await;
        let bytes = bytes.map_err(self.failed("read"))?.unwrap_or_default();
        self.known.take();
        let decoded = self.cipher.decode(&bytes).await;
        let Decoded { state, is_outdated } = decoded.map_err(|error| StoreError::Unreadable {
            location: self.location.clone(),
            error,
        })?;
        self.known.replace(Some(Known {
            revision: state.as_ref().map(State::revision),
            is_outdated: is_outdated || state.as_ref().is_some_and(|it| it.lineage.is_empty()),
            state,
            is_early,
        }));
        Ok(())
    }

    async fn send(&self, state: State) -> Result<(), StoreError> {
        let revision = state.revision();
        let bytes = self.cipher.encode(&state, &revision).await;
        let bytes = bytes.map_err(self.failed("write"))?;
        let known = |state| Known {
            revision: Some(revision.clone()),
            state,
            ..Known::default()
        };
        self.known.replace(Some(known(None)));
        let written = (self.worker).run(move |it| it.write(Item::State, &bytes));
        if !written.await.map_err(self.failed("write"))? {
            let location = self.location.clone();
            return Err(StoreError::Stale { location });
        }
        self.known.replace(Some(known(Some(state))));
        Ok(())
    }
}

#[async_trait(?Send)]
impl Lineage for Content {
    async fn lineage(&self) -> io::Result<Option<String>> {
        if self.known.borrow().is_none() {
            self.fetch(true).await.map_err(io::Error::other)?;
        }
        let known = self.known.borrow();
        Ok(known
            .as_ref()
            .and_then(|it| Some(it.revision.as_ref()?.lineage.clone())))
    }
}

impl RemoteStore {
    pub(super) fn new(
        worker: Worker<Session>,
        remote: &Remote,
        cipher: &Cipher,
        tell: Tell,
    ) -> Self {
        Self {
            environment: remote.environment.clone(),
            content: Rc::new(Content {
                worker,
                location: remote.location(),
                cipher: cipher.clone(),
                known: RefCell::default(),
            }),
            has_lock: remote.service.has_lock(),
            tell,
            may_hold_lock: Cell::new(false),
        }
    }

    /// Tells the stored lineage. That costs no request of its own if the state is read at all.
    pub(super) fn as_lineage(&self) -> Rc<dyn Lineage> {
        self.content.clone()
    }

    fn release(&self) {
        if !self.may_hold_lock.take() {
            return;
        }
        let location = &self.content.location;
        (self.tell)(match self.content.worker.run_now(|it| Ok(it.unlock())) {
            Ok(Some((_, Ok(false)))) => Diagnostic::warning(
                "The state lock was lost",
                format!("The lock on {location} was removed while this run held it."),
            ),
            Ok(Some((id, Err(error)))) => Diagnostic::error(
                "Error releasing the state lock",
                format!("Cannot unlock {location}: {error}."),
            )
            .hint(format!(
                "If the lock is still there, run \"firma force-unlock {id}\"."
            )),
            _ => return,
        });
    }
}

#[async_trait(?Send)]
impl Store for RemoteStore {
    fn location(&self) -> String {
        self.content.location.clone()
    }

    async fn lock(&self, operation: &str) -> Result<(), StoreError> {
        if !self.has_lock {
            return Ok(());
        }
        let info = LockInfo::new(&self.environment, operation, self.location());
        let (folder, location) = (self.environment.temporary_folder(), self.location());
        self.may_hold_lock.set(true);
        let entry = self
            .content
            .worker
            .run(move |it| it.lock(info, &folder))
            .await;
        let dead = match entry.map_err(self.content.failed("lock"))? {
            Entry::Refused(holder) => return Err(StoreError::Locked { location, holder }),
            Entry::Granted(dead) => dead,
        };
        if let Some(dead) = dead {
            let detail = format!("Its holder ran on this machine, and has ended.\n\n{dead}");
            (self.tell)(Diagnostic::warning(
                "Removed the lock of a dead run",
                detail,
            ));
        }
        self.content.known.take();
        Ok(())
    }

    async fn read(&self) -> Result<Option<State>, StoreError> {
        let known = &self.content.known;
        let is_at_hand = (known.borrow_mut().as_mut()).is_some_and(|it| take(&mut it.is_early));
        if !is_at_hand {
            self.content.fetch(false).await?;
        }
        Ok(known.borrow().as_ref().and_then(|it| it.state.clone()))
    }

    async fn write(&self, state: &State) -> Result<Revision, StoreError> {
        if self.content.known.borrow().is_none() {
            self.read().await?;
        }
        let Revision { lineage, serial } = {
            let mut known = self.content.known.borrow_mut();
            let known = known.get_or_insert_default();
            let next = state.next_revision(known.revision.as_ref());
            let location = self.location();
            let next = next.ok_or(StoreError::Unrelated { location })?;
            match &known.state {
                Some(stored) if !known.is_outdated && stored.same_content(state) => {
                    return Ok(stored.revision());
                }
                _ => next,
            }
        };
        let state = State {
            lineage,
            serial,
            ..state.clone()
        };
        let revision = state.revision();
        self.content.send(state).await.map(|()| revision)
    }

    async fn unlock(&self) -> Result<(), StoreError> {
        self.release();
        Ok(())
    }
}

#[async_trait(?Send)]
impl Overwrite for RemoteStore {
    async fn overwrite(&self, state: &State) -> Result<(), StoreError> {
        self.content.send(state.clone()).await
    }
}

impl Drop for RemoteStore {
    fn drop(&mut self) {
        self.release();
    }
}
