//! A state on a server.

use std::cell::{Cell, RefCell};
use std::io;

use async_trait::async_trait;
use firma_environment::Environment;
use firma_state::{LockInfo, Overwrite, Revision, State, Store, StoreError};
use firma_syntax::Diagnostic;

use super::session::{Entry, Session};
use super::{Item, Remote, Worker};
use crate::Tell;

/// It refuses to write over a state that it has not read. Dropping it releases its lock.
pub(super) struct RemoteStore {
    environment: Environment,
    worker: Worker<Session>,
    location: String,
    has_lock: bool,
    tell: Tell,
    may_hold_lock: Cell<bool>,
    /// `None` until the state has been read.
    known: RefCell<Option<Known>>,
}

#[derive(Default)]
struct Known {
    /// The last that was read or sent.
    revision: Option<Revision>,
    /// What is stored, if that is certain.
    state: Option<State>,
}

impl RemoteStore {
    pub(super) fn new(worker: Worker<Session>, remote: &Remote, tell: Tell) -> Self {
        Self {
            environment: remote.environment.clone(),
            worker,
            location: remote.location(),
            has_lock: remote.service.has_lock(),
            tell,
            may_hold_lock: Cell::new(false),
            known: RefCell::default(),
        }
    }

    fn failed(&self, action: &'static str) -> impl FnOnce(io::Error) -> StoreError {
        let location = self.location();
        move |error| StoreError::Io {
            action,
            location,
            error,
        }
    }

    async fn send(&self, state: State) -> Result<(), StoreError> {
        let revision = Some(state.revision());
        self.known.replace(Some(Known {
            revision: revision.clone(),
            state: None,
        }));
        let text = state.to_text();
        let written = (self.worker).run(move |it| it.write(Item::State, text.as_bytes()));
        if !written.await.map_err(self.failed("write"))? {
            let location = self.location();
            return Err(StoreError::Stale { location });
        }
        let state = Some(state);
        self.known.replace(Some(Known { revision, state }));
        Ok(())
    }

    fn release(&self) {
        if !self.may_hold_lock.take() {
            return;
        }
        let location = &self.location;
        (self.tell)(match self.worker.run_now(|it| Ok(it.unlock())) {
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
        self.location.clone()
    }

    async fn lock(&self, operation: &str) -> Result<(), StoreError> {
        if !self.has_lock {
            return Ok(());
        }
        let info = LockInfo::new(&self.environment, operation, self.location());
        let (folder, location) = (self.environment.temporary_folder(), self.location());
        self.may_hold_lock.set(true);
        let entry = self.worker.run(move |it| it.lock(info, &folder)).await;
        let dead = match entry.map_err(self.failed("lock"))? {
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
        self.known.take();
        Ok(())
    }

    async fn read(&self) -> Result<Option<State>, StoreError> {
        let bytes = self.worker.run(|it| it.read(Item::State)).await;
        let bytes = bytes.map_err(self.failed("read"))?.unwrap_or_default();
        self.known.take();
        let state = State::parse(&bytes).map_err(|error| StoreError::Unreadable {
            location: self.location(),
            error,
        })?;
        self.known.replace(Some(Known {
            revision: state.as_ref().map(State::revision),
            state: state.clone(),
        }));
        Ok(state)
    }

    async fn write(&self, state: &State) -> Result<Revision, StoreError> {
        if self.known.borrow().is_none() {
            self.read().await?;
        }
        let Revision { lineage, serial } = {
            let mut known = self.known.borrow_mut();
            let known = known.get_or_insert_default();
            let next = state.next_revision(known.revision.as_ref());
            let location = self.location();
            let next = next.map_err(|lineage| StoreError::Unrelated { location, lineage })?;
            match &known.state {
                Some(stored) if stored.same_content(state) => return Ok(stored.revision()),
                _ => next,
            }
        };
        let state = State {
            lineage,
            serial,
            ..state.clone()
        };
        let revision = state.revision();
        self.send(state).await.map(|()| revision)
    }

    async fn unlock(&self) -> Result<(), StoreError> {
        self.release();
        Ok(())
    }
}

#[async_trait(?Send)]
impl Overwrite for RemoteStore {
    async fn overwrite(&self, state: &State) -> Result<(), StoreError> {
        self.send(state.clone()).await
    }
}

impl Drop for RemoteStore {
    fn drop(&mut self) {
        self.release();
    }
}
