//! Keeping sensitive values out of what convergence says and stores as evidence.

use firma_value::{Path, Step, Value};

use crate::call::Call;
use crate::errors::mentions;
use crate::target::Target;
use crate::write_only;

/// A text shorter than this is hidden only where it stands as a word.
const SHORT: usize = 4;

/// The texts of an object's sensitive and write-only values, and of its provider's secrets.
pub(crate) struct Secrets(Vec<String>);

impl Secrets {
    pub(crate) fn of(call: &Call, target: &Target) -> Self {
        let mut texts = call.operation.ephemeral_texts();
        for value in [&target.object.value, &target.config] {
            collect_at(value, &call.block().sensitive_paths(value), &mut texts);
            collect_at(value, &target.sensitive_paths, &mut texts);
        }
        let write_only = write_only::set_in(call.block(), &target.config);
        collect_at(&target.config, &write_only, &mut texts);
        if let Some(config) = call.spare.config() {
            let paths = call.schemas.provider().block.sensitive_paths(&config);
            collect_at(&config, &paths, &mut texts);
        }
        texts.retain(|text| !text.is_empty());
        Self(texts)
    }

    /// Whether `text` shows a secret.
    pub(crate) fn shown_in(&self, text: &str) -> bool {
        self.0.iter().any(|secret| match secret.len() < SHORT {
            true => mentions(text, secret),
            false => text.contains(secret),
        })
    }

    /// Whether `text` is a piece of a secret.
    pub(crate) fn include(&self, text: &str) -> bool {
        self.0.iter().any(|secret| secret.contains(text))
    }

    /// `text`, or a stand-in for all of it: hiding only the secret would show what surrounds it,
    /// and miss a copy that is escaped or cut short.
    pub(crate) fn hide<'t>(&self, text: &'t str) -> &'t str {
        if self.shown_in(text) {
            "(sensitive value)"
        } else {
            text
        }
    }
}

/// Whether a path leads to the top-level attribute `name`, into it, or to the whole object.
pub(crate) fn touches(path: &Path, name: &str) -> bool {
    match path.steps().first() {
        Some(Step::Attribute(first) | Step::Key(first)) => &**first == name,
        _ => true,
    }
}

fn collect_at(value: &Value, paths: &[Path], texts: &mut Vec<String>) {
    let parts = paths.iter().filter_map(|path| value.at(path));
    parts.for_each(|part| collect(&part, texts));
}

fn collect(value: &Value, texts: &mut Vec<String>) {
    texts.extend(value.as_str().map(String::from));
    texts.extend(value.as_number().map(ToString::to_string));
    value
        .children()
        .iter()
        .for_each(|child| collect(child, texts));
}
