//! Where the values of one module instance are kept.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

use firma_config::address::ModuleInstance;
use firma_lang::Memo;
use firma_value::Value;

use super::expansion::{Expansion, Iteration};
use crate::graph::{Graph, ModuleId, NodeId};
use crate::providers::Server;
use crate::schedule::StepId;

/// One instance of a module. It has a step and a place for a value for each of the module's nodes.
pub(crate) struct Frame {
    pub(crate) module: ModuleId,
    pub(crate) address: ModuleInstance,
    pub(crate) parent: Option<Rc<Frame>>,
    /// What `count` and `each` mean in the arguments of its call.
    pub(crate) iteration: OnceCell<Iteration>,
    first_step: StepId,
    held: Box<[OnceCell<Held>]>,
}

enum Held {
    Value(Value),
    Group(Rc<Group>),
}

impl Frame {
    pub(crate) fn new(
        graph: &Graph,
        module: ModuleId,
        address: ModuleInstance,
        parent: Option<Rc<Frame>>,
        first_step: StepId,
    ) -> Self {
        Self {
            module,
            address,
            parent,
            iteration: OnceCell::new(),
            first_step,
            held: graph
                .module(module)
                .nodes()
                .map(|_| OnceCell::new())
                .collect(),
        }
    }

    /// A module instance outside any walk, in which nothing that is declared has a value.
    pub(crate) fn detached(graph: &Graph, module: ModuleId, address: ModuleInstance) -> Self {
        Self::new(graph, module, address, None, StepId::default())
    }

    pub(super) fn call_iteration(&self) -> Iteration {
        self.iteration.get().cloned().unwrap_or(Iteration::None)
    }

    /// Whether it stands for all the instances of its call.
    pub(crate) fn is_sample(&self, graph: &Graph) -> bool {
        let caller = graph.module(self.module).caller.as_ref();
        let group =
            (self.parent.as_ref().zip(caller)).and_then(|(it, call)| it.group(graph, call.start));
        group.is_some_and(|it| it.expansion.is_sample())
    }

    /// Whether it may turn out not to exist, since it or one above it is a sample.
    pub(crate) fn is_uncertain(&self, graph: &Graph) -> bool {
        self.lineage().any(|it| it.is_sample(graph))
    }

    /// This frame and those above it, upwards.
    pub(crate) fn lineage(&self) -> impl Iterator<Item = &Frame> {
        std::iter::successors(Some(self), |frame| frame.parent.as_deref())
    }

    /// The frame, this or one above it, that is an instance of `module`.
    pub(crate) fn enclosing(&self, module: ModuleId) -> Option<&Frame> {
        self.lineage().find(|frame| frame.module == module)
    }

    /// The step of one of its module's nodes.
    pub(crate) fn step(&self, graph: &Graph, node: NodeId) -> StepId {
        self.first_step.plus(graph.module(self.module).offset(node))
    }

    pub(crate) fn value(&self, graph: &Graph, node: NodeId) -> Option<&Value> {
        match self.cell(graph, node).get()? {
            Held::Value(value) => Some(value),
            Held::Group(_) => None,
        }
    }

    /// The instances of the resource or call that starts at `node`.
    pub(crate) fn group(&self, graph: &Graph, node: NodeId) -> Option<&Rc<Group>> {
        match self.cell(graph, node).get()? {
            Held::Group(group) => Some(group),
            Held::Value(_) => None,
        }
    }

    pub(crate) fn set_value(&self, graph: &Graph, node: NodeId, value: Value) {
        self.cell(graph, node).get_or_init(|| Held::Value(value));
    }

    pub(crate) fn set_group(&self, graph: &Graph, node: NodeId, group: Rc<Group>) {
        self.cell(graph, node).get_or_init(|| Held::Group(group));
    }

    fn cell(&self, graph: &Graph, node: NodeId) -> &OnceCell<Held> {
        &self.held[graph.module(self.module).offset(node)]
    }
}

/// The instances of one resource or module call in one frame.
pub(crate) struct Group {
    pub(crate) expansion: Expansion,
    /// Holds what is the same in the expressions of all instances.
    pub(crate) memo: Memo,
    /// The provider of each instance, where a key picks it.
    pub(crate) servers: OnceCell<Vec<Rc<Server>>>,
    members: RefCell<Vec<Option<Value>>>,
    missing: Cell<usize>,
    whole: OnceCell<Value>,
}

impl Group {
    pub(crate) fn new(expansion: Expansion) -> Self {
        Self {
            memo: Memo::default(),
            servers: OnceCell::new(),
            members: RefCell::new(vec![None; expansion.len()]),
            missing: Cell::new(expansion.len()),
            whole: OnceCell::new(),
            expansion,
        }
    }

    pub(crate) fn member(&self, position: usize) -> Option<Value> {
        self.members.borrow()[position].clone()
    }

    pub(crate) fn set_member(&self, position: usize, value: Value) {
        if self.members.borrow_mut()[position].replace(value).is_none() {
            self.missing.set(self.missing.get() - 1);
            if self.is_complete() {
                self.memo.clear();
            }
        }
    }

    /// The value of all instances together. It is built once, when each has a value; until then
    /// those that have none are unknown.
    pub(crate) fn whole(&self) -> Value {
        let gather = || {
            let members = self.members.borrow();
            let or_unknown = |it: &Option<Value>| it.clone().unwrap_or_else(Value::dynamic);
            self.expansion.gather(members.iter().map(or_unknown))
        };
        match self.missing.get() {
            0 => self.whole.get_or_init(gather).clone(),
            _ => gather(),
        }
    }

    pub(crate) fn is_complete(&self) -> bool {
        self.missing.get() == 0
    }
}
