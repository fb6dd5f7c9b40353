//! How a run goes about its work.

use std::num::NonZeroUsize;
use std::rc::Rc;
use std::time::Duration;

use firma_engine::{Interrupt, TestHooks};
use firma_syntax::Diagnostic;

use crate::state::Redirection;

/// What a run may do to the state.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// It only evaluates the configuration against it, with no lock and no recovery.
    Look,
    /// It plans, and can save the plan. It stores only what it learns of earlier writes.
    Plan,
    /// It plans and applies.
    Write,
}

/// The choices of a run. The default ones are those of the command line.
#[derive(Clone)]
pub struct Settings {
    /// The most calls to providers that may be under way at once. With none it is ten, and more
    /// for a provider whose recipe allows that.
    pub parallelism: Option<NonZeroUsize>,
    /// Whether a provider's doubtful answers are settled.
    pub converges: bool,
    /// How long each wait for that may take, in place of the time for its kind.
    pub converge_timeout: Option<Duration>,
    /// Whether convergence minds blocks that manage one collection. Mocks have none in common.
    pub minds_ownership: bool,
    /// How long to wait for the state's lock. With none, the state is not locked.
    pub lock: Option<Duration>,
    /// What the lock tells others that this run does, if that is neither a plan nor an apply.
    pub lock_label: Option<&'static str>,
    /// Where a local state is written.
    pub redirection: Redirection,
    /// What stops the run.
    pub interrupts: Interrupts,
    /// Whether values are kept for [`Run::inspection`](crate::Run::inspection).
    pub keeps_values: bool,
    /// Lets a test take part.
    pub test: Option<Rc<dyn TestHooks>>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            parallelism: None,
            converges: true,
            converge_timeout: None,
            minds_ownership: true,
            lock: Some(Duration::ZERO),
            lock_label: None,
            redirection: Redirection::default(),
            interrupts: Interrupts::default(),
            keeps_values: false,
            test: None,
        }
    }
}

/// The stages by which a run is stopped. Raise them in this order, from any thread.
#[derive(Clone, Default)]
pub struct Interrupts {
    /// Nothing new starts.
    pub graceful: Interrupt,
    /// Providers cut their calls short, and their answers are kept.
    pub cancelled: Interrupt,
    /// Closing hardly waits for providers. The caller drops the call that is under way.
    pub forced: Interrupt,
}

impl Interrupts {
    /// The result of a wait, unless the run is stopped first.
    pub async fn unless_raised<T>(&self, wait: impl Future<Output = T>) -> Result<T, Diagnostic> {
        tokio::select! {
            biased;
            () = self.graceful.raised() => {
                Err(Diagnostic::error("Interrupted", "Nothing was changed."))
            }
            result = wait => Ok(result),
        }
    }
}
