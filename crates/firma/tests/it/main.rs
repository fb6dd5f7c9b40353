//! Users' stories, told with the real program.

mod backends;
mod command_line;
mod ephemeral;
mod exploring;
mod formatting;
mod installing;
mod journal;
mod json;
mod killing;
mod limits;
mod lifecycle;
mod on_a_terminal;
mod over_ssh;
mod project;
mod provisioning;
mod recovery;
mod saved_files;
mod saved_plans;
mod state_editing;
mod state_keeping;
mod stopping;
mod twins;
mod variables;
mod verifying;
mod workflow;
