//! A cloud with one resource type, `cloud_box`, and a provider for it that misbehaves by script.

use std::cell::{Cell, RefCell, RefMut};
use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use firma_config::address::{Mode, ProviderSource};
use firma_provider::*;
use firma_syntax::Diagnostics;
use firma_value::schema::{Attribute, Block, Schema};
use firma_value::{Path, Type, Value, json};
use tokio::time::{Instant, sleep};

pub(crate) const TYPE: &str = "cloud_box";
/// The data source that gives the `ids` of all boxes.
const LISTING: &str = "cloud_boxes";

/// What becomes of one write.
#[derive(Clone, Default)]
pub(crate) enum Answer {
    #[default]
    Truthful,
    /// Made; the answer has no object and no error.
    Lost,
    /// Made; the answer has the object and this error, with `{id}` filled in.
    Failed(&'static str),
    /// Made without its size; the answer is as for `Failed`.
    HalfMade(&'static str),
    /// Not made, though the answer has no error and no object.
    Ignored,
    /// Not made; the answer has this error.
    Refused(&'static str),
    /// Made; the answer has this error and no object.
    CutOff(&'static str),
    /// Made; the answer has this size.
    WithSize(Option<i64>),
    /// Made, and the provider dies.
    Crash,
    /// Made if `true`; no answer ever comes.
    Hang(bool),
    /// Made, and answered after so many seconds.
    Slow(u64),
}

/// How the provider's read finds an object.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Reading {
    #[default]
    ById,
    /// By id, and the provider panics on an id of another form.
    ByParsedId,
    /// By name; the id stays as given.
    ByName,
    /// By name; the read sets the true id.
    ByNameSettingId,
    /// It asks nobody, and returns what it is given.
    Echo,
}

#[derive(Default)]
pub(crate) struct Script {
    /// The next writes, in order. After these, all are truthful.
    pub(crate) answers: VecDeque<Answer>,
    /// For how many seconds reads show what was there before a write.
    pub(crate) lag: u64,
    /// Whether each of the next reads is stale, whatever `lag` says.
    pub(crate) stale_reads: VecDeque<bool>,
    pub(crate) reading: Reading,
    /// Whether the id is the name. Otherwise the cloud chooses it.
    pub(crate) named_ids: bool,
    /// The only argument of the data source `cloud_box`, if there is one.
    pub(crate) data_source: Option<(&'static str, Attribute)>,
    /// Whether the type has an identity: its name.
    pub(crate) has_identity: bool,
    /// What a create logs, with `{id}` and `{name}` filled in.
    pub(crate) log: Option<&'static str>,
    /// The lines that each of the next writes logs.
    pub(crate) traces: VecDeque<Vec<String>>,
    /// What each of the next writes logs before it waits, with `{id}` filled in.
    pub(crate) early_traces: VecDeque<Vec<String>>,
    /// For how many seconds a read that finds nothing tries.
    pub(crate) miss_takes: u64,
    /// The error with which a read that finds nothing fails, with `{id}` filled in.
    pub(crate) miss_error: Option<&'static str>,
    /// Whether each read logs more than a log can hold.
    pub(crate) floods_log: bool,
    /// The error with which the data source fails, once.
    pub(crate) lookup_error: Option<&'static str>,
    pub(crate) is_legacy: bool,
    /// Whether `pin` is a secret that only a create tells. A read writes back its text, or none.
    pub(crate) keeps_pin: bool,
}

struct Remote {
    now: Option<Value>,
    before: Option<Value>,
    written: Instant,
}

#[derive(Default)]
pub(crate) struct Cloud {
    script: RefCell<Script>,
    objects: RefCell<BTreeMap<String, Remote>>,
    /// Each read and write that reached the provider.
    pub(crate) calls: RefCell<Vec<&'static str>>,
    pub(crate) processes: Cell<usize>,
    log: RefCell<Vec<String>>,
}

pub(crate) fn block() -> Block {
    let secret = |write_only| Attribute {
        sensitive: true,
        write_only,
        ..Attribute::optional(Type::String)
    };
    Block::of_attributes([
        ("id", Attribute::optional_computed(Type::String)),
        ("name", Attribute::required(Type::String)),
        ("size", Attribute::optional(Type::Number)),
        ("password", secret(false)),
        ("token", secret(true)),
        ("pin", Attribute::optional_computed(Type::String)),
        ("pin_wo", secret(true)),
    ])
}

pub(crate) fn set(value: &Value, name: &str, part: Value) -> Value {
    value.with_attribute(name, part).unwrap()
}

pub(crate) fn text<'v>(value: &'v Value, name: &str) -> &'v str {
    value.get(name).and_then(Value::as_str).unwrap_or_default()
}

pub(crate) fn nothing() -> Object {
    Object::new(Value::null(block().implied_type().clone()))
}

impl Cloud {
    pub(crate) fn script(&self) -> RefMut<'_, Script> {
        self.script.borrow_mut()
    }

    pub(crate) fn count(&self, call: &str) -> usize {
        self.calls
            .borrow()
            .iter()
            .filter(|made| **made == call)
            .count()
    }

    /// The object as it truly is.
    pub(crate) fn truth(&self, id: &str) -> Option<Value> {
        self.objects.borrow().get(id)?.now.clone()
    }

    pub(crate) fn write(&self, id: &str, now: Option<Value>) {
        let (before, written) = (self.truth(id), Instant::now());
        self.objects.borrow_mut().insert(
            id.into(),
            Remote {
                now,
                before,
                written,
            },
        );
    }

    fn find(&self, attribute: &str, wanted: Option<&Value>) -> Option<Value> {
        let mut visible = self.visible().into_iter();
        visible.find(|object| object.get(attribute) == wanted)
    }

    fn visible(&self) -> Vec<Value> {
        let forced = self.script().stale_reads.pop_front();
        let lag = Duration::from_secs(self.script().lag);
        let objects = self.objects.borrow();
        let visible = objects.values().filter_map(|remote| {
            let is_stale = forced.unwrap_or(remote.written.elapsed() < lag);
            if is_stale {
                remote.before.clone()
            } else {
                remote.now.clone()
            }
        });
        visible.collect()
    }

    /// Makes the write, and gives the object after it.
    fn perform(&self, request: ApplyRequest, answer: &Answer) -> Value {
        let planned = &request.planned.value;
        if planned.is_null() {
            self.write(text(&request.prior.value, "id"), None);
            return planned.clone();
        }
        let id = match (text(planned, "id"), self.script().named_ids) {
            ("", true) => text(planned, "name").to_owned(),
            ("", false) => format!("box-{}", self.objects.borrow().len() + 1),
            (id, _) => id.to_owned(),
        };
        let mut object = set(planned, "id", Value::string(&*id));
        if matches!(answer, Answer::HalfMade(_)) {
            object = set(&object, "size", Value::null(Type::Number));
        }
        let kept = request.config.get("pin_wo").unwrap().clone();
        self.write(&id, Some(set(&object, "pin", kept)));
        let line = self.script().log.map(|line| line.replace("{id}", &id));
        self.log
            .borrow_mut()
            .extend(line.map(|line| line.replace("{name}", text(planned, "name"))));
        object
    }
}

pub(crate) struct Plugins(pub(crate) Rc<Cloud>);

#[async_trait(?Send)]
impl Factory for Plugins {
    async fn start(&self, _: &ProviderSource) -> Result<Rc<dyn Provider>, Diagnostics> {
        self.0.processes.set(self.0.processes.get() + 1);
        Ok(Rc::new(Plugin {
            cloud: self.0.clone(),
            is_dead: Cell::new(false),
            log: RefCell::default(),
        }))
    }
}

struct Plugin {
    cloud: Rc<Cloud>,
    is_dead: Cell<bool>,
    log: RefCell<Log>,
}

fn error(message: &str) -> Complaints {
    Complaint::error(message, "").into()
}

#[async_trait(?Send)]
impl Provider for Plugin {
    fn inner(&self) -> &dyn Provider {
        &firma_provider::Lacking
    }

