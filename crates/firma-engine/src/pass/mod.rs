//! A pass is one evaluation of a part of the graph, with the means to call providers on the way.

mod context;
mod leases;
mod settings;

use std::rc::Rc;

use firma_config::address::ConfigResource;
use rustc_hash::FxHashSet;

use crate::eval::{Evaluation, Inspection, Terms};
use crate::graph::{Graph, Selection};
use crate::plan::{Plan, PlanMode};
use crate::providers::Server;
pub(crate) use context::Context;
pub(crate) use leases::HeldLease;
use leases::Leases;
pub use settings::Settings;

/// All that the steps of one pass share.
pub(crate) struct Pass<'a> {
    pub(crate) context: &'a Context,
    pub(crate) settings: &'a Settings,
    pub(crate) graph: &'a Graph,
    /// The nodes that it visits.
    pub(crate) selection: Selection,
    /// The resources whose replacements make the new object first, given that selection.
    pub(crate) creating_first: FxHashSet<ConfigResource>,
    pub(crate) eval: Evaluation<'a>,
    pub(crate) leases: Leases,
}

impl<'a> Pass<'a> {
    pub(crate) fn new(
        context: &'a Context,
        graph: &'a Rc<Graph>,
        terms: Terms,
        selection: Selection,
    ) -> Self {
        Self {
            context,
            settings: &context.settings,
            graph,
            creating_first: selection.creating_first(graph),
            selection,
            eval: Evaluation::new(&context.surroundings, graph, terms),
            leases: Leases::default(),
        }
    }

    /// Who checks a block of `server`. Configurations that have not been given yet share a process.
    pub(crate) fn checker_for<'s>(&'s self, server: &'s Server) -> &'s Server {
        let is_blank = |it: &Server| it.configuration().is_none();
        let may_share = is_blank(server) && self.settings.test.is_none();
        let shared = may_share.then(|| self.graph.any_server(&server.address.source));
        shared.flatten().filter(|it| is_blank(it)).unwrap_or(server)
    }

    /// Its values, if the settings ask for them.
    pub(crate) fn inspection(&self) -> Option<Inspection> {
        let inspection = self
            .settings
            .keeps_values
            .then(|| Inspection::of(&self.eval));
        inspection.flatten()
    }
}

/// The terms that give the variables and the time of `plan` again.
pub(crate) fn terms_of(plan: &Plan) -> Terms {
    let given = plan.variables.iter().chain(&plan.ephemeral.values);
    Terms {
        inputs: given
            .map(|(name, value)| (name.clone(), value.clone().into()))
            .collect(),
        timestamp: Some(plan.timestamp.clone()),
        allows_unknown_instances: plan.mode == PlanMode::Destroy,
        ..Terms::default()
    }
}
