//! A walk that calls no provider: instances get their values from the state or from their blocks.

use std::cell::RefCell;
use std::convert::Infallible;

use firma_config::Repetition;
use firma_syntax::Diagnostics;

use super::{Phase, Walk};
use crate::eval::{BlockInstance, Expansion};
use crate::graph::NodeId;
use crate::pass::Pass;
use crate::schedule::Slot;

/// Evaluates what `pass` selects. `give_values` must give each instance of a block its value.
pub(crate) async fn walk_offline(pass: &Pass<'_>, give_values: impl FnMut(&BlockInstance)) {
    walk_sample(pass, |_, _, all| all, give_values).await;
}

/// The same for only the instances that `choose` gives. See [`Phase::instances_to_walk`].
pub(crate) async fn walk_sample(
    pass: &Pass<'_>,
    choose: impl FnMut(NodeId, &Repetition, Expansion) -> Expansion,
    give_values: impl FnMut(&BlockInstance),
) {
    let walk = Walk::new(pass);
    walk.add_root();
    let phase = Offline {
        choose: RefCell::new(choose),
        give_values: RefCell::new(give_values),
    };
    walk.run(&phase).await;
}

struct Offline<C, G> {
    choose: RefCell<C>,
    give_values: RefCell<G>,
}

impl<C, G> Phase for Offline<C, G>
where
    C: FnMut(NodeId, &Repetition, Expansion) -> Expansion,
    G: FnMut(&BlockInstance),
{
    type Work = Infallible;

    fn instances_to_walk(
        &self,
        start: NodeId,
        repetition: &Repetition,
        all: Expansion,
    ) -> Expansion {
        (self.choose.borrow_mut())(start, repetition, all)
    }

    fn expanded(&self, _: &Walk<'_, Self>, block: &BlockInstance) -> Result<(), Diagnostics> {
        (self.give_values.borrow_mut())(block);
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
