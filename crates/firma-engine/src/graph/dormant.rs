//! Mistakes in code that may never run. Each is a warning, and an error once its code does run.

use firma_syntax::{Diagnostic, Diagnostics, Severity, Span};
use rustc_hash::FxHashMap;

use super::{Graph, Kind, ModuleId, NodeId};

/// Code that Terraform does not look at until it is needed, and what would make it so.
#[derive(Clone, Copy)]
pub(crate) enum Dormant {
    DynamicContent,
    Connection,
    Provider,
    /// A condition or a trigger of a resource.
    Lifecycle,
    Assertion,
}

impl Dormant {
    /// `found` as a warning that says when it is an error.
    pub(crate) fn excuse(self, mut found: Diagnostic) -> Diagnostic {
        if found.is_error() {
            let when = match self {
                Self::DynamicContent => "the dynamic block makes a block",
                Self::Connection => "a provisioner uses this argument",
                Self::Provider => "a resource or a stored object uses this provider block",
                Self::Lifecycle => "an instance of this block is planned",
                Self::Assertion => "a plan runs this check",
            };
            found.severity = Severity::Warning;
            let detail = format!("{}\n\nThis is an error once {when}.", found.detail);
            found.detail = detail.trim_start().to_owned();
        }
        found
    }
}

/// The errors that are put off, by the module and the place of the code that has them.
pub(super) type Mistakes = FxHashMap<(ModuleId, Span), Diagnostics>;

impl Graph {
    /// Fails with the wrong references of code that is about to run. `place` is the `for_each` of
    /// a `dynamic` block, or a `provider` or `resource` block.
    pub(crate) fn wake(&self, module: ModuleId, place: &Span) -> Result<(), Diagnostics> {
        let found = self.mistakes.get(&(module, place.clone()));
        found.cloned().map_or(Ok(()), Err)
    }

    /// Whether `node` is a provider configuration that no resource has. The state may still need it.
    pub(crate) fn is_unused_provider(&self, node: NodeId) -> bool {
        matches!(&self.node(node).kind, Kind::Provider(server, _)
            if !self.used_providers.contains(&server.address))
    }
}
