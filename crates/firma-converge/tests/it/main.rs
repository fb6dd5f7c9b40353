//! Tests of recipes, and of settling against a scripted provider on a paused clock.
#![allow(clippy::disallowed_methods, reason = "tests find the lab")]

mod adoption;
mod answers;
mod cloud;
mod cloud_errors;
mod conflicts;
mod coverage;
mod cut_offs;
mod data_sources;
mod failed_creates;
mod fates;
mod half_made;
mod lacks;
mod listings;
mod lost_answers;
mod lost_writes;
mod next_run;
mod overlap_schemas;
mod overlaps;
mod pace;
mod presumed;
mod read_backs;
mod recipes;
mod records;
mod refreshes;
mod refusals;
mod repeats;
mod run;
mod schemas;
mod shared_logs;
mod wording;
