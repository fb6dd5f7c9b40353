//! Ctrl-C and SIGTERM, and the stages by which they stop a run.
//!
//! The first signal lets calls under way finish, the second has the providers cut them short, and
//! the third abandons them. SIGTERM announces a kill, so after it the stages follow by the clock.
//!
//! The death of the [front](crate::front) counts as the first signal, and the end of a time limit
//! from then on as the second.

use std::future::pending;
use std::io::{self, PipeReader};
use std::time::{Duration, Instant};

use firma_engine::Interrupt;
use firma_run::Interrupts;
use firma_syntax::Diagnostic;
use libc::{SIGINT, SIGTERM, c_int};
use tokio::io::AsyncReadExt;
use tokio::net::unix::pipe;
use tokio::runtime::{Builder, Runtime};
use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio::time::sleep;

/// How long calls under way may take once the front has died, unless the user says otherwise.
pub(crate) const FINISH_TIMEOUT: Duration = Duration::from_secs(5 * 60);

/// The time from SIGTERM to the kill, unless the user says otherwise. It is what Docker gives.
pub(crate) const STOP_TIMEOUT: Duration = Duration::from_secs(10);

/// The end of that time is for saving the state and releasing the lock. As long a time before it
/// is for the providers' answers.
const SAVING: Duration = Duration::from_secs(3);

/// How long providers may take to answer once they have been asked to stop.
const ANSWERING: Duration = STOP_TIMEOUT.saturating_sub(SAVING);

/// How long a run that has abandoned its calls may take to end, if nobody hurries it.
const LAST_WORDS: Duration = Duration::from_secs(10);

/// A signal this soon after another is the same one: `timeout`, for one, sends it both to its
/// child and to the process group.
const ECHO: Duration = Duration::from_millis(50);

/// How a run is told to stop.
#[derive(Clone, Default)]
pub(crate) struct Stops {
    /// Start nothing new.
    pub(crate) graceful: Interrupt,
    /// Have the calls under way cut short, and keep their answers.
    pub(crate) cancelled: Interrupt,
    /// The same, for work that must leave time to clean up after it. It comes sooner after SIGTERM.
    pub(crate) hurried: Interrupt,
    /// The same, for that clean-up. The clock after SIGTERM does not raise it.
    pub(crate) insisted: Interrupt,
    /// Wait for nothing.
    pub(crate) forced: Interrupt,
    /// The front has died. This is raised before the stops that it causes.
    orphaned: Interrupt,
    /// SIGTERM has come. This is raised before the stops that it causes.
    terminated: Interrupt,
}

impl Stops {
    /// The stages as a run heeds them.
    pub(crate) fn of_run(&self) -> Interrupts {
        Interrupts {
            graceful: self.graceful.clone(),
            cancelled: self.cancelled.clone(),
            forced: self.forced.clone(),
        }
    }

    /// The second signal.
    fn insist(&self) {
        self.hurried.raise();
        self.cancelled.raise();
        self.insisted.raise();
    }

    /// What to say at the graceful stop.
    pub(crate) fn announcement(&self) -> &'static str {
        if self.orphaned.is_raised() {
            "\nThe command was killed. Finishing the calls under way.\n\n"
        } else if self.terminated.is_raised() {
            "\nInterrupt received.\nWaiting for the calls under way while there is time.\n\n"
        } else {
            "\nInterrupt received.\nWaiting for the calls under way. Interrupt again to stop them.\n\n"
        }
    }

    /// What to say when the calls are cancelled.
    pub(crate) fn cancellation(&self) -> &'static str {
        "\nAsking the providers to stop. What they answer is saved.\n\n"
    }

    /// The error of a run that was forced to stop.
    pub(crate) fn abandonment(&self) -> Diagnostic {
        let summary = match self.orphaned.is_raised() {
            true => "Gave up waiting after the command was killed",
            false => "Gave up waiting for the providers to stop",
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
    stop_timeout: Duration,
}

impl Listener {
    pub(crate) fn new(front: Option<Front>, stop_timeout: Duration) -> io::Result<Self> {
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
            stop_timeout,
        })
    }

    /// Turns signals into `stops` until the run has `ended`, and says whether it has.
    ///
    /// A run that is stuck in a computation or a write to a full pipe cannot heed them. The caller
    /// then exits without it: the journal has its results, and the system frees its lock.
    pub(crate) fn relay(self, stops: &Stops, ended: impl Future) -> bool {
        let third_signal = async {
            tokio::select! {
                () = hear_signals(self.signals, stops) => {}
                () = hear_front(self.front, stops) => {}
            }
            sleep(SAVING).await;
        };
        let last_words = async {
            tokio::select! {
                () = await_answers(stops) => {}
                () = count_down(stops, self.stop_timeout) => {}
            }
            stops.forced.raise();
            sleep(LAST_WORDS).await;
        };
        self.runtime.block_on(async {
            tokio::select! {
                biased;
                _ = ended => true,
                () = third_signal => false,
                () = last_words => false,
            }
        })
    }
}

/// Returns when the providers have had their time to answer.
async fn await_answers(stops: &Stops) {
    stops.cancelled.raised().await;
    sleep(ANSWERING).await;
}

/// Returns when, after SIGTERM, only the time to save is left. Calls are not cancelled at once:
/// most end by themselves, and one that is cut off before the cloud has answered is in doubt.
async fn count_down(stops: &Stops, limit: Duration) {
    let share = SAVING.min(limit / 3);
    stops.terminated.raised().await;
    sleep(limit / 5).await;
    stops.hurried.raise();
    sleep(limit - limit / 5 - 2 * share).await;
    stops.cancelled.raise();
    sleep(share).await;
}

/// Returns at the third signal to this process.
async fn hear_signals([mut interrupt, mut terminate]: [Signal; 2], stops: &Stops) {
    let mut count = Count::default();
    while count.signals < 3 {
        tokio::select! {
            _ = interrupt.recv() => count.add(SIGINT, stops),
            _ = terminate.recv() => count.add(SIGTERM, stops),
        }
    }
}

/// Returns at the third signal to the front. These are counted apart from the run's own, since
/// whoever signals every process of a name or of a service means it once.
async fn hear_front(front: Option<(pipe::Receiver, Duration)>, stops: &Stops) {
    if let Some((mut pipe, finish_timeout)) = front {
        let mut count = Count::default();
        while let Ok(signal) = pipe.read_u8().await {
            count.add(signal.into(), stops);
            if count.signals == 3 {
                return;
            }
        }
        stops.orphaned.raise();
        stops.graceful.raise();
        sleep(finish_timeout).await;
        stops.insist();
    }
    pending().await
}

#[derive(Default)]
struct Count {
    signals: u32,
    last: Option<Instant>,
}

impl Count {
    fn add(&mut self, signal: c_int, stops: &Stops) {
        if signal == SIGTERM {
            stops.terminated.raise();
        }
        if self.last.is_some_and(|last| last.elapsed() < ECHO) {
            return;
        }
        self.last = Some(Instant::now());
        self.signals += 1;
        match self.signals {
            1 => stops.graceful.raise(),
            2 => stops.insist(),
            _ => stops.forced.raise(),
        }
    }
}
