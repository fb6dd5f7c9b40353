//! Plans the outputs of the root module.

use std::collections::BTreeMap;
use std::sync::Arc;

use firma_state::Output;
use firma_value::{Type, Value};
use rustc_hash::FxHashSet;

use super::worksheet::Worksheet;
use crate::graph::Graph;
use crate::plan::{Action, OutputChange};

pub(super) fn output_changes(
    sheet: &Worksheet<'_>,
    graph: &Graph,
) -> BTreeMap<Arc<str>, OutputChange> {
    let state = sheet.state.view();
    let stored = |name: &Arc<str>| state.outputs.get(name).map(Output::marked_value);
    let evaluated = &sheet.decisions.borrow().outputs;
    let changes = evaluated
        .iter()
        .map(|(name, value)| (name.clone(), change(stored(name), value)));
    let mut changes: BTreeMap<_, _> = changes.collect();

    for name in outputs_to_remove(sheet, graph) {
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

fn outputs_to_remove(sheet: &Worksheet<'_>, graph: &Graph) -> Vec<Arc<str>> {
    let decisions = sheet.decisions.borrow();
    if !sheet.request.is_partial() {
        let state = sheet.state.view();
        let names = state.outputs.keys();
        return names
            .filter(|name| !decisions.outputs.contains_key(*name))
            .cloned()
            .collect();
    }
    let destroys_some = sheet.coverage.destroys_some();
    let changes = &decisions.changes;
    let changing: FxHashSet<_> = changes.keys().map(|(it, _)| it.config()).collect();
    let doomed = graph.root_outputs().filter(|(_, _, sources)| {
        let mut blocks = sources.iter().map(|id| &graph.resource(*id).address);
        sheet.request.goal.destroys()
            && blocks.clone().any(|it| changing.contains(it))
            && blocks.all(&destroys_some)
    });
    doomed.map(|(_, output, _)| output.name.clone()).collect()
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
