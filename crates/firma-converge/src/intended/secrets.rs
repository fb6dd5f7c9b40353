//! Keeping sensitive values out of what convergence says and stores as evidence.

use firma_value::{Path, Secrets, Value};

use super::{Intended, write_only};
use crate::call::Call;

/// An object's sensitive and write-only values, and its provider's secrets.
pub(crate) fn of(call: &Call, intended: &Intended) -> Secrets {
    let secrets = Secrets::default();
    for text in call.operation.ephemeral_texts() {
        secrets.add(&text);
    }
    let note_at = |value: &Value, paths: &[Path]| {
        let parts = paths.iter().filter_map(|path| value.at(path));
        parts.for_each(|part| secrets.note_all(&part));
    };
    for value in [&intended.object.value, &intended.config] {
        note_at(value, &call.block().sensitive_paths(value));
        note_at(value, &intended.sensitive_paths);
    }
    let write_only = write_only::set_in(call.block(), &intended.config);
    note_at(&intended.config, &write_only);
    if let Some(config) = call.spare.config() {
        let paths = call.schemas.provider().block.sensitive_paths(&config);
        note_at(&config, &paths);
    }
    secrets
}

/// `text`, or a stand-in for all of it: hiding only the secret would show what surrounds it, and
/// miss a copy that is escaped or cut short.
pub(crate) fn hide<'t>(text: &'t str, secrets: &Secrets) -> &'t str {
    if secrets.named_in(text) {
        "(sensitive value)"
    } else {
        text
    }
}
