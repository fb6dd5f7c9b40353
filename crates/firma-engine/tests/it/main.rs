//! The engine against an in-process provider, on a paused clock.

mod errors;
mod lifecycle;
mod ordering;
mod toy;
mod world;
