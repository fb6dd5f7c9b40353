//! [`Toy`] objects that exist apart from the state, and changes that are taken through their rounds.
//!
//! An object is known by its `name`, and a create takes over one that exists. A delete takes along
//! each object with `fault = "child"` whose `note` is that name, and is refused while one with
//! `fault = "user"` has its id there. A data source fails unless its name exists. With
//! `fault = "defer"`, a plan is put off until the object named by `note` exists, and the provider
//! remembers that it missed it. With `fault = "tunnel"`, a read fails until a data source was read.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Duration;

use async_trait::async_trait;
use firma_config::address::ProviderSource;
use firma_converge::recipe::Recipes;
use firma_engine::{Earlier, Plan, PlanOptions};
use firma_provider::*;
use firma_syntax::Diagnostics;
use firma_value::Value;

use crate::toy::{Cloud, Toy, text};
use crate::world::World;

type Objects = Rc<RefCell<BTreeMap<String, Value>>>;

struct Keeper {
    toy: Toy,
    objects: Objects,
    may_defer: Cell<bool>,
    has_missed: Cell<bool>,
}

impl Keeper {
    fn new(cloud: Rc<Cloud>, objects: Objects) -> Rc<Self> {
        Rc::new(Self {
            toy: Toy(cloud),
            objects,
            may_defer: Cell::new(false),
            has_missed: Cell::new(false),
        })
    }

    fn note(&self, call: String) {
        self.toy.0.calls.borrow_mut().push(call);
    }

    fn has(&self, name: &str) -> bool {
        self.objects.borrow().contains_key(name)
    }
}

#[async_trait(?Send)]
impl Factory for Keeper {
    async fn start(&self, _: &ProviderSource) -> Result<Rc<dyn Provider>, Diagnostics> {
        Ok(Self::new(self.toy.0.clone(), self.objects.clone()))
    }
}

#[async_trait(?Send)]
impl Provider for Keeper {
    fn inner(&self) -> &dyn Provider {
        &self.toy
    }

    async fn configure(&self, config: &Value) -> Complaints {
        if !config.is_wholly_known() {
            self.note("configure with unknowns".into());
        }
        self.toy.configure(config).await
    }

    fn allow_deferral(&self, is_allowed: bool) {
        self.may_defer.set(is_allowed);
    }

    async fn reset(&self) {
        self.has_missed.set(false);
    }

    async fn read(&self, _: &dyn Operation, request: ReadRequest<'_>) -> Reply<Object> {
        let (stored, name) = (&request.current.value, text(&request.current.value, "name"));
        self.note(format!("refresh {name}"));
        let is_open = (self.toy.0.calls.borrow().iter()).any(|it| it.starts_with("read "));
        if text(stored, "fault") == "tunnel" && !is_open {
            return Reply::failed(Complaint::error("No route", ""));
        }
        Reply::ok(Object::new(match self.has(name) {
            true => stored.clone(),
            false => Value::null(stored.ty().clone()),
        }))
    }

    async fn plan(&self, operation: &dyn Operation, request: PlanRequest<'_>) -> Reply<Planned> {
        let config = request.config;
        if text(config, "fault") == "defer"
            && (self.has_missed.get() || !self.has(text(config, "note")))
        {
            self.has_missed.set(true);
            let source = ProviderSource::implied("toy");
            return Reply::failed(match self.may_defer.get() {
                true => Deferral::PrerequisiteAbsent.complaint(&source, "toy"),
                false => Complaint::error("No such kind", ""),
            });
        }
        self.toy.plan(operation, request).await
    }

    async fn apply(&self, operation: &dyn Operation, request: ApplyRequest<'_>) -> Applied {
        let (prior, is_delete) = (&request.prior.value, request.planned.value.is_null());
        let uses =
            |it: &Value| text(it, "fault") == "user" && text(it, "note") == text(prior, "id");
        if is_delete && self.objects.borrow().values().any(uses) {
            let (cause, budget) = (Cause::DeleteBlocked, Duration::from_secs(1));
            operation.tell(Notice::Waiting { cause, budget });
            operation.release_slot();
            let _ = tokio::time::timeout(budget, operation.interrupted()).await;
            operation.retake_slot().await;
            if self.objects.borrow().values().any(uses) {
                self.note(format!("refuse {}", text(prior, "name")));
                return Applied::unsent(request, Complaint::error("In use", ""));
            }
        }
        let applied = self.toy.apply(operation, request).await;
        if applied.complaints.has_errors() {
            return applied;
        }
        let (objects, after) = (&mut self.objects.borrow_mut(), &applied.object.value);
        if after.is_null() {
            let name = text(&request.prior.value, "name");
            let is_child = |it: &Value| text(it, "fault") == "child" && text(it, "note") == name;
            objects.retain(|key, it| key != name && !is_child(it));
        } else {
            objects.insert(text(after, "name").into(), after.clone());
        }
        applied
    }

