//! What all providers of one run share.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::{Duration, SystemTime};

use async_trait::async_trait;
use firma_config::Version;
use firma_config::address::ProviderSource;
use firma_journal::{Journal, Timestamp};
use firma_provider::{Factory, Provider};
use firma_syntax::Diagnostics;
use tokio::time::Instant;

use crate::activity::Activity;
use crate::ownership::Ownership;
use crate::recipe::Recipes;
use crate::search::Siblings;
use crate::wrapper::Converging;

/// For how long after a write reads may still miss it.
pub(crate) const RECENT: Duration = Duration::from_secs(600);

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

/// A factory whose providers journal their writes and settle doubtful answers.
///
/// The caller stores each changed instance with [`Journal::record`], which closes its intents.
pub struct Convergence(Rc<Run>);

pub(crate) struct Run {
    pub(crate) factory: Rc<dyn Factory>,
    pub(crate) journal: Rc<Journal>,
    pub(crate) recipes: Rc<Recipes>,
    pub(crate) settings: Settings,
    pub(crate) activity: Activity,
    pub(crate) siblings: Siblings,
    started: Instant,
    random: RefCell<fastrand::Rng>,
}

impl Convergence {
    /// Wraps the providers that `factory` makes.
    pub fn new(
        factory: Rc<dyn Factory>,
        journal: Rc<Journal>,
        recipes: impl Into<Rc<Recipes>>,
        settings: Settings,
    ) -> Self {
        let now = Timestamp::from(settings.now);
        let mut recent = journal.recent_writes();
        recent.retain(|(_, time)| now.since(*time) < RECENT);
        Self(Rc::new(Run {
            activity: Activity::after(recent.into_iter().map(|(address, _)| address).collect()),
            siblings: Siblings::default(),
            started: Instant::now(),
            random: RefCell::new(fastrand::Rng::with_seed(settings.seed)),
            factory,
            journal,
            recipes: recipes.into(),
            settings,
        }))
    }

    /// What its recipes say of blocks that overlap, for the engine.
    pub fn ownership(&self) -> Ownership {
        Ownership::new(&self.0.recipes, self.0.settings.versions.clone())
    }
}

#[async_trait(?Send)]
impl Factory for Convergence {
    async fn start(&self, source: &ProviderSource) -> Result<Rc<dyn Provider>, Diagnostics> {
        let inner = self.0.factory.start(source).await?;
        Ok(Rc::new(Converging::new(self.0.clone(), source, inner)))
    }
}

impl Run {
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
