//! A walk that calls no provider: instances get their values from the state or from their blocks.

use std::cell::RefCell;
use std::convert::Infallible;

use firma_syntax::Diagnostics;

use super::{Phase, Walk};
use crate::eval::BlockInstance;
use crate::pass::Pass;
use crate::schedule::Slot;

/// Evaluates what `pass` selects. `give_values` must give each instance of a block its value.
pub(crate) async fn walk_offline(pass: &Pass<'_>, give_values: impl FnMut(&BlockInstance)) {
    let walk = Walk::new(pass);
    walk.add_root();
    walk.run(&Offline(RefCell::new(give_values))).await;
}

struct Offline<F>(RefCell<F>);

impl<F: FnMut(&BlockInstance)> Phase for Offline<F> {
    type Work = Infallible;

    fn expanded(&self, _: &Walk<'_, Self>, block: &BlockInstance) -> Result<(), Diagnostics> {
        (self.0.borrow_mut())(block);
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
