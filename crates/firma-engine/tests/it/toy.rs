//! A provider of `toy` objects, which notes each write when it ends.
//!
//! `name` forces a replacement and `note` changes in place. A write takes `ms` milliseconds, and
//! fails as `fault` says: `refuse`, `half` (an object and an error), `lose` (neither), `overflow` (an
//! infinite `ms`), `keep` (no delete), or `busy` (no delete until some update has been made). An
//! unsettled write stays in doubt, but for that of `toy.found`.
//! `secret` is write-only.
//!
//! An ephemeral `toy` must be renewed every `ms` milliseconds, and a `toy` action takes that long.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use firma_config::address::{Mode, ProviderSource};
use firma_provider::*;
use firma_syntax::Diagnostics;
use firma_value::schema::{Attribute, Block, Schema};
use firma_value::{Number, Path, Type, Value, json};

#[derive(Default)]
pub(crate) struct Cloud {
    pub(crate) calls: RefCell<Vec<String>>,
    pub(crate) recovered: RefCell<Vec<String>>,
    /// The planned private data that each plan was given. It answers with its own number.
    pub(crate) planned_private: RefCell<Vec<Vec<u8>>>,
    pub(crate) most_at_once: Cell<usize>,
    at_once: Cell<usize>,
    ids: Cell<usize>,
}

pub(crate) struct Toy(pub(crate) Rc<Cloud>);

pub(crate) fn schema() -> Schema {
    let optional =
        ["name", "note", "fault", "arn"].map(|it| (it, Attribute::optional(Type::String)));
    let others = [
        ("id", Attribute::computed(Type::String)),
        ("ms", Attribute::optional(Type::Number)),
        (
            "secret",
            Attribute {
                write_only: true,
                ..Attribute::optional(Type::String)
            },
        ),
    ];
    let block = Block::of_attributes(optional.into_iter().chain(others));
    Schema { version: 0, block }
}

pub(crate) fn text<'a>(value: &'a Value, name: &str) -> &'a str {
    value.get(name).and_then(Value::as_str).unwrap_or_default()
}

fn duration(value: &Value) -> Option<Duration> {
    let ms = value.get("ms")?.as_number()?.to_i64()?;
    Some(Duration::from_millis(ms as u64))
}

fn lease(value: &Value) -> Lease {
    Lease {
        private: json::encode(value, value.ty()).unwrap().into_bytes(),
        renew_at: duration(value).map(|it| tokio::time::Instant::now() + it),
    }
}

fn leased(lease: &Lease) -> Value {
    let text = str::from_utf8(&lease.private).unwrap();
    json::decode(text, schema().block.implied_type()).unwrap()
}

impl Toy {
    pub(crate) fn note(&self, verb: &str, value: &Value) {
        self.0
            .calls
            .borrow_mut()
            .push(format!("{verb} {}", text(value, "name")));
    }

    fn with_new_id(&self, value: &Value) -> Value {
        self.0.ids.set(self.0.ids.get() + 1);
        value
            .with_attribute("id", Value::string(format!("id{}", self.0.ids.get())))
            .unwrap()
    }

    pub(crate) async fn take_time(&self, value: &Value) {
        let cloud = &self.0;
        cloud.at_once.set(cloud.at_once.get() + 1);
        cloud
            .most_at_once
            .set(cloud.most_at_once.get().max(cloud.at_once.get()));
        tokio::time::sleep(duration(value).unwrap_or(Duration::from_millis(1))).await;
        cloud.at_once.set(cloud.at_once.get() - 1);
    }

    async fn wait_for_an_update(&self, operation: &dyn Operation) {
        let (cause, budget) = (Cause::DeleteBlocked, Duration::from_secs(1));
        operation.tell(Notice::Waiting { cause, budget });
        operation.release_slot();
        tokio::time::sleep(budget).await;
        operation.retake_slot().await;
    }
}

#[async_trait(?Send)]
impl Factory for Toy {
    async fn start(&self, _: &ProviderSource) -> Result<Rc<dyn Provider>, Diagnostics> {
        Ok(Rc::new(Toy(self.0.clone())))
    }
}

#[async_trait(?Send)]
impl Provider for Toy {
    fn inner(&self) -> &dyn Provider {
        &firma_provider::Lacking
    }

    async fn schema(&self) -> Result<Arc<ProviderSchema>, Diagnostics> {
        let all = ProviderSchema::new(schema()).with_resource(Mode::Managed, "toy", schema());
        let modes = [Mode::Data, Mode::Ephemeral, Mode::Action].into_iter();
        let all = modes.fold(all, |all, mode| all.with_resource(mode, "toy", schema()));
        Ok(Arc::new(all))
    }

    async fn validate_provider(&self, _: &Value) -> Complaints {
        Complaints::default()
    }

    async fn validate_resource(&self, _: ValidateRequest<'_>) -> Complaints {
        Complaints::default()
    }

    async fn configure(&self, config: &Value) -> Complaints {
        if !text(config, "name").is_empty() {
            self.note("configure", config);
        }
        Complaints::default()
    }

