//! Finds out what blocks declare when `-target` or a destroy keeps the plan from evaluating them.
//!
//! It evaluates them against the state, and calls no provider. A block that cannot be evaluated so
//! is left out without a word: this run is not about it, and its state still speaks for it.

use std::cell::RefCell;

use firma_config::address::ResourceInstance;
use firma_converge::ownership::{Ownership, Party};
use firma_state::State;
use firma_value::Value;

use crate::eval::{BlockInstance, Run};
use crate::graph::Selection;
use crate::walk::walk_offline;

/// A party that has an object, and its configuration.
type Finding = (ResourceInstance, Party, Value);

pub(super) async fn survey(run: &Run<'_>, state: &State) -> Vec<Finding> {
    let Some(ownership) = run.engine.ownership.as_deref() else {
        return Vec::new();
    };
    let parties = run.graph.resources().filter(|it| it.is_party(ownership));
    let selection = Selection::inputs(run.graph).with(run.graph, parties.map(|it| it.end));
    let survey = Survey {
        ownership,
        state,
        findings: RefCell::default(),
    };
    walk_offline(run, selection, |block| survey.examine(run, block)).await;
    survey.findings.into_inner()
}

struct Survey<'a> {
    ownership: &'a Ownership,
    state: &'a State,
    findings: RefCell<Vec<Finding>>,
}

impl Survey<'_> {
    /// Gives the instances of `block` their stored values, and notes what the parties declare.
    fn examine(&self, run: &Run<'_>, block: &BlockInstance) {
        let resource = run.graph.resource(block.resource);
        let (schema, layout) = (&resource.schema, &resource.schema.block);
        for position in 0..block.group.expansion.len() {
            let address = block.address(run, position);
            let stored = self.state.current(&address);
            let value = stored.and_then(|it| it.decode(schema).ok());
            let unknown = || Value::unknown(layout.implied_type().clone());
            block
                .group
                .set_member(position, value.unwrap_or_else(unknown));
            if let Some(provider) = stored.and(self.state.provider(&address))
                && let Some(party) =
                    resource.party(self.ownership, &address, &resource.manager(provider))
                && let Ok(config) = block
                    .place(run, position)
                    .decode(&resource.block.body, layout)
            {
                self.findings
                    .borrow_mut()
                    .push((address, party, config.unmarked()));
            }
        }
    }
}
