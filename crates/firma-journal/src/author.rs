//! The run that is writing a journal, and whether it is still alive.
//!
//! An open intent looks the same whether its run is waiting for the answer or has died. So a run
//! names itself in the header until it ends, and meanwhile leaves a pulse among the recent writes.

use std::os::unix::fs::MetadataExt;
use std::time::{Duration, SystemTime};
use std::{fs, io};

use firma_state::LockInfo;
use futures_util::future::join;
use serde::{Deserialize, Serialize};
use tokio::sync::Notify;
use tokio::time::{Instant, sleep, timeout};

use crate::journal::Writer;
use crate::recent::Recent;
use crate::record::Header;
use crate::{Journal, JournalError, Part, Storage, Timestamp, frame};

/// How often a run shows that it is alive.
pub const PULSE_INTERVAL: Duration = Duration::from_secs(5);
/// A run that is watched for this long and shows nothing is dead.
const SILENCE: Duration = Duration::from_secs(15);
/// A reader does not watch one whose last sign is this old, though its clock may only be off.
const LONG_AGO: Duration = Duration::from_secs(5 * 60);
const POLL_INTERVAL: Duration = Duration::from_secs(1);

/// A run that writes a journal.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Author {
    /// Who it is, and what it does.
    pub info: LockInfo,
    has_lock: bool,
    /// When it last wrote the header.
    signed_at: Timestamp,
    process: Option<Process>,
}

/// Names a process for all time, as its id alone does not. Only Linux tells.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Process {
    /// The same for those who see the same processes under the same ids.
    view: String,
    id: u32,
    start: String,
}

/// A count, and when it was reached.
pub(crate) type Pulse = (u64, Timestamp);

/// A journal whose author had not ended, as it was read.
#[derive(Clone)]
pub struct Unfinished {
    /// The run that wrote it.
    pub author: Author,
    checksum: u32,
    pulse: Option<Pulse>,
}

/// What has become of the author of an [`Unfinished`] journal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Liveness {
    /// It is at work, and the open intents are its own to settle.
    Alive,
    /// It has died, and the journal is as it was read.
    Dead,
    /// It has long shown nothing, and was not watched. That is no ground for writing.
    Silent,
    /// It has ended since, so what was read is out of date.
    Ended,
}

/// The run that asks what has become of an author.
#[derive(Clone, Copy)]
pub struct Watcher {
    /// Whether it holds a lock that keeps other runs from the state.
    pub has_lock: bool,
    /// Whether it is going to write the state or the journal, and so must be sure.
    pub writes: bool,
}

impl Author {
    /// This process, which `has_lock` if a lock keeps other runs from the state.
    pub fn new(info: LockInfo, has_lock: bool) -> Self {
        let id = std::process::id();
        let process = view(&info).zip(start_of(id));
        Self {
            info,
            has_lock,
            signed_at: SystemTime::now().into(),
            process: process.map(|(view, start)| Process { view, id, start }),
        }
    }

    /// This run as it looks from another machine.
    pub fn seen_from_afar(mut self) -> Self {
        self.process = None;
        self
    }

    /// Whether its process runs, if this one can see that.
    pub fn is_running(&self) -> Option<bool> {
        let here = view(&LockInfo::new(&Default::default(), "", String::new()))?;
        let process = self.process.as_ref().filter(|it| it.view == here)?;
        Some(start_of(process.id).as_ref() == Some(&process.start))
    }

    pub(crate) fn signature(&self) -> Self {
        Self {
            signed_at: SystemTime::now().into(),
            ..self.clone()
        }
    }
}

/// The user counts too, since one user's processes may be hidden from another.
fn view(info: &LockInfo) -> Option<String> {
    let boot = fs::read_to_string("/proc/sys/kernel/random/boot_id").ok()?;
    let namespace = fs::read_link("/proc/self/ns/pid").ok()?;
    let own_id = fs::read_link("/proc/self").ok()?;
    (own_id.to_str()? == std::process::id().to_string()).then_some(())?;
    let user = fs::metadata("/proc/self").ok()?.uid();
    let host = info.who.rsplit('@').next()?;
    Some(format!(
        "{host} {} {} {user}",
        boot.trim(),
        namespace.display()
    ))
}

/// When a process started, unless it has ended.
fn start_of(process: u32) -> Option<String> {
    let stat = fs::read_to_string(format!("/proc/{process}/stat")).ok()?;
    // The state and, 19 places on, the time follow the name, which may hold anything.
    let mut fields = stat.rsplit_once(')')?.1.split_whitespace();
    fields.next().filter(|state| !matches!(*state, "Z" | "X"))?;
    fields.nth(18).map(String::from)
}

impl Unfinished {
    /// The journal in `storage`, if it names its author. It may be damaged past its header.
    pub async fn read(storage: &dyn Storage) -> io::Result<Option<Self>> {
        let pulse = Recent::load(storage).await.pulse;
        let log = storage.read(Part::Log).await?;
        Ok(log.and_then(|log| Self::of(&log, pulse)))
    }

