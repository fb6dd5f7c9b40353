//! Users' stories, told with the real program.

mod command_line;
mod journal;
mod project;
mod saved_plans;
mod state_keeping;
mod stopping;
mod variables;
mod verifying;
mod workflow;
