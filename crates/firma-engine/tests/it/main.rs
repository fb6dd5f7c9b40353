//! The engine against an in-process provider, on a paused clock.
#![allow(
    clippy::disallowed_methods,
    reason = "tests take their seeds from a variable"
)]

mod actions;
mod club;
mod doubts;
mod ephemeral;
mod errors;
mod estate;
mod fickle;
mod final_plans;
mod forgetting;
mod handovers;
mod lanes;
mod layers;
mod lifecycle;
mod ordering;
mod ownership;
mod protection;
mod provisioning;
mod queries;
mod refreshing;
mod rounds;
mod shuffles;
mod town;
mod toy;
mod undoing;
mod unkept;
mod world;
