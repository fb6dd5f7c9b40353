//! Ctrl-C and SIGTERM. The first lets calls under way finish; the second abandons them.
//!
//! The death of the [front](crate::front) counts as the first, and the end of a time limit from
//! then on as the second.

use std::future::pending;
use std::io::{self, PipeReader};
use std::time::{Duration, Instant};

use firma_engine::Interrupt;
use firma_syntax::Diagnostic;
use tokio::io::AsyncReadExt;
use tokio::net::unix::pipe;
use tokio::runtime::{Builder, Runtime};
use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio::time::sleep;

/// How long calls under way may take once the front has died, unless the user says otherwise.
pub(crate) const FINISH_TIMEOUT: Duration = Duration::from_secs(5 * 60);

/// How long a run may take, after the second signal, to save its state and end its providers.
const LAST_WORDS: Duration = Duration::from_secs(10);

/// A signal this soon after another is the same one: `timeout`, for one, sends it both to its
/// child and to the process group.
const ECHO: Duration = Duration::from_millis(50);

/// How a run is told to stop.
#[derive(Clone, Default)]
pub(crate) struct Stops {
    /// Start nothing new.
    pub(crate) graceful: Interrupt,
    /// Wait for nothing.
    pub(crate) forced: Interrupt,
    /// The front has died. This is raised before the stops that it causes.
    orphaned: Interrupt,
}

impl Stops {
    /// What to say at the graceful stop.
    pub(crate) fn announcement(&self) -> &'static str {
        if self.orphaned.is_raised() {
            return "\nThe command was killed. Finishing the calls under way.\n\n";
        }
        "\nInterrupt received.\nWaiting for the calls under way. Interrupt again to abandon them.\n\n"
    }

    /// The error of a run that was forced to stop.
    pub(crate) fn abandonment(&self) -> Diagnostic {
        let summary = match self.orphaned.is_raised() {
            true => "Gave up waiting after the command was killed",
            false => "Two interrupts received",
        };
        Diagnostic::error(
            summary,
            "The calls under way were abandoned. Finished changes are kept.",
        )
    }
}

/// A run's tie to its front.
pub(crate) struct Front {
    pub(crate) pipe: PipeReader,
    pub(crate) finish_timeout: Duration,
}

/// While one exists, the signals no longer end the program.
pub(crate) struct Listener {
    runtime: Runtime,
    signals: [Signal; 2],
    front: Option<(pipe::Receiver, Duration)>,
}

impl Listener {
    pub(crate) fn new(front: Option<Front>) -> io::Result<Self> {
        let runtime = Builder::new_current_thread().enable_all().build()?;
        let inside = runtime.enter();
        let signals = [
            signal(SignalKind::interrupt())?,
            signal(SignalKind::terminate())?,
        ];
        let front = match front {
            Some(it) => Some((
                pipe::Receiver::from_owned_fd(it.pipe.into())?,
                it.finish_timeout,
            )),
            None => None,
        };
        drop(inside);
        Ok(Self {
            runtime,
            signals,
            front,
        })
    }

    /// Turns signals into `stops` until the run has `ended`, and says whether it has.
    ///
    /// A run that is stuck in a computation or a write to a full pipe cannot heed them. The caller
    /// then exits without it: the journal has its results, and the system frees its lock.
    pub(crate) fn relay(self, stops: &Stops, ended: impl Future) -> bool {
        let last_words = async {
            stops.forced.raised().await;
            sleep(LAST_WORDS).await;
        };
        self.runtime.block_on(async {
            tokio::select! {
                biased;
                _ = ended => true,
                () = hear_signals(self.signals, stops) => false,
                () = hear_front(self.front, stops) => false,
                () = last_words => false,
            }
        })
    }
}

/// Returns at the third signal to this process.
async fn hear_signals([mut interrupt, mut terminate]: [Signal; 2], stops: &Stops) {
    let mut count = Count::default();
    while count.signals < 3 {
        tokio::select! {
            _ = interrupt.recv() => count.add(stops),
            _ = terminate.recv() => count.add(stops),
        }
    }
}

/// Returns at the third signal to the front. These are counted apart from the run's own, since
/// whoever signals every process of a name or of a service means it once.
async fn hear_front(front: Option<(pipe::Receiver, Duration)>, stops: &Stops) {
    if let Some((mut pipe, finish_timeout)) = front {
        let mut count = Count::default();
        while pipe.read_u8().await.is_ok() {
            count.add(stops);
            if count.signals == 3 {
                return;
            }
        }
        stops.orphaned.raise();
        stops.graceful.raise();
        sleep(finish_timeout).await;
        stops.forced.raise();
    }
    pending().await
}

#[derive(Default)]
struct Count {
    signals: u32,
    last: Option<Instant>,
}

impl Count {
    fn add(&mut self, stops: &Stops) {
        if self.last.is_some_and(|last| last.elapsed() < ECHO) {
            return;
        }
        self.last = Some(Instant::now());
        self.signals += 1;
        match self.signals {
            1 => stops.graceful.raise(),
            _ => stops.forced.raise(),
        }
    }
}
