//! A walk makes a step of each node of the graph in each module instance, and runs each step when
//! all that it needs is done. Its [`Phase`] says what is done about resources and providers.

mod coordinator;
mod holds;
mod nodes;
mod offline;
mod provider_step;

use std::cell::{RefCell, RefMut};
use std::rc::Rc;

use firma_config::address::ModuleInstance;
use firma_config::{Output, Repetition};
use firma_syntax::{Diagnostic, Diagnostics};
use firma_value::Value;
use rustc_hash::FxHashMap;
use tokio::sync::Notify;

use crate::eval::{BlockInstance, Expansion, Frame};
use crate::events::StepNews;
use crate::graph::{Graph, Kind, ModuleId, Need, NodeId};
use crate::objects::DeclaredProvider;
use crate::pass::Pass;
use crate::plan::Obstacle;
use crate::providers::Server;
use crate::schedule::{Route, Schedule, Slot, Slots, StepId, Strength};
pub(crate) use nodes::{MAX_STEPS, expansion_changed, too_many_instances};
pub(crate) use offline::{walk_offline, walk_sample};

/// What one kind of pass does about resources and providers.
pub(crate) trait Phase: Sized {
    /// Something that calls a provider, and so takes a slot.
    type Work: Clone;

    /// Whether its providers are configured. If so, the walk itself opens ephemeral resources,
    /// and the phase hears of neither those nor actions.
    const IS_LIVE: bool = false;

    /// Whether the steps of all instances are there from the start, as an observer's agenda.
    const HAS_AGENDA: bool = false;

    /// Hears that the instances of a resource are decided. Each must get its value before the
    /// resource's end, from this call or from work that the end waits for.
    fn expanded(&self, walk: &Walk<'_, Self>, block: &BlockInstance) -> Result<(), Diagnostics>;

    async fn work(
        &self,
        walk: &Walk<'_, Self>,
        work: Self::Work,
        slot: Slot<'_>,
    ) -> Result<(), Diagnostics>;

    /// Chooses among `all` that the block which begins at `start` has.
    fn instances_to_walk(
        &self,
        _start: NodeId,
        _repetition: &Repetition,
        all: Expansion,
    ) -> Expansion {
        all
    }

    /// Whether `work` takes a slot ahead of all that has more work behind it.
    fn is_urgent(&self, _work: &Self::Work) -> bool {
        false
    }

    /// The lane in which all of `work` is done, if there is one.
    fn route(&self, _work: &Self::Work) -> Option<Route> {
        None
    }

    /// Hears that the `repetition` of `node` is unknown. Either it holds the node, or it fails with
    /// the `errors`.
    fn postpone(
        &self,
        _walk: &Walk<'_, Self>,
        (_frame, _node): (&Frame, NodeId),
        _repetition: &Repetition,
        errors: Diagnostics,
    ) -> Result<(), Diagnostics> {
        Err(errors)
    }

    /// May hold the start of a block, whose instances are decided.
    fn admit(&self, _walk: &Walk<'_, Self>, _block: &BlockInstance) -> Result<(), Diagnostics> {
        Ok(())
    }

    /// Configures the provider at `node`, or holds that node.
    async fn configure(
        &self,
        _walk: &Walk<'_, Self>,
        _node: NodeId,
        provider: &DeclaredProvider<'_>,
    ) -> Result<(), Diagnostics> {
        provider.configure(false).await
    }

    /// What is done about a provider configuration, or about one instance of it.
    fn use_of(&self, _graph: &Graph, _server: &Server) -> ProviderUse {
        ProviderUse::None
    }

    /// Whether a provider or an ephemeral resource is put to use. Of an ephemeral resource that is
    /// not, the phase hears as of any other.
    fn brings_up(&self, _node: NodeId) -> bool {
        true
    }

    /// Whether the preconditions of an output must hold.
    fn enforces(&self, _output: NodeId) -> bool {
        true
    }

    /// Hears of the value of an output of the root module.
    fn root_output(&self, _output: &Output, _value: &Value) -> Result<(), Diagnostic> {
        Ok(())
    }
}

pub(crate) enum ProviderUse {
    None,
    /// Its block is checked. An error in that holds nothing back.
    Check,
    Configure,
}

#[derive(Clone)]
pub(crate) enum Task<W> {
    Join,
    Node(Rc<Frame>, NodeId),
    Work(W),
    /// Opens the instance of an ephemeral resource at a position.
    Open(BlockInstance, usize),
}

pub(crate) struct Walk<'a, P: Phase> {
    pub(crate) pass: &'a Pass<'a>,
    schedule: RefCell<Schedule<Task<P::Work>>>,
    slots: Slots,
    /// Tells the coordinator that steps have become ready while none has finished.
    loosened: Notify,
    holds: RefCell<FxHashMap<StepId, Rc<Obstacle>>>,
}

