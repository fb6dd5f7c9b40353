//! The journal of one state, for one run.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;

use firma_config::address::{ProviderConfig, ResourceInstance};
use firma_state::{Attributes, InstanceState, State};
use firma_value::{Value, json};
use futures_util::future::join_all;
use tokio::sync::Mutex;

use crate::frame::{self, Batch, FORMAT};
use crate::group_commit::GroupCommit;
use crate::holdings::Holdings;
use crate::ledger::Ledger;
use crate::missing;
use crate::recent::{ObjectKey, Recent};
use crate::record::{Header, Outcome, Record};
use crate::replay::{Replayed, replay};
use crate::{
    Author, Fate, FullNames, Intent, IntentId, JournalError, Part, Remark, Storage, Timestamp,
    Unfinished, Written,
};

/// The writes that a state lacks. Whoever writes to it must hold the state's lock.
///
/// Methods that store a record return once it is durable. Records that wait together share one
/// append, and so one fsync.
pub struct Journal {
    pub(crate) storage: Box<dyn Storage>,
    pub(crate) ledger: RefCell<Ledger>,
    /// Records that no append has taken yet.
    pub(crate) waiting: RefCell<Batch>,
    /// The number of the batch in `waiting`.
    batch: Cell<u64>,
    group_commit: GroupCommit,
    /// Held for each use of the storage.
    pub(crate) writer: Mutex<Writer>,
    /// The error of the last write, for those who cannot wait for the writer.
    failure: RefCell<Option<String>>,
    /// Whether this run's last write of the log has succeeded, and that log is still in place.
    pub(crate) is_begun: Cell<bool>,
    remarks: Vec<Remark>,
    /// Whether there was a journal to read.
    pub(crate) was_stored: bool,
    pub(crate) unfinished: Option<Unfinished>,
}

pub(crate) struct Writer {
    /// What the stored journal must be replaced by before anything is appended. This drops a torn
    /// tail, and leaves no file behind a run that writes nothing.
    opening: Option<(Header, Vec<u8>)>,
    /// Whom the next header names.
    pub(crate) author: Option<Author>,
    /// Whom this run has named in the stored one.
    pub(crate) signed: Option<Author>,
    /// The batches with a lower number are durable.
    durable: u64,
    failure: Option<String>,
}

impl Journal {
    /// Reads the journal, if there is one, and replays it over the stored state. Writes nothing.
    pub async fn load(
        storage: Box<dyn Storage>,
        mut state: State,
        full_names: FullNames<'_>,
    ) -> Result<Self, JournalError> {
        let mut recent = Recent::load(&*storage).await;
        let (log, pulse) = (storage.read(Part::Log).await?, recent.pulse.take());
        let (mut replayed, mut unfinished) = (Replayed::default(), None);
        if let Some(log) = &log {
            let contents = frame::parse(log)?;
            unfinished = Unfinished::of(log, pulse);
            replayed = replay(contents, &mut state, &mut recent, full_names)?;
        }
        let (open, duplicates) = (replayed.open, replayed.duplicates);
        let mut ledger = Ledger::new(state, open, duplicates, replayed.last_id, recent);
        (replayed.unsaved.iter()).for_each(|it| ledger.prior_types.note(it));
        let writer = Writer {
            opening: Some((header(&ledger.state), opening(replayed.unsaved, &ledger)?)),
            author: None,
            signed: None,
            durable: 0,
            failure: None,
        };
        Ok(Self {
            storage,
            ledger: RefCell::new(ledger),
            waiting: RefCell::default(),
            batch: Cell::new(0),
            group_commit: GroupCommit::default(),
            writer: Mutex::new(writer),
            failure: RefCell::default(),
            is_begun: Cell::new(false),
            remarks: replayed.remarks,
            was_stored: log.is_some(),
            unfinished,
        })
    }

    /// The stored state with every outcome since.
    pub fn state(&self) -> State {
        self.ledger.borrow().state.clone()
    }

    /// The attributes of an instance's current object, read with no schema.
    pub fn attributes(&self, address: &ResourceInstance) -> Option<Value> {
        match &self.ledger.borrow().state.current(address)?.attributes {
            Attributes::Json(text) => json::decode_implied(text.as_str()).ok(),
            Attributes::Flatmap(_) => None,
        }
    }

    /// The provider configuration that an instance is stored with.
    pub fn provider(&self, address: &ResourceInstance) -> Option<ProviderConfig> {
        self.ledger.borrow().state.provider(address).cloned()
    }

