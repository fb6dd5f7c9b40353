//! Values as the other crates use them, and against Terraform from the lab.
#![allow(clippy::disallowed_methods, reason = "tests find the lab")]

mod codecs;
mod conversion;
mod generate;
mod numbers;
mod oracle;
mod schemas;
mod values;
