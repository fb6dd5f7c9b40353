//! One thing that a run asked of a provider, and what happened on the way.

use std::time::Duration;

use firma_config::ProvisionerKind;
use firma_config::address::ResourceInstance;
use firma_engine::{Activity, ProvisionerNews, Work};
use firma_provider::{Cause, Notice};
use firma_state::DeposedKey;

use crate::progress;

/// A provider that is configured sooner than this had nothing to do, or next to nothing.
const NOTICEABLE: Duration = Duration::from_millis(100);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Kind {
    Call(Activity),
    Invoke,
    Configure,
    /// Looking into what an earlier run left behind.
    Recover,
}

impl Kind {
    pub(crate) fn verb(self) -> &'static str {
        match self {
            Self::Call(Activity::Refresh) => "refresh",
            Self::Call(Activity::Read) => "read",
            Self::Call(Activity::Create) => "create",
            Self::Call(Activity::Update) => "update",
            Self::Call(Activity::Delete) => "destroy",
            Self::Call(Activity::Open) => "open",
            Self::Call(Activity::Renew) => "renew",
            Self::Call(Activity::Close) => "close",
            Self::Invoke => "invoke",
            Self::Configure => "configure",
            Self::Recover => "recover",
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Outcome {
    Done,
    Failed,
    /// The run stopped waiting for it.
    Abandoned,
}

pub(crate) struct Operation {
    pub(crate) kind: Kind,
    pub(crate) subject: String,
    pub(crate) address: Option<ResourceInstance>,
    pub(crate) deposed: Option<DeposedKey>,
    pub(crate) period: usize,
    /// Its position in the agenda.
    pub(crate) step: Option<usize>,
    /// Since when it waited only for a slot.
    pub(crate) queued: Duration,
    pub(crate) start: Duration,
    /// These two mean nothing while it runs.
    pub(crate) end: Duration,
    pub(crate) outcome: Outcome,
    pub(crate) episodes: Vec<Episode>,
}

/// A part of an operation.
pub(crate) struct Episode {
    pub(crate) what: Happening,
    pub(crate) start: Duration,
    pub(crate) end: Duration,
    /// None while it lasts.
    pub(crate) outcome: Option<Outcome>,
}

pub(crate) enum Happening {
    Wait {
        cause: Cause,
        /// Those whose values it is for, if it is not for a whole object.
        attributes: Vec<String>,
        budget: Option<Duration>,
        /// The `Settled` or `GaveUp` that ended it.
        result: Option<Notice>,
    },
    Provisioner(ProvisionerKind),
    /// A notice that takes no time.
    Remark(Notice),
}

impl Operation {
    fn new(kind: Kind, subject: String, now: Duration) -> Self {
        Self {
            kind,
            subject,
            address: None,
            deposed: None,
            period: 0,
            step: None,
            queued: now,
            start: now,
            end: now,
            outcome: Outcome::Done,
            episodes: Vec::new(),
        }
    }

    pub(super) fn about(
        kind: Kind,
        address: &ResourceInstance,
        deposed: Option<&DeposedKey>,
        now: Duration,
    ) -> Self {
        Self {
            address: Some(address.clone()),
            deposed: deposed.cloned(),
            ..Self::new(kind, progress::subject(address, deposed), now)
        }
    }

    pub(super) fn of_step(
        position: usize,
        work: &Work,
        queued: Option<Duration>,
        now: Duration,
    ) -> Self {
        let (kind, subject) = Self::describe(work);
        let (address, deposed) = match work {
            Work::Change(_, address, deposed) => (Some(address.clone()), deposed.clone()),
            Work::Invoke(address, _) => (Some(address.clone()), None),
            Work::Configure(_) => (None, None),
        };
        Self {
            address,
            deposed,
            step: Some(position),
            queued: queued.unwrap_or(now),
            ..Self::new(kind, subject, now)
        }
    }

    /// The kind and the subject that `work` has once it runs.
    pub(crate) fn describe(work: &Work) -> (Kind, String) {
        match work {
            Work::Change(activity, address, deposed) => (
                Kind::Call(*activity),
                progress::subject(address, deposed.as_ref()),
            ),
            Work::Invoke(action, None) => (Kind::Invoke, action.to_string()),
            Work::Invoke(action, Some(trigger)) => {
                (Kind::Invoke, format!("{action} (triggered by {trigger})"))
            }
            Work::Configure(provider) => (Kind::Configure, provider.to_string()),
        }
    }

    pub(crate) fn took(&self) -> Duration {
        self.end - self.start
    }

    /// Whether an operation that has ended is worth a line.
    pub(crate) fn is_notable(&self) -> bool {
        self.kind != Kind::Configure || self.outcome != Outcome::Done || self.took() >= NOTICEABLE
    }

    /// The episode that is under way.
    pub(crate) fn episode(&self) -> Option<&Episode> {
        self.episodes.iter().rfind(|it| it.outcome.is_none())
    }

    /// Takes `key` for that of its object, if it is the deletion that ends a replacement.
    pub(super) fn learn(&mut self, key: &DeposedKey) -> bool {
        let lacks_key = self.kind == Kind::Call(Activity::Delete) && self.deposed.is_none();
        if let Some(address) = self.address.as_ref().filter(|_| lacks_key) {
            self.subject = progress::subject(address, Some(key));
            self.deposed = Some(key.clone());
        }
        lacks_key
    }

    pub(super) fn close(&mut self, outcome: Outcome, now: Duration) {
        (self.outcome, self.end) = (outcome, now);
        for episode in self.episodes.iter_mut().filter(|it| it.outcome.is_none()) {
            (episode.outcome, episode.end) = (Some(Outcome::Abandoned), now);
        }
    }

    pub(super) fn notice(&mut self, notice: &Notice, now: Duration) {
        let wait = |cause: &Cause, budget| Happening::Wait {
            cause: cause.clone(),
            attributes: Vec::new(),
            budget,
            result: None,
        };
        let (cause, outcome) = match notice {
            Notice::Waiting { cause, budget } => {
                return self.begin(wait(cause, Some(*budget)), now);
            }
            Notice::Awaited { attributes: names } => {
                let last = self.episodes.last_mut().map(|it| &mut it.what);
                if let Some(Happening::Wait { attributes, .. }) = last {
                    attributes.clone_from(names);
                }
                return;
            }
            Notice::Settled { cause, .. } => (cause, Outcome::Done),
            Notice::GaveUp { cause, .. } => (cause, Outcome::Failed),
            Notice::Tolerated { .. } | Notice::Kept { .. } | Notice::Revised(_) => {
                self.begin(Happening::Remark(notice.clone()), now);
                self.finish(Outcome::Done, now);
                return;
            }
        };
        if self.episode().is_none() {
            self.begin(wait(cause, None), now);
        }
        if let Some(Happening::Wait { result, .. }) = self.finish(outcome, now) {
            *result = Some(notice.clone());
        }
    }

    pub(super) fn provision(
        &mut self,
        kind: ProvisionerKind,
        news: ProvisionerNews<'_>,
        now: Duration,
    ) {
        let outcome = match news {
            ProvisionerNews::Started => return self.begin(Happening::Provisioner(kind), now),
            ProvisionerNews::Output(_) => return,
            ProvisionerNews::Finished => Outcome::Done,
            ProvisionerNews::Failed | ProvisionerNews::Excused => Outcome::Failed,
        };
        self.finish(outcome, now);
    }

    fn begin(&mut self, what: Happening, now: Duration) {
        self.episodes.push(Episode {
            what,
            start: now,
            end: now,
            outcome: None,
        });
    }

    fn finish(&mut self, outcome: Outcome, now: Duration) -> Option<&mut Happening> {
        let episode = self.episodes.iter_mut().rfind(|it| it.outcome.is_none())?;
        (episode.outcome, episode.end) = (Some(outcome), now);
        Some(&mut episode.what)
    }
}