    /// Fails if a write has, so that nothing can be appended until the state has been saved.
    pub fn check_writable(&self) -> Result<(), JournalError> {
        let failure = self.failure.borrow().clone();
        failure.map_or(Ok(()), |it| Err(JournalError::Broken(it)))
    }

    /// What the user should know about the replay.
    pub fn remarks(&self) -> &[Remark] {
        &self.remarks
    }

    /// The intents with no outcome, oldest first.
    pub fn unsettled(&self) -> Vec<(IntentId, Intent)> {
        let ledger = self.ledger.borrow();
        let intents = ledger.open.iter();
        intents
            .map(|(id, open)| (*id, open.intent.clone()))
            .collect()
    }

    /// The intents of one instance that have neither an outcome nor an answer, oldest first.
    pub fn unsettled_at(&self, address: &ResourceInstance) -> Vec<(IntentId, Intent)> {
        let ledger = self.ledger.borrow();
        let answered = ledger.answered.get(address).map_or(&[][..], Vec::as_slice);
        let ids = ledger.by_address.get(address).into_iter().flatten();
        ids.filter(|id| !answered.contains(id))
            .filter_map(|id| Some((*id, ledger.open.get(id)?.intent.clone())))
            .collect()
    }

    /// For each instance with an open create, the ids of the objects that it was sent to succeed.
    pub fn predecessors(&self) -> BTreeMap<ResourceInstance, Vec<String>> {
        let (ledger, mut all) = (self.ledger.borrow(), BTreeMap::<_, Vec<_>>::new());
        for open in ledger.open.values().filter(|it| it.intent.bars_create()) {
            let ids = open.beside.iter().cloned();
            let sure = ids.filter(|id| !(id.is_empty() && open.is_overtaken));
            all.entry(open.intent.address.clone())
                .or_default()
                .extend(sure);
        }
        all
    }

    /// An instance that holds an object with this id, of the same type as `like`, or another whose
    /// open create is known to have made it. With no `provider`, under any configuration.
    pub fn holder(
        &self,
        like: &ResourceInstance,
        provider: Option<&ProviderConfig>,
        id: &str,
    ) -> Option<ResourceInstance> {
        let ledger = &mut *self.ledger.borrow_mut();
        let holdings = &*(ledger.holdings).get_or_insert_with(|| Holdings::of(&ledger.state));
        let is_meant =
            |it: &ProviderConfig| provider.is_none_or(|p| p.canonical() == it.canonical());
        let has_made = |intent: &&Intent| {
            let findings = &intent.findings;
            [&findings.id, &findings.answered_id]
                .map(Option::as_deref)
                .contains(&Some(id))
                && !findings.presumed_gone
                && intent.address != *like
                && intent.address.resource.type_name == like.resource.type_name
                && is_meant(&intent.provider)
        };
        let mut intents = ledger.open.values().map(|open| &open.intent);
        let mut providers = holdings.providers.iter().filter(|it| is_meant(it));
        let held = providers.find_map(|it| holdings.holder(like, it, id));
        held.or_else(|| intents.find(has_made).map(|intent| &intent.address))
            .cloned()
    }

    /// Stores the intent of a write, which may be sent once this returns.
    pub async fn intend(&self, intent: Intent) -> Result<IntentId, JournalError> {
        let (id, open) = self.ledger.borrow_mut().open(intent);
        match self.commit(Record::Intent(id, Box::new(open))).await {
            Ok(()) => Ok(id),
            Err(error) => {
                self.ledger.borrow_mut().close(id);
                Err(error)
            }
        }
    }

    /// Opens an intent for each [missing](Fate::Missing) object that `next` lets go of. Call it
    /// before `next` is saved.
    pub async fn remember_missing(&self, next: &State) -> Result<(), JournalError> {
        let intents = missing::intents(&self.ledger.borrow(), next);
        let stored = intents.into_iter().map(|intent| self.intend(intent));
        join_all(stored)
            .await
            .into_iter()
            .try_for_each(|it| it.map(drop))
    }

    /// Stores what has been learnt of an open intent.
    pub async fn amend(
        &self,
        id: IntentId,
        change: impl FnOnce(&mut Intent),
    ) -> Result<(), JournalError> {
        let amended = self.ledger.borrow_mut().open.get_mut(&id).map(|open| {
            change(&mut open.intent);
            Record::Intent(id, Box::new(open.clone()))
        });
        match amended {
            Some(record) => self.commit(record).await,
            None => Ok(()),
        }
    }

