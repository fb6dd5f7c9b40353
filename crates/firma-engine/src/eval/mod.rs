//! Evaluation during a walk: module instances, what their names stand for, and their values.

mod block;
mod conditions;
mod expansion;
mod frame;
mod functions;
mod scope;
mod values;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use firma_config::address::{ConfigResource, ModuleInstance};
use firma_lang::{Environment, Functions};
use firma_syntax::{Diagnostic, Diagnostics};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::checks::Outcomes;
use crate::engine::Engine;
use crate::ephemeral::Leases;
use crate::graph::Graph;
use crate::{Plan, PlanMode};
pub(crate) use block::BlockInstance;
pub(crate) use conditions::Guarded;
pub(crate) use expansion::{Expansion, Iteration, instance_key};
pub(crate) use firma_config::Given;
pub(crate) use frame::{Frame, Group};
pub(crate) use functions::Answers;
pub(crate) use scope::Place;

/// Why the graph is walked.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stage {
    Validate,
    Plan,
    Apply,
}

/// All that the steps of one walk share.
pub(crate) struct Run<'a> {
    pub(crate) engine: &'a Engine,
    pub(crate) graph: &'a Graph,
    pub(crate) stage: Stage,
    /// In a destroy, what does not exist stays unknown, and that is no error.
    pub(crate) destroying: bool,
    /// In a refresh, a condition that does not hold is only a warning.
    pub(crate) refreshing: bool,
    pub(crate) inputs: BTreeMap<Arc<str>, Given>,
    /// The resources whose replacements make the new object first, given what is walked.
    pub(crate) creating_first: RefCell<FxHashSet<ConfigResource>>,
    pub(crate) outcomes: Outcomes,
    pub(crate) leases: Leases,
    pub(crate) functions: Functions,
    frames: RefCell<FxHashMap<ModuleInstance, Rc<Frame>>>,
    diagnostics: RefCell<Diagnostics>,
}

impl<'a> Run<'a> {
    pub(crate) fn new(
        engine: &'a Engine,
        graph: &'a Graph,
        stage: Stage,
        plan_timestamp: Option<String>,
    ) -> Self {
        Self {
            engine,
            graph,
            stage,
            destroying: false,
            refreshing: false,
            inputs: BTreeMap::new(),
            functions: Functions::new(Environment {
                base_dir: engine.settings.environment.folder().to_owned(),
                pure_only: stage != Stage::Apply,
                plan_timestamp,
            }),
            creating_first: RefCell::default(),
            outcomes: Outcomes::default(),
            leases: Leases::default(),
            frames: RefCell::default(),
            diagnostics: RefCell::default(),
        }
    }

    /// A run with the mode, the variables and the time of `plan`.
    pub(crate) fn after(engine: &'a Engine, graph: &'a Graph, stage: Stage, plan: &Plan) -> Self {
        let given = plan
            .variables
            .iter()
            .chain(&plan.ephemeral.values)
            .map(|(name, value)| (name.clone(), value.clone().into()));
        Self {
            destroying: plan.mode == PlanMode::Destroy,
            inputs: given.collect(),
            ..Self::new(engine, graph, stage, Some(plan.timestamp.clone()))
        }
    }

    pub(crate) fn frame(&self, address: &ModuleInstance) -> Option<Rc<Frame>> {
        self.frames.borrow().get(address).cloned()
    }

    pub(crate) fn add_frame(&self, frame: Rc<Frame>) {
        self.frames
            .borrow_mut()
            .insert(frame.address.clone(), frame);
    }

    /// Every instance of a child module, each after its parent.
    pub(crate) fn module_instances(&self) -> Vec<ModuleInstance> {
        let frames = self.frames.borrow();
        let mut all: Vec<_> = frames.keys().filter(|it| !it.is_root()).cloned().collect();
        all.sort();
        all
    }

    /// Those of [`Self::module_instances`], and then that of the root module.
    pub(crate) fn frames(&self) -> Vec<Rc<Frame>> {
        let mut instances = self.module_instances();
        instances.push(ModuleInstance::root());
        instances.iter().filter_map(|it| self.frame(it)).collect()
    }

    pub(crate) fn report(&self, found: impl IntoIterator<Item = Diagnostic>) {
        self.diagnostics.borrow_mut().extend(found);
    }

    /// Reports the warnings among `found`, and fails with the errors.
    pub(crate) fn sift(
        &self,
        found: impl IntoIterator<Item = Diagnostic>,
    ) -> Result<(), Diagnostics> {
        let (errors, warnings): (Diagnostics, Diagnostics) =
            found.into_iter().partition(Diagnostic::is_error);
        self.report(warnings);
        errors.into_result(())
    }

    pub(crate) fn has_errors(&self) -> bool {
        self.diagnostics.borrow().has_errors()
    }

    pub(crate) fn take_diagnostics(&self) -> Diagnostics {
        self.diagnostics.take()
    }
}
