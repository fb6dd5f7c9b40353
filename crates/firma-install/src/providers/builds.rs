//! Foresees where the choice of a registry stops a run, whatever happens to be installed.

use firma_config::address::ProviderSource;
use firma_syntax::Diagnostics;

use super::Requirements;
use super::pins::Pins;
use super::sources::{Sources, Wanted};
use crate::Locations;
use crate::remote::Remote;

/// The providers that are locked, but not in the build that a fresh checkout would download. They
/// have their [canonical](ProviderSource::canonical) names. No server is asked.
pub fn unlocked_builds(
    locations: &Locations,
    requirements: &Requirements,
) -> Result<Vec<ProviderSource>, Diagnostics> {
    let (remote, pins) = (Remote::new(locations)?, Pins::read(&locations.working_dir)?);
    let sources = Sources::new(&remote, &pins.all, &[])?;
    let mut unlocked = Vec::new();
    for requirement in requirements.iter() {
        let source = &requirement.source;
        let Some(version) = pins.all.version_of(source) else {
            continue;
        };
        let build = sources.registrys_own_build(Wanted {
            source,
            constraints: &requirement.constraints,
            pinned: Some(version),
            platform: &locations.platform,
        });
        if build?.is_some_and(|name| pins.all.lock_at(&name, version).is_none()) {
            unlocked.push(source.canonical());
        }
    }
    Ok(unlocked)
}
