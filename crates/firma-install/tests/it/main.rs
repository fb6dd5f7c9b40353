//! `init` and the commands after it, on mirrors of made-up providers and beside Terraform.
#![allow(clippy::disallowed_methods, reason = "tests find the lab")]

mod choosing;
mod configuration;
mod digests;
mod locking;
mod modules;
mod packages;
mod peers;
mod site;
