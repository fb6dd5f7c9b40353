//! A provider of one `fickle` object, whose server may not keep what it is given, behind
//! convergence. A change of `zone` forces a replacement.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use async_trait::async_trait;
use firma_config::address::{Mode, ProviderSource};
use firma_converge::Convergence;
use firma_converge::recipe::Recipes;
use firma_engine::{Event, EventKind, Observer};
use firma_journal::{Journal, MemoryStorage};
use firma_provider::*;
use firma_syntax::Diagnostics;
use firma_value::schema::{Attribute, Block, NestedBlock, Nesting, Schema};
use firma_value::{Path, Type, Value, json};
use tokio::time::Instant;

use crate::world::World;

#[derive(Default)]
pub(crate) struct Server {
    pub(crate) is_legacy: Cell<bool>,
    /// Each string that it does not keep, and what it keeps in its place.
    pub(crate) rewrites: RefCell<Vec<(&'static str, &'static str)>>,
    /// For how many seconds after a write it shows the old `note`, or an empty one.
    pub(crate) lag: Cell<u64>,
    /// Whether the provider plans no change to `note`, whatever that is.
    pub(crate) suppresses_note: Cell<bool>,
    /// Whether the provider reads the members of `groups` into `group_ids`.
    pub(crate) moves_groups: Cell<bool>,
    pub(crate) reads: Cell<usize>,
    /// The object, its `note` before the last write, and the time of that.
    object: RefCell<Option<(Value, Value, Instant)>>,
    awaited: RefCell<Vec<String>>,
}

fn block() -> Block {
    let text = || Attribute::optional(Type::String);
    let secret = || Attribute {
        sensitive: true,
        ..text()
    };
    let limits = Block::of_attributes([
        ("cpu", text()),
        ("key", secret()),
        ("used", Attribute::computed(Type::Number)),
    ]);
    let names = || Type::Set(Type::String.into());
    let id = Attribute::computed(Type::String);
    Block::of_attributes([
        ("id", id),
        ("zone", text()),
        ("note", text()),
        ("password", secret()),
        ("groups", Attribute::optional(names())),
        ("group_ids", Attribute::optional_computed(names())),
    ])
    .with_block("limits", NestedBlock::new(Nesting::List, limits))
}

impl Server {
    /// Changes the object behind firma's back.
    pub(crate) fn drift(&self, note: &str) {
        self.set("note", note.into());
    }

    pub(crate) fn lose_groups(&self) {
        self.set("groups", Value::set(Type::String, []));
    }

    fn set(&self, name: &str, part: Value) {
        let mut object = self.object.borrow_mut();
        let value = &mut object.as_mut().unwrap().0;
        *value = value.with_attribute(name, part).unwrap();
    }

    fn shown(&self) -> Value {
        let (value, old, written) = self.object.borrow().clone().unwrap();
        let reads = Value::number(self.reads.get() as i64);
        let value = value.transform(&mut |path, part| {
            let is_count = self.is_legacy.get() && path.to_string().ends_with("used");
            if is_count { reads.clone() } else { part }
        });
        match written.elapsed().as_secs() < self.lag.get() {
            true => value.with_attribute("note", old).unwrap(),
            false => value,
        }
    }

    fn write(&self, prior: &Value, planned: &Value) {
        let rewrites = self.rewrites.borrow();
        let value = planned.unknown_as_null().transform(&mut |_, part| {
            let rewrite = rewrites.iter().find(|it| part.as_str() == Some(it.0));
            rewrite.map_or(part, |it| it.1.into())
        });
        let value = value.with_attribute("id", "one".into()).unwrap();
        let old = prior.get("note").cloned().unwrap_or("".into());
        self.object.replace(Some((value, old, Instant::now())));
        if self.moves_groups.get() {
            self.set("group_ids", planned.get("groups").unwrap().clone());
            self.lose_groups();
        }
    }
}

impl Observer for Server {
    fn observe(&self, event: Event<'_>) {
        if let EventKind::Notice(Notice::Awaited { attributes }) = event.kind {
            self.awaited.borrow_mut().extend_from_slice(attributes);
        }
    }
}

struct Fickle(Rc<Server>);

#[async_trait(?Send)]
impl Factory for Fickle {
    async fn start(&self, _: &ProviderSource) -> Result<Rc<dyn Provider>, Diagnostics> {
        Ok(Rc::new(Fickle(self.0.clone())))
    }
}

#[async_trait(?Send)]
impl Provider for Fickle {
    fn inner(&self) -> &dyn Provider {
        &Lacking
    }

    async fn schema(&self) -> Result<Arc<ProviderSchema>, Diagnostics> {
        let (all, block) = (ProviderSchema::new(Schema::default()), block());
        let schema = Schema { version: 0, block };
        Ok(Arc::new(all.with_resource(Mode::Managed, "fickle", schema)))
    }

    async fn validate_provider(&self, _: &Value) -> Complaints {
        Complaints::default()
    }

    async fn validate_resource(&self, _: ValidateRequest<'_>) -> Complaints {
        Complaints::default()
    }

    async fn configure(&self, _: &Value) -> Complaints {
        Complaints::default()
    }