    pub(crate) fn of(log: &[u8], pulse: Option<Pulse>) -> Option<Self> {
        Some(Self {
            author: frame::header(log).ok()?.0.author?,
            checksum: crc32fast::hash(log),
            pulse,
        })
    }

    /// Of an author on another machine it can only watch `storage`, and calls `waiting` first.
    pub async fn liveness(
        &self,
        storage: &dyn Storage,
        watcher: Watcher,
        waiting: impl FnOnce(),
    ) -> io::Result<Liveness> {
        let author = &self.author;
        if watcher.has_lock && author.has_lock {
            return Ok(Liveness::Dead);
        }
        let last_sign = (self.pulse).map_or(author.signed_at, |it| it.1.max(author.signed_at));
        let age = Timestamp::from(SystemTime::now()).since(last_sign);
        match author.is_running() {
            Some(true) => return Ok(Liveness::Alive),
            Some(false) => {
                let news = self.news(storage).await?;
                return Ok(news.map_or(Liveness::Dead, |_| Liveness::Ended));
            }
            None if watcher.writes || age < LONG_AGO => waiting(),
            None => return Ok(self.news(storage).await?.unwrap_or(Liveness::Silent)),
        }
        let start = Instant::now();
        while start.elapsed() < SILENCE {
            sleep(POLL_INTERVAL).await;
            if let Some(news) = self.news(storage).await? {
                return Ok(news);
            }
        }
        Ok(Liveness::Dead)
    }

    /// What it means that the journal has changed since it was read, if it has.
    async fn news(&self, storage: &dyn Storage) -> io::Result<Option<Liveness>> {
        let log = storage.read(Part::Log).await?.unwrap_or_default();
        if !is_signed_by(&log, &self.author) {
            return Ok(Some(Liveness::Ended));
        }
        let pulse = Recent::load(storage).await.pulse;
        let has_moved =
            crc32fast::hash(&log) != self.checksum || (pulse.is_some() && pulse != self.pulse);
        Ok(has_moved.then_some(Liveness::Alive))
    }
}

fn is_signed_by(log: &[u8], author: &Author) -> bool {
    let signer = frame::header(log).ok().and_then(|(it, _)| it.author);
    signer.is_some_and(|it| it.info.id == author.info.id)
}

impl Journal {
    /// The journal as it was read, if its author had not ended then.
    pub fn unfinished(&self) -> Option<&Unfinished> {
        self.unfinished.as_ref()
    }

    /// Whether there was a journal to read.
    pub fn was_stored(&self) -> bool {
        self.was_stored
    }

    /// Names `author` in all that is written, until [`Self::sign_off`] or [`Self::finish`]. With no
    /// lock to keep others from a journal that is already there, it is named in that at once.
    pub async fn sign(&self, author: Author) -> Result<(), JournalError> {
        let mut writer = self.writer.lock().await;
        let claims = !author.has_lock && self.was_stored;
        writer.author = Some(author);
        match claims {
            true => self.flush(&mut writer).await,
            false => Ok(()),
        }
    }

    /// Shows that the author is alive, if a stored journal names it. Call it at each
    /// [`PULSE_INTERVAL`].
    pub async fn pulse(&self) -> Result<(), JournalError> {
        let mut writer = self.writer.lock().await;
        if writer.signed.is_none() {
            return Ok(());
        }
        self.ledger.borrow_mut().recent.beat();
        self.write_recent(&mut writer).await
    }

    /// Awaits a `save` of the state, during which [`Self::pulse`] cannot get the writer.
    pub(crate) async fn pulsing<T>(&self, writer: &mut Writer, save: impl Future<Output = T>) -> T {
        if writer.signed.is_none() {
            return save.await;
        }
        let saved = Notify::new();
        let save = async {
            let result = save.await;
            saved.notify_one();
            result
        };
        let pulse = async {
            // The last pulse may be a whole interval old already.
            while timeout(PULSE_INTERVAL / 2, saved.notified()).await.is_err() {
                self.ledger.borrow_mut().recent.beat();
                let line = self.ledger.borrow().recent.clone().into_line();
                if let Ok(Some(line)) = line {
                    // The save does not depend on it.
                    let _ = self.storage.replace_during_save(line).await;
                }
            }
        };
        join(save, pulse).await.0
    }

    /// Takes the author's name out of the stored journal, and leaves all else in it as it is.
    pub async fn sign_off(&self) -> Result<(), JournalError> {
        let mut writer = self.writer.lock().await;
        writer.author = None;
        self.ledger.borrow_mut().recent.end_pulse();
        let Some(author) = writer.signed.take() else {
            return Ok(());
        };
        let log = self.storage.read(Part::Log).await?.unwrap_or_default();
        if is_signed_by(&log, &author) {
            let (header, rest) = frame::header(&log)?;
            let header = frame::header_line(&Header {
                author: None,
                ..header
            })?;
            let unsigned = [&header, rest].concat();
            self.storage.replace(Part::Log, unsigned).await?;
        }
        Ok(())
    }
}
