//! The nodes that are there to stop a run.

use firma_config::address::Mode;
use rustc_hash::FxHashSet;

use super::link::need_of;
use super::{Graph, Kind, NodeId};

impl Graph {
    /// The variables with validations, the ephemeral resources with conditions, and the locals and
    /// reads whose values nothing uses, which can have no other effect than to fail.
    pub(crate) fn guards(&self) -> impl Iterator<Item = NodeId> {
        let used: FxHashSet<_> = self.node_ids().flat_map(|it| self.uses(it)).collect();
        self.node_ids()
            .filter(move |id| match &self.node(*id).kind {
                Kind::Variable(variable) => !variable.validations.is_empty(),
                Kind::Local(_) => !used.contains(id),
                Kind::ResourceEnd(resource) => {
                    let resource = self.resource(*resource);
                    match resource.block.address.mode {
                        Mode::Ephemeral => resource.has_conditions() || !used.contains(id),
                        Mode::Data => !used.contains(id),
                        Mode::Managed | Mode::Action | Mode::List => false,
                    }
                }
                _ => false,
            })
    }

    /// The nodes that `id` needs for their values, and does not only wait for.
    fn uses(&self, id: NodeId) -> Vec<NodeId> {
        let node = self.node(id);
        let depends_on = match &node.kind {
            Kind::CallEnd(_) => return Vec::new(),
            Kind::Output(output, _) => &output.depends_on[..],
            Kind::ResourceStart(resource) => &self.resource(*resource).block.depends_on,
            Kind::CallStart(child) => {
                let caller = self.module(*child).caller.as_ref();
                caller.map_or(&[][..], |it| &it.call.depends_on)
            }
            _ => &[],
        };
        let awaited = (depends_on.iter()).filter_map(|it| need_of(self, node.module, &it.subject));
        let awaited: FxHashSet<_> = awaited.map(|it| it.node).collect();
        let needs = node.needs.iter().map(|it| it.node);
        needs.filter(|it| !awaited.contains(it)).collect()
    }
}
