//! Opens a state that a live apply may be using, since one of the two runs has no lock.

use std::time::Duration;

use firma_backend::Place;
use firma_journal::{Author, Draft, Liveness, Unfinished, Watcher};
use firma_state::LockInfo;
use firma_syntax::Diagnostic;
use tokio::time::Instant;

use super::locking::{has_lock, is_finishing, pause};
use super::opener::{copy_journal, unreadable};
use super::{Locking, OpenState, Opener};
use crate::observer::News;
use crate::settings::Access;

/// How long a run that has just been killed may still seem to be alive.
const DYING: Duration = Duration::from_secs(1);

impl Opener {
    /// For a caller that only reads, and must not take a live apply for a dead one. What it learns
    /// stays in a copy of the journal, which is stored only if it has the state to itself.
    pub async fn observe(
        &self,
        place: &Place,
        locking: Option<Locking>,
    ) -> Result<OpenState, Diagnostic> {
        let watcher = Watcher {
            has_lock: has_lock(place, locking),
            writes: false,
        };
        loop {
            let mut opened = self.reach(place, locking).await?;
            let copy = copy_journal(&opened).await?;
            let original = std::mem::replace(&mut opened.storage, Box::new(copy.clone()));
            let draft = watcher.has_lock.then(|| Draft::new(original, copy));
            let mut state = self.read(place, opened).await?;
            state.access = Access::Plan;
            let unfinished = state.journal().unfinished();
            match self.author_of(place, watcher, unfinished).await? {
                Some((_, Liveness::Ended)) => continue,
                Some((author, Liveness::Alive)) => state.leave_to(&author).await,
                Some((_, Liveness::Silent)) => {}
                Some((_, Liveness::Dead)) | None => state.draft = draft,
            }
            return Ok(state);
        }
    }

    /// This run, as it names itself in the journal at `place`.
    pub(crate) fn author(&self, place: &Place, locking: Option<Locking>, doing: &str) -> Author {
        let info = LockInfo::new(&self.environment, doing, String::new());
        Author::new(info, has_lock(place, locking))
    }

    /// [`Self::alone`], for a state that has been read.
    pub(super) async fn read_alone(
        &self,
        place: &Place,
        locking: Option<Locking>,
        open: impl AsyncFn() -> Result<OpenState, Diagnostic>,
    ) -> Result<OpenState, Diagnostic> {
        let open = async || {
            let mut state = open().await?;
            state.access = Access::Write;
            let unfinished = state.journal().unfinished().cloned();
            Ok((state, unfinished))
        };
        let state = self.alone(place, locking, open).await?;
        state.get_keys(&self.interrupts).await.map(|()| state)
    }

    /// What `open` gives, once no live run is writing the journal that it has read. Every writer
    /// passes here: it would take that run's intents for a dead one's, and make its next write fail.
    pub(super) async fn alone<T>(
        &self,
        place: &Place,
        locking: Option<Locking>,
        open: impl AsyncFn() -> Result<(T, Option<Unfinished>), Diagnostic>,
    ) -> Result<T, Diagnostic> {
        let watcher = Watcher {
            has_lock: has_lock(place, locking),
            writes: true,
        };
        let patience = locking.map_or(DYING, |it| it.patience.max(DYING));
        let (start, mut is_announced) = (Instant::now(), false);
        loop {
            let (opened, unfinished) = open().await?;
            let author = match self.author_of(place, watcher, unfinished.as_ref()).await? {
                Some((_, Liveness::Ended)) => continue,
                Some((author, Liveness::Alive | Liveness::Silent)) => author,
                Some((_, Liveness::Dead)) | None => return Ok(opened),
            };
            drop(opened);
            if author.is_running().is_some() && is_finishing(&author.info) {
                if !std::mem::replace(&mut is_announced, true) {
                    self.observer.hear(News::WaitsForKilledRun);
                }
            } else if start.elapsed() >= patience {
                let (who, since) = (&author.info.who, &author.info.created);
                let detail = format!("{who} has been applying changes to {place} since {since}.");
                let detail = detail.replace(char::is_control, " ");
                let error = Diagnostic::error("Another run is changing the state", detail);
                return Err(error.hint("Wait for that run to end, as -lock-timeout=10m would."));
            }
            self.interrupts.unless_raised(pause(start)).await?;
        }
    }

    /// The run that had not ended when its journal was read, and what has become of it.
    async fn author_of(
        &self,
        place: &Place,
        watcher: Watcher,
        unfinished: Option<&Unfinished>,
    ) -> Result<Option<(Author, Liveness)>, Diagnostic> {
        let Some(unfinished) = unfinished else {
            return Ok(None);
        };
        // Reading through the run's own storage would let it overwrite what is newer.
        let other = self.peek(place);
        let waiting = || self.observer.hear(News::WatchesJournal);
        let liveness = unfinished.liveness(&*other.storage, watcher, waiting);
        let liveness = self.interrupts.unless_raised(liveness).await?;
        let liveness = liveness.map_err(|error| unreadable(&other, &error))?;
        Ok(Some((unfinished.author.clone(), liveness)))
    }
}
