//! A provider that has been started for one configuration.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use firma_config::address::{InstanceKey, Mode, ProviderConfig, Resource};
use firma_lang::locate;
use firma_lang::provided::Refusal;
use firma_provider::{Complaint, Provider, ProviderSchema, SchemaError};
use firma_syntax::{Body, Diagnostic, Span};
use firma_value::Value;
use firma_value::schema::{Block, Schema};
use rustc_hash::FxHashMap;

use crate::schedule::Route;

pub(crate) type Servers = BTreeMap<ProviderConfig, Rc<Server>>;

/// A function and its arguments.
type Question = (String, Vec<Value>);

/// The provider that serves one configuration.
pub(crate) struct Server {
    pub(crate) address: ProviderConfig,
    pub(crate) provider: Rc<dyn Provider>,
    pub(crate) schema: Arc<ProviderSchema>,
    answers: RefCell<FxHashMap<Question, Result<Value, Refusal>>>,
    /// The servers of its instances, once the `for_each` of its block has been evaluated.
    instances: RefCell<Option<Servers>>,
    /// What it was last configured with.
    configured: RefCell<Option<Value>>,
    /// Whether something waits because of an answer that it gave, and may remember.
    has_refused: Cell<bool>,
}

impl Server {
    pub(super) fn new(
        address: ProviderConfig,
        provider: Rc<dyn Provider>,
        schema: Arc<ProviderSchema>,
    ) -> Self {
        Self {
            address,
            provider,
            schema,
            answers: RefCell::default(),
            instances: RefCell::default(),
            configured: RefCell::default(),
            has_refused: Cell::new(false),
        }
    }

    /// The schema of the type of `resource`.
    pub(crate) fn schema_of(&self, resource: &Resource) -> Result<Arc<Schema>, Diagnostic> {
        let found = self.schema.resource(resource.mode, &resource.type_name);
        found.cloned().map_err(|error| match error {
            SchemaError::UnknownType => self.unknown_type(resource),
            SchemaError::Malformed(_) => {
                let detail = format!("{:?} cannot be used: {error}.", resource.type_name);
                Diagnostic::error("Invalid provider schema", detail)
            }
        })
    }

    /// The lane for a call to its cloud about `resource`, if it has lanes.
    pub(crate) fn route(&self, resource: &Resource, is_write: bool) -> Option<Route> {
        Some(Route {
            pace: self.provider.pace()?.clone(),
            provider: self.address.clone(),
            type_name: resource.type_name.clone(),
            is_write,
        })
    }

    /// What it was last configured with, if it has been.
    pub(crate) fn configuration(&self) -> Option<Value> {
        self.configured.borrow().clone()
    }

    /// Notes that it has taken `config`.
    pub(crate) fn note_configured(&self, config: Value) {
        self.configured.replace(Some(config));
    }

    /// Notes that something waits because of its answer.
    pub(crate) fn note_refusal(&self) {
        self.has_refused.set(true);
    }

    pub(super) fn has_refused(&self) -> bool {
        self.has_refused.get()
    }

    /// Has the provider forget its configuration and what it has learnt.
    pub(crate) async fn reset(&self) {
        self.configured.take();
        self.has_refused.set(false);
        self.provider.reset().await;
    }

    /// Gives it the servers of its instances, by the `for_each` of its block.
    pub(crate) fn set_instances(&self, instances: Servers) {
        self.instances.replace(Some(instances));
    }

    /// The server of the instance with `key`; itself if its block has no `for_each`, or if that has
    /// not been evaluated yet.
    pub(crate) fn instance(self: &Rc<Self>, key: Option<InstanceKey>) -> Option<Rc<Self>> {
        match &*self.instances.borrow() {
            Some(instances) => instances.get(&self.address.with_key(key)).cloned(),
            None => Some(self.clone()),
        }
    }

    /// Calls one of its functions. They are pure, so each question is asked once.
    pub(crate) fn call_function(
        &self,
        name: &str,
        arguments: Vec<Value>,
        is_interrupted: &dyn Fn() -> bool,
    ) -> Result<Value, Refusal> {
        let question = (name.to_owned(), arguments);
        if let Some(answer) = self.answers.borrow().get(&question) {
            return answer.clone();
        }
        let answer = self
            .provider
            .call_function(name, &question.1, is_interrupted);
        if !matches!(answer, Err(Refusal::Unanswered(_))) {
            self.answers.borrow_mut().insert(question, answer.clone());
        }
        answer
    }

    fn unknown_type(&self, resource: &Resource) -> Diagnostic {
        let (name, source) = (&resource.type_name, self.address.source.short());
        let kind = resource.mode.type_noun();
        let mut modes = Mode::ALL.into_iter();
        let detail = format!("The provider {source} has no {kind} named {name:?}.");
        let error = Diagnostic::error(format!("Invalid {kind}"), detail);
        if let Some(other) = modes.find(|it| self.schema.resource(*it, name).is_ok()) {
            error.hint(format!(
                "That name is used in a {:?} block.",
                other.keyword()
            ))
        } else {
            error
                .hint("Check the name, and the version of the provider.")
                .suggesting(name, self.schema.type_names(resource.mode))
        }
    }
}

/// A complaint as a diagnostic that points at its attribute in a block's body, or else at the
/// block's header.
pub(crate) fn placed(
    complaint: &Complaint,
    source: Option<(&Body, &Span)>,
    schema: &Block,
) -> Diagnostic {
    let mut diagnostic = complaint.to_diagnostic();
    diagnostic.span = source.map(|(body, header)| {
        let exact = complaint
            .path
            .as_ref()
            .and_then(|path| locate(body, schema, path));
        exact.unwrap_or_else(|| header.clone())
    });
    diagnostic
}
