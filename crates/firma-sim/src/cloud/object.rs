//! An object as it truly is.

use tokio::time::Instant;

use super::{Fields, Kind};
use crate::dice::Dice;

#[derive(Clone)]
pub(crate) struct Remote {
    pub(crate) kind: Kind,
    pub(crate) fields: Fields,
    /// What it had before someone else changed it, if someone has.
    pub(crate) unchanged: Option<Fields>,
    /// The instance that it was created for; none if it is foreign.
    pub(crate) owner: Option<String>,
    pub(crate) born: Instant,
    /// Only the answer to its create has it. No other object has the same.
    pub(crate) secret: String,
    /// Whether a later step of its create is still to be made, of which no read tells.
    pub(crate) lacks_step: bool,
    pub(crate) rollout: Rollout,
    /// Whether the last read of it missed.
    pub(crate) is_hidden: bool,
    /// Whether reads have missed it for so long that firma may go on without it.
    pub(crate) is_late: bool,
}

/// The work that the cloud does after it has accepted a write. For most types there is none.
#[derive(Clone, Copy)]
pub(crate) struct Rollout {
    /// Differs from that of every other rollout.
    pub(crate) number: u64,
    pub(crate) is_create: bool,
    pub(crate) ends: Instant,
    pub(crate) fails: bool,
    /// Whether a read has found the object with no sign that this is under way or has failed.
    pub(crate) has_looked_ready: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Progress {
    UnderWay,
    Ready,
    Failed,
}

impl Remote {
    /// An object that is whole at once.
    pub(super) fn new(kind: Kind, fields: Fields, owner: Option<String>, dice: &Dice) -> Self {
        let number = dice.number();
        Self {
            kind,
            fields,
            unchanged: None,
            owner,
            born: Instant::now(),
            secret: format!("key-{number:016x}"),
            lacks_step: false,
            rollout: Rollout {
                number,
                is_create: true,
                ends: Instant::now(),
                fails: false,
                has_looked_ready: false,
            },
            is_hidden: false,
            is_late: false,
        }
    }
}

impl Rollout {
    pub(crate) fn progress(&self) -> Progress {
        match (Instant::now() < self.ends, self.fails) {
            (true, _) => Progress::UnderWay,
            (false, true) => Progress::Failed,
            (false, false) => Progress::Ready,
        }
    }
}
