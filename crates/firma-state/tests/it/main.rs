//! States in memory and on disk, alone and beside Terraform from the lab.

mod beside_terraform;
mod changes;
mod format;
mod local_store;
mod sample;
