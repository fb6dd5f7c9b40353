//! The tests of `firma-run`.

mod embedding;
mod saved;
