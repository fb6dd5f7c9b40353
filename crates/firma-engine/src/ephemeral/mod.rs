//! Values that last for one plan or one apply, and that nothing stores.

mod inputs;
mod resources;

use firma_config::address::Mode;
use firma_provider::Complaint;
use firma_syntax::Diagnostics;
use firma_value::{Marks, Path, Value};

use crate::instance::Instance;
pub use inputs::EphemeralInputs;
pub(crate) use resources::Leases;

impl Instance<'_> {
    /// Refuses a configuration that has an ephemeral value where it would be stored, and notes
    /// what the provider must not be heard to repeat.
    pub(crate) fn admit(&self, config: &Value) -> Result<(), Diagnostics> {
        let secrets = &self.run.engine.secrets.ephemeral;
        secrets.note(config, Marks::EPHEMERAL);
        (self.secrets).note(&self.layout().mark_sensitive(config), Marks::SENSITIVE);
        (self.run.engine.observer).confide(config, Some(self.layout()));
        if self.address.resource.mode == Mode::Ephemeral {
            return Ok(());
        }
        if self.layout().has_write_only() {
            config.walk(&mut |path: &Path, part: &Value| {
                let is_write_only = self.is_write_only(path);
                if is_write_only {
                    secrets.note_all(part);
                }
                !is_write_only
            });
        }
        let stored = self.layout().without_write_only(config);
        let paths = stored.marked_paths(Marks::EPHEMERAL);
        self.heed(&paths.into_iter().map(misplaced).collect())
    }

    pub(crate) fn is_write_only(&self, path: &Path) -> bool {
        let attribute = self.layout().attribute_at(path);
        attribute.is_some_and(|it| it.write_only)
    }
}

/// Only the first step of `path` is named, since the keys of a map may be secret.
fn misplaced(path: Path) -> Complaint {
    let name = crate::violations::attribute_of(&path).unwrap_or_default();
    let detail = format!(
        "The value of {name:?} is stored, so no part of it can be ephemeral. \
         Use a write-only argument, or pass the value through ephemeralasnull()."
    );
    Complaint {
        path: Some(path),
        ..Complaint::error("Invalid use of ephemeral value", detail)
    }
}
