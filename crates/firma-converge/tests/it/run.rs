//! As much of an engine as it takes to drive the wrapper: runs, one after another, on one state.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::{Duration, SystemTime};

use async_trait::async_trait;
use firma_config::address::{ConfigResource, ProviderConfig, ProviderSource, ResourceInstance};
use firma_converge::recipe::{RecipeFile, Recipes};
use firma_converge::{Convergence, Settings};
use firma_journal::{Journal, JournalError, MemoryStorage};
use firma_provider::contract::proposed_new;
use firma_provider::*;
use firma_state::{InstanceState, State, StoredObject};
use firma_value::schema::{Attribute, Block, Schema};
use firma_value::{Path, Type, Value, json};
use tokio::time::{Instant, sleep_until};

use crate::cloud::{Cloud, Plugins, Script, TYPE, block, nothing, set, text};

/// A cloud, and what runs against it leave on the disk.
pub(crate) struct World {
    pub(crate) cloud: Rc<Cloud>,
    pub(crate) storage: MemoryStorage,
    pub(crate) timeout: Cell<Option<Duration>>,
    state: RefCell<State>,
    recipes: String,
    began: Instant,
}

impl World {
    pub(crate) fn new(script: Script) -> Self {
        Self::with_recipes(script, "")
    }

    /// `recipes` is the body of a recipe file for the cloud's provider.
    pub(crate) fn with_recipes(script: Script, recipes: &str) -> Self {
        let cloud = Rc::new(Cloud::default());
        *cloud.script() = script;
        Self {
            cloud,
            storage: MemoryStorage::default(),
            timeout: Cell::default(),
            state: RefCell::default(),
            recipes: format!("format = 1\nproviders = ['hashicorp/cloud']\n{recipes}"),
            began: Instant::now(),
        }
    }

    pub(crate) fn seconds(&self) -> u64 {
        self.began.elapsed().as_secs()
    }

    pub(crate) async fn start(&self) -> TestRun<'_> {
        let state = self.state.borrow().clone();
        let journal = Rc::new(
            Journal::load(Box::new(self.storage.clone()), state, &|_| Vec::new())
                .await
                .unwrap(),
        );
        let mut recipes = Recipes::built_in().unwrap();
        recipes.add(RecipeFile::parse("test.toml", &self.recipes).unwrap());
        let settings = Settings {
            timeout: self.timeout.get(),
            seed: 7,
            now: SystemTime::UNIX_EPOCH + self.began.elapsed(),
            versions: Default::default(),
        };
        let factory = Convergence::new(
            Rc::new(Plugins(self.cloud.clone())),
            journal.clone(),
            recipes,
            settings,
        );
        let provider = factory
            .start(&ProviderSource::implied("cloud"))
            .await
            .unwrap();
        provider.configure(&Value::empty_object()).await;
        TestRun {
            world: self,
            journal,
            provider,
        }
    }
}

/// One run. Dropping it without [`TestRun::finish`] is a crash.
pub(crate) struct TestRun<'a> {
    world: &'a World,
    pub(crate) journal: Rc<Journal>,
    pub(crate) provider: Rc<dyn Provider>,
}

/// A configuration with a name, and size 1.
pub(crate) fn config(name: &str) -> Value {
    sized(&set(&block().empty_value(), "name", Value::string(name)), 1)
}

pub(crate) fn sized(value: &Value, size: i64) -> Value {
    set(value, "size", Value::number(size))
}

impl TestRun<'_> {
    pub(crate) async fn create(&self, instance: &Instance) -> Applied {
        self.write(
            instance,
            &nothing(),
            &config(&instance.address.resource.name),
        )
        .await
    }

    pub(crate) async fn delete(&self, instance: &Instance, prior: &Object) -> Applied {
        self.write(instance, prior, &nothing().value).await
    }

    /// Plans, applies and records a change.
    pub(crate) async fn write(
        &self,
        instance: &Instance,
        prior: &Object,
        config: &Value,
    ) -> Applied {
        let proposed = &proposed_new(&block(), &prior.value, config);
        let request = PlanRequest {
            planned_private: &[],
            type_name: TYPE,
            prior,
            proposed,
            config,
        };
        let planned = match config.is_null() {
            true => nothing(),
            false => {
                self.provider
                    .plan(instance, request)
                    .await
                    .value
                    .unwrap()
                    .object
            }
        };
        let request = ApplyRequest {
            type_name: TYPE,
            prior,
            planned: &planned,
            config,
        };
        let applied = self.provider.apply(instance, request).await;
        assert!(instance.has_slot.get());
        self.record(instance, &applied.object).await;
        applied
    }

    pub(crate) async fn record(&self, instance: &Instance, object: &Object) {
        self.record_as(instance, object, false).await;
    }

    pub(crate) async fn record_as(&self, instance: &Instance, object: &Object, tainted: bool) {
        let schema = Schema {
            version: 0,
            block: block(),
        };
        let stored = (!object.value.is_null())
            .then(|| StoredObject::encode(&object.value, &schema).unwrap());
        let state = InstanceState {
            current: stored.map(|it| StoredObject { tainted, ..it }.into()),
            ..InstanceState::default()
        };
        self.journal
            .record(&instance.address, &instance.provider, &state)
            .await
            .unwrap();
    }

    /// Stores an object with these string attributes, as an earlier run has just written it.
    pub(crate) async fn store_written(&self, name: &str, attributes: &str) {
        let (it, value) = (instance(name), json::decode_implied(attributes).unwrap());
        let names = value.entries().unwrap().into_iter();
        let block = Block::of_attributes(
            names.map(|(it, _)| (it.clone(), Attribute::computed(Type::String))),
        );
        let stored = StoredObject::encode(&value, &Schema { version: 0, block }).unwrap();
        let state = InstanceState {
            current: Some(stored.into()),
            ..InstanceState::default()
        };
        let written = serde_json::from_str(r#"{"at": 0}"#).unwrap();
        self.journal.set_written(&it.address, Some(written));
        (self.journal.record(&it.address, &it.provider, &state).await).unwrap();
    }

    pub(crate) async fn refresh(&self, instance: &Instance, current: &Object) -> Reply<Object> {
        self.provider
            .read(
                instance,
                ReadRequest {
                    type_name: TYPE,
                    current,
                },
            )
            .await
    }

    /// Lets go of an instance's object, as an apply does after a refresh that missed it.
    pub(crate) async fn drop_object(&self, instance: &Instance) {
        self.journal
            .remember_missing(&State::default())
            .await
            .unwrap();
        self.record(instance, &nothing()).await;
    }

    /// Saves the state, and tells how many writes stay unsettled.
    pub(crate) async fn finish(self) -> usize {
        let save = async || {
            let mut stored = self.world.state.borrow_mut();
            *stored = State {
                lineage: "one".into(),
                serial: stored.serial + 1,
                ..self.journal.state()
            };
            Ok::<_, JournalError>(stored.clone())
        };
        self.journal.finish(save).await.unwrap();
        self.journal.unsettled().len()
    }
}

