//! The evaluated body of a block, and the checks that it passes before a provider acts on it.

use firma_config::address::Mode;
use firma_provider::{Complaint, Complaints, ValidateRequest};
use firma_syntax::Diagnostics;
use firma_value::{Marks, Path, Value};

use super::instance::Instance;
use super::violations;

/// A block's arguments, apart from their marks.
pub(crate) struct Configuration {
    pub(crate) value: Value,
    pub(crate) sensitive: Vec<Path>,
}

impl Configuration {
    pub(crate) fn of(marked: &Value) -> Self {
        Self {
            // An object holds the same numbers now as when it has been read back from a state.
            value: (marked.unmarked()).without_doubles(|it| it.ordinary().clone()),
            sensitive: marked.marked_paths(Marks::SENSITIVE),
        }
    }

    /// Like [`Self::of`], unless a value is where it must not be.
    pub(super) fn admitted(instance: &Instance<'_>, marked: &Value) -> Result<Self, Diagnostics> {
        admit(instance, marked).map(|()| Self::of(marked))
    }

    /// Has the provider check it.
    pub(crate) async fn validate(&self, instance: &Instance<'_>) -> Result<(), Diagnostics> {
        instance.heed(&self.complaints(instance).await)
    }

    /// What the provider has to say against it.
    pub(crate) async fn complaints(&self, instance: &Instance<'_>) -> Complaints {
        let request = ValidateRequest {
            mode: instance.address.resource.mode,
            type_name: instance.type_name(),
            config: &self.value,
        };
        let checker = instance.pass.checker_for(&instance.server);
        checker.provider.validate_resource(request).await
    }
}

/// Refuses a configuration that has an ephemeral value where it would be stored, and notes
/// what the provider must not be heard to repeat.
fn admit(instance: &Instance<'_>, config: &Value) -> Result<(), Diagnostics> {
    let secrets = &instance.pass.context.secrets.ephemeral;
    secrets.note(config, Marks::EPHEMERAL);
    (instance.secrets).note(&instance.layout().mark_sensitive(config), Marks::SENSITIVE);
    (instance.pass.settings.observer).confide(config, Some(instance.layout()));
    if matches!(instance.address.resource.mode, Mode::Ephemeral | Mode::List) {
        return Ok(());
    }
    if instance.layout().has_write_only() {
        config.walk(&mut |path: &Path, part: &Value| {
            let is_write_only = is_write_only(instance, path);
            if is_write_only {
                secrets.note_all(part);
            }
            !is_write_only
        });
    }
    let stored = instance.layout().without_write_only(config);
    let paths = stored.marked_paths(Marks::EPHEMERAL);
    instance.heed(&paths.into_iter().map(misplaced).collect())
}

pub(super) fn is_write_only(instance: &Instance<'_>, path: &Path) -> bool {
    let attribute = instance.layout().attribute_at(path);
    attribute.is_some_and(|it| it.write_only)
}

/// Only the first step of `path` is named, since the keys of a map may be secret.
fn misplaced(path: Path) -> Complaint {
    let name = violations::attribute_of(&path).unwrap_or_default();
    let detail = format!(
        "The value of {name:?} is stored, so no part of it can be ephemeral. \
         Use a write-only argument, or pass the value through ephemeralasnull()."
    );
    Complaint {
        path: Some(path),
        ..Complaint::error("Invalid use of ephemeral value", detail)
    }
}