    async fn import(&self, request: ImportRequest<'_>) -> Reply<Vec<Imported>> {
        let ImportKey::Id(name) = request.key else {
            panic!("an identity")
        };
        let found = self.objects.borrow().get(name).cloned();
        let imported = found.map(|it| Imported {
            type_name: "toy".into(),
            object: Object::new(it),
        });
        Reply::ok(Vec::from_iter(imported))
    }

    async fn read_data(
        &self,
        operation: &dyn Operation,
        request: ReadDataRequest<'_>,
    ) -> Reply<Value> {
        match self.has(text(request.config, "name")) {
            true => self.toy.read_data(operation, request).await,
            false => Reply::failed(Complaint::error("Not found", "")),
        }
    }
}

pub(crate) struct Estate {
    pub(crate) world: World,
    objects: Objects,
    /// The plans of the last change.
    pub(crate) plans: Vec<Plan>,
    /// All that was said during it.
    pub(crate) said: Diagnostics,
}

impl Estate {
    pub(crate) fn new() -> Self {
        let (mut world, objects) = (World::new(), Objects::default());
        world.settings.factory = Keeper::new(world.cloud.clone(), objects.clone());
        world.settings.finishes = true;
        world.settings.recipes = Some(Rc::new(Recipes::built_in().unwrap()));
        Self {
            world,
            objects,
            plans: Vec::new(),
            said: Diagnostics::new(),
        }
    }

    pub(crate) async fn with(config: &str) -> Self {
        let mut estate = Self::new();
        let story = estate.finish(config).await;
        assert!(!story.contains("error"), "{story}");
        estate
    }

    /// Deletes an object behind the engine's back.
    pub(crate) fn lose(&self, name: &str) {
        self.objects.borrow_mut().remove(name);
    }

    /// The names of the objects that exist.
    pub(crate) fn names(&self) -> String {
        Vec::from_iter(self.objects.borrow().keys().cloned()).join(" ")
    }

    /// Takes a change through its rounds, and tells the calls of each and the errors.
    pub(crate) async fn finish(&mut self, config: &str) -> String {
        let (engine, mut earlier) = (self.world.engine(config), Earlier::default());
        let mut rounds = Vec::new();
        (self.plans, self.said) = (Vec::new(), Diagnostics::new());
        loop {
            let (world, said) = (&mut self.world, &mut self.said);
            let options = PlanOptions {
                earlier: earlier.clone(),
                ..world.options.clone()
            };
            let (state, goal) = (world.state.clone(), world.goal.clone());
            let mut has_work_left = false;
            if let Some(plan) = engine.plan(state, goal, options, said).await.plan {
                let applied = engine.apply(&plan, world, said).await;
                said.take(earlier.note(&plan, &applied.undone));
                has_work_left =
                    !said.has_errors() && (!plan.waiting.is_empty() || !applied.undone.is_empty());
                world.state = applied.state;
                self.plans.push(plan);
            }
            let mut story = world.cloud.calls.take();
            let errors = said.iter().filter(|it| it.is_error());
            story.extend(errors.map(|it| format!("error: {}", it.summary)));
            rounds.push(story.join(", "));
            assert!(rounds.len() < 10, "{rounds:?}");
            if !has_work_left {
                return rounds.join(" | ");
            }
        }
    }

    /// What the first plan has left waiting, each with what it waited for.
    pub(crate) fn waited(&self) -> String {
        let groups = self.plans[0].waiting.groups.iter();
        let lines = groups.flat_map(|group| {
            let awaited = group.obstacle.awaited.join(" ");
            (group.changes.iter())
                .map(move |it| format!("{:?} {} for {awaited}", it.change.action, it.address))
        });
        Vec::from_iter(lines).join(", ")
    }
}