/// An operation that remembers what it is told.
pub(crate) struct Instance {
    pub(crate) address: ResourceInstance,
    provider: ProviderConfig,
    pub(crate) dependencies: Vec<ConfigResource>,
    pub(crate) sensitive_paths: Vec<Path>,
    pub(crate) interrupted_at: Option<Instant>,
    pub(crate) notices: RefCell<Vec<Notice>>,
    /// The attributes that its waits have named.
    pub(crate) awaited: RefCell<Vec<String>>,
    pub(crate) has_slot: Cell<bool>,
    pub(crate) will_create: bool,
}

pub(crate) fn instance(name: &str) -> Instance {
    Instance {
        address: format!("{TYPE}.{name}").parse().unwrap(),
        provider: ProviderConfig::root_default(ProviderSource::implied("cloud")),
        dependencies: Vec::new(),
        sensitive_paths: Vec::new(),
        interrupted_at: None,
        notices: RefCell::default(),
        awaited: RefCell::default(),
        has_slot: Cell::new(true),
        will_create: true,
    }
}

impl Instance {
    pub(crate) fn with_alias(mut self, alias: &str) -> Self {
        self.provider.alias = Some(alias.into());
        self
    }

    pub(crate) fn depending_on(mut self, other: &Instance) -> Self {
        self.dependencies.push(other.address.config());
        self
    }

    /// The cause of the last wait and what settled it, if anything did.
    pub(crate) fn told(&self) -> (Cause, Option<Repair>) {
        let notices = self.notices.borrow();
        let waits = notices
            .iter()
            .filter(|n| matches!(n, Notice::Waiting { .. }))
            .count();
        assert_eq!(
            notices.len(),
            2 * waits,
            "each wait has one end: {notices:?}"
        );
        match notices.last() {
            Some(Notice::Settled { cause, repair, .. }) => (cause.clone(), Some(*repair)),
            Some(Notice::GaveUp { cause, .. }) => (cause.clone(), None),
            other => panic!("no wait has ended: {other:?}"),
        }
    }

    pub(crate) fn never_waited(&self) -> bool {
        self.notices.borrow().is_empty()
    }
}

#[async_trait(?Send)]
impl Operation for Instance {
    fn address(&self) -> &ResourceInstance {
        &self.address
    }

    fn provider(&self) -> &ProviderConfig {
        &self.provider
    }

    fn dependencies(&self) -> &[ConfigResource] {
        &self.dependencies
    }

    fn will_create(&self) -> bool {
        self.will_create
    }

    fn tell(&self, notice: Notice) {
        match notice {
            Notice::Awaited { attributes } => self.awaited.borrow_mut().extend(attributes),
            notice => self.notices.borrow_mut().push(notice),
        }
    }

    fn release_slot(&self) {
        assert!(self.has_slot.replace(false));
    }

    async fn retake_slot(&self) {
        assert!(!self.has_slot.replace(true));
    }

    async fn interrupted(&self) {
        match self.interrupted_at {
            Some(time) => sleep_until(time).await,
            None => std::future::pending().await,
        }
    }

    fn sensitive_paths(&self) -> &[Path] {
        &self.sensitive_paths
    }
}

/// The id of a repaired write's object.
pub(crate) fn repaired(applied: &Applied) -> &str {
    assert_eq!(
        applied.verdict,
        Verdict::Repaired,
        "{}",
        messages(&applied.complaints)
    );
    assert!(!applied.complaints.has_errors());
    text(&applied.object.value, "id")
}

/// The errors of a create in doubt.
pub(crate) fn in_doubt(applied: &Applied) -> String {
    assert_eq!(applied.verdict, Verdict::InDoubt, "{:?}", applied.object);
    assert!(applied.object.value.is_null());
    messages(&applied.complaints)
}

pub(crate) fn messages(complaints: &Complaints) -> String {
    let texts = complaints
        .iter()
        .map(|c| format!("{}\n{}", c.summary, c.detail).trim().to_owned());
    texts.collect::<Vec<_>>().join("\n\n")
}
