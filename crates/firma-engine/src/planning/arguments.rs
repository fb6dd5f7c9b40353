//! Finds the arguments that would keep an object as it is, and that its provider accepts.
//!
//! An object often has what its own provider refuses in a block: a zero where nothing was set, or
//! both of two arguments that exclude each other. An argument is left out only once the provider
//! has objected to it, and only if it is empty or the provider would fill it in.

use std::collections::BTreeSet;

use firma_config::address::Mode;
use firma_converge::is_zero;
use firma_provider::{Complaint, Object, PlanRequest, ValidateRequest, contract};
use firma_syntax::Diagnostics;
use firma_value::schema::Block;
use firma_value::{Path, Step, Value};

use super::generation;
use crate::objects::{Call, Instance};

/// An object that is to get a block, and is of the type of `instance`.
pub(super) struct Unmanaged<'a> {
    pub(super) instance: &'a Instance<'a>,
    pub(super) schema: &'a Block,
    pub(super) object: &'a Object,
}

pub(super) struct Arguments {
    pub(super) config: Value,
    /// What the provider still objects to, as when a sensitive argument is required.
    pub(super) objection: Option<Complaint>,
}

impl Unmanaged<'_> {
    pub(super) async fn arguments(&self) -> Result<Arguments, Diagnostics> {
        let (provider, type_name) = (self.instance.client(), self.instance.type_name());
        let offered = provider
            .generate_config(type_name, &self.object.value)
            .await;
        let mut config = (self.instance.accept(offered)?)
            .unwrap_or_else(|| generation::arguments(self.schema, &self.object.value));
        // Each turn leaves out more, so there is a last.
        loop {
            let request = ValidateRequest {
                mode: Mode::Managed,
                type_name,
                config: &generation::as_written(self.schema, &config),
            };
            let complaints = provider.validate_resource(request).await;
            let paths = Vec::from_iter(complaints.errors().filter_map(|it| it.path.as_ref()));
            let Some(fewer) = self.leave_out(&config, &paths).await else {
                let objection = complaints.errors().min_by_key(|it| &it.path).cloned();
                return Ok(Arguments { config, objection });
            };
            config = fewer;
        }
    }

    /// `config` less what it can best do without at `paths`, if there is anything.
    async fn leave_out(&self, config: &Value, paths: &[&Path]) -> Option<Value> {
        let fewer = self.without_zeros(config, paths);
        if let Some(fewer) = fewer.or_else(|| self.without_one_computed(config, paths)) {
            return Some(fewer);
        }
        for path in paths.iter().collect::<BTreeSet<_>>() {
            if let Some(fewer) = self.without_block(config, path).await {
                return Some(fewer);
            }
        }
        None
    }

    /// No path can lead into a set, so of what is inside a part, all the empty strings go.
    fn without_zeros(&self, config: &Value, paths: &[&Path]) -> Option<Value> {
        without(config, |path, part| {
            let is_inside = || paths.iter().any(|it| path.steps().starts_with(it.steps()));
            let is_meant = || paths.contains(&path) || (part.as_str().is_some() && is_inside());
            is_zero(part)
                && is_meant()
                && self.schema.attribute_at(path).is_some_and(|it| it.optional)
        })
    }

    /// Only the last one goes, since it may be all that is wrong with the others.
    fn without_one_computed(&self, config: &Value, paths: &[&Path]) -> Option<Value> {
        let is_spare = |path: &&&Path| {
            let is_set = config.at(path).is_some_and(|it| !it.is_null());
            is_set
                && self
                    .schema
                    .attribute_at(path)
                    .is_some_and(|it| it.computed && !it.sensitive)
        };
        let last = paths.iter().filter(is_spare).max()?;
        without(config, |path, _| path == *last)
    }

    /// No schema tells whether the provider fills in a nested block, so it is asked for a plan.
    async fn without_block(&self, config: &Value, path: &Path) -> Option<Value> {
        let [Step::Attribute(name)] = path.steps() else {
            return None;
        };
        self.schema.blocks().get(name)?;
        let none = self.schema.empty_value().get(name)?.clone();
        let fewer = config
            .with_attribute(name, none)
            .filter(|it| it != config)?;
        let written = generation::as_written(self.schema, &fewer);
        let request = PlanRequest {
            type_name: self.instance.type_name(),
            prior: self.object,
            proposed: &contract::proposed_new(self.schema, &self.object.value, &written),
            config: &written,
            planned_private: &[],
        };
        let call = Call::new(self.instance);
        let planned = self.instance.client().plan(&call, request).await.value?;
        (planned.object.value.get(name) == self.object.value.get(name)).then_some(fewer)
    }
}

/// `config` with null for each part that it `picks`, unless that changes nothing.
fn without(config: &Value, picks: impl Fn(&Path, &Value) -> bool) -> Option<Value> {
    let fewer = config.transform(&mut |path, part| match picks(path, &part) {
        true => Value::null(part.ty().clone()),
        false => part,
    });
    (fewer != *config).then_some(fewer)
}
