//! Arguments that a write may not have sent, although a read shows them: those that a read only
//! repeats, such as a password, and those that the cloud has by default.
//!
//! With null in their place, an update sends them.

use std::sync::Arc;

use firma_provider::{Object, Planned, Provider};
use firma_value::schema::Attribute;
use firma_value::{Path, Type, Value};

use super::probe::{Miss, without};
use super::{Found, Search, Setback, Update};
use crate::intended::write_only;
use crate::values::id::id_of;
use crate::values::likeness::is_zero;
use crate::values::words::{mentions, plain};

impl Search<'_> {
    /// `object` without the arguments that the cloud does not return and an update can set, if it
    /// has any. `Err` if reads miss it just now.
    pub(super) async fn without_echoes(&self, object: &Object) -> Result<Option<Object>, Setback> {
        let mut names = self.unproven_arguments(&object.value);
        let Some(planned) = self.plan_without(object, &names).await else {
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

    /// The object without the arguments that `request` names, and the update that sets them.
    pub(crate) async fn restating(
        &self,
        found: &Found,
        request: &str,
    ) -> Option<(Found, Box<Update>)> {
        let (call, config, request) = (self.call, &self.intended.config, plain(request));
        let (object, planned) = (&found.object, &self.intended.object.value);
        let is_named = |(name, attribute): &(&Arc<str>, &Attribute)| {
            let value = object.value.get(name);
            attribute.optional
                && !attribute.computed
                && value.is_some_and(|it| it.ty().is_primitive() && !is_zero(it))
                && planned.get(name).is_some_and(|it| !is_zero(it))
                && request.contains(&plain(name))
                && !call.operation.ignores(name)
        };
        let named = call.block().attributes().iter().filter(is_named);
        let mut names = Vec::from_iter(named.map(|(name, _)| &**name));
        let replacing = self.plan_without(object, &names).await?.requires_replace;
        names.retain(|name| !replacing.contains(&Path::attribute(*name)));
        let planned = self.plan_without(object, &names).await?;
        let (object, source) = (without(object, &names), found.source);
        let update = self.update(&object, planned, config.clone())?;
        Some((Found { object, source }, update))
    }

    /// No provider expects such an object, so the call may crash it.
    async fn plan_without(&self, object: &Object, names: &[&str]) -> Option<Planned> {
        if names.is_empty() {
            return None;
        }
        let (call, config, bare) = (self.call, &self.intended.config, without(object, names));
        let replan = async |provider: &dyn Provider| call.replan(provider, &bare, config).await;
        self.probe().ask(true, replan).await.ok()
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
