//! The engine against an in-process provider, on a paused clock.

mod actions;
mod club;
mod doubts;
mod ephemeral;
mod errors;
mod final_plans;
mod lifecycle;
mod ordering;
mod ownership;
mod provisioning;
mod toy;
mod world;
