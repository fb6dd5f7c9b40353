//! `init -from-module`: starts a configuration as a copy of a module.

use std::fmt::Display;

use firma_config::PackageSource;
use firma_syntax::Diagnostic;

use super::{install, redact_source, registry};
use crate::event::Event;
use crate::files::{self, Copying};
use crate::remote::Remote;
use crate::{Locations, errors, parallel};

/// Copies the module at `source` into the working directory, which must be empty. As in
/// Terraform, names that start with a dot are left out.
pub fn copy_module(
    locations: &Locations,
    source: &str,
    observer: &mut dyn FnMut(Event),
) -> Result<(), Diagnostic> {
    let here = &locations.working_dir;
    let failed = |reason: &dyn Display| {
        let detail = format!("{} cannot be copied: {reason}.", redact_source(source));
        Diagnostic::error("Failed to copy module", detail)
    };
    let names = files::names_in(here).map_err(|error| errors::cannot("read", here, &error))?;
    if let Some(name) = names.iter().find(|name| !name.starts_with('.')) {
        let detail = format!("-from-module needs an empty folder, and this one has {name}.");
        return Err(Diagnostic::error(
            "Can't populate non-empty directory",
            detail,
        ));
    }
    let copy = |folder: &std::path::Path| {
        let folder = folder.canonicalize().map_err(|error| failed(&error))?;
        if here.starts_with(&folder) {
            return Err(failed(&"the working directory lies within it"));
        }
        files::copy_tree(&folder, here, Copying::Visible).map_err(|error| failed(&error))
    };
    if source.starts_with("./") || source.starts_with("../") {
        return copy(&here.join(source));
    }
    let source: PackageSource = source.parse().map_err(|reason: String| failed(&reason))?;
    let remote = Remote::new(locations)?;
    let outcomes = parallel::map(&[source], observer, |source, tell| {
        let version = registry::choose(&remote, source)?;
        let download = install::download(&remote, "root", &source.package, version.as_ref(), tell)?;
        let subdir = download.module_folder(&source.subdir);
        copy(
            &download
                .files()
                .join(subdir.map_err(|reason| failed(&reason))?),
        )
    });
    outcomes.into_iter().collect()
}
