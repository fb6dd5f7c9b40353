//! From the address of a resource instance to the scope in which its block is evaluated, and back.

use std::rc::Rc;

use firma_config::address::ResourceInstance;

use super::evaluation::Evaluation;
use super::frame::{Frame, Group};
use super::scope::Scope;
use crate::graph::{Graph, ResourceId, ResourceNode};

/// A resource in one module instance, with its instances.
#[derive(Clone)]
pub(crate) struct BlockInstance {
    pub(crate) frame: Rc<Frame>,
    pub(crate) resource: ResourceId,
    pub(crate) group: Rc<Group>,
}

impl BlockInstance {
    /// The block and position of a declared instance whose block has been expanded.
    pub(crate) fn of(eval: &Evaluation<'_>, address: &ResourceInstance) -> Option<(Self, usize)> {
        let frame = eval.frame(&address.module)?;
        let resource = eval.graph.resource_in(frame.module, &address.resource)?;
        let block = Self::in_frame(eval.graph, frame, resource)?;
        let position = block.group.expansion.position(address.key.as_ref())?;
        Some((block, position))
    }

    /// There is one once the block has been expanded.
    pub(crate) fn in_frame(graph: &Graph, frame: Rc<Frame>, block: &ResourceNode) -> Option<Self> {
        Some(Self {
            group: frame.group(graph, block.start)?.clone(),
            resource: block.id,
            frame,
        })
    }

    pub(crate) fn address(&self, graph: &Graph, position: usize) -> ResourceInstance {
        ResourceInstance {
            module: self.frame.address.clone(),
            resource: graph.resource(self.resource).address.resource.clone(),
            key: self.group.expansion.key(position),
        }
    }

    /// Where the expressions of the instance at `position` are evaluated.
    pub(crate) fn scope<'a>(&'a self, eval: &'a Evaluation<'a>, position: usize) -> Scope<'a> {
        let iteration = self.group.expansion.iteration(position);
        Scope::new(eval, &self.frame, &self.group.memo).within(iteration)
    }
}
