//! States in memory and on disk, alone and beside Terraform from the lab.
#![allow(clippy::disallowed_methods, reason = "tests find the lab")]

mod beside_terraform;
mod changes;
mod format;
mod local_store;
mod sample;
