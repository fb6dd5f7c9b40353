//! Plans again what an apply wrote, until it has settled.

use std::time::Duration;

use firma_engine::{Engine, Plan};
use firma_state::State;
use firma_syntax::Diagnostics;
use tokio::time::{Instant, sleep};

use crate::observer::{News, Observer};
use crate::settings::Settings;

/// For how long a difference may be due to a stale read.
const PATIENCE: Duration = Duration::from_secs(15);
const FIRST_PAUSE: Duration = Duration::from_secs(1);

pub(crate) struct Verification<'a> {
    pub(crate) engine: &'a Engine,
    pub(crate) settings: &'a Settings,
    pub(crate) observer: &'a dyn Observer,
}

impl Verification<'_> {
    /// `state` is what applying `plan` led to.
    pub(crate) async fn run(
        &self,
        plan: &Plan,
        state: &State,
        diagnostics: &mut Diagnostics,
    ) -> Option<()> {
        let (engine, settings) = (self.engine, self.settings);
        let deadline = Instant::now() + settings.converge_timeout.unwrap_or(PATIENCE);
        let mut pause = FIRST_PAUSE;
        while let Some(leftover) = engine.verify(plan, state, diagnostics).await {
            let left = deadline.saturating_duration_since(Instant::now());
            if left.is_zero() {
                let schemas = engine.schemas(state, diagnostics).await;
                (self.observer).hear(News::StillDiffers(&leftover.plan, &schemas));
                diagnostics.extend(leftover.errors);
                return None;
            }
            self.observer.hear(News::ReadsAgain);
            let waiting = settings.interrupts.unless_raised(sleep(pause.min(left)));
            diagnostics.take(waiting.await)?;
            pause *= 3;
        }
        Some(())
    }
}