    async fn schema(&self) -> Result<Arc<ProviderSchema>, Diagnostics> {
        let of = |block| Schema { version: 0, block };
        let mut own = block().attributes().clone();
        if self.cloud.script().keeps_pin {
            let pin = Attribute::computed(Type::String);
            own.insert(
                "pin".into(),
                Attribute {
                    sensitive: true,
                    ..pin
                },
            );
        }
        let own = of(Block::of_attributes(own));
        let mut schema =
            ProviderSchema::new(Schema::default()).with_resource(Mode::Managed, TYPE, own);
        if let Some(argument) = self.cloud.script().data_source.clone() {
            let block = Block::of_attributes([argument, ("id", Attribute::computed(Type::String))]);
            schema = schema.with_resource(Mode::Data, TYPE, of(block));
        }
        let ids = Attribute::computed(Type::list(Type::String));
        schema = schema.with_resource(
            Mode::Data,
            LISTING,
            of(Block::of_attributes([("ids", ids)])),
        );
        if self.cloud.script().has_identity {
            let (ty, required_for_import) =
                (Type::object([("name", Type::String)]), vec!["name".into()]);
            schema = schema.with_identity(
                TYPE,
                IdentitySchema {
                    version: 0,
                    ty,
                    required_for_import,
                },
            );
        }
        Ok(Arc::new(schema))
    }

