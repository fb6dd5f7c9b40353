//! What a run tells while it works.

use std::path::Path;
use std::rc::Rc;

use firma_backend::Place;
use firma_engine::{Plan, Schemas};
use firma_syntax::Diagnostic;

/// Hears what a run does. It is called on the run's thread, so it must not block.
pub trait Observer {
    /// Who hears of each object. A run asks once, when it opens.
    fn of_objects(&self) -> Rc<dyn firma_engine::Observer> {
        Rc::new(())
    }

    /// Hears of all else.
    fn hear(&self, _news: News<'_>) {}
}

/// Hears nothing.
impl Observer for () {}

/// Something that a person who waits for the run would want to know now.
pub enum News<'a> {
    /// Another run holds the lock, and this one waits.
    WaitsForLock,
    /// The command of another run was killed, and this one waits for that run's last calls.
    WaitsForKilledRun,
    /// It watches a journal to learn whether the run that wrote it is alive.
    WatchesJournal,
    /// A store has a problem that no call can return, as when it cannot release its lock.
    Problem(Diagnostic),
    /// This saved plan still fits the state, and is taken up.
    Resumes(&'a Plan),
    /// Something that was written reads back differently, and is going to be read again.
    ReadsAgain,
    /// It still differs, as this plan shows.
    StillDiffers(&'a Plan, &'a Schemas),
    /// What a migration is about to overwrite in this place has been kept in this file.
    KeptReplaced(&'a Place, &'a Path),
    /// A migration has copied the state in the first place to the second.
    Copied(&'a Place, &'a Place),
}
