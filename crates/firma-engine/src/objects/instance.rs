//! One object of one resource instance while it is worked on.

use std::cell::Cell;
use std::fmt;
use std::rc::Rc;
use std::sync::Arc;

use firma_config::address::{ProviderConfig, ResourceInstance};
use firma_provider::{Complaints, Object, Provider, Reply};
use firma_state::DeposedKey;
use firma_syntax::{Diagnostic, Diagnostics, Span};
use firma_value::schema::{Block, Schema};
use firma_value::{Marks, Path, Secrets, Value};

use crate::eval::server_of;
use crate::events::{Event, EventKind};
use crate::graph::ResourceNode;
use crate::pass::Pass;
use crate::providers::{Redactor, Server, placed};
use crate::schedule::AnySlot;

pub(crate) struct Instance<'a> {
    pub(crate) pass: &'a Pass<'a>,
    pub(crate) address: ResourceInstance,
    pub(crate) deposed: Option<DeposedKey>,
    pub(crate) server: Rc<Server>,
    pub(crate) schema: Arc<Schema>,
    /// Its block, if the configuration still has one.
    pub(crate) resource: Option<&'a ResourceNode>,
    pub(crate) slot: &'a dyn AnySlot,
    /// The sensitive values that its configuration and its objects have had.
    pub(super) secrets: Secrets,
    /// Whether its provider has failed to read or plan it.
    pub(crate) is_refused: Cell<bool>,
    /// In an apply, its object as the state had it, if others have changed that.
    pub(crate) before_drift: Option<&'a Value>,
    /// In an apply, the private data with which its provider has planned the write.
    pub(crate) planned_private: &'a [u8],
}

impl<'a> Instance<'a> {
    /// An instance of a resource that the configuration declares.
    pub(crate) fn declared(
        pass: &'a Pass<'a>,
        resource: &'a ResourceNode,
        address: ResourceInstance,
        slot: &'a dyn AnySlot,
    ) -> Self {
        Self {
            pass,
            server: server_of(&pass.eval, resource, &address),
            address,
            deposed: None,
            schema: resource.schema.clone(),
            resource: Some(resource),
            slot,
            secrets: Secrets::default(),
            is_refused: Cell::new(false),
            before_drift: None,
            planned_private: &[],
        }
    }

    /// An instance that `provider` last wrote, and whose block may be gone.
    pub(crate) fn stored(
        pass: &'a Pass<'a>,
        address: ResourceInstance,
        provider: &ProviderConfig,
        slot: &'a dyn AnySlot,
    ) -> Result<Self, Diagnostic> {
        if let Some(resource) = pass.graph.resource_at(&address.config()) {
            return Ok(Self {
                server: pass
                    .graph
                    .server_for(&address, &resource.manager(provider))?,
                ..Self::declared(pass, resource, address, slot)
            });
        }
        let server = pass.graph.server_for(&address, provider)?;
        let schema = server.schema_of(&address.resource);
        Ok(Self {
            pass,
            schema: schema.map_err(|error| error.about(&address))?,
            address,
            deposed: None,
            server,
            resource: None,
            slot,
            secrets: Secrets::default(),
            is_refused: Cell::new(false),
            before_drift: None,
            planned_private: &[],
        })
    }

    pub(crate) fn client(&self) -> &dyn Provider {
        &*self.server.provider
    }

    pub(crate) fn type_name(&self) -> &str {
        &self.address.resource.type_name
    }

    pub(crate) fn layout(&self) -> &Block {
        &self.schema.block
    }

    /// The value that stands for no object.
    pub(crate) fn null(&self) -> Value {
        Value::null(self.layout().implied_type().clone())
    }

    /// The value that stands for an object of which nothing is known.
    pub(crate) fn unknown(&self) -> Value {
        Value::unknown(self.layout().implied_type().clone())
    }

    /// Marks `paths` in `value`, and all that the schema calls sensitive. From then on, the
    /// provider is not heard to repeat those parts.
    pub(crate) fn marked(&self, value: &Value, paths: &[Path]) -> Value {
        let marked = (self.layout()).mark_sensitive(&value.mark_paths(paths, Marks::SENSITIVE));
        self.secrets.note(&marked, Marks::SENSITIVE);
        marked
    }

