//! Tests of the language, most of them against what Terraform was recorded to do.

mod functions;
mod inputs;
mod notation;
mod recorded;
