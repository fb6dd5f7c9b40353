//! What a team wants to know of a folder before it switches to firma.
//!
//! It writes only in a temporary stand-in of the folder, takes no lock, sends no write to a
//! provider, and never prints.

mod differences;
mod examination;
mod findings;
mod peer;
mod races;
mod report;
mod setup;
mod shadow;
mod sleeps;

pub use examination::Examination;
pub use report::{Reporter, Verdict, count};
