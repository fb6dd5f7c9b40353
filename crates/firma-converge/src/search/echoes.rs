//! Arguments that a read only repeats, such as a password or a file's content.
//!
//! A create that may have stopped anywhere may not have sent them. With null in their place, an
//! update does.

use firma_provider::{Object, Provider};
use firma_value::{Path, Type, Value};

use super::probe::{Miss, without};
use super::{Search, Setback};
use crate::intended::write_only;
use crate::values::id::id_of;
use crate::values::likeness::is_zero;
use crate::values::words::mentions;

impl Search<'_> {
    /// `object` without the arguments that the cloud does not return and an update can set, if it
    /// has any. `Err` if reads miss it just now.
    pub(super) async fn without_echoes(&self, object: &Object) -> Result<Option<Object>, Setback> {
        let mut names = self.unproven_arguments(&object.value);
        if names.is_empty() {
            return Ok(None);
        }
        // No provider expects these objects, so each call may crash it.
        let (call, config, bare) = (self.call, &self.intended.config, without(object, &names));
        let replan = async |provider: &dyn Provider| call.replan(provider, &bare, config).await;
        let Ok(planned) = self.probe().ask(true, replan).await else {
            return Ok(None);
        };
        names.retain(|name| !planned.requires_replace.contains(&Path::attribute(*name)));
        if names.is_empty() {
            return Ok(None);
        }
        let read = match self.probe().read(true, &without(object, &names)).await {
            Ok(read) => read,
            // Either the read needs one of them, or it was stale.
            Err(Miss::Absent | Miss::Failed(_) | Miss::TooSlow) => {
                return Ok(self.probe().read(false, object).await.map(|_| None)?);
            }
        };
        names.retain(|name| read.value.get(name).is_some_and(is_zero));
        Ok((!names.is_empty()).then(|| without(object, &names)))
    }

    /// The configured strings and numbers that are no part of the id.
    fn unproven_arguments(&self, object: &Value) -> Vec<&str> {
        if !self.is_for_create() || !self.findings.progress.may_be_early() {
            return Vec::new();
        }
        let id = id_of(object).unwrap_or_default();
        let arguments = self.intended.config.entries().into_iter().flatten();
        let unproven = arguments.filter(|(name, value)| {
            matches!(value.ty(), Type::String | Type::Number)
                && !is_zero(value)
                && object.get(name).is_some_and(|it| !is_zero(it))
                && !value.as_str().is_some_and(|text| mentions(id, text))
                && !self.call.operation.ignores(name)
                && !write_only::would_change_value(self.call.habits, &self.intended.config, name)
        });
        unproven.map(|(name, _)| &**name).collect()
    }
}
