//! Which steps of a plan stand behind an obstacle. They still run, to tell what is known.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::{Phase, Walk};
use crate::eval::Frame;
use crate::graph::NodeId;
use crate::plan::Obstacle;
use crate::schedule::StepId;

impl<P: Phase> Walk<'_, P> {
    /// Puts a node that has not finished, and all that needs it, behind `obstacle`.
    pub(crate) fn hold(&self, frame: &Frame, node: NodeId, obstacle: &Rc<Obstacle>) {
        self.hold_step(frame.step(self.pass.graph, node), obstacle);
    }

    /// What a node stands behind.
    pub(crate) fn obstacle(&self, frame: &Frame, node: NodeId) -> Option<Rc<Obstacle>> {
        self.obstacle_of(frame.step(self.pass.graph, node))
    }

    /// Every obstacle that a step stands behind.
    pub(crate) fn obstacles(&self) -> BTreeSet<Rc<Obstacle>> {
        self.holds.borrow().values().cloned().collect()
    }

    pub(super) fn obstacle_of(&self, step: StepId) -> Option<Rc<Obstacle>> {
        self.holds.borrow().get(&step).cloned()
    }

    /// Puts `later` behind what `step` stands behind.
    pub(super) fn pass_hold(&self, step: StepId, later: impl IntoIterator<Item = StepId>) {
        if let Some(obstacle) = self.obstacle_of(step) {
            (later.into_iter()).for_each(|it| self.hold_step(it, &obstacle));
        }
    }

    /// Of several obstacles the least is kept, so that timing does not decide.
    fn hold_step(&self, step: StepId, obstacle: &Rc<Obstacle>) {
        let mut holds = self.holds.borrow_mut();
        let kept = holds.entry(step).or_insert_with(|| obstacle.clone());
        if obstacle < kept {
            *kept = obstacle.clone();
        }
    }
}
