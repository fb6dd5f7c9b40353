//! Starts the steps that are ready, as far as slots are free, and hears how they end.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use firma_lang::Memo;
use firma_syntax::Diagnostics;
use futures_util::future::LocalBoxFuture;
use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt, StreamExt};

use super::provider_step::attend;
use super::{Phase, Task, Walk};
use crate::eval::Scope;
use crate::events::StepNews;
use crate::graph::Kind;
use crate::objects::{DeclaredProvider, ephemeral};
use crate::schedule::{AnySlot, Slot, StepId, cancelled};

/// A step has no result if the run has stopped while it waited in a lane.
type Running<'a> = FuturesUnordered<LocalBoxFuture<'a, (StepId, Option<Result<(), Diagnostics>>)>>;

/// The steps that wait for a slot: first that with the most work behind it, and then the oldest.
#[derive(Default)]
struct Queue {
    steps: BinaryHeap<(u32, Reverse<usize>, StepId)>,
    arrivals: usize,
}

impl Queue {
    fn push(&mut self, step: StepId, remaining: u32) {
        self.arrivals += 1;
        self.steps.push((remaining, Reverse(self.arrivals), step));
    }

    fn pop(&mut self) -> Option<StepId> {
        self.steps.pop().map(|(.., step)| step)
    }

    fn is_empty(&self) -> bool {
        self.steps.is_empty()
    }
}

impl<P: Phase> Walk<'_, P> {
    /// Runs steps until none is ready. A step that fails holds back only what waits for it.
    pub(crate) async fn run(&self, phase: &P) {
        let renewing = async {
            loop {
                if let Err(errors) = ephemeral::renew_next(self.pass).await {
                    self.pass.eval.report(errors);
                    self.halt();
                }
            }
        };
        tokio::select! {
            biased;
            () = self.run_steps(phase) => {}
            () = renewing => {}
        }
    }

    async fn run_steps(&self, phase: &P) {
        let mut running = Running::new();
        let (mut queued, mut is_cut_short) = (Queue::default(), false);
        loop {
            self.start_ready(phase, &mut running, &mut queued);
            let can_start = !queued.is_empty() && !self.is_stopped();
            tokio::select! {
                biased;
                Some((step, result)) = running.next() => match result {
                    Some(result) => self.conclude(step, result),
                    None => is_cut_short = true,
                },
                slot = self.slots.take(), if can_start => {
                    if !self.is_stopped() && let Some(step) = queued.pop() {
                        let work = self.perform(phase, step, slot);
                        running.push(work.map(move |result| (step, result)).boxed_local());
                    }
                }
                () = self.loosened.notified(), if !running.is_empty() => {}
                else => break,
            }
        }
        is_cut_short |= !queued.is_empty() || self.schedule().take_ready().is_some();
        if is_cut_short && self.pass.settings.interrupt.is_raised() {
            self.pass.eval.report([cancelled()]);
        }
    }

    /// Runs a step that calls a provider about one instance.
    async fn perform(
        &self,
        phase: &P,
        step: StepId,
        slot: Slot<'_>,
    ) -> Option<Result<(), Diagnostics>> {
        let task = self.schedule().task(step).clone();
        if let Task::Work(work) = &task
            && let Some(route) = phase.route(work)
            && !slot.enter_lane(&route).await
        {
            return None;
        }
        self.tell(step, StepNews::Begun);
        Some(match task {
            Task::Work(work) => phase.work(self, work, slot).await,
            Task::Open(block, position) => ephemeral::open(self.pass, &block, position, slot).await,
            Task::Join | Task::Node(..) => Ok(()),
        })
    }

    fn start_ready<'w>(&'w self, phase: &'w P, running: &mut Running<'w>, queued: &mut Queue) {
        while !self.is_stopped() {
            let Some(step) = self.schedule().take_ready() else {
                return;
            };
            let task = self.schedule().task(step).clone();
            match task {
                Task::Join => self.conclude(step, Ok(())),
                Task::Work(_) | Task::Open(..) => {
                    self.tell(step, StepNews::Queued);
                    let rank = match &task {
                        Task::Work(work) if phase.is_urgent(work) => u32::MAX,
                        _ => self.schedule().remaining(step, |it| self.cost(it)),
                    };
                    queued.push(step, rank);
                }
                Task::Node(frame, node) => match &self.pass.graph.node(node).kind {
                    Kind::Provider(server, block) => running.push(Box::pin(async move {
                        self.tell(step, StepNews::Begun);
                        let memo = Memo::default();
                        let provider = DeclaredProvider {
                            pass: self.pass,
                            server,
                            scope: Scope::new(&self.pass.eval, &frame, &memo),
                            block: block.as_deref(),
                        };
                        (step, Some(attend(self, phase, node, provider).await))
                    })),
                    _ => self.conclude(step, self.evaluate(phase, &frame, node)),
                },
            }
        }
    }

    /// The calls to a provider that a task stands for, one after another. Without an agenda, the
    /// start of a block stands for its instances.
    fn cost(&self, task: &Task<P::Work>) -> u32 {
        match task {
            Task::Work(_) | Task::Open(..) => 1,
            Task::Node(_, node) if !P::HAS_AGENDA => {
                let kind = &self.pass.graph.node(*node).kind;
                matches!(kind, Kind::ResourceStart(_) | Kind::CallStart(_)).into()
            }
            Task::Node(..) | Task::Join => 0,
        }
    }

    fn conclude(&self, step: StepId, result: Result<(), Diagnostics>) {
        match result {
            Ok(()) => {
                self.tell(step, StepNews::Done);
                self.pass_hold(step, self.schedule().dependents(step));
                self.schedule().finish(step);
            }
            Err(errors) => {
                self.tell(step, StepNews::Failed);
                self.pass.eval.report(errors);
            }
        }
    }
}