    /// Closes an intent that has left nothing for the state to hold.
    pub async fn dismiss(&self, id: IntentId) -> Result<(), JournalError> {
        self.ledger.borrow_mut().close(id);
        self.commit(Record::Dismissed(id)).await
    }

    /// Notes that the result of a write is known. The intent stays open until that result is
    /// stored, by [`record`](Self::record) or [`finish`](Self::finish).
    pub fn answer(&self, id: IntentId) {
        let ledger = &mut *self.ledger.borrow_mut();
        if let Some(open) = ledger.open.get(&id) {
            let address = open.intent.address.clone();
            ledger.answered.entry(address).or_default().push(id);
        }
    }

    /// Stores all objects of an instance after a change, and closes its answered intents.
    pub async fn record(
        &self,
        address: &ResourceInstance,
        provider: &ProviderConfig,
        instance: &InstanceState,
    ) -> Result<(), JournalError> {
        let outcome = self.ledger.borrow_mut().change(address, provider, instance);
        self.commit(Record::Outcome(Box::new(outcome))).await?;
        self.review_owed(address, instance).await
    }

    /// When the instance was last written, if that was noted.
    pub fn written(&self, address: &ResourceInstance) -> Option<Written> {
        self.ledger.borrow().recent.writes.get(address).cloned()
    }

    /// Every instance for which a write is noted.
    pub fn recent_writes(&self) -> Vec<(ResourceInstance, Timestamp)> {
        let ledger = self.ledger.borrow();
        let writes = ledger.recent.writes.iter();
        writes
            .map(|(address, written)| (address.clone(), written.at))
            .collect()
    }

    /// Notes when the instance was written, or forgets it. Stored with its next outcome, and by
    /// [`save_recent`](Self::save_recent).
    pub fn set_written(&self, address: &ResourceInstance, written: Option<Written>) {
        self.ledger.borrow_mut().recent.set(address, written);
    }

    /// What last became of the object with this id, of the same type as `like`.
    pub fn fate(
        &self,
        like: &ResourceInstance,
        provider: &ProviderConfig,
        id: &str,
    ) -> Option<Fate> {
        let fates = &self.ledger.borrow().recent.fates;
        fates.get(&ObjectKey::of(like, provider, id)).copied()
    }

    /// Notes what became of an object. Stored with the next record, and by
    /// [`save_recent`](Self::save_recent).
    pub fn set_fate(
        &self,
        like: &ResourceInstance,
        provider: &ProviderConfig,
        id: &str,
        fate: Fate,
    ) {
        let key = ObjectKey::of(like, provider, id);
        self.ledger.borrow_mut().recent.set_fate(key, fate);
    }

    /// Stores the times of recent writes, if they have changed.
    pub async fn save_recent(&self) -> Result<(), JournalError> {
        let mut writer = self.writer.lock().await;
        self.write_recent(&mut writer).await
    }

    /// Saves the state and starts the journal afresh from it, with only the open intents.
    ///
    /// `save` stores a state that has every outcome recorded up to its call, and returns it as
    /// stored. If it fails, the journal stays as it is.
    pub async fn fold<E: From<JournalError>>(
        &self,
        save: impl AsyncFnOnce() -> Result<State, E>,
    ) -> Result<(), E> {
        let mut writer = self.writer.lock().await;
        // The log that this replaces may be the only place that has them.
        let recent = self.write_recent(&mut writer).await;
        let saved = self.pulsing(&mut writer, save()).await?;
        let (header, has_outcomes) = (header(&saved), !self.waiting.borrow().is_empty());
        self.ledger.borrow_mut().prior_types.restart(has_outcomes);
        if !has_outcomes {
            // Otherwise outcomes have come in meanwhile, and the ledger is the newer of the two.
            self.ledger.borrow_mut().rebase(saved);
        }
        if recent.is_err() {
            self.enqueue_fates()?;
        }
        let body = opening(Vec::new(), &self.ledger.borrow())?;
        let is_empty = body.is_empty() && self.waiting.borrow().is_empty();
        writer.opening = Some((header, body));
        writer.failure = None;
        self.failure.take();
        if is_empty {
            self.is_begun.set(false);
            self.storage
                .remove(Part::Log)
                .await
                .map_err(JournalError::from)?;
            writer.signed = None;
        } else {
            self.flush(&mut writer).await?;
        }
        Ok(())
    }

