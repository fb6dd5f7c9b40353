//! Refuses nested modules that have too many instances, before memory is spent on them.
//!
//! One instance stands for all of each block, so a count that comes out known holds for them all.

use std::rc::Rc;

use firma_config::Repetition;
use firma_syntax::Diagnostic;
use firma_value::Value;
use rustc_hash::FxHashMap;

use crate::eval::{BlockInstance, Expansion, Terms};
use crate::graph::{Graph, Kind, ModuleId, NodeId, Selection};
use crate::pass::{Context, Pass};
use crate::walk::{MAX_STEPS, too_many_instances, walk_sample};

/// Fails if a walk of the whole configuration is sure to pass the limit.
pub(super) async fn check(
    context: &Context,
    graph: &Rc<Graph>,
    terms: &Terms,
) -> Result<(), Diagnostic> {
    let calls = graph.node_ids().filter_map(|id| match graph.node(id).kind {
        Kind::CallStart(child) => Some(child),
        _ => None,
    });
    let calls = Vec::from_iter(calls);
    let repetitions = |module: &ModuleId| {
        let repeated = graph
            .callers(*module)
            .filter(|it| it.call.repetition.has_keys());
        repeated.count()
    };
    if calls.iter().all(|it| repetitions(it) < 2) {
        return Ok(());
    }
    let terms = Terms {
        allows_unknown_instances: true,
        ..terms.clone()
    };
    let pass = Pass::new(context, graph, terms, Selection::all(graph));
    // By the node of its start, how many instances each block has.
    let mut counts = FxHashMap::default();
    let sample = |start, repetition: &Repetition, all: Expansion| {
        counts.insert(start, all.len());
        match all.len() {
            0 | 1 => all,
            _ => Expansion::sample(repetition),
        }
    };
    let give_unknowns = |block: &BlockInstance| {
        (0..block.group.expansion.len())
            .for_each(|it| block.group.set_member(it, Value::dynamic()));
    };
    walk_sample(&pass, sample, give_unknowns).await;

    let mut steps = 0_usize;
    let count = |start: NodeId| counts.get(&start).copied().unwrap_or(0);
    for module in calls {
        let instances =
            (graph.callers(module)).fold(1_usize, |all, it| all.saturating_mul(count(it.start)));
        steps = steps
            .saturating_add(instances.saturating_mul(graph.module(module).nodes().len().max(1)));
        if let Some(caller) = graph.callers(module).next().filter(|_| steps > MAX_STEPS) {
            return Err(too_many_instances().at(&caller.call.span));
        }
    }
    Ok(())
}
