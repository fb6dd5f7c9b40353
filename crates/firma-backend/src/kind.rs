//! The types of backend.

use firma_value::Type;
use firma_value::schema::{Attribute, Block};

use crate::local;

/// The types that Terraform or OpenTofu have and firma does not.
const OTHERS: &[&str] = &[
    "azurerm",
    "cloud",
    "consul",
    "cos",
    "gcs",
    "http",
    "kubernetes",
    "oci",
    "oss",
    "pg",
    "remote",
    "s3",
];

const KINDS: &[&Kind] = &[&local::KIND];

pub(crate) struct Kind {
    pub(crate) name: &'static str,
    /// Exactly Terraform's arguments, since the recorded checksum covers the unset ones too.
    pub(crate) schema: fn() -> Block,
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
             {ours}. To use firma, move the state to one of those with \"terraform init \
             -migrate-state\"."
        ),
        false => format!("There is no backend of type {name:?}. firma has {ours}."),
    })
}

/// Optional arguments of one type.
pub(crate) fn optional(
    ty: Type,
    names: &'static [&'static str],
) -> impl Iterator<Item = (&'static str, Attribute)> {
    let attribute = Attribute::optional(ty);
    names.iter().map(move |name| (*name, attribute.clone()))
}