    async fn upgrade(&self, request: UpgradeRequest<'_>) -> Reply<Object> {
        let RawAttributes::Json(text) = request.attributes else {
            panic!("a flatmap")
        };
        Reply::ok(Object::new(
            json::decode(text, schema().block.implied_type()).unwrap(),
        ))
    }

    async fn read(&self, _: &dyn Operation, request: ReadRequest<'_>) -> Reply<Object> {
        Reply::ok(request.current.clone())
    }

    async fn recover(&self, operation: &dyn Operation) -> Reply<Recovered> {
        let address = operation.address().to_string();
        self.0.recovered.borrow_mut().push(address);
        if &*operation.address().resource.name != "found" {
            return Reply::failed(Complaint::error("In doubt", ""));
        }
        let named = schema()
            .block
            .empty_value()
            .with_attribute("name", "a".into());
        let value = named.unwrap().with_attribute("id", "lost".into()).unwrap();
        Reply::ok(Recovered::Created {
            object: Object::new(value),
            dependencies: Vec::new(),
            sensitive_paths: Vec::new(),
            tainted: false,
            if_deleted: None,
        })
    }

    async fn plan(&self, _: &dyn Operation, request: PlanRequest<'_>) -> Reply<Planned> {
        let mut value = schema().block.without_write_only(request.proposed);
        if request.prior.value.is_null() {
            value = value
                .with_attribute("id", Value::unknown(Type::String))
                .unwrap();
        }
        let mut given = self.0.planned_private.borrow_mut();
        given.push(request.planned_private.to_vec());
        let object = Object {
            private: given.len().to_string().into_bytes(),
            ..Object::new(value)
        };
        let requires_replace = vec![Path::attribute("name")];
        Reply::ok(Planned {
            object,
            requires_replace,
            legacy: false,
        })
    }

    async fn apply(&self, operation: &dyn Operation, request: ApplyRequest<'_>) -> Applied {
        let (prior, planned) = (&request.prior.value, &request.planned.value);
        let (verb, subject) = match (prior.is_null(), planned.is_null()) {
            (true, _) => ("create", planned),
            (_, true) => ("delete", prior),
            _ => ("update", planned),
        };
        if let Some(secret) = request.config.get("secret").and_then(Value::as_str) {
            self.0.calls.borrow_mut().push(format!("given {secret}"));
        }
        self.take_time(subject).await;
        if (verb, text(subject, "fault")) == ("delete", "busy") {
            self.wait_for_an_update(operation).await;
        }
        let is_free = self
            .0
            .calls
            .borrow()
            .iter()
            .any(|call| call.starts_with("update"));
        let (value, fails) = match (verb, text(subject, "fault")) {
            ("create" | "update", "refuse") | ("delete", "keep") => (prior.clone(), true),
            ("delete", "busy") if !is_free => (prior.clone(), true),
            ("create" | "update", "lose") => (Value::null(planned.ty().clone()), false),
            ("create", "overflow") => {
                let value = planned.with_attribute("ms", Value::number(Number::INFINITY));
                (self.with_new_id(&value.unwrap()), false)
            }
            ("create", fault) => (self.with_new_id(planned), fault == "half"),
            _ => (planned.clone(), false),
        };
        self.note(
            &format!("{}{verb}", if fails { "fail to " } else { "" }),
            subject,
        );
        Applied {
            object: Object::new(value),
            complaints: fails
                .then(|| Complaint::error("Refused", ""))
                .into_iter()
                .collect(),
            legacy: false,
            verdict: Verdict::Answered,
        }
    }

    async fn import(&self, _: ImportRequest<'_>) -> Reply<Vec<Imported>> {
        let detail = format!("Not after {}.", self.0.calls.borrow().join(", "));
        Reply::failed(Complaint::error("No import", detail))
    }

    async fn read_data(&self, _: &dyn Operation, request: ReadDataRequest<'_>) -> Reply<Value> {
        self.note("read", request.config);
        Reply::ok(
            request
                .config
                .with_attribute("id", Value::string("found"))
                .unwrap(),
        )
    }

    async fn open_ephemeral(&self, request: BlockRequest<'_>) -> Reply<Opened> {
        self.note("open", request.config);
        let value = self.with_new_id(request.config);
        let lease = lease(&value);
        Reply::ok(Opened { value, lease })
    }

    async fn renew_ephemeral(&self, _: &str, old: &Lease) -> Reply<Lease> {
        let value = leased(old);
        self.note("renew", &value);
        match text(&value, "fault") {
            "refuse" => Reply::failed(Complaint::error("Expired", "")),
            _ => Reply::ok(lease(&value)),
        }
    }

    async fn close_ephemeral(&self, _: &str, lease: &Lease) -> Complaints {
        self.note("close", &leased(lease));
        Complaints::default()
    }

    async fn plan_action(&self, _: BlockRequest<'_>) -> Complaints {
        Complaints::default()
    }

    async fn invoke_action(&self, request: BlockRequest<'_>, _: &dyn Fn(String)) -> Complaints {
        let config = request.config;
        self.take_time(config).await;
        self.note("invoke", config);
        let error = Complaint::error("Refused", format!("Not with {}.", text(config, "secret")));
        Complaints::from_iter((text(config, "fault") == "refuse").then_some(error))
    }
}
