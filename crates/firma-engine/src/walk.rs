//! The coordinator: makes steps of a graph's nodes, and runs each when all that it needs is done.

use std::cell::{Cell, RefCell, RefMut};
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::rc::Rc;

use firma_config::address::{Mode, ModuleInstance, ResourceInstance};
use firma_config::{Output, ProviderBlock};
use firma_lang::Memo;
use firma_syntax::{Diagnostic, Diagnostics};
use firma_value::Value;
use futures_util::future::LocalBoxFuture;
use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt, StreamExt};
use tokio::sync::{Notify, Semaphore};

use crate::StepNews;
use crate::eval::{Frame, Group, Place, Run, Stage};
use crate::graph::{Kind, ModuleId, Need, NodeId, ResourceId, ResourceNode, Selection};
use crate::instance::Slot;
use crate::provider_instances::attend;
use crate::providers::Server;
use crate::schedule::{Bond, Schedule, StepId};

/// The most steps that one walk may have. An instance of a resource is a step or two, and an
/// instance of a module has about one for each declaration in it.
const MAX_STEPS: usize = 5_000_000;

/// What one stage does about resources and providers.
pub(crate) trait Phase: Sized {
    /// Something that calls a provider, and so takes a slot.
    type Work: Clone;

    /// Whether its providers are configured. If so, the walk itself opens ephemeral resources,
    /// and the phase hears of neither those nor actions.
    const IS_LIVE: bool = false;

    /// Hears that the instances of a resource are decided. Each must get its value before the
    /// resource's end, from this call or from work that the end waits for.
    fn expanded(&self, walk: &Walk<'_, Self>, block: &BlockInstance) -> Result<(), Diagnostics>;

    async fn work(
        &self,
        walk: &Walk<'_, Self>,
        work: Self::Work,
        slot: Slot<'_>,
    ) -> Result<(), Diagnostics>;

    /// Readies a provider configuration. A phase that calls no provider has nothing to do.
    async fn provider(
        &self,
        _place: Place<'_>,
        _server: &Server,
        _block: Option<&ProviderBlock>,
    ) -> Result<(), Diagnostics> {
        Ok(())
    }

    /// Hears of the value of an output of the root module.
    fn root_output(&self, _output: &Output, _value: &Value) -> Result<(), Diagnostic> {
        Ok(())
    }
}

/// A resource in one module instance, with its instances.
#[derive(Clone)]
pub(crate) struct BlockInstance {
    pub(crate) frame: Rc<Frame>,
    pub(crate) resource: ResourceId,
    pub(crate) group: Rc<Group>,
}

impl BlockInstance {
    /// The block and position of a declared instance whose block has been expanded.
    pub(crate) fn of(run: &Run<'_>, address: &ResourceInstance) -> Option<(Self, usize)> {
        let frame = run.frame(&address.module)?;
        let resource = run.graph.resource_in(frame.module, &address.resource)?;
        let group = frame.group(run.graph, resource.start)?.clone();
        let position = group.expansion.position(address.key.as_ref())?;
        let resource = resource.id;
        Some((
            Self {
                frame,
                resource,
                group,
            },
            position,
        ))
    }

    pub(crate) fn address(&self, run: &Run<'_>, position: usize) -> ResourceInstance {
        ResourceInstance {
            module: self.frame.address.clone(),
            resource: run.graph.resource(self.resource).address.resource.clone(),
            key: self.group.expansion.key(position),
        }
    }

    /// Where the expressions of the instance at `position` are evaluated.
    pub(crate) fn place<'a>(&'a self, run: &'a Run<'a>, position: usize) -> Place<'a> {
        let iteration = self.group.expansion.iteration(position);
        Place::new(run, &self.frame, &self.group.memo).within(iteration)
    }
}

#[derive(Clone)]
pub(crate) enum Task<W> {
    Join,
    Node(Rc<Frame>, NodeId),
    Work(W),
    /// Opens the instance of an ephemeral resource at a position.
    Open(BlockInstance, usize),
}

type Running<'a> = FuturesUnordered<LocalBoxFuture<'a, (StepId, Result<(), Diagnostics>)>>;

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

pub(crate) struct Walk<'a, P: Phase> {
    pub(crate) run: &'a Run<'a>,
    pub(crate) selection: Selection,
    schedule: RefCell<Schedule<Task<P::Work>>>,
    slots: Semaphore,
    halted: Cell<bool>,
    /// Tells the coordinator that steps have become ready while none has finished.
    loosened: Notify,
}

impl<'a, P: Phase> Walk<'a, P> {
    pub(crate) fn new(run: &'a Run<'a>, selection: Selection) -> Self {
        let parallelism = run.engine.settings.parallelism.get();
        run.creating_first
            .replace(selection.creating_first(run.graph));
        Self {
            run,
            selection,
            schedule: RefCell::default(),
            slots: Semaphore::new(parallelism.min(Semaphore::MAX_PERMITS)),
            halted: Cell::new(false),
            loosened: Notify::new(),
        }
    }

