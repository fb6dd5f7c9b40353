//! Ctrl-C and SIGTERM. The first lets calls under way finish; the second abandons them.

use std::io;
use std::time::{Duration, Instant};

use firma_engine::Interrupt;
use tokio::runtime::{Builder, Runtime};
use tokio::signal::unix::{Signal, SignalKind, signal};

/// How long a run may take, after the second signal, to save its state and end its providers.
const LAST_WORDS: Duration = Duration::from_secs(10);

/// A signal this soon after the first is the same one: `timeout`, for one, sends it both to its
/// child and to the process group.
const ECHO: Duration = Duration::from_millis(50);

/// How a run is told to stop.
#[derive(Clone, Default)]
pub(crate) struct Stops {
    /// Start nothing new.
    pub(crate) graceful: Interrupt,
    /// Wait for nothing.
    pub(crate) forced: Interrupt,
}

/// While one exists, the signals no longer end the program.
pub(crate) struct Listener {
    runtime: Runtime,
    signals: [Signal; 2],
}

impl Listener {
    pub(crate) fn new() -> io::Result<Self> {
        let runtime = Builder::new_current_thread().enable_all().build()?;
        let signals = {
            let _inside = runtime.enter();
            [
                signal(SignalKind::interrupt())?,
                signal(SignalKind::terminate())?,
            ]
        };
        Ok(Self { runtime, signals })
    }

    /// Turns signals into `stops` until the run has `ended`, and says whether it has.
    ///
    /// A run that is stuck in a computation or a write to a full pipe cannot heed them. The caller
    /// then exits without it: the journal has its results, and the system frees its lock.
    pub(crate) fn relay(mut self, stops: &Stops, ended: impl Future) -> bool {
        let escalate = async {
            next(&mut self.signals).await;
            let first = Instant::now();
            stops.graceful.raise();
            next(&mut self.signals).await;
            while first.elapsed() < ECHO {
                next(&mut self.signals).await;
            }
            stops.forced.raise();
            let _ = tokio::time::timeout(LAST_WORDS, next(&mut self.signals)).await;
        };
        self.runtime.block_on(async {
            tokio::select! {
                _ = ended => true,
                () = escalate => false,
            }
        })
    }
}

async fn next([interrupt, terminate]: &mut [Signal; 2]) {
    tokio::select! {
        _ = interrupt.recv() => {}
        _ = terminate.recv() => {}
    }
}
