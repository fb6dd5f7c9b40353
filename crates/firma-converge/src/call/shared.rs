//! What all providers of one run share.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::{Duration, SystemTime};

use firma_config::Version;
use firma_config::address::{ProviderSource, ResourceInstance};
use firma_journal::{Journal, Timestamp};
use firma_provider::Factory;
use firma_value::Value;
use tokio::time::Instant;

use super::activity::Activity;
use super::logged_ids::LoggedIds;
use super::lookups::{Companions, Memo};
use super::sending::Sending;
use crate::recipe::Recipes;

/// For how long after a write reads may still miss it.
pub(crate) const RECENT: Duration = Duration::from_secs(600);

/// The instances whose last write reads may still miss.
pub fn recently_written(
    journal: &Journal,
    now: SystemTime,
) -> impl Iterator<Item = ResourceInstance> + use<> {
    let writes = journal.recent_writes().into_iter();
    writes.filter_map(move |(address, at)| {
        (Timestamp::from(now).since(at) < RECENT).then_some(address)
    })
}

/// How a run converges.
#[derive(Clone, Debug)]
pub struct Settings {
    /// Replaces every budget.
    pub timeout: Option<Duration>,
    /// Decides the jitter of waits.
    pub seed: u64,
    /// The time of day. From here on, only tokio's clock is read.
    pub now: SystemTime,
    /// The version of each provider, by canonical source, to choose its recipes.
    pub versions: BTreeMap<ProviderSource, Version>,
}

pub(crate) struct Shared {
    pub(crate) factory: Rc<dyn Factory>,
    pub(crate) journal: Rc<Journal>,
    pub(crate) recipes: Rc<Recipes>,
    pub(crate) settings: Settings,
    pub(crate) activity: Activity,
    pub(crate) logged_ids: LoggedIds,
    pub(crate) sending: Sending,
    /// The data sources that take no argument, such as that of the account.
    pub(crate) surroundings: Memo<Value>,
    /// The checksums of the objects in each listing before a create.
    pub(crate) listings: Memo<Option<Vec<u32>>>,
    pub(crate) companions: Companions,
    started: Instant,
    random: RefCell<fastrand::Rng>,
}

impl Shared {
    pub(crate) fn new(
        factory: Rc<dyn Factory>,
        journal: Rc<Journal>,
        recipes: Rc<Recipes>,
        settings: Settings,
    ) -> Self {
        Self {
            activity: Activity::after(recently_written(&journal, settings.now).collect()),
            logged_ids: LoggedIds::default(),
            sending: Sending::default(),
            surroundings: Memo::default(),
            listings: Memo::default(),
            companions: Companions::default(),
            started: Instant::now(),
            random: RefCell::new(fastrand::Rng::with_seed(settings.seed)),
            factory,
            journal,
            recipes,
            settings,
        }
    }

    pub(crate) fn now(&self) -> Timestamp {
        (self.settings.now + self.started.elapsed()).into()
    }

    /// `usual`, unless the user has set a timeout.
    pub(crate) fn budget(&self, usual: Duration) -> Duration {
        self.settings.timeout.unwrap_or(usual)
    }

    /// Between half of `delay` and all of it.
    pub(crate) fn jitter(&self, delay: Duration) -> Duration {
        delay.mul_f64(0.5 + self.random.borrow_mut().f64() / 2.0)
    }
}
