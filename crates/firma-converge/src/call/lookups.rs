//! The reads that the creates of one run share, and the ids that its objects came with.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::Duration;

use firma_journal::Journal;
use firma_provider::Operation;
use firma_value::Value;
use rustc_hash::FxHashMap;
use tokio::sync::OnceCell;
use tokio::time::Instant;

use super::activity::{ObjectKey, key};
use crate::values::id::{ID, id_of};
use crate::values::parts::strings;

/// Results that are asked for once, and stand for a while.
pub(crate) struct Memo<T>(RefCell<FxHashMap<ObjectKey, Asked<T>>>);

/// An answer, and when it came.
type Asked<T> = Rc<OnceCell<(Instant, T)>>;

impl<T> Default for Memo<T> {
    fn default() -> Self {
        Self(RefCell::default())
    }
}

impl<T: Clone> Memo<T> {
    /// The answer to `question` for this type and provider. A failure is not kept.
    pub(crate) async fn get<E>(
        &self,
        operation: &dyn Operation,
        question: &str,
        lasts: Duration,
        ask: impl Future<Output = Result<T, E>>,
    ) -> Result<T, E> {
        let cell = {
            let mut all = self.0.borrow_mut();
            let cell = all.entry(key(operation, question)).or_default();
            if cell.get().is_some_and(|(at, _)| at.elapsed() > lasts) {
                *cell = Rc::default();
            }
            cell.clone()
        };
        let asked = cell.get_or_try_init(async || ask.await.map(|it| (Instant::now(), it)));
        Ok(asked.await?.1.clone())
    }
}

/// The cloud makes some objects along with another, as a network's main route table. They can be
/// too new for a listing, and as like a configured one as can be.
#[derive(Default)]
pub(crate) struct Companions {
    /// For the id of each object that was just written, the other ids that it holds.
    by_id: RefCell<FxHashMap<Box<str>, Vec<Box<str>>>>,
    knows_earlier_runs: Cell<bool>,
}

impl Companions {
    pub(crate) fn note(&self, object: &Value) {
        let attributes = object.entries().into_iter().flatten();
        let ids = attributes.filter(|(name, _)| name.rsplit('_').next() == Some(ID));
        let ids = Vec::from_iter(ids.filter_map(|(_, it)| Some(it.as_str()?.into())));
        if let Some(id) = id_of(object).filter(|_| ids.len() > 1) {
            self.by_id.borrow_mut().insert(id.into(), ids);
        }
    }

    /// The ids held by the objects that `config` refers to. All are older than its create.
    pub(crate) fn of(&self, config: &Value, journal: &Journal) -> Vec<Box<str>> {
        if !self.knows_earlier_runs.replace(true) {
            let written = journal.recent_writes().into_iter();
            let objects = written.filter_map(|(address, _)| journal.attributes(&address));
            objects.for_each(|it| self.note(&it));
        }
        let by_id = self.by_id.borrow();
        let held = strings(config).into_iter().filter_map(|it| by_id.get(it));
        held.flatten().cloned().collect()
    }
}
