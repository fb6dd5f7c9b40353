//! Settles doubtful results. Never names a resource type.

pub mod recipe;