    pub(crate) fn schedule(&self) -> RefMut<'_, Schedule<Task<P::Work>>> {
        self.schedule.borrow_mut()
    }

    /// Only an apply has an agenda, by which an observer knows the steps.
    pub(crate) fn tell(&self, step: StepId, news: StepNews) {
        if self.run.stage == Stage::Apply {
            self.run.engine.observer.step(step.index(), news);
        }
    }

    /// Starts no further step. Those that are running finish.
    pub(crate) fn halt(&self) {
        self.halted.set(true);
    }

    /// Starts what waits for `step` only by custom or prudence.
    pub(crate) fn loosen(&self, step: StepId) {
        self.schedule().let_go(step, Bond::Prudent);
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
        let (graph, mut schedule) = (self.run.graph, self.schedule());
        let frame = Rc::new(Frame::new(
            graph,
            module,
            address,
            parent,
            schedule.next_id(),
        ));
        let is_run = !self.run.overrides(&frame);
        for node in graph.module(module).nodes() {
            schedule.add(match is_run && self.selection.has(node) {
                true => Task::Node(frame.clone(), node),
                false => Task::Join,
            });
        }
        self.run.add_frame(frame.clone());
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
        let (graph, mut schedule) = (self.run.graph, self.schedule());
        let module = graph.module(frame.module);
        for id in module.nodes().filter(|id| self.selection.has(*id)) {
            let (node, step) = (graph.node(id), frame.step(graph, id));
            for need in &node.needs {
                // What a join needs of a called module is linked by each instance of that module.
                if let Some(owner) = frame.enclosing(graph.node(need.node).module) {
                    let first = narrow(owner, need);
                    let first = first.unwrap_or_else(|| owner.step(graph, need.node));
                    schedule.order(first, step, Bond::Required);
                }
            }
            if let (Some(parent), Some(caller)) = (&frame.parent, &module.caller) {
                let output = match node.kind {
                    Kind::Output(_, join) => join,
                    _ => None,
                };
                let end = Some(caller.end).filter(|_| !graph.only_checks(id));
                for join in output.into_iter().chain(end) {
                    if self.selection.has(join) {
                        schedule.order(step, parent.step(graph, join), Bond::Required);
                    }
                }
            }
        }
    }

    /// Adds work for each instance of `block`, before the end of its resource.
    pub(crate) fn add_members(&self, block: &BlockInstance, work: impl Fn(usize) -> P::Work) {
        self.add_tasks(block, |position| Task::Work(work(position)));
    }

    fn add_tasks(&self, block: &BlockInstance, task: impl Fn(usize) -> Task<P::Work>) {
        let (graph, mut schedule) = (self.run.graph, self.schedule());
        let end = block.frame.step(graph, graph.resource(block.resource).end);
        for position in 0..block.group.expansion.len() {
            let step = schedule.add(task(position));
            schedule.order(step, end, Bond::Required);
        }
    }

    /// Runs steps until none is ready. A step that fails holds back only what waits for it.
    pub(crate) async fn run(&self, phase: &P) {
        let renewing = async {
            loop {
                if let Err(errors) = self.run.renew_next().await {
                    self.run.report(errors);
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
        let mut queued = Queue::default();
        loop {
            self.start_ready(phase, &mut running, &mut queued);
            let can_start = !queued.is_empty() && !self.is_stopped();
            tokio::select! {
                biased;
                Some((step, result)) = running.next() => self.conclude(step, result),
                Ok(permit) = self.slots.acquire(), if can_start => {
                    if !self.is_stopped() && let Some(step) = queued.pop() {
                        self.tell(step, StepNews::Begun);
                        let task = self.schedule().task(step).clone();
                        let work = self.perform(phase, task, Slot::new(&self.slots, permit));
                        running.push(work.map(move |result| (step, result)).boxed_local());
                    }
                }
                () = self.loosened.notified(), if !running.is_empty() => {}
                else => break,
            }
        }
        let is_cut_short = !queued.is_empty() || self.schedule().take_ready().is_some();
        if is_cut_short && self.run.engine.settings.interrupt.is_raised() {
            let detail = "The run was interrupted. All that had been started has finished.";
            self.run
                .report([Diagnostic::error("Operation cancelled", detail)]);
        }
    }

    /// Runs a task that calls a provider about one instance.
    async fn perform(
        &self,
        phase: &P,
        task: Task<P::Work>,
        slot: Slot<'_>,
    ) -> Result<(), Diagnostics> {
        match task {
            Task::Work(work) => phase.work(self, work, slot).await,
            Task::Open(block, position) => self.run.open(&block, position, slot).await,
            Task::Join | Task::Node(..) => Ok(()),
        }
    }

    pub(crate) fn is_stopped(&self) -> bool {
        self.halted.get() || self.run.engine.settings.interrupt.is_raised()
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
                    queued.push(step, self.schedule().remaining(step, |it| self.cost(it)));
                }
                Task::Node(frame, node) => match &self.run.graph.node(node).kind {
                    Kind::Provider(server, block) => running.push(Box::pin(async move {
                        self.tell(step, StepNews::Begun);
                        let memo = Memo::default();
                        let place = Place::new(self.run, &frame, &memo);
                        (step, attend(phase, place, server, block.as_deref()).await)
                    })),
                    _ => self.conclude(step, self.evaluate(phase, &frame, node)),
                },
            }
        }
    }

    /// The calls to a provider that a task stands for, one after another. Only an apply has the
    /// steps of all instances from the start.
    fn cost(&self, task: &Task<P::Work>) -> u32 {
        match task {
            Task::Work(_) | Task::Open(..) => 1,
            Task::Node(_, node) if self.run.stage != Stage::Apply => {
                let kind = &self.run.graph.node(*node).kind;
                matches!(kind, Kind::ResourceStart(_) | Kind::CallStart(_)).into()
            }
            Task::Node(..) | Task::Join => 0,
        }
    }

    fn conclude(&self, step: StepId, result: Result<(), Diagnostics>) {
        match result {
            Ok(()) => {
                self.tell(step, StepNews::Done);
                self.schedule().finish(step);
            }
            Err(errors) => {
                self.tell(step, StepNews::Failed);
                self.run.report(errors);
            }
        }
    }

    /// Runs a node that needs no provider.
    fn evaluate(&self, phase: &P, frame: &Rc<Frame>, node: NodeId) -> Result<(), Diagnostics> {
        let (graph, memo) = (self.run.graph, Memo::default());
        let place = Place::new(self.run, frame, &memo);
        let value = match &graph.node(node).kind {
            Kind::Variable(variable) => place.variable(variable)?,
            Kind::Local(local) => place.evaluate(&local.expr)?,
            Kind::Output(output, _) => {
                let value = place.output(output)?;
                if frame.parent.is_none() && !output.ephemeral {
                    phase.root_output(output, &value)?;
                }
                value
            }
            Kind::ResourceStart(id) => {
                return self.start_resource(phase, &place, frame, graph.resource(*id));
            }
            Kind::Check(check) => return place.assert(check),
            Kind::Triggers(_) => return Ok(()),
            Kind::CallStart(child) => return self.start_call(&place, frame, *child),
            Kind::Provider(..) | Kind::ResourceEnd(_) | Kind::CallOutput(..) | Kind::CallEnd(_) => {
                return Ok(());
            }
        };
        self.run.engine.observer.confide(&value, None);
        frame.set_value(graph, node, value);
        Ok(())
    }

    fn start_resource(
        &self,
        phase: &P,
        place: &Place<'_>,
        frame: &Rc<Frame>,
        resource: &ResourceNode,
    ) -> Result<(), Diagnostics> {
        let expansion = place.expand(&resource.block.repetition)?;
        self.make_room(expansion.len())
            .map_err(|error| error.at(&resource.block.span))?;
        let group = Rc::new(Group::new(expansion));
        frame.set_group(self.run.graph, resource.start, group.clone());
        let block = BlockInstance {
            frame: frame.clone(),
            resource: resource.id,
            group,
        };
        block.choose_servers(self.run)?;
        match resource.address.resource.mode {
            Mode::Ephemeral if P::IS_LIVE => {
                self.add_tasks(&block, |position| Task::Open(block.clone(), position));
                Ok(())
            }
            Mode::Action if P::IS_LIVE => Ok(()),
            _ => phase.expanded(self, &block),
        }
    }

    fn start_call(
        &self,
        place: &Place<'_>,
        frame: &Rc<Frame>,
        child: ModuleId,
    ) -> Result<(), Diagnostics> {
        let module = self.run.graph.module(child);
        let Some(caller) = &module.caller else {
            return Ok(());
        };
        let call = &caller.call;
        let expansion = place.expand(&call.repetition)?;
        for position in 0..expansion.len() {
            let address = frame
                .address
                .child(call.name.clone(), expansion.key(position));
            let instance = match self.run.frame(&address) {
                Some(planned) => planned,
                None if self.run.stage == Stage::Apply => {
                    return Err(crate::applying::expansion_changed(&address)
                        .at(&call.span)
                        .into());
                }
                None => {
                    let steps = module.nodes().len().max(1) * (expansion.len() - position);
                    self.make_room(steps)
                        .map_err(|error| error.at(&call.span))?;
                    let instance = self.add_frame(child, address, Some(frame.clone()));
                    self.link_frame(&instance, |_, _| None);
                    instance
                }
            };
            instance
                .iteration
                .get_or_init(|| expansion.iteration(position));
        }
        frame.set_group(self.run.graph, caller.start, Rc::new(Group::new(expansion)));
        Ok(())
    }

    fn make_room(&self, steps: usize) -> Result<(), Diagnostic> {
        if self.run.stage == Stage::Apply || self.schedule().len() + steps <= MAX_STEPS {
            return Ok(());
        }
        self.halt();
        let detail = format!(
            "With these instances the run passes firma's limit of {MAX_STEPS} steps: \
             one for each resource instance, and for each declaration in each module instance."
        );
        Err(Diagnostic::error("Too many instances", detail).hint("Split the configuration."))
    }
}
