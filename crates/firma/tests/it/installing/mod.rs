//! Installing from registries, mirrors and repositories of the tests' own, beside Terraform.

mod accounts;
mod buckets;
mod internet;
mod modules;
mod providers;
mod publishing;
mod s3_backend;
mod settings;
mod team;
