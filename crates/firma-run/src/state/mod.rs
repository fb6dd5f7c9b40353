//! A state with its journal: opening it under a lock, and what is saved when.

mod cadence;
mod company;
mod duplicates;
mod editing;
mod locking;
mod migration;
mod open;
mod opener;
mod owed;
mod pulse;
mod redirection;
mod repetition;
mod rescue;
mod transfer;
mod unsettled;
mod wording;

pub use editing::Edited;
pub use locking::Locking;
pub(crate) use locking::{APPLYING, PLANNING};
pub use migration::{Migration, Move};
pub use open::OpenState;
pub use opener::Opener;
pub use redirection::Redirection;
pub use unsettled::providers_of;