    async fn validate_provider(&self, _: &Value) -> Complaints {
        if self.is_dead.get() {
            error("Provider crashed")
        } else {
            Complaints::default()
        }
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

    async fn read(&self, _: &dyn Operation, request: ReadRequest<'_>) -> Reply<Object> {
        let (given, reading) = (&request.current.value, self.cloud.script().reading);
        assert!(given.is_wholly_known(), "an unknown crashes real providers");
        self.cloud.calls.borrow_mut().push("read");
        if self.cloud.script().floods_log {
            self.log.borrow().push(&"x".repeat(33 << 20));
        }
        if self.is_dead.get()
            || (reading == Reading::ByParsedId && !text(given, "id").contains("box-"))
        {
            self.is_dead.set(true);
            return Reply::failed(error("Provider crashed"));
        }
        let found = match reading {
            Reading::Echo => Some(given.clone()),
            Reading::ById | Reading::ByParsedId => self.cloud.find("id", given.get("id")),
            Reading::ByName | Reading::ByNameSettingId => {
                self.cloud.find("name", given.get("name"))
            }
        };
        let Some(found) = found else {
            let seconds = self.cloud.script().miss_takes;
            if seconds > 0 {
                sleep(Duration::from_secs(seconds)).await;
            }
            return match self.cloud.script().miss_error {
                Some(message) => Reply::failed(error(&message.replace("{id}", text(given, "id")))),
                None => Reply::ok(nothing()),
            };
        };
        let keep = |object: &Value, name| set(object, name, given.get(name).unwrap().clone());
        let mut object = keep(&found, "password");
        if self.cloud.script().keeps_pin {
            object = set(&object, "pin", Value::string(text(given, "pin")));
        }
        Reply::ok(Object::new(if reading == Reading::ByName {
            keep(&object, "id")
        } else {
            object
        }))
    }

    async fn plan(&self, _: &dyn Operation, request: PlanRequest<'_>) -> Reply<Planned> {
        let mut value = block().without_write_only(request.proposed);
        if value.get("id").is_some_and(Value::is_null) {
            value = set(&value, "id", Value::unknown(Type::String));
        }
        Reply::ok(Planned {
            object: Object::new(value),
            requires_replace: vec![Path::attribute("name")],
            legacy: self.cloud.script().is_legacy,
        })
    }

    async fn apply(&self, _: &dyn Operation, request: ApplyRequest<'_>) -> Applied {
        assert!(
            !self.is_dead.get(),
            "a write went to a provider that a guess had crashed"
        );
        self.cloud.calls.borrow_mut().push(
            match (
                request.prior.value.is_null(),
                request.planned.value.is_null(),
            ) {
                (true, _) => "create",
                (_, true) => "delete",
                _ => "update",
            },
        );
        let answer = self.cloud.script().answers.pop_front().unwrap_or_default();
        let made = match answer {
            // The legacy SDK answers a failed update with the planned values.
            Answer::Refused(_)
                if self.cloud.script().is_legacy && !request.prior.value.is_null() =>
            {
                request.planned.value.clone()
            }
            Answer::Refused(_) | Answer::Ignored | Answer::Hang(false) => {
                request.prior.value.clone()
            }
            _ => self.cloud.perform(request, &answer),
        };
        let early = self.cloud.script().early_traces.pop_front();
        for line in early.iter().flatten() {
            (self.log.borrow()).push(&line.replace("{id}", text(&made, "id")));
        }
        let (mut value, mut complaints, mut verdict) =
            (made, Complaints::default(), Verdict::Answered);
        match answer {
            Answer::Truthful => {}
            Answer::Lost | Answer::Ignored => value = nothing().value,
            Answer::Failed(message) | Answer::HalfMade(message) | Answer::Refused(message) => {
                complaints = error(&message.replace("{id}", text(&value, "id")));
            }
            Answer::CutOff(message) => (value, complaints) = (nothing().value, error(message)),
            Answer::WithSize(size) => {
                value = set(
                    &value,
                    "size",
                    size.map_or(Value::null(Type::Number), Value::number),
                );
            }
            Answer::Crash => {
                self.is_dead.set(true);
                (value, complaints, verdict) = (
                    request.prior.value.clone(),
                    error("Provider crashed"),
                    Verdict::Unanswered,
                );
            }
            Answer::Hang(_) => std::future::pending().await,
            Answer::Slow(seconds) => sleep(Duration::from_secs(seconds)).await,
        }
        for line in self.cloud.script().traces.pop_front().iter().flatten() {
            self.log.borrow().push(line);
        }
        // As noisy as a log can be: it has the lines of every create so far.
        for line in self.cloud.log.borrow().iter() {
            self.log.borrow().push(line);
        }
        Applied {
            object: Object::new(value),
            complaints,
            legacy: self.cloud.script().is_legacy,
            verdict,
        }
    }

    fn tap_log(&self, tap: LogTap) {
        self.log.replace(tap.log);
    }

    /// Takes `by-name/NAME`, or an identity. The object that it gives has only its id.
    async fn import(&self, request: ImportRequest<'_>) -> Reply<Vec<Imported>> {
        let name = match request.key {
            ImportKey::Id(id) => id.strip_prefix("by-name/").map(Value::string),
            ImportKey::Identity(identity) => identity.get("name").cloned(),
        };
        let Some(found) = self.cloud.find("name", name.as_ref()) else {
            return Reply::failed(error("cannot import non-existent remote object"));
        };
        let value = set(
            &block().empty_value(),
            "id",
            found.get("id").unwrap().clone(),
        );
        Reply::ok(vec![Imported {
            type_name: TYPE.into(),
            object: Object::new(value),
        }])
    }

    async fn read_data(&self, _: &dyn Operation, request: ReadDataRequest<'_>) -> Reply<Value> {
        self.cloud.calls.borrow_mut().push("lookup");
        if let Some(message) = self.cloud.script().lookup_error.take() {
            return Reply::failed(error(message));
        }
        if request.type_name == LISTING {
            let ids = (self.cloud.visible().into_iter()).map(|it| Value::string(text(&it, "id")));
            return Reply::ok(Value::object([("ids", Value::tuple(ids))]));
        }
        let argument = self.cloud.script().data_source.as_ref().unwrap().0;
        match self.cloud.find(argument, request.config.get(argument)) {
            Some(found) => Reply::ok(set(request.config, "id", found.get("id").unwrap().clone())),
            None => Reply::failed(error("no matching box")),
        }
    }
}
