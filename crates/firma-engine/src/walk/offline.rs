//! A walk that calls no provider: instances get their values from the state or from their blocks.

use std::convert::Infallible;

use firma_syntax::Diagnostics;

use super::{Phase, Walk};
use crate::eval::{BlockInstance, Run};
use crate::graph::Selection;
use crate::slot::Slot;

/// Evaluates `selection`. `give_values` must give each instance of a block its value.
pub(crate) async fn walk_offline(
    run: &Run<'_>,
    selection: Selection,
    give_values: impl Fn(&BlockInstance),
) {
    let walk = Walk::new(run, selection);
    walk.add_root();
    walk.run(&Offline(give_values)).await;
}

struct Offline<F>(F);

impl<F: Fn(&BlockInstance)> Phase for Offline<F> {
    type Work = Infallible;

    fn expanded(&self, _: &Walk<'_, Self>, block: &BlockInstance) -> Result<(), Diagnostics> {
        (self.0)(block);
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
