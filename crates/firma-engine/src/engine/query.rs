//! A query: a plan that targets the `list` blocks, and of which only their results are kept.

use firma_config::address::{AbsResource, Mode, ModuleInstance, Target};
use firma_state::State;
use firma_syntax::{Diagnostic, Diagnostics};

use super::{Engine, validation};
use crate::graph::{Graph, Selection, Targets};
use crate::plan::{PlanOptions, Query};
use crate::planning::{self, Request};

impl Engine {
    /// Validates, and then runs the lists, whose results go to the observer. Gives the file of
    /// their blocks, if `query` generates and there are results and no errors.
    ///
    /// It calls `read_state` only if a list rests on a managed resource, or if it generates.
    pub async fn query(
        &self,
        query: Query,
        options: PlanOptions,
        read_state: impl AsyncFnOnce() -> Result<State, Diagnostics>,
        diagnostics: &mut Diagnostics,
    ) -> Option<String> {
        let mut found = Diagnostics::new();
        let generated = self.run_lists(query, options, read_state, &mut found).await;
        let generated = generated.filter(|_| !found.has_errors());
        self.publish(found, diagnostics);
        generated
    }

    async fn run_lists(
        &self,
        query: Query,
        mut options: PlanOptions,
        read_state: impl AsyncFnOnce() -> Result<State, Diagnostics>,
        found: &mut Diagnostics,
    ) -> Option<String> {
        let context = &self.context;
        options.targets = found.take(self.lists())?;
        let given = |name: &str| options.inputs.get(name).map(|it| &it.value);
        (context.secrets).note_variables(&context.config.module, given);
        let graph = self.graph([], found).await?;
        validation::validate(context, &graph, found).await;
        if found.has_errors() {
            return None;
        }
        let state = match query.generates || rest_on_objects(&graph, &options.targets) {
            true => found.take(read_state().await)?,
            false => State::default(),
        };
        let request = Request::for_query(query, options, &context.settings);
        let planning = planning::plan(context, &graph, state, &request, found);
        self.cancellable(planning).await?.generated_config
    }

    fn lists(&self) -> Result<Vec<Target>, Diagnostic> {
        let blocks = self.context.config.resources.keys();
        let lists = blocks.filter(|it| it.mode == Mode::List).map(|it| {
            Target::Resource(AbsResource {
                module: ModuleInstance::root(),
                resource: it.clone(),
            })
        });
        Some(Vec::from_iter(lists))
            .filter(|it| !it.is_empty())
            .ok_or_else(|| {
                Diagnostic::error(
                    "No resources to query",
                    "The configuration has no list block.",
                )
                .hint("Write one in a file whose name ends in .tfquery.hcl.")
            })
    }
}

fn rest_on_objects(graph: &Graph, lists: &[Target]) -> bool {
    let selection = Selection::targeted(graph, &Targets::new(lists));
    (graph.resources()).any(|it| it.address.resource.mode == Mode::Managed && selection.has(it.end))
}