    /// All that a plan or a state holds of an object passes here, so this is where the value of a
    /// write-only argument ends, even if a provider hands it back.
    pub(crate) fn known(&self, mut object: Object, sensitive: &[Path]) -> Known {
        object.value = self.layout().without_write_only(&object.value);
        let value = self.marked(&object.value, sensitive);
        Known { object, value }
    }

    pub(crate) fn nothing(&self) -> Known {
        self.known(Object::new(self.null()), &[])
    }

    /// Whether its block asks for `create_before_destroy`, or that of something which depends on
    /// it.
    pub(crate) fn creates_first(&self) -> bool {
        (self.resource).is_some_and(|it| self.pass.creating_first.contains(&it.address))
    }

    /// Whether its block has `destroy = false`.
    pub(crate) fn skips_destroy(&self) -> bool {
        (self.resource).is_some_and(|it| it.block.lifecycle.skips_destroy)
    }

    /// Where the block gives the part at `path` its value.
    pub(crate) fn locate(&self, path: &Path) -> Option<Span> {
        firma_lang::locate(&self.resource?.block.body, self.layout(), path)
    }

    pub(crate) fn redactor(&self) -> Redactor<'_> {
        Redactor {
            shared: &self.pass.context.secrets,
            own: &self.secrets,
            address: &self.address,
        }
    }

    pub(crate) fn emit(&self, kind: EventKind<'_>) {
        let (address, deposed) = (&self.address, self.deposed.as_ref());
        self.pass.settings.observer.observe(Event {
            address,
            deposed,
            kind,
        });
    }

    /// An error about this instance, at its block.
    pub(crate) fn error(
        &self,
        summary: impl Into<String>,
        detail: impl Into<String>,
    ) -> Diagnostic {
        self.about(Diagnostic::error(summary, detail))
    }

    /// Fails with [`Self::error`].
    pub(crate) fn fail<T>(&self, summary: &str, detail: &str) -> Result<T, Diagnostics> {
        Err(self.error(summary, detail).into())
    }

    /// `said` as a message about this instance, at its block.
    pub(crate) fn about(&self, mut said: Diagnostic) -> Diagnostic {
        said.span = self.resource.map(|resource| resource.block.span.clone());
        said.about(&self.address)
    }

    /// Reports the provider's warnings, and fails with its errors.
    pub(crate) fn heed(&self, complaints: &Complaints) -> Result<(), Diagnostics> {
        let source = self.resource.map(|it| (&it.block.body, &it.block.span));
        let place = |complaint| placed(complaint, source, self.layout()).about(&self.address);
        let said = complaints.iter().map(place);
        self.pass
            .eval
            .sift(said.map(|it| self.redactor().hide_in(it)))
    }

    /// The result in `reply`, after [`Self::heed`].
    pub(crate) fn accept<T>(&self, reply: Reply<T>) -> Result<T, Diagnostics> {
        (self.heed(&reply.complaints)).inspect_err(|_| self.is_refused.set(true))?;
        let detail = "The provider's answer has neither a result nor an error.";
        reply
            .value
            .ok_or_else(|| self.error("Provider gave no result", detail).into())
    }
}

/// An object, or the lack of one, in the two forms in which it is needed.
#[derive(Clone)]
pub(crate) struct Known {
    /// For its provider.
    pub(crate) object: Object,
    /// For expressions and people: the same value, with marks.
    pub(crate) value: Value,
}

impl Known {
    /// The same object with other members in its collections.
    pub(crate) fn with_value(&self, value: Value) -> Self {
        let object = Object {
            value: value.unmarked(),
            ..self.object.clone()
        };
        Self { object, value }
    }
}

impl fmt::Display for Instance<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.address.fmt(f)?;
        self.deposed
            .iter()
            .try_for_each(|key| write!(f, " (deposed object {key})"))
    }
}
