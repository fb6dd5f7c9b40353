//! Evaluating expressions from outside, in the root module as the last walk left it.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use firma_config::Reference;
use firma_config::inputs::Input;
use firma_lang::provided::ProviderFunctions;
use firma_lang::{Evaluator, Memo, Scope};
use firma_state::State;
use firma_syntax::{Diagnostic, Diagnostics, Expr, Traversal};
use firma_value::Value;

use crate::engine::Engine;
use crate::eval::{BlockInstance, Frame, Place, Run, Stage};
use crate::graph::{Graph, ModuleId, Name, Selection};
use crate::walk::walk_offline;

/// The module instances of a walk, with the values that it got to.
#[derive(Default)]
pub(crate) struct Kept {
    frames: Vec<Rc<Frame>>,
    timestamp: Option<String>,
}

/// Answers for the names that a caller adds to the language, as a [`Scope`] does.
pub type Names<'a> = &'a dyn Fn(&Traversal) -> Option<Result<(Value, usize), Diagnostic>>;

/// The values of a plan, an apply or [`Engine::recall`], even if that failed half-way.
#[derive(Clone)]
pub struct Inspection {
    engine: Rc<Engine>,
    graph: Rc<Graph>,
    kept: Rc<Kept>,
}

impl Run<'_> {
    /// Leaves the values to an [`Inspection`], if the engine is to allow one.
    pub(crate) fn keep(&self, timestamp: Option<&str>) {
        if let Some(kept) = &self.engine.kept {
            kept.replace(Kept {
                frames: self.frames(),
                timestamp: timestamp.map(String::from),
            });
        }
    }
}

impl Inspection {
    pub(crate) fn new(engine: &Engine, graph: Rc<Graph>, kept: Kept) -> Option<Self> {
        (!kept.frames.is_empty()).then(|| Self {
            engine: Rc::new(Engine::new(engine.config.clone(), engine.settings.clone())),
            graph,
            kept: Rc::new(kept),
        })
    }

    /// The value of `expr`.
    pub fn evaluate(&self, expr: &Expr) -> Result<Value, Diagnostics> {
        self.with_evaluator(&|_| None, |evaluator| evaluator.evaluate(expr))
    }

    /// The value of one of the root module's outputs.
    pub fn output(&self, name: &Arc<str>) -> Option<Value> {
        let node = self
            .graph
            .module(ModuleId::ROOT)
            .named(&Name::Output(name.clone()))?;
        self.root().value(&self.graph, node).cloned()
    }

    fn root(&self) -> &Frame {
        &self.kept.frames[self.kept.frames.len() - 1]
    }

    /// Does `work` in the root module. `names` come before those of the configuration.
    pub fn with_evaluator<T>(&self, names: Names<'_>, work: impl FnOnce(Evaluator<'_>) -> T) -> T {
        let timestamp = self.kept.timestamp.clone();
        let run = Run::new(&self.engine, &self.graph, Stage::Apply, timestamp);
        for frame in &self.kept.frames {
            run.add_frame(frame.clone());
        }
        let memo = Memo::default();
        let place = Place::new(&run, self.root(), &memo);
        work(Evaluator::new(&Outside { place, names }, &run.functions))
    }
}

/// No graph has checked these references.
struct Outside<'a> {
    place: Place<'a>,
    names: Names<'a>,
}

impl Scope for Outside<'_> {
    fn provider_functions(&self) -> Option<&dyn ProviderFunctions> {
        Some(&self.place)
    }

    fn resolve(&self, traversal: &Traversal) -> Result<(Value, usize), Diagnostic> {
        (self.names)(traversal).unwrap_or_else(|| {
            Reference::parse(traversal)?.check(&self.place.run.engine.config)?;
            self.place.resolve(traversal)
        })
    }
}

/// Evaluates the configuration against `state`, and calls no provider.
pub(crate) async fn recall(
    engine: &Engine,
    graph: &Graph,
    state: &State,
    inputs: &BTreeMap<Arc<str>, Input>,
    diagnostics: &mut Diagnostics,
) -> Kept {
    let run = tolerant_run(engine, graph, inputs);
    let give_values = |block: &BlockInstance| recollect(&run, state, block);
    walk_offline(&run, Selection::all(graph), give_values).await;
    diagnostics.extend(run.take_diagnostics());
    Kept {
        frames: run.frames(),
        timestamp: None,
    }
}

/// A run in which a variable that has no value is unknown.
pub(crate) fn tolerant_run<'a>(
    engine: &'a Engine,
    graph: &'a Graph,
    inputs: &BTreeMap<Arc<str>, Input>,
) -> Run<'a> {
    let mut run = Run::new(engine, graph, Stage::Plan, None);
    // As in a destroy, what does not exist is unknown, and so may be the instances of a block.
    run.destroying = true;
    for (name, variable) in &engine.config.module.variables {
        let unknown = || variable.default.is_none().then(|| Value::dynamic().into());
        let given = inputs.get(name).map(Into::into).or_else(unknown);
        run.inputs.extend(given.map(|given| (name.clone(), given)));
    }
    run
}

/// Gives each instance of `block` its stored value, or one whose attributes are all unknown.
fn recollect(run: &Run<'_>, state: &State, block: &BlockInstance) {
    let schema = &run.graph.resource(block.resource).schema;
    let layout = &schema.block;
    let attributes = layout
        .implied_type()
        .as_object()
        .map_or(&[][..], |it| it.types());
    let unknown = layout.object(attributes.iter().cloned().map(Value::unknown).collect());
    for position in 0..block.group.expansion.len() {
        let stored = state.current(&block.address(run, position));
        let value = stored.and_then(|it| it.decode(schema).ok());
        let value = value.map_or_else(|| unknown.clone(), |it| layout.mark_sensitive(&it));
        block.group.set_member(position, value);
    }
}
