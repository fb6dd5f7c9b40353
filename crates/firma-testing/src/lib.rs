//! Runs test files: their `run` blocks, their mocks, and the clean-up after them.
//!
//! It prints nothing, and never forgets an object that it could not destroy.

mod assertion;
mod failures;
mod file;
mod mocking;
mod outside;
mod remains;
mod report;
mod scope;
mod stand_in;
mod step;
mod teardown;

pub use file::{Audience, Runner};
pub use outside::Outside;
pub use report::{FileReport, Left, News, RunReport, Seen, Status, Tally};
