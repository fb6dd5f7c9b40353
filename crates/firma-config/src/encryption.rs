//! What an `encryption` block or `TF_ENCRYPTION` declares, and how one is laid over another.

use std::collections::BTreeMap;
use std::sync::Arc;

use firma_syntax::{Body, Diagnostic, Diagnostics, Span};

/// The environment variable that holds the body of a block, in either syntax.
pub const VARIABLE: &str = "TF_ENCRYPTION";

/// The contents of an `encryption` block.
#[derive(Clone, Debug)]
pub struct Settings {
    /// By address, such as `key_provider.pbkdf2.team`.
    pub key_providers: BTreeMap<String, Declared>,
    /// By address, such as `method.aes_gcm.all`.
    pub methods: BTreeMap<String, Declared>,
    /// The `state` block.
    pub state: Option<Target>,
    /// The `plan` block.
    pub plan: Option<Target>,
    /// The `default` block of `remote_state_data_sources`.
    pub remote_default: Option<Target>,
    /// The other blocks there, by their labels.
    pub remotes: BTreeMap<String, Target>,
    /// Where it is.
    pub span: Span,
}

/// A `key_provider` or `method` block.
#[derive(Clone, Debug)]
pub struct Declared {
    /// Its first label.
    pub type_name: Arc<str>,
    /// A key provider's `encrypted_metadata_alias`.
    pub alias: Option<Arc<str>>,
    /// Its other arguments, which only that type can judge.
    pub body: Body,
    /// Where it is.
    pub span: Span,
}

/// A block that chooses a method.
#[derive(Clone, Debug)]
pub struct Target {
    /// The method's address. An override may supply it.
    pub method: Option<String>,
    /// What to try when that cannot read a file.
    pub fallback: Option<Box<Target>>,
    /// Whether the method `unencrypted` is forbidden.
    pub enforced: bool,
    /// Where it is.
    pub span: Span,
}

/// Something that an override changes in part.
pub(crate) trait Overridable {
    fn overridden_by(self, later: Self) -> Self;
}

pub(crate) fn merge<T: Overridable>(base: Option<T>, later: Option<T>) -> Option<T> {
    match (base, later) {
        (Some(base), Some(later)) => Some(base.overridden_by(later)),
        (base, later) => base.or(later),
    }
}

impl Overridable for Settings {
    fn overridden_by(self, later: Self) -> Self {
        Self {
            key_providers: self.key_providers.overridden_by(later.key_providers),
            methods: self.methods.overridden_by(later.methods),
            state: merge(self.state, later.state),
            plan: merge(self.plan, later.plan),
            remote_default: merge(self.remote_default, later.remote_default),
            remotes: self.remotes.overridden_by(later.remotes),
            span: self.span,
        }
    }
}

impl<T: Overridable> Overridable for BTreeMap<String, T> {
    fn overridden_by(mut self, later: Self) -> Self {
        for (name, later) in later {
            let merged = merge(self.remove(&name), Some(later));
            self.extend(merged.map(|it| (name, it)));
        }
        self
    }
}

/// The alias stays that of the first block, as in OpenTofu, whose files must be found under it.
impl Overridable for Declared {
    fn overridden_by(self, later: Self) -> Self {
        let body = self.body.overridden_by(&later.body);
        Self { body, ..self }
    }
}

/// No override lifts `enforced`.
impl Overridable for Target {
    fn overridden_by(self, later: Self) -> Self {
        Self {
            method: later.method.or(self.method),
            fallback: later.fallback.or(self.fallback),
            enforced: self.enforced || later.enforced,
            span: later.span,
        }
    }
}

/// Has each diagnostic name its line in place of showing it, since that may hold a passphrase.
pub fn without_source(diagnostics: Diagnostics) -> Diagnostics {
    let hide = |mut it: Diagnostic| {
        it.values.clear();
        if let Some(span) = it.span.take() {
            let (file, line) = (span.file.name(), span.line());
            let detail = format!("{file} line {line}: {}", it.detail);
            it.detail = detail.trim_end_matches([':', ' ']).into();
        }
        it
    };
    diagnostics.into_iter().map(hide).collect()
}
