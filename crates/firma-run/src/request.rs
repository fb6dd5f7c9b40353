//! What a run is asked to plan, and the plan that it gives.

use std::ops::Deref;
use std::rc::Rc;

use firma_config::Config;
use firma_config::address::Target;
use firma_engine::{Goal, Plan, Refresh};
use firma_syntax::Diagnostic;

/// What to plan. A [`Goal`] alone stands for all of the configuration, read afresh.
#[derive(Clone, Debug)]
pub struct Request {
    /// What the plan aims at.
    pub goal: Goal,
    /// The only things to plan, with what they depend on; empty for everything.
    pub targets: Vec<Target>,
    /// Things to leave out, with what depends on them. Not together with `targets`.
    pub excludes: Vec<Target>,
    /// Which stored objects are read again.
    pub refresh: Refresh,
}

impl From<Goal> for Request {
    fn from(goal: Goal) -> Self {
        Self {
            goal,
            targets: Vec::new(),
            excludes: Vec::new(),
            refresh: Refresh::All,
        }
    }
}

impl Request {
    /// Fails if `config` is that of a folder which the user cannot have meant.
    pub fn check(&self, config: &Config) -> Result<(), Diagnostic> {
        if !config.module.files.is_empty() || matches!(self.goal, Goal::Destroy) {
            return Ok(());
        }
        let detail = "This folder has no .tf file, so a plan would destroy all in its state.";
        Err(Diagnostic::error("No configuration files", detail)
            .hint("Change to the configuration's folder, or pass -destroy if you mean that."))
    }
}

/// A plan that only its own run takes, only once, and only while that has made no newer one. Any
/// other would start from a state that is gone, and create objects a second time.
#[derive(Debug)]
pub struct RunPlan {
    pub(crate) plan: Plan,
    /// Shared with the run for as long as that is so.
    pub(crate) ticket: Rc<()>,
}

impl Deref for RunPlan {
    type Target = Plan;

    fn deref(&self) -> &Plan {
        &self.plan
    }
}
