//! From the address of a resource instance to the place where its block is evaluated, and back.

use std::rc::Rc;

use firma_config::address::ResourceInstance;

use super::{Frame, Group, Place, Run};
use crate::graph::ResourceId;

/// A resource in one module instance, with its instances.
#[derive(Clone)]
pub(crate) struct BlockInstance {
    pub(crate) frame: Rc<Frame>,
    pub(crate) resource: ResourceId,
    pub(crate) group: Rc<Group>,
}

impl BlockInstance {
    /// The block and position of a declared instance whose block has been expanded.
    pub(crate) fn of(run: &Run<'_>, address: &ResourceInstance) -> Option<(Self, usize)> {
        let frame = run.frame(&address.module)?;
        let resource = run.graph.resource_in(frame.module, &address.resource)?;
        let group = frame.group(run.graph, resource.start)?.clone();
        let position = group.expansion.position(address.key.as_ref())?;
        let block = Self {
            frame,
            resource: resource.id,
            group,
        };
        Some((block, position))
    }

    pub(crate) fn address(&self, run: &Run<'_>, position: usize) -> ResourceInstance {
        ResourceInstance {
            module: self.frame.address.clone(),
            resource: run.graph.resource(self.resource).address.resource.clone(),
            key: self.group.expansion.key(position),
        }
    }

    /// Where the expressions of the instance at `position` are evaluated.
    pub(crate) fn place<'a>(&'a self, run: &'a Run<'a>, position: usize) -> Place<'a> {
        let iteration = self.group.expansion.iteration(position);
        Place::new(run, &self.frame, &self.group.memo).within(iteration)
    }
}