    /// The last [`fold`](Self::fold) of a run, whose state has the result of every answered write.
    pub async fn finish<E: From<JournalError>>(
        &self,
        save: impl AsyncFnOnce() -> Result<State, E>,
    ) -> Result<(), E> {
        self.writer.lock().await.author = None;
        self.fold(async || {
            let saved = save().await?;
            let mut ledger = self.ledger.borrow_mut();
            let answered = std::mem::take(&mut ledger.answered);
            answered
                .into_values()
                .flatten()
                .for_each(|id| ledger.close(id));
            // Only a failed journal still has records waiting, and the state holds their results.
            self.waiting.take();
            Ok::<_, E>(saved)
        })
        .await?;
        Ok(self.save_recent().await?)
    }

    pub(crate) async fn write_recent(&self, _: &mut Writer) -> Result<(), JournalError> {
        let Some(recent) = self.ledger.borrow_mut().recent.take_changes() else {
            return Ok(());
        };
        let saved = recent.save(&*self.storage).await;
        Ok(saved.inspect_err(|_| self.ledger.borrow_mut().recent.mark_unsaved())?)
    }

    fn enqueue_fates(&self) -> Result<(), JournalError> {
        let fates = std::mem::take(&mut self.ledger.borrow_mut().recent.unlogged);
        if fates.is_empty() {
            return Ok(());
        }
        self.waiting.borrow_mut().push(&Record::Fates(fates))
    }

    fn enqueue_prior_objects(&self) -> Result<(), JournalError> {
        let ledger = &mut *self.ledger.borrow_mut();
        let records = ledger.prior_types.take(&ledger.state);
        (records.iter()).try_for_each(|it| self.waiting.borrow_mut().push(it))
    }

    pub(crate) async fn commit(&self, record: Record) -> Result<(), JournalError> {
        self.enqueue_fates()?;
        self.waiting.borrow_mut().push(&record)?;
        let (batch, _caller) = (self.batch.get(), self.group_commit.join());
        let mut writer = self.writer.lock().await;
        if batch < writer.durable {
            return Ok(());
        }
        self.group_commit.pause(self.storage.patience()).await;
        self.flush(&mut writer).await
    }

    pub(crate) async fn flush(&self, writer: &mut Writer) -> Result<(), JournalError> {
        if let Some(failure) = &writer.failure {
            self.waiting.take();
            return Err(JournalError::Broken(failure.clone()));
        }
        self.enqueue_prior_objects()?;
        let line = self.waiting.take().into_line();
        self.batch.set(self.batch.get() + 1);
        // Stays if this future is dropped, since the line may then be torn.
        writer.failure = Some("it was cancelled".into());
        let written = match writer.opening.take() {
            Some((header, body)) => {
                let author = writer.author.as_ref().map(Author::signature);
                let header = frame::header_line(&Header { author, ..header })?;
                // A write that fails may still have been stored.
                writer.signed = writer.author.clone().or(writer.signed.take());
                let whole = [header, body, line].concat();
                let replaced = self.storage.replace(Part::Log, whole).await;
                replaced.map(|()| writer.signed.clone_from(&writer.author))
            }
            None => self.storage.append(Part::Log, line).await,
        };
        writer.failure = written.as_ref().err().map(ToString::to_string);
        self.failure.replace(writer.failure.clone());
        self.is_begun.set(written.is_ok());
        written?;
        writer.durable = self.batch.get();
        Ok(())
    }
}

fn header(state: &State) -> Header {
    Header {
        firma_journal: FORMAT,
        lineage: state.lineage.clone(),
        serial: state.serial,
        author: None,
    }
}

/// What follows the header in the shortest journal that has `outcomes` and all that is unsettled.
fn opening(outcomes: Vec<Outcome>, ledger: &Ledger) -> Result<Vec<u8>, JournalError> {
    let mut batch = Batch::default();
    for outcome in outcomes {
        batch.push(&Record::Outcome(Box::new(outcome)))?;
    }
    for (id, open) in &ledger.open {
        batch.push(&Record::Intent(*id, Box::new(open.clone())))?;
    }
    if !ledger.duplicates.is_empty() {
        batch.push(&Record::Duplicates(ledger.duplicates.clone()))?;
    }
    Ok(batch.into_line())
}
