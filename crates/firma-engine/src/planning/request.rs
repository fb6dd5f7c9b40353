//! All that a plan is asked to be.

use firma_config::address::{ResourceInstance, Target};

use crate::eval::Terms;
use crate::pass::{Settings, terms_of};
use crate::plan::{Goal, Plan, PlanMode, PlanOptions, Query, Refresh};

pub(crate) struct Request {
    pub(super) goal: Goal,
    pub(super) options: PlanOptions,
    pub(super) terms: Terms,
    /// Whether something may wait for a later round.
    pub(super) defers: bool,
    /// With this, the targets are lists. They are run, and no plan comes of it.
    pub(super) query: Option<Query>,
}

impl Request {
    pub(crate) fn new(goal: Goal, mut options: PlanOptions, settings: &Settings) -> Self {
        // Only a block can show that an object stays as it is.
        if options.refresh == Refresh::Minimal && goal.mode() != PlanMode::Normal {
            options.refresh = Refresh::All;
        }
        if let Goal::Import { address, .. } = &goal {
            options.refresh = Refresh::Nothing;
            options.targets = vec![Target::Instance(address.clone())];
        }
        let inputs = options.inputs.iter();
        let terms = Terms {
            inputs: inputs.map(|(name, it)| (name.clone(), it.into())).collect(),
            timestamp: Some(options.timestamp.clone()),
            allows_unknown_instances: goal.destroys(),
            conditions_only_warn: goal.mode() == PlanMode::RefreshOnly,
            ..Terms::default()
        };
        Self {
            defers: settings.finishes && goal.mode() == PlanMode::Normal,
            goal,
            options,
            terms,
            query: None,
        }
    }

    /// To plan `targets` again, with the variables and the time of an `earlier` plan.
    pub(crate) fn again(earlier: &Plan, targets: Vec<Target>) -> Self {
        Self {
            goal: Goal::default(),
            options: PlanOptions {
                targets,
                timestamp: earlier.timestamp.clone(),
                ..PlanOptions::default()
            },
            terms: terms_of(earlier),
            defers: false,
            query: None,
        }
    }

    /// To run the lists that `options` target. Only what they refer to is planned.
    pub(crate) fn for_query(query: Query, options: PlanOptions, settings: &Settings) -> Self {
        Self {
            defers: false,
            query: Some(query),
            ..Self::new(Goal::default(), options, settings)
        }
    }

    /// The only things to plan, with what they depend on; empty for everything.
    pub(super) fn targets(&self) -> &[Target] {
        match &self.goal {
            Goal::Invoke(action) => std::slice::from_ref(action),
            _ => &self.options.targets,
        }
    }

    /// Whether `-replace` names an instance that no earlier round has planned.
    pub(super) fn replaces(&self, address: &ResourceInstance) -> bool {
        self.goal.replacements().contains(address)
            && !self.options.earlier.settled.contains(address)
            && !self.options.earlier.replaced.contains(address)
    }

    pub(super) fn is_partial(&self) -> bool {
        !self.targets().is_empty() || !self.options.excludes.is_empty()
    }
}
