//! Runs `firma-run`, as the program does, against a simulated cloud and disk, on a
//! virtual clock, and holds every run to the invariants of `docs/convergence.md`.
//!
//! A seed decides everything, so a failure replays. This crate is never shipped, and the crates
//! that are know nothing of it. `docs/simulation.md` describes it.

mod blueprint;
mod cloud;
mod command;
mod dice;
mod disk;
mod life;
mod machine;
mod referee;
mod report;
mod sabotage;
mod simulation;
mod user;
mod weather;
mod world;

pub use disk::{CrashPoint, Landing};
pub use report::{Doubt, Excuse, Invariant, Outcome, Report, Violation};
pub use sabotage::Sabotage;
pub use simulation::Simulation;
