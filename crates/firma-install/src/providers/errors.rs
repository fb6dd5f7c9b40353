//! The ways in which installing providers fails, each with its remedy.

use std::fmt::Display;

use firma_config::Version;
use firma_config::address::ProviderSource;
use firma_syntax::Diagnostic;

use super::lock_file::NAME as LOCK_FILE;
use super::offer::{Offer, Origin};
use super::requirements::Requirement;
use super::sources::{Searched, Wanted};

const RUN_INIT: &str = "Run \"firma init\".";
const FAILED_TO_QUERY: &str = "Failed to query available provider packages";
/// How many of the versions that do not fit are named.
const VERSIONS_SHOWN: usize = 8;

pub(super) fn not_found(wanted: Wanted<'_>, searched: &Searched) -> Diagnostic {
    let Wanted {
        source,
        constraints,
        pinned,
        platform,
    } = wanted;
    let which = match pinned {
        Some(version) => format!(" {version}, the locked version,"),
        None if constraints.is_empty() => String::new(),
        None => format!(" \"{constraints}\""),
    };
    let mut detail = format!("There is no {}{which} for {platform}", source.short());
    detail += &match list(&searched.origins) {
        Some(origins) => format!(" in {origins}."),
        None => ": no installation method applies to it.".to_owned(),
    };
    let older = searched.versions.len().saturating_sub(VERSIONS_SHOWN);
    if let Some(versions) = list(searched.versions.iter().skip(older)) {
        let more = if older > 0 { "..., " } else { "" };
        detail += &format!(" Versions found: {more}{versions}.");
    }
    let upgradable = (searched.versions.iter()).any(|version| constraints.allows(version));
    let is_registry = |origin: &Origin| matches!(origin, Origin::Registry(_));
    let hint = match (upgradable, searched.origins.iter().any(is_registry)) {
        (true, true) => "Take another version with \"firma init -upgrade\".",
        (true, false) => {
            "Add that version to the mirror, or take another with \"firma init -upgrade\"."
        }
        (false, true) => {
            "Check the provider's source and version in required_providers. \"firma providers\" \
             shows which modules ask for it."
        }
        (false, false) => {
            "Check the provider's source and version in required_providers, or add it to the \
             mirror with \"firma providers mirror DIR\"."
        }
    };
    Diagnostic::error(FAILED_TO_QUERY, detail).hint(hint)
}

pub(super) fn not_listed(source: &ProviderSource, origin: &Origin, reason: &str) -> Diagnostic {
    let name = source.short();
    let detail = format!("The versions of {name} in {origin} cannot be listed: {reason}.");
    Diagnostic::error(FAILED_TO_QUERY, detail)
}

pub(super) fn oci_mirror(source: &ProviderSource) -> Diagnostic {
    let detail = format!("The CLI configuration takes {} from one.", source.short());
    Diagnostic::error("oci_mirror is not supported", detail)
        .hint("Run \"tofu init\" once, and firma uses what it installs.")
}

pub(super) fn no_build(offers: &[Offer], platform: &str) -> Diagnostic {
    let lack = |offer: &Offer| {
        let (origin, name) = (&offer.origin, offer.source.short());
        format!(
            "{origin} has {name} {}, but not for {platform}.",
            offer.version
        )
    };
    let detail = offers.iter().map(lack).collect::<Vec<_>>().join(" ");
    Diagnostic::error("Incompatible provider version", detail)
        .hint("Choose a version that was built for this platform.")
}

pub(super) fn not_installable(offer: &Offer, reason: &dyn Display) -> Diagnostic {
    let detail = format!(
        "{} {} cannot be installed from {}: {reason}.",
        offer.source.canonical().short(),
        offer.version,
        offer.origin
    );
    Diagnostic::error("Failed to install provider", detail)
}

pub(super) fn wrong_checksum(offer: &Offer, checksum: &str, file: &str) -> Diagnostic {
    let reason = format!("its checksum, {checksum}, is not among those in {file}");
    not_installable(offer, &reason).hint(
        "The package was changed, or the lock file was made for another platform or build. If you \
         trust the package, add its checksum with \"firma providers lock\".",
    )
}

/// The ways on where one registry's build of a provider is locked, and firma would get the other's.
///
/// A plain `init` is none of them: it keeps a build that the other tool has installed, and locks
/// this platform alone.
pub const OTHER_BUILD_REMEDIES: [&str; 4] = [
    "Choose one of these:",
    "- Lock firma's builds too. Run \"firma providers lock\" with a -platform for each system that \
     runs firma, and commit what it writes. Beside a lock file of Terraform's or OpenTofu's, that \
     is only .firma.lock.hcl.",
    "- Take the locked builds from a mirror, which the tool that locked them fills with \
     \"providers mirror DIR\".",
    "- Download the locked builds, by setting FIRMA_REGISTRY to the registry that \
     .terraform.lock.hcl names. For registry.terraform.io, check HashiCorp's terms first.",
];

/// One error for all the `builds` that are not locked, if there are any.
pub(super) fn other_builds(builds: &[String], is_readonly: bool) -> Option<Diagnostic> {
    let (summary, reason) = match is_readonly {
        true => (
            "Provider dependency changes detected",
            "-lockfile=readonly forbids adding one",
        ),
        false => ("Inconsistent dependency lock file", "only init may add one"),
    };
    let detail = format!(
        "{LOCK_FILE} has no entry for the build of {}, and {reason}. The public registries build \
         these providers separately, so their checksums differ.",
        list(builds)?
    );
    Some(Diagnostic::error(summary, detail).hint(OTHER_BUILD_REMEDIES.join("\n\n")))
}

pub(super) fn checksum_not_recorded(
    source: &ProviderSource,
    platform: &str,
    file: &str,
) -> Diagnostic {
    let detail = format!(
        "{file} is read-only, and lacks the h1: checksum of {} for {platform}, without \
         which the provider is not started.",
        source.canonical().short()
    );
    let hint = format!("Run \"firma providers lock -platform={platform}\", and commit the file.");
    Diagnostic::warning("Provider lock file not updated", detail).hint(hint)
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

fn list(items: impl IntoIterator<Item: Display>) -> Option<String> {
    let items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    (!items.is_empty()).then(|| items.join(", "))
}
