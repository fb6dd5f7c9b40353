//! Tests of firma-config through its public interface.

mod addresses;
mod cases;
mod disk;
mod inputs;
mod references;
mod versions;

use firma_config::{Config, Snapshot, load};
use firma_syntax::Diagnostics;

/// Loads files that have no errors.
fn config(files: &[(&str, &str)]) -> Config {
    let mut diagnostics = Diagnostics::new();
    let loaded = load(
        &Snapshot::from_iter(files.iter().copied()),
        &mut diagnostics,
    );
    loaded.unwrap_or_else(|| panic!("{diagnostics}")).config
}
