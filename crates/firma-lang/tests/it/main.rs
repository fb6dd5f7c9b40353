//! Tests of the language, most of them against what Terraform was recorded to do.
#![allow(clippy::disallowed_methods, reason = "tests find the lab")]

mod cost;
mod decoding;
mod functions;
mod inputs;
mod messages;
mod notation;
mod recorded;
