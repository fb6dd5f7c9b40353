//! What a caller asks of a plan.

use std::collections::BTreeMap;
use std::sync::Arc;

use firma_config::address::{ProviderConfig, ResourceInstance, Target};
use firma_config::inputs::Input;

use crate::PlanMode;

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
    /// Whether stored objects are read again.
    pub refresh: bool,
    /// Instances with a write that an earlier run left unsettled. Their providers are asked to
    /// recover them before they are planned.
    pub unsettled: Vec<(ResourceInstance, ProviderConfig)>,
    /// For those with an unsettled create, the ids of the objects that it was sent to succeed.
    /// Any other object that the instance has now came from someone else.
    pub predecessors: BTreeMap<ResourceInstance, Vec<String>>,
    /// Whether a write that stays in doubt need not stop the plan. The apply then does the work
    /// that is independent of it, and fails. Such a plan must be applied at once, and never saved.
    pub goes_past_doubts: bool,
    /// The time of the plan, in RFC 3339.
    pub timestamp: String,
}

/// A goal and its options, as the planner looks them up.
#[derive(Clone, Default)]
pub(crate) struct Request {
    pub(crate) mode: PlanMode,
    pub(crate) inputs: BTreeMap<Arc<str>, Input>,
    pub(crate) targets: Vec<Target>,
    pub(crate) excludes: Vec<Target>,
    pub(crate) invoke: Option<Target>,
    pub(crate) replace: Vec<ResourceInstance>,
    pub(crate) refresh: bool,
    pub(crate) unsettled: Vec<(ResourceInstance, ProviderConfig)>,
    pub(crate) predecessors: BTreeMap<ResourceInstance, Vec<String>>,
    pub(crate) timestamp: String,
    pub(crate) generated_file: Option<String>,
    pub(crate) import: Option<(ResourceInstance, String)>,
}

impl Request {
    pub(crate) fn new(goal: Goal, options: PlanOptions) -> Self {
        let mut request = Self {
            mode: goal.mode(),
            inputs: options.inputs,
            targets: options.targets,
            excludes: options.excludes,
            refresh: options.refresh,
            unsettled: options.unsettled,
            predecessors: options.predecessors,
            timestamp: options.timestamp,
            ..Self::default()
        };
        match goal {
            Goal::Converge {
                replace,
                generated_file,
            } => {
                (request.replace, request.generated_file) = (replace, generated_file);
            }
            Goal::Import { address, id } => {
                request.refresh = false;
                request.targets = vec![Target::Instance(address.clone())];
                request.import = Some((address, id));
            }
            Goal::Invoke(action) => request.invoke = Some(action),
            Goal::Destroy | Goal::Refresh => {}
        }
        request
    }

    pub(super) fn is_partial(&self) -> bool {
        !self.targets.is_empty() || !self.excludes.is_empty() || self.invoke.is_some()
    }
}
