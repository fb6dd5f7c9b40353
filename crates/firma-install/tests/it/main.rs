//! `init` and the commands after it, on mirrors of made-up providers and beside Terraform.

mod choosing;
mod configuration;
mod digests;
mod locking;
mod modules;
mod packages;
mod peers;
mod site;
