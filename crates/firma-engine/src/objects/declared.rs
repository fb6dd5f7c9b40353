//! An instance together with its block.

use firma_config::Subject;
use firma_syntax::Diagnostics;
use firma_value::Value;

use super::configuration::Configuration;
use super::instance::Instance;
use crate::eval::{BlockInstance, Guarded, Scope};
use crate::graph::ResourceNode;
use crate::pass::Pass;
use crate::schedule::AnySlot;

pub(crate) struct Declared<'a> {
    pub(crate) instance: Instance<'a>,
    pub(crate) resource: &'a ResourceNode,
    /// Where its expressions are evaluated.
    pub(crate) scope: Scope<'a>,
    pub(crate) block: &'a BlockInstance,
    position: usize,
}

impl<'a> Declared<'a> {
    /// The instance of `block` at `position`.
    pub(crate) fn at(
        pass: &'a Pass<'a>,
        block: &'a BlockInstance,
        position: usize,
        slot: &'a dyn AnySlot,
    ) -> Self {
        let resource = pass.graph.resource(block.resource);
        let address = block.address(pass.graph, position);
        let instance = Instance::declared(pass, resource, address, slot);
        Self::new(instance, block, position)
    }

    pub(crate) fn new(instance: Instance<'a>, block: &'a BlockInstance, position: usize) -> Self {
        Self {
            resource: instance.pass.graph.resource(block.resource),
            scope: block.scope(&instance.pass.eval, position),
            instance,
            block,
            position,
        }
    }

    pub(crate) fn check_preconditions(&self) -> Result<(), Diagnostics> {
        let conditions = &self.resource.block.lifecycle.preconditions;
        self.scope.check(Guarded::ResourceBefore, conditions)
    }

    /// Evaluates the body of its block.
    pub(crate) fn configuration(&self) -> Result<Configuration, Diagnostics> {
        let value = (self.scope).decode(&self.resource.block.body, self.instance.layout())?;
        Configuration::admitted(&self.instance, &value)
    }

    /// Has `caller` and `self` stand for `object` in the block of an action.
    pub(crate) fn call_from(&mut self, object: &Value) {
        self.scope = self.scope.checking(Subject::Caller, object);
    }

    /// Gives it the value that expressions see.
    pub(crate) fn set_value(&self, value: Value) {
        self.block.group.set_member(self.position, value);
    }

    /// Sets its value, and then checks it. A test that expects that to fail can still look at it.
    pub(crate) fn conclude(&self, value: Value) -> Result<(), Diagnostics> {
        let after = self.scope.checking(Subject::SelfObject, &value);
        self.set_value(value);
        let conditions = &self.resource.block.lifecycle.postconditions;
        after.check(Guarded::ResourceAfter, conditions)
    }
}
