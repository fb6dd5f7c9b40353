//! What convergence tells while it waits and repairs. A notice holds no attribute values.

use std::time::Duration;

use derive_more::Display;
use firma_config::address::{ConfigResource, ResourceInstance};

/// News of a call that is under way. Each `Waiting` is followed by one `Settled` or `GaveUp`.
#[derive(Clone, Debug, PartialEq)]
pub enum Notice {
    /// An answer was doubtful, and firma starts to wait.
    Waiting {
        /// What was seen.
        cause: Cause,
        /// How long it may wait.
        budget: Duration,
    },
    /// Follows a `Waiting` that is for the values of some attributes, and not for a whole object.
    Awaited {
        /// Their names.
        attributes: Vec<String>,
    },
    /// The wait is over, and the call goes on as if nothing had been wrong.
    Settled {
        /// What was seen.
        cause: Cause,
        /// What settled it.
        repair: Repair,
        /// How many times firma read the object, or sent the write again.
        attempts: u32,
        /// How long it took.
        waited: Duration,
    },
    /// Waiting did not help. After a stale refresh the object counts as deleted; otherwise an
    /// error follows.
    GaveUp {
        /// What was seen.
        cause: Cause,
        /// How many times firma read the object, or sent the write again.
        attempts: u32,
        /// How long it took.
        waited: Duration,
    },
    /// The plan made during apply differs from the approved one, but only in empty against absent
    /// values or in what the provider computes. The write goes ahead.
    Tolerated {
        /// The names of the attributes that differ.
        attributes: Vec<String>,
    },
    /// A write or a deletion leaves members of a collection in place for other blocks.
    Kept {
        /// How many.
        members: usize,
        /// The first of those blocks.
        claimant: ResourceInstance,
    },
    /// What the apply has learnt makes it depart from its plan.
    Revised(Revision),
}

/// How an apply departs from its plan. Displays as the name by which programs know it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display)]
#[display(rename_all = "snake_case")]
pub enum Revision {
    /// The values that forced a replacement have come out the same, so the object stays.
    Kept,
    /// The old object is in use until its successor exists, so that is created first.
    CreatesFirst,
    /// A deletion has taken the object along or changed it, so another round restores it.
    Undone,
}

/// Why an answer is not taken at its word. Displays as the name by which programs know it.
#[derive(Clone, Debug, PartialEq, Display)]
#[display(rename_all = "snake_case")]
pub enum Cause {
    /// A write returned no object and no error.
    LostWrite,
    /// A write was made, and the provider's read after it missed the object.
    FailedReadBack,
    /// A write was sent, and its answer did not arrive.
    Unanswered,
    /// A create failed after the cloud had accepted a write, and returned no object.
    FailedCreate,
    /// An earlier run left a write unsettled.
    EarlierRun,
    /// A write was refused for lack of this dependency, which was written just now.
    #[display("dependency_not_visible")]
    DependencyNotVisible(ConfigResource),
    /// A data source missed an object of this resource, which was written just now.
    #[display("lookup_missed")]
    LookupMissed(ConfigResource),
    /// The result of a write is not what was planned.
    ResultDiffers,
    /// A refresh missed an object that was written minutes ago.
    StaleRefresh,
    /// An object has counted as gone since shortly after a write, and may only be late.
    PresumedGone,
    /// A delete was refused because the object is in use.
    DeleteBlocked,
    /// A write was refused because another was changing the same thing.
    Conflict,
}

/// What settled a doubtful answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Repair {
    /// A read found the object as planned.
    Confirmed(IdSource),
    /// A read found the object, and an update in place brought it to the approved values.
    Updated(IdSource),
    /// The refused write was sent again, and accepted.
    SentAgain,
    /// The create is one that cannot make a second object, and was sent again. That of an earlier
    /// run is planned again.
    Repeated,
    /// A delete, or the create of an earlier run, turned out to have left nothing behind.
    Absent,
}

/// Where the id of a confirmed object came from. Displays as the name by which programs know it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display)]
#[display(rename_all = "snake_case")]
pub enum IdSource {
    /// The provider's answer, or the state.
    Provider,
    /// The plan, which had the id or the resource identity.
    Plan,
    /// A recipe's template.
    Template,
    /// A data source.
    DataSource,
    /// The provider's log.
    Log,
    /// The cloud's logged answer to the create.
    Answer,
    /// A listing, against the one before the create.
    Listing,
    /// One of the resource's arguments.
    Argument,
    /// An import.
    Import,
    /// A read that finds the object by its arguments.
    Read,
    /// The user, through `firma journal`.
    User,
}
