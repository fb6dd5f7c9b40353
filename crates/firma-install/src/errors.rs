//! The ways in which installing fails, each with its remedy.

use std::fmt::Display;
use std::io;
use std::path::Path;

use firma_config::address::ProviderSource;
use firma_config::{Constraints, Version};
use firma_syntax::{Diagnostic, Diagnostics};

use crate::Requirements;
use crate::cli_config::Installation;
use crate::lock_file::NAME as LOCK_FILE;
use crate::mirror::Offer;
use crate::requirements::Requirement;
use crate::sources::Searched;

const RUN_INIT: &str = "Run \"firma init\".";

pub(crate) fn cannot(verb: &str, path: &Path, error: &io::Error) -> Diagnostic {
    let detail = format!("{}: {error}.", path.display());
    Diagnostic::error(format!("Failed to {verb} a file or folder"), detail)
}

pub(crate) fn not_found(
    source: &ProviderSource,
    constraints: &Constraints,
    locked: Option<&Version>,
    platform: &str,
    searched: &Searched,
) -> Diagnostic {
    let wanted = match locked {
        Some(version) => format!(" {version}, the locked version,"),
        None if constraints.is_empty() => String::new(),
        None => format!(" \"{constraints}\""),
    };
    let mut detail = format!("There is no {}{wanted} for {platform}", source.short());
    detail += &match list(searched.folders.iter().map(|folder| folder.display())) {
        Some(folders) => format!(" in {folders}."),
        None => ": no local mirror applies to it.".to_owned(),
    };
    if let Some(versions) = list(&searched.versions) {
        detail += &format!(" Versions found: {versions}.");
    }
    detail += &match searched.remote.as_deref() {
        Some("direct") => " firma cannot download from a registry yet.".to_owned(),
        Some(method) => format!(" firma does not support {method} yet."),
        None => String::new(),
    };
    let upgradable = (searched.versions.iter()).any(|version| constraints.allows(version));
    let hint = if upgradable {
        "Add that version to the mirror, or take another with \"firma init -upgrade\"."
    } else if searched.remote.is_some() {
        "Run \"terraform init\" or \"tofu init\" once, and firma uses what it installs. Or fill a \
         folder with \"tofu providers mirror DIR\" and run \"firma init -plugin-dir=DIR\"."
    } else {
        "Check the provider's source and version in required_providers, or add it to the mirror \
         with \"tofu providers mirror DIR\"."
    };
    Diagnostic::error("Failed to query available provider packages", detail).hint(hint)
}

pub(crate) fn not_installable(
    source: &ProviderSource,
    offer: &Offer,
    reason: &dyn Display,
) -> Diagnostic {
    let detail = format!(
        "{} {} cannot be installed from {}: {reason}.",
        source.short(),
        offer.version,
        offer.path.display()
    );
    Diagnostic::error("Failed to install provider", detail)
}

pub(crate) fn wrong_checksum(source: &ProviderSource, offer: &Offer, checksum: &str) -> Diagnostic {
    let reason = format!("its checksum, {checksum}, is not among those in {LOCK_FILE}");
    not_installable(source, offer, &reason).hint(
        "The package was changed, or the lock file was made for another platform or build. If you \
         trust the package, add its checksum to the provider's hashes.",
    )
}

pub(crate) fn not_locked(source: &ProviderSource) -> Diagnostic {
    let detail = format!("{} is required, but is not in {LOCK_FILE}.", source.short());
    Diagnostic::error("Inconsistent dependency lock file", detail).hint(RUN_INIT)
}

pub(crate) fn locked_outside(requirement: &Requirement, locked: &Version) -> Diagnostic {
    let detail = format!(
        "{LOCK_FILE} has {} {locked}, which the configuration's constraints \"{}\" do not allow.",
        requirement.source.short(),
        requirement.constraints
    );
    Diagnostic::error("Inconsistent dependency lock file", detail)
        .hint("Run \"firma init -upgrade\" to choose another version.")
}

pub(crate) fn not_installed(
    source: &ProviderSource,
    version: &Version,
    reason: &str,
) -> Diagnostic {
    let detail = format!("{} {version} cannot be used: {reason}.", source.short());
    Diagnostic::error("Required plugins are not installed", detail).hint(RUN_INIT)
}

pub(crate) fn upgrade_while_readonly() -> Diagnostic {
    let detail = "-upgrade changes the lock file, which -lockfile=readonly forbids.";
    Diagnostic::error("Conflicting flags", detail)
}

pub(crate) fn check_unchanged(changed: Vec<&ProviderSource>) -> Result<(), Diagnostic> {
    let Some(names) = list(changed.iter().map(|source| source.short())) else {
        return Ok(());
    };
    let detail = format!("{LOCK_FILE} is read-only, but needs a change for {names}.");
    Err(
        Diagnostic::error("Provider dependency changes detected", detail)
            .hint("Run \"firma init\" without -lockfile=readonly, and commit the file."),
    )
}

pub(crate) fn check_builtin(requirement: &Requirement) -> Result<(), Diagnostic> {
    let source = &requirement.source;
    let detail = if *source != ProviderSource::builtin() {
        format!("There is no built-in provider {source}.")
    } else if !requirement.constraints.is_empty() {
        format!("{source} is part of firma, so it takes no version constraint.")
    } else {
        return Ok(());
    };
    let summary = "Invalid dependency on built-in provider";
    Err(Diagnostic::error(summary, detail))
}

/// Running the released provider in place of an overriding build would be a silent surprise.
pub(crate) fn refuse_overrides(
    installation: Option<&Installation>,
    requirements: &Requirements,
) -> Result<(), Diagnostics> {
    let overridden = installation.iter().flat_map(|block| &block.overridden);
    let refusal = |source: &ProviderSource| {
        let detail = format!("The CLI configuration overrides {}.", source.short());
        Diagnostic::error("dev_overrides is not supported yet", detail).hint(
            "Remove the override, put the build in DIR/HOST/NAMESPACE/NAME/VERSION/PLATFORM/ and \
             run \"firma init -plugin-dir=DIR\".",
        )
    };
    let required = overridden.filter(|source| requirements.contains(source));
    required
        .map(refusal)
        .collect::<Diagnostics>()
        .into_result(())
}

fn list(items: impl IntoIterator<Item: Display>) -> Option<String> {
    let items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    (!items.is_empty()).then(|| items.join(", "))
}
