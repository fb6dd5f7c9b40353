//! What the engine tells while it works.

mod agenda;
mod listing;

use firma_config::ProvisionerKind;
use firma_config::address::ResourceInstance;
use firma_provider::Notice;
use firma_state::DeposedKey;
use firma_value::Value;
use firma_value::schema::Block;

use crate::plan::Invocation;
pub use agenda::{AgendaStep, StepNews, Work};
pub use listing::{Blocks, ListNews, ListResult};

/// Hears of each step of a run as it happens.
pub trait Observer {
    /// Called on the run's thread, so it must not block.
    fn observe(&self, event: Event<'_>);

    /// An apply is about to start. Its agenda costs nothing unless it is drawn up.
    fn agenda(&self, _draw_up: &dyn Fn() -> Vec<AgendaStep>) {}

    /// News of the step at a position in that agenda. One past its end was added on the way.
    fn step(&self, _position: usize, _news: StepNews) {}

    /// A value has been evaluated, whose secret parts an error may come to repeat. They are the
    /// marked ones, and those that the schema calls sensitive.
    fn confide(&self, _value: &Value, _schema: Option<&Block>) {}
}

/// Hears nothing.
impl Observer for () {
    fn observe(&self, _: Event<'_>) {}
}

/// Something that happened to one object.
#[derive(Clone, Copy, Debug)]
pub struct Event<'a> {
    /// The instance.
    pub address: &'a ResourceInstance,
    /// Which of its deposed objects, if not the current one.
    pub deposed: Option<&'a DeposedKey>,
    /// What happened.
    pub kind: EventKind<'a>,
}

/// The kinds of [`Event`]. In their values, all that is sensitive is marked.
#[derive(Clone, Copy, Debug)]
pub enum EventKind<'a> {
    /// A call is about to be sent. The value is the object before it, or null.
    Started(Activity, &'a Value),
    /// The call succeeded. The value is the object after it, or null.
    Finished(Activity, &'a Value),
    /// The call failed; a diagnostic says why.
    Failed(Activity),
    /// Convergence is waiting for the object, or has repaired it.
    Notice(&'a Notice),
    /// An ephemeral resource is not opened, since its configuration is not known yet.
    Deferred,
    /// Something about one of the object's provisioners.
    Provisioner(ProvisionerKind, ProvisionerNews<'a>),
    /// Something about an action.
    Action(&'a Invocation, ActionNews<'a>),
    /// The object is being imported by this id or identity.
    Import(ImportStep, &'a Value),
    /// Something about a list block.
    List(ListNews<'a>),
}

/// How far an import has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ImportStep {
    /// A plan asks the provider for the object of an `import` block.
    Preparing,
    /// An apply has stored that object.
    Stored,
    /// The provider is asked for the object that the command line names.
    Requested,
    /// It has answered that request.
    Prepared,
}

/// What a provider is asked to do to an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Activity {
    /// Reading a managed object again.
    Refresh,
    /// Reading a data source.
    Read,
    /// Creating an object.
    Create,
    /// Changing an object in place.
    Update,
    /// Deleting an object.
    Delete,
    /// Opening an ephemeral resource.
    Open,
    /// Keeping it open.
    Renew,
    /// Closing it.
    Close,
}

/// How a provisioner is getting on.
#[derive(Clone, Copy, Debug)]
pub enum ProvisionerNews<'a> {
    /// It is about to run.
    Started,
    /// It has printed this line.
    Output(&'a str),
    /// It has succeeded.
    Finished,
    /// It has failed; a diagnostic says why.
    Failed,
    /// It has failed, and has `on_failure = continue`.
    Excused,
}

/// How an invocation is going. The texts are the provider's, less the secrets that it was given.
#[derive(Clone, Copy, Debug)]
pub enum ActionNews<'a> {
    /// It is about to be sent.
    Started,
    /// It has something to tell.
    Progress(&'a str),
    /// It has succeeded.
    Finished,
    /// It has failed, for this reason.
    Failed(&'a str),
}