    async fn upgrade(&self, request: UpgradeRequest<'_>) -> Reply<Object> {
        let RawAttributes::Json(text) = request.attributes else {
            panic!("a flatmap")
        };
        Reply::ok(Object::new(
            json::decode(text, block().implied_type()).unwrap(),
        ))
    }

    async fn read(&self, _: &dyn Operation, _: ReadRequest<'_>) -> Reply<Object> {
        self.0.reads.set(self.0.reads.get() + 1);
        Reply::ok(Object::new(self.0.shown()))
    }

    async fn plan(&self, _: &dyn Operation, request: PlanRequest<'_>) -> Reply<Planned> {
        let proposed = request.proposed;
        let value = match request.prior.value.get("note") {
            None => proposed.transform(&mut |path, part| {
                let is_computed = ["id", "used"]
                    .iter()
                    .any(|it| path.to_string().ends_with(it));
                if is_computed {
                    Value::unknown(part.ty().clone())
                } else {
                    part
                }
            }),
            Some(old) if self.0.suppresses_note.get() && !proposed.is_null() => {
                proposed.with_attribute("note", old.clone()).unwrap()
            }
            Some(_) => proposed.clone(),
        };
        Reply::ok(Planned {
            object: Object::new(value),
            requires_replace: vec![Path::attribute("zone")],
            legacy: self.0.is_legacy.get(),
        })
    }

    async fn apply(&self, _: &dyn Operation, request: ApplyRequest<'_>) -> Applied {
        let mut value = request.planned.value.clone();
        if !value.is_null() {
            self.0.write(&request.prior.value, &value);
            // The legacy SDK answers with each set as it was planned.
            let groups = value.get("groups").unwrap().clone();
            value = self.0.shown();
            if self.0.is_legacy.get() {
                value = value.with_attribute("groups", groups).unwrap();
            }
        }
        Applied {
            object: Object::new(value),
            complaints: Complaints::default(),
            legacy: self.0.is_legacy.get(),
            verdict: Verdict::Answered,
        }
    }
}

/// Runs, one after another, that share only the state, the journal's storage and the server.
pub(crate) struct Site {
    pub(crate) world: World,
    pub(crate) server: Rc<Server>,
    pub(crate) storage: MemoryStorage,
    began: Instant,
}

/// What one run did.
pub(crate) struct Story {
    pub(crate) seconds: u64,
    /// The attributes that its waits named.
    pub(crate) awaited: Vec<String>,
    /// Its warnings and errors.
    pub(crate) said: String,
}

impl Site {
    pub(crate) fn new(is_legacy: bool, rewrites: &[(&'static str, &'static str)]) -> Self {
        let server = Rc::<Server>::default();
        server.is_legacy.set(is_legacy);
        server.rewrites.replace(rewrites.to_vec());
        Self {
            world: World::new(),
            server,
            storage: MemoryStorage::default(),
            began: Instant::now(),
        }
    }

    /// Plans a block with this body, in which semicolons stand for line ends.
    pub(crate) async fn plan(&mut self, body: &str) -> Story {
        self.run(body, false).await
    }

    pub(crate) async fn apply(&mut self, body: &str) -> Story {
        self.run(body, true).await
    }

    /// The `note` that the state holds.
    pub(crate) fn stored_note(&self) -> Value {
        let object = self.world.state.current(&"fickle.a".parse().unwrap());
        let (version, block) = (0, block());
        let value = object.unwrap().decode(&Schema { version, block }).unwrap();
        value.get("note").unwrap().unmarked()
    }

    async fn run(&mut self, body: &str, applies: bool) -> Story {
        let (storage, state) = (Box::new(self.storage.clone()), self.world.state.clone());
        let journal = Rc::new(
            Journal::load(storage, state, &|_| Vec::new())
                .await
                .unwrap(),
        );
        let converging = firma_converge::Settings {
            timeout: None,
            seed: 7,
            now: SystemTime::UNIX_EPOCH + self.began.elapsed(),
            versions: Default::default(),
        };
        let provider = Rc::new(Fickle(self.server.clone()));
        let factory = Convergence::new(provider, journal.clone(), Recipes::default(), converging);
        let settings = &mut self.world.settings;
        (settings.factory, settings.journal) = (Rc::new(factory), Some(journal.clone()));
        settings.observer = self.server.clone();

        let config = format!("resource \"fickle\" \"a\" {{;{body};}};").replace(';', "\n");
        let (start, mut said) = (Instant::now(), Diagnostics::new());
        match applies {
            true => said = self.world.run(&config).await,
            false => drop(
                self.world
                    .plan(&self.world.engine(&config), &mut said)
                    .await,
            ),
        }
        let save = async || Ok::<_, firma_journal::JournalError>(self.world.state.clone());
        journal.finish(save).await.unwrap();
        let texts = said.iter().map(|it| {
            let hint = it.hint.as_deref().unwrap_or_default();
            format!(
                "{:?}: {}\n{}\nhint: {hint}\n",
                it.severity, it.summary, it.detail
            )
        });
        Story {
            seconds: start.elapsed().as_secs(),
            awaited: self.server.awaited.take(),
            said: texts.collect(),
        }
    }
}

pub(crate) async fn days_later() {
    tokio::time::sleep(Duration::from_secs(9 * 24 * 3600)).await;
}
