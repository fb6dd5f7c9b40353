//! Plans the outputs of the root module.

use std::collections::BTreeMap;
use std::sync::Arc;

use firma_state::Output;
use firma_value::{Type, Value};
use rustc_hash::FxHashSet;

use super::Planner;
use crate::graph::Graph;
use crate::{Action, OutputChange, PlanMode};

impl Planner<'_> {
    pub(super) fn output_changes(&self, graph: &Graph) -> BTreeMap<Arc<str>, OutputChange> {
        let state = self.state.borrow();
        let stored = |name: &Arc<str>| state.outputs.get(name).map(Output::marked_value);
        let evaluated = self.outputs.borrow();
        let changes = evaluated
            .iter()
            .map(|(name, value)| (name.clone(), change(stored(name), value)));
        let mut changes: BTreeMap<_, _> = changes.collect();

        for name in self.outputs_to_remove(graph) {
            if let Some(before) = stored(&name) {
                let (action, after) = (Action::Delete, Value::null(Type::Dynamic));
                changes.insert(
                    name,
                    OutputChange {
                        action,
                        before,
                        after,
                    },
                );
            }
        }
        changes
    }

    fn outputs_to_remove(&self, graph: &Graph) -> Vec<Arc<str>> {
        if !self.options.is_partial() {
            let (state, evaluated) = (self.state.borrow(), self.outputs.borrow());
            let names = state.outputs.keys();
            return names
                .filter(|name| !evaluated.contains_key(*name))
                .cloned()
                .collect();
        }
        let destroys_some = self.scope.destroys_some();
        let changes = self.changes.borrow();
        let changing: FxHashSet<_> = changes.keys().map(|(it, _)| it.config()).collect();
        let doomed = graph.root_outputs().filter(|(_, _, sources)| {
            let mut blocks = sources.iter().map(|id| &graph.resource(*id).address);
            self.options.mode == PlanMode::Destroy
                && blocks.clone().any(|it| changing.contains(it))
                && blocks.all(&destroys_some)
        });
        doomed.map(|(_, output, _)| output.name.clone()).collect()
    }
}

/// A state keeps no null output, so null and nothing are the same.
fn change(stored: Option<Value>, planned: &Value) -> OutputChange {
    let (unmarked, marks) = planned.unmark_deep();
    let unmarked = match unmarked.is_null() {
        true => Value::null(Type::Dynamic),
        false => unmarked,
    };
    let after = unmarked.with_marks(marks);
    let before = stored.clone().unwrap_or(Value::null(Type::Dynamic));
    let is_equal = before.known_equal(&after) == Some(true) && before.marks() == after.marks();
    let action = match stored {
        _ if is_equal || (before.is_null() && after.is_null()) => Action::NoOp,
        None => Action::Create,
        Some(_) => Action::Update,
    };
    OutputChange {
        action,
        before,
        after,
    }
}
