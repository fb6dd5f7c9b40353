//! Tests of firma-config through its public interface.

mod addresses;
mod cases;
mod disk;
mod inputs;
mod references;
mod versions;

use firma_config::{Config, Snapshot};

/// Loads files that have no errors.
fn config(files: &[(&str, &str)]) -> Config {
    Snapshot::from_iter(files.iter().copied()).load().unwrap()
}
