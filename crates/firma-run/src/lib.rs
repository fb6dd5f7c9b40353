//! A run, from opening a project to winding it up: locking, recovery, planning, saved plans,
//! applying and verifying. The command line, `firma test` and the simulation all use it.
//!
//! ```ignore
//! let mut run = project.open(Access::Write, observer).await?;
//! let mut next = Some(run.plan(Goal::default()).await?);
//! while let Some(plan) = next {
//!     run.apply(&plan).await?;
//!     next = run.next_round().await?;
//! }
//! run.close().await
//! ```
//!
//! `examples/embed.rs` is a whole program, which also closes a run that has failed.
//!
//! This crate never prints or asks, and it takes its folder
//! and its variables from an [`Environment`], never from the process.

mod confiding;
mod folder;
mod machine;
mod observer;
mod precious;
mod project;
mod query;
mod request;
mod rounds;
mod run;
mod saved;
mod settings;
mod state;
mod stores;
mod verify;

pub use firma_encryption::{Cipher, Encryption};
pub use firma_engine::{Goal, Refresh};
pub use firma_environment::Environment;
pub use firma_provider::{LOG_TARGET, log_level};
pub use folder::{Folder, MIGRATE_OR_RECONFIGURE, Plugins, WITH_OPTIONS};
pub use machine::{Machine, Providers};
pub use observer::{News, Observer};
pub use precious::Precious;
pub use project::{Project, Source};
pub use request::{Request, RunPlan};
pub use run::Run;
pub use saved::SavedPlan;
pub use settings::{Access, Interrupts, Settings};
pub use state::{Edited, Locking, Migration, Move, OpenState, Opener, Redirection, providers_of};
