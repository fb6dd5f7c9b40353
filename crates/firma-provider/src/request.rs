//! The arguments of the calls to a provider. They borrow, so a wrapper can send one again.

use std::collections::BTreeMap;

use firma_config::address::{Mode, ProviderSource};
use firma_value::Value;

use crate::{Complaint, Object};

/// The body of a block of any [`Mode`], to be checked.
#[derive(Clone, Copy)]
pub struct ValidateRequest<'a> {
    /// The kind of block.
    pub mode: Mode,
    /// The type, such as `aws_vpc`.
    pub type_name: &'a str,
    /// The decoded body, which may hold unknowns.
    pub config: &'a Value,
}

/// An object as a state holds it, perhaps written under an older schema.
#[derive(Clone, Copy)]
pub struct UpgradeRequest<'a> {
    /// The resource type.
    pub type_name: &'a str,
    /// The version of the schema under which `attributes` were written.
    pub schema_version: u64,
    /// The stored attributes.
    pub attributes: RawAttributes<'a>,
    /// The provider's private data, which passes through unchanged.
    pub private: &'a [u8],
    /// The stored identity, if there is one.
    pub identity: Option<RawIdentity<'a>>,
}

/// A stored object that is to become one of another type, or of another provider.
#[derive(Clone, Copy)]
pub struct MoveRequest<'a> {
    /// The type that it is to have.
    pub type_name: &'a str,
    /// The provider that wrote it.
    pub source: &'a ProviderSource,
    /// The object, with the type that it had.
    pub stored: UpgradeRequest<'a>,
}

impl MoveRequest<'_> {
    /// The error of a provider that cannot make this move.
    pub(crate) fn unsupported(&self) -> Complaint {
        let detail = format!(
            "The provider cannot turn a {} of {} into a {}. Forget the object with a removed \
             block, and import it at its new address.",
            self.stored.type_name,
            self.source.short(),
            self.type_name
        );
        Complaint::error("Unsupported `moved` across resource types", detail)
    }
}

/// Stored attributes, which only their provider can interpret.
#[derive(Clone, Copy)]
pub enum RawAttributes<'a> {
    /// The text of a JSON object.
    Json(&'a str),
    /// Dotted keys and their values, as Terraform 0.11 wrote them.
    Flatmap(&'a BTreeMap<String, String>),
}

/// A stored resource identity.
#[derive(Clone, Copy)]
pub struct RawIdentity<'a> {
    /// The version of the identity schema under which it was written.
    pub schema_version: u64,
    /// The text of a JSON object.
    pub json: &'a str,
}

/// An object to read afresh.
#[derive(Clone, Copy)]
pub struct ReadRequest<'a> {
    /// The resource type.
    pub type_name: &'a str,
    /// What is known of the object. It must hold no unknowns.
    pub current: &'a Object,
}

/// A change to plan.
#[derive(Clone, Copy)]
pub struct PlanRequest<'a> {
    /// The resource type.
    pub type_name: &'a str,
    /// The object as it is; null for a create.
    pub prior: &'a Object,
    /// The configuration merged with the prior state; null for a destroy.
    pub proposed: &'a Value,
    /// The configuration; null for a destroy.
    pub config: &'a Value,
    /// In an apply, the private data of the plan that was approved.
    pub planned_private: &'a [u8],
}

/// A planned change to make.
#[derive(Clone, Copy)]
pub struct ApplyRequest<'a> {
    /// The resource type.
    pub type_name: &'a str,
    /// The object as it is; null for a create.
    pub prior: &'a Object,
    /// The object as the provider planned it; null for a destroy.
    pub planned: &'a Object,
    /// The configuration; null for a destroy.
    pub config: &'a Value,
}

/// An existing object to find.
#[derive(Clone, Copy)]
pub struct ImportRequest<'a> {
    /// The resource type.
    pub type_name: &'a str,
    /// What names the object.
    pub key: ImportKey<'a>,
}

/// What names an object to import.
#[derive(Clone, Copy)]
pub enum ImportKey<'a> {
    /// An import id, in the form that the resource type documents.
    Id(&'a str),
    /// A value of the type's identity schema.
    Identity(&'a Value),
}

/// The objects of one resource type to list.
#[derive(Clone, Copy)]
pub struct ListRequest<'a> {
    /// The resource type.
    pub type_name: &'a str,
    /// The body of its list block, wholly known.
    pub config: &'a Value,
    /// The most results that the caller will take.
    pub limit: usize,
    /// Whether each result is to have its whole object, which may cost a read of each.
    pub with_objects: bool,
}

/// A data source to read.
#[derive(Clone, Copy)]
pub struct ReadDataRequest<'a> {
    /// The data source's type.
    pub type_name: &'a str,
    /// The configuration, wholly known.
    pub config: &'a Value,
}

/// An ephemeral resource to open, or an action to plan or invoke.
#[derive(Clone, Copy)]
pub struct BlockRequest<'a> {
    /// The block's type.
    pub type_name: &'a str,
    /// Its configuration. Only that of an action being planned may hold unknowns.
    pub config: &'a Value,
}