impl<'a, P: Phase> Walk<'a, P> {
    pub(crate) fn new(pass: &'a Pass<'a>) -> Self {
        Self {
            pass,
            schedule: RefCell::default(),
            slots: Slots::new(pass.settings.parallelism, pass.settings.interrupt.clone()),
            loosened: Notify::new(),
            holds: RefCell::default(),
        }
    }

    pub(crate) fn schedule(&self) -> RefMut<'_, Schedule<Task<P::Work>>> {
        self.schedule.borrow_mut()
    }

    /// An observer knows the steps only by an agenda.
    pub(crate) fn tell(&self, step: StepId, news: StepNews) {
        if P::HAS_AGENDA {
            self.pass.settings.observer.step(step.index(), news);
        }
    }

    /// Starts no further step. Those that are running finish.
    pub(crate) fn halt(&self) {
        self.slots.halt();
    }

    pub(crate) fn is_stopped(&self) -> bool {
        self.slots.is_stopped()
    }

    /// Starts what waits for `step` by no more than `strength`.
    pub(crate) fn loosen(&self, step: StepId, strength: Strength) {
        self.schedule().let_go(step, strength);
        self.loosened.notify_one();
    }

    /// Adds the steps of the root module.
    pub(crate) fn add_root(&self) {
        let frame = self.add_frame(ModuleId::ROOT, ModuleInstance::root(), None);
        self.link_frame(&frame, |_, _| None);
    }

    /// Adds a step for each node of `module`. They wait for nothing until [`Self::link_frame`].
    pub(crate) fn add_frame(
        &self,
        module: ModuleId,
        address: ModuleInstance,
        parent: Option<Rc<Frame>>,
    ) -> Rc<Frame> {
        let (graph, mut schedule) = (self.pass.graph, self.schedule());
        let frame = Rc::new(Frame::new(
            graph,
            module,
            address,
            parent,
            schedule.next_id(),
        ));
        let is_run = !self.pass.eval.overrides(&frame);
        for node in graph.module(module).nodes() {
            schedule.add(match is_run && self.pass.selection.has(node) {
                true => Task::Node(frame.clone(), node),
                false => Task::Join,
            });
        }
        self.pass.eval.add_frame(frame.clone());
        frame
    }

    /// Orders the steps of `frame` among themselves and with those of the frames above it.
    ///
    /// `narrow` may name a step to wait for in place of that of a needed node.
    pub(crate) fn link_frame(
        &self,
        frame: &Frame,
        narrow: impl Fn(&Frame, &Need) -> Option<StepId>,
    ) {
        let (graph, mut schedule) = (self.pass.graph, self.schedule());
        let module = graph.module(frame.module);
        for id in module.nodes().filter(|id| self.pass.selection.has(*id)) {
            let (node, step) = (graph.node(id), frame.step(graph, id));
            for need in &node.needs {
                // What a join needs of a called module is linked by each instance of that module.
                if let Some(owner) = frame.enclosing(graph.node(need.node).module) {
                    let first = narrow(owner, need);
                    let first = first.unwrap_or_else(|| owner.step(graph, need.node));
                    schedule.order(first, step, Strength::Required);
                    self.pass_hold(first, [step]);
                }
            }
            if let (Some(parent), Some(caller)) = (&frame.parent, &module.caller) {
                let output = match node.kind {
                    Kind::Output(_, join) => join,
                    _ => None,
                };
                let end = Some(caller.end).filter(|_| !graph.only_checks(id));
                for join in output.into_iter().chain(end) {
                    if self.pass.selection.has(join) {
                        schedule.order(step, parent.step(graph, join), Strength::Required);
                    }
                }
            }
        }
    }

    /// Adds work for each instance of `block`, before the end of its resource. Gives the first of
    /// those steps.
    pub(crate) fn add_members(
        &self,
        block: &BlockInstance,
        work: impl Fn(usize) -> P::Work,
    ) -> StepId {
        self.add_tasks(block, |position| Task::Work(work(position)))
    }

    fn add_tasks(&self, block: &BlockInstance, task: impl Fn(usize) -> Task<P::Work>) -> StepId {
        let (graph, mut schedule) = (self.pass.graph, self.schedule());
        let first = schedule.next_id();
        let end = block.frame.step(graph, graph.resource(block.resource).end);
        for position in 0..block.group.expansion.len() {
            let step = schedule.add(task(position));
            schedule.order(step, end, Strength::Required);
        }
        first
    }
}
