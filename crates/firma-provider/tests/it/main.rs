//! Providers as the engine uses them. The plugins are real ones, from the lab.
#![allow(clippy::disallowed_methods, reason = "tests find the lab")]

mod aws;
mod builtin;
mod cache;
mod calls;
mod contract;
mod failures;
mod lab;
mod lifetime;
mod protocol;
mod restarts;
mod schemas;
mod server;
mod standalone;
mod steps;
