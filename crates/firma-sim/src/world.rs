//! All that outlives a run.

use std::cell::{Cell, RefCell};
use std::fmt::{self, Write};
use std::time::{Duration, SystemTime};

use firma_engine::Interrupt;
use tokio::time::{Instant, sleep};

use crate::cloud::Cloud;
use crate::dice::Dice;
use crate::disk::Disk;
use crate::referee::Referee;
use crate::weather::Weather;
use crate::{Sabotage, Simulation};

/// The time of day at which every simulation starts, in seconds since 1970.
const START: u64 = 1_800_000_000;

pub(crate) struct World {
    pub(crate) dice: Dice,
    /// Decides which keys are unknown, and what befalls a run between its rounds.
    pub(crate) round_dice: Dice,
    pub(crate) weather: Cell<Weather>,
    pub(crate) cloud: Cloud,
    pub(crate) disk: Disk,
    pub(crate) referee: Referee,
    pub(crate) sabotage: Option<Sabotage>,
    /// Ends the run under way at once.
    pub(crate) crash: RefCell<Interrupt>,
    started: Instant,
    story: Option<RefCell<String>>,
}

impl World {
    pub(crate) fn new(simulation: &Simulation) -> Self {
        let dice = Dice::new(simulation.seed);
        Self {
            round_dice: Dice::new(!simulation.seed),
            weather: Cell::default(),
            cloud: Cloud::new(&dice),
            disk: Disk::new(simulation.crash),
            referee: Referee::default(),
            sabotage: simulation.sabotage,
            crash: RefCell::default(),
            started: Instant::now(),
            story: simulation.tells_story.then(RefCell::default),
            dice,
        }
    }

    pub(crate) fn time_of_day(&self) -> SystemTime {
        SystemTime::UNIX_EPOCH + Duration::from_secs(START) + self.started.elapsed()
    }

    /// Does `work` as one process, which the disk can end at any of its operations.
    pub(crate) async fn unless_crashed<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        let crash = Interrupt::default();
        self.crash.replace(crash.clone());
        self.disk.begin_run();
        tokio::select! {
            biased;
            () = crash.raised() => None,
            result = work => Some(result),
        }
    }

    /// Time that the cloud or the disk takes, as opposed to time that firma takes.
    pub(crate) async fn take_time(&self, time: Duration) {
        let _activity = Activity::begin(&self.referee);
        sleep(time).await;
    }

    /// Adds to the story, up to the first violation.
    pub(crate) fn tell(&self, what: fmt::Arguments) {
        if let Some(story) = self.story.as_ref().filter(|_| !self.referee.has_failed()) {
            let time = self.started.elapsed().as_secs_f64();
            let what = what.to_string().trim_end().replace('\n', "\n           ");
            writeln!(story.borrow_mut(), "{time:9.3}  {what}").expect("a string takes any text");
        }
    }

    pub(crate) fn take_story(&self) -> String {
        self.story.as_ref().map(RefCell::take).unwrap_or_default()
    }
}

/// Ends also if the call that it stands for is dropped.
struct Activity<'a>(&'a Referee);

impl<'a> Activity<'a> {
    fn begin(referee: &'a Referee) -> Self {
        referee.begin_activity();
        Self(referee)
    }
}

impl Drop for Activity<'_> {
    fn drop(&mut self) {
        self.0.end_activity();
    }
}
