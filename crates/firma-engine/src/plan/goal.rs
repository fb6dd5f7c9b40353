//! What a caller asks of a plan.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use firma_config::address::{ConfigResource, ProviderConfig, ResourceInstance, Target};
use firma_config::inputs::Input;

use super::{Earlier, PlanMode};

/// What a plan is to achieve.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Goal {
    /// The objects that the configuration declares.
    Converge {
        /// Instances to replace even if nothing about them has changed.
        replace: Vec<ResourceInstance>,
        /// The name of the file for the blocks of imported objects that have none. Without one,
        /// such an import is an error.
        generated_file: Option<String>,
    },
    /// No objects at all.
    Destroy,
    /// A state that tells what the objects are now. No object is changed.
    Refresh,
    /// A state with one more object. No other is read again, changed or moved.
    Import {
        /// The instance that is to have it.
        address: ResourceInstance,
        /// What its provider finds it by.
        id: String,
    },
    /// One run of an action. Only what that depends on is looked at, and nothing is changed.
    Invoke(Target),
}

impl Default for Goal {
    fn default() -> Self {
        Self::Converge {
            replace: Vec::new(),
            generated_file: None,
        }
    }
}

impl Goal {
    /// The kind of plan that reaches it.
    pub fn mode(&self) -> PlanMode {
        match self {
            Self::Converge { .. } => PlanMode::Normal,
            Self::Destroy => PlanMode::Destroy,
            Self::Refresh | Self::Import { .. } | Self::Invoke(_) => PlanMode::RefreshOnly,
        }
    }

    pub(crate) fn destroys(&self) -> bool {
        matches!(self, Self::Destroy)
    }

    /// Whether it is about one instance or action, which it names itself.
    pub(crate) fn names_its_subject(&self) -> bool {
        matches!(self, Self::Import { .. } | Self::Invoke(_))
    }

    /// Whether the blocks must be valid, and their `moved` blocks are followed. People import an
    /// object first, and then copy its arguments into its block.
    pub(crate) fn takes_blocks_as_written(&self) -> bool {
        !matches!(self, Self::Import { .. })
    }

    pub(crate) fn replacements(&self) -> &[ResourceInstance] {
        match self {
            Self::Converge { replace, .. } => replace,
            _ => &[],
        }
    }

    pub(crate) fn generated_file(&self) -> Option<&str> {
        match self {
            Self::Converge { generated_file, .. } => generated_file.as_deref(),
            _ => None,
        }
    }
}

/// What a query does besides running its lists.
#[derive(Clone, Copy, Debug, Default)]
pub struct Query {
    /// Whether it writes a `resource` and an `import` block for each result.
    pub generates: bool,
}

/// Which stored objects a plan reads again.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Refresh {
    /// Every one.
    #[default]
    All,
    /// Those that would change, and those that were written recently. This misses drift.
    Minimal,
    /// None.
    Nothing,
}

/// What a plan is made with, whatever its [`Goal`].
#[derive(Clone, Debug, Default)]
pub struct PlanOptions {
    /// Values for the root module's variables.
    pub inputs: BTreeMap<Arc<str>, Input>,
    /// The only things to plan, with what they depend on; empty for everything.
    pub targets: Vec<Target>,
    /// Things to leave out, with what depends on them. Not together with `targets`.
    pub excludes: Vec<Target>,
    /// Which stored objects are read again.
    pub refresh: Refresh,
    /// The instances that were written just now, which even a minimal refresh reads.
    pub recent: BTreeSet<ResourceInstance>,
    /// Instances with a write that an earlier run left unsettled. Their providers are asked to
    /// recover them before they are planned.
    pub unsettled: Vec<(ResourceInstance, ProviderConfig)>,
    /// For those with an unsettled create, the ids of the objects that it was sent to succeed.
    /// Any other object that the instance has now came from someone else.
    pub predecessors: BTreeMap<ResourceInstance, Vec<String>>,
    /// For the same instances, the blocks that the create depended on when it was sent.
    pub rested_on: BTreeMap<ResourceInstance, Vec<ConfigResource>>,
    /// Whether this run goes on to apply the plan, and to plan what it leaves.
    pub applies_at_once: bool,
    /// The instances whose replacement was approved, and has not been made.
    pub owed: Vec<ResourceInstance>,
    /// What the earlier rounds of this run have done.
    pub earlier: Earlier,
    /// The time of the plan, in RFC 3339.
    pub timestamp: String,
}
