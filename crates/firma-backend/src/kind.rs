//! The types of backend.

use std::io;

use firma_cloud::arguments::Attributes;
pub(crate) use firma_cloud::arguments::{block, optional, required};
use firma_install::Locations;
use firma_syntax::Diagnostic;
use firma_value::schema::{Block, NestedBlock, Nesting};

use crate::arguments::Arguments;
use crate::backend::Holder;
use crate::{azurerm, consul, gcs, hcp, http, kubernetes, local, pg, s3};

/// The types that Terraform or OpenTofu have and firma does not.
const OTHERS: &[&str] = &["cos", "inmem", "oci", "oss"];

const KINDS: &[&Kind] = &[
    &azurerm::KIND,
    &hcp::CLOUD,
    &consul::KIND,
    &gcs::KIND,
    &http::KIND,
    &kubernetes::KIND,
    &local::KIND,
    &pg::KIND,
    &hcp::REMOTE,
    &s3::KIND,
];

pub(crate) struct Kind {
    pub(crate) name: &'static str,
    /// All of Terraform's arguments, since the recorded checksum covers the unset ones too.
    pub(crate) schema: fn() -> Block,
    /// The argument that tells one state from the others in the same place.
    pub(crate) names_state: &'static str,
    /// Those in the schema that Terraform lacks.
    pub(crate) of_opentofu: &'static [&'static str],
    /// Checks the arguments, but reaches no server.
    pub(crate) prepare: fn(Arguments<'_>, &Locations) -> io::Result<Holder>,
}

pub(crate) fn named(name: &str) -> Result<&'static Kind, String> {
    if let Some(kind) = KINDS.iter().find(|kind| kind.name == name) {
        return Ok(kind);
    }
    let ours: Vec<_> = KINDS.iter().map(|kind| kind.name).collect();
    let ours = ours.join(", ");
    Err(match OTHERS.contains(&name) {
        true => format!(
            "Backends of type {name:?} are not supported by this version of firma, which has \
             {ours}. To use firma, save the state with \"terraform state pull\", change the \
             backend, and run \"firma init -reconfigure\" and \"firma state push\"."
        ),
        false => format!("There is no backend of type {name:?}. firma has {ours}."),
    })
}

pub(crate) fn of_block(block: &firma_config::Backend) -> Result<&'static Kind, Diagnostic> {
    let unsupported =
        |reason| Diagnostic::error("Unsupported backend type", reason).at(&block.span);
    named(&block.type_name).map_err(unsupported)
}

/// Fails if no engine has the type of `block`. This is for commands that open no backend, and so
/// can work beside one that firma lacks.
pub fn check_type(block: &firma_config::Backend) -> Result<(), Diagnostic> {
    match OTHERS.contains(&&*block.type_name) {
        true => Ok(()),
        false => of_block(block).map(drop),
    }
}

/// A block that may be written once inside the backend's.
pub(crate) fn nested(groups: impl IntoIterator<Item = Attributes>) -> NestedBlock {
    NestedBlock::new(Nesting::Single, block(groups))
}
