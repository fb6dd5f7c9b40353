//! The engine against an in-process provider, on a paused clock.

mod club;
mod doubts;
mod errors;
mod final_plans;
mod lifecycle;
mod ordering;
mod ownership;
mod toy;
mod world;
