//! Users' stories, told with the real program.
#![allow(clippy::disallowed_methods, reason = "tests find the lab")]

mod backends;
mod cancelling;
mod command_line;
mod company;
mod doctor;
mod ephemeral;
mod exploring;
mod first_contact;
mod formatting;
mod installing;
mod journal;
mod json;
mod killing;
mod lifecycle;
mod limits;
mod manual;
mod on_a_terminal;
mod over_ssh;
mod project;
mod provisioning;
mod recovery;
mod released;
mod rounds;
mod saved_files;
mod saved_plans;
mod secrets;
mod state_editing;
mod state_keeping;
mod stopping;
mod testing;
mod twins;
mod variables;
mod verifying;
mod workflow;
mod wrappers;
