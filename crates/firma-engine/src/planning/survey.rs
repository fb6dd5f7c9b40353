//! Finds out what blocks declare when `-target` or a destroy keeps the plan from evaluating them.
//!
//! It evaluates them against the state, and calls no provider. A block that cannot be evaluated so
//! is left out without a word: this run is not about it, and its state still speaks for it.

use std::cell::RefCell;
use std::convert::Infallible;

use firma_config::address::ResourceInstance;
use firma_converge::ownership::{Ownership, Party};
use firma_state::State;
use firma_syntax::Diagnostics;
use firma_value::Value;

use crate::eval::{BlockInstance, Run};
use crate::graph::Selection;
use crate::slot::Slot;
use crate::walk::{Phase, Walk};

/// A party that has an object, and its configuration.
type Finding = (ResourceInstance, Party, Value);

pub(super) async fn survey(run: &Run<'_>, state: &State) -> Vec<Finding> {
    let Some(ownership) = run.engine.ownership.as_deref() else {
        return Vec::new();
    };
    let parties = run.graph.resources().filter(|it| it.is_party(ownership));
    let walk = Walk::new(
        run,
        Selection::inputs(run.graph).with(run.graph, parties.map(|it| it.end)),
    );
    let survey = Survey {
        ownership,
        state,
        findings: RefCell::default(),
    };
    walk.add_root();
    walk.run(&survey).await;
    survey.findings.into_inner()
}

struct Survey<'a> {
    ownership: &'a Ownership,
    state: &'a State,
    findings: RefCell<Vec<Finding>>,
}

impl Phase for Survey<'_> {
    type Work = Infallible;

    fn expanded(&self, walk: &Walk<'_, Self>, block: &BlockInstance) -> Result<(), Diagnostics> {
        let resource = walk.run.graph.resource(block.resource);
        let (schema, layout) = (&resource.schema, &resource.schema.block);
        for position in 0..block.group.expansion.len() {
            let address = block.address(walk.run, position);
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
                    .place(walk.run, position)
                    .decode(&resource.block.body, layout)
            {
                self.findings
                    .borrow_mut()
                    .push((address, party, config.unmarked()));
            }
        }
        Ok(())
    }

    async fn work(
        &self,
        _: &Walk<'_, Self>,
        work: Infallible,
        _: Slot<'_>,
    ) -> Result<(), Diagnostics> {
        match work {}
    }
}
