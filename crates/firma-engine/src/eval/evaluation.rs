//! One evaluation of a configuration: its module instances, and what it has had to say.

use std::cell::RefCell;
use std::rc::Rc;

use firma_config::address::ModuleInstance;
use firma_lang::{FunctionSettings, Functions};
use firma_syntax::{Diagnostic, Diagnostics};
use firma_value::{Type, Value};
use rustc_hash::FxHashMap;

use super::check_results::Outcomes;
use super::frame::Frame;
use super::terms::{Surroundings, Terms};
use crate::graph::{Graph, Kind};

pub(crate) struct Evaluation<'a> {
    pub(crate) surroundings: &'a Rc<Surroundings>,
    pub(crate) graph: &'a Rc<Graph>,
    pub(crate) terms: Terms,
    pub(crate) outcomes: Outcomes,
    pub(super) functions: Functions,
    frames: RefCell<FxHashMap<ModuleInstance, Rc<Frame>>>,
    diagnostics: RefCell<Diagnostics>,
}

impl<'a> Evaluation<'a> {
    pub(crate) fn new(
        surroundings: &'a Rc<Surroundings>,
        graph: &'a Rc<Graph>,
        terms: Terms,
    ) -> Self {
        Self {
            surroundings,
            graph,
            functions: Functions::new(FunctionSettings {
                environment: surroundings.environment.clone(),
                pure_only: !terms.is_final,
                plan_timestamp: terms.timestamp.clone(),
            }),
            terms,
            outcomes: Outcomes::default(),
            frames: RefCell::default(),
            diagnostics: RefCell::default(),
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

    /// Gives `frame` its outputs if a test overrides it, and says whether one does.
    pub(crate) fn overrides(&self, frame: &Frame) -> bool {
        let test = self
            .surroundings
            .test
            .as_ref()
            .filter(|_| !self.terms.for_any_inputs);
        let Some(outputs) = test.and_then(|it| it.outputs(&frame.address)) else {
            return false;
        };
        for node in self.graph.module(frame.module).nodes() {
            if let Kind::Output(output, _) = &self.graph.node(node).kind {
                let value = outputs.get(&output.name).cloned();
                let value = value.unwrap_or(Value::null(Type::Dynamic));
                frame.set_value(self.graph, node, value.with_marks(output.marks()));
            }
        }
        true
    }

    /// Every instance of a child module that is sure to exist, each after its parent.
    pub(crate) fn module_instances(&self) -> Vec<ModuleInstance> {
        let frames = self.frames.borrow();
        let is_sure = |it: &&Rc<Frame>| self.terms.for_any_inputs || !it.is_uncertain(self.graph);
        let children = frames.values().filter(|it| it.parent.is_some());
        let mut all: Vec<_> = (children.filter(is_sure).map(|it| it.address.clone())).collect();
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
