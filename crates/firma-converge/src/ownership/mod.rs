//! Blocks that manage the same collection: what the configuration declares, a sibling does not
//! remove, and a member leaves the state only when it has left the cloud or another stored object
//! holds it.
//!
//! A [recipe](OverlapRecipe) says which types take part in a collection. Each instance of such a
//! type is a [`Participant`], whose claims are kept in a [`Ledger`]. [`PlanClaims`] fills the
//! ledger, and tells which part of an object is its block's own. [`ApplyClaims`] tells what a write
//! must carry or spare. Nothing here calls a provider. `docs/ownership.md` states the rules.

mod applying;
mod claim;
mod collection;
mod footprint;
mod handover;
mod kept;
mod ledger;
mod lookup;
mod members;
mod origins;
mod owner;
mod participant;
mod planning;
mod role;
mod shares;
mod sibling;
mod turns;
mod warning;

pub use crate::recipe::overlap::{Class, Field, OverlapRecipe, Side, Source, Writes};
pub use applying::{ApplyClaims, Share, SharedWrite, WriteValues};
pub use claim::{Claim, Claims, Fate, Rank};
pub use collection::CollectionId;
pub use handover::PlannedChange;
pub use ledger::Ledger;
pub use lookup::Ownership;
pub use participant::Participant;
pub use planning::{OwnPart, PlanClaims};
pub use shares::Deletion;
pub use warning::Overlap;
