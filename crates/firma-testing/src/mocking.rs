//! What a test file puts in place of the real thing in a run: providers, mocks and overrides.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, RandomState};
use std::rc::Rc;
use std::sync::Arc;

use firma_config::address::{
    InstanceKey, Mode, ModuleInstance, ProviderConfig, Resource, ResourceInstance, Target,
};
use firma_config::testing::{Canned, Mock, Override, TestProvider, TestRun};
use firma_config::{Condition, Config};
use firma_engine::TestHooks;
use firma_provider::Provider;
use firma_syntax::{Body, Diagnostic, Diagnostics, Span};
use firma_value::Value;
use firma_value::schema::Block;

use crate::failures::Failures;
use crate::scope::FileScope;
use crate::stand_in::StandIn;

pub(crate) struct Mocking {
    scope: Rc<FileScope>,
    /// The bodies of the test file's `provider` blocks.
    bodies: BTreeMap<ProviderConfig, Body>,
    mocks: BTreeMap<ProviderConfig, Rc<Script>>,
    /// The run's, and then the file's.
    overrides: Rc<Overrides>,
    /// Makes the values that are made up differ from run to run, but not from plan to apply.
    seed: u64,
    pub(crate) failures: Failures,
}

/// What a mock provider answers.
pub(crate) struct Script {
    pub(crate) defaults: BTreeMap<(Mode, Arc<str>), Values>,
    pub(crate) overrides: Overrides,
}

/// [`Canned`] values, evaluated.
#[derive(Clone, Default)]
pub(crate) struct Values {
    /// An object or a map, and where it is written.
    pub(crate) given: Option<(Value, Span)>,
    pub(crate) during_plan: bool,
}

pub(crate) struct Overrides(Vec<(Target, Values)>);

impl Mocking {
    pub(crate) fn new(
        scope: &Rc<FileScope>,
        run: &TestRun,
        config: &Config,
    ) -> Result<Self, Diagnostics> {
        let (mut bodies, mut mocks) = (BTreeMap::new(), BTreeMap::new());
        for (name, provider) in scope.file.providers_for(run)? {
            let address = ProviderConfig {
                alias: name.alias.clone(),
                ..ProviderConfig::root_default(config.module.provider_source(&name.name))
            };
            match provider {
                TestProvider::Real(block) => drop(bodies.insert(address, block.body.clone())),
                TestProvider::Mock(mock) => {
                    drop(mocks.insert(address, Rc::new(script(scope, mock)?)))
                }
            }
        }
        Ok(Self {
            scope: scope.clone(),
            bodies,
            mocks,
            overrides: Rc::new(Overrides::new(
                scope,
                run.overrides.iter().chain(&scope.file.overrides),
            )?),
            seed: RandomState::new().hash_one(()),
            failures: Failures::new(run, &config.module),
        })
    }

    pub(crate) fn is_mock(&self, provider: &ProviderConfig) -> bool {
        self.mocks.contains_key(&provider.canonical())
    }

    /// Whether nothing is made up.
    pub(crate) fn is_all_real(&self) -> bool {
        self.mocks.is_empty() && self.overrides.0.is_empty()
    }
}

impl TestHooks for Mocking {
    fn provider(&self, address: &ProviderConfig, real: Rc<dyn Provider>) -> Rc<dyn Provider> {
        let mock = self.mocks.get(address).cloned();
        Rc::new(StandIn::new(real, mock, self.overrides.clone(), self.seed))
    }

    fn configuration(
        &self,
        address: &ProviderConfig,
        schema: &Block,
    ) -> Option<Result<Value, Diagnostics>> {
        if self.is_mock(address) {
            return Some(Ok(schema.empty_value()));
        }
        Some(self.scope.decode(self.bodies.get(address)?, schema))
    }

    fn outputs(&self, module: &ModuleInstance) -> Option<Value> {
        let values = self
            .overrides
            .best(|target| matches!(target, Target::Module(it) if covers(it, module)))?;
        Some(
            values
                .given
                .as_ref()
                .map_or_else(Value::empty_object, |(value, _)| value.clone()),
        )
    }

    fn hear_failure(&self, rule: &Condition, key: Option<InstanceKey>, said: &mut [Diagnostic]) {
        self.failures.hear(rule, key.as_ref(), said);
    }
}

impl Overrides {
    fn new<'a>(
        scope: &FileScope,
        all: impl IntoIterator<Item = &'a Override>,
    ) -> Result<Self, Diagnostics> {
        let evaluate = |it: &Override| Ok((it.target.clone(), values(scope, &it.canned)?));
        all.into_iter()
            .map(evaluate)
            .collect::<Result<_, Diagnostics>>()
            .map(Self)
    }

    pub(crate) fn of(&self, address: &ResourceInstance) -> Option<&Values> {
        self.best(|target| {
            let is_own_key = !matches!(target, Target::Instance(it) if it.key != address.key);
            is_own_key
                && resource(target) == Some(&address.resource)
                && covers(target.module(), &address.module)
        })
    }

    pub(crate) fn has_type(&self, type_name: &str) -> bool {
        let mut resources = self.0.iter().filter_map(|(target, _)| resource(target));
        resources.any(|it| &*it.type_name == type_name)
    }

    /// Of the overrides that fit, the first among those with the most keys.
    fn best(&self, fits: impl Fn(&Target) -> bool) -> Option<&Values> {
        let keys = |target: &Target| {
            let keyed = target.module().steps().iter().filter(|it| it.key.is_some());
            keyed.count() + usize::from(matches!(target, Target::Instance(_)))
        };
        let fitting = self.0.iter().rev().filter(|(target, _)| fits(target));
        fitting
            .max_by_key(|(target, _)| keys(target))
            .map(|(_, values)| values)
    }
}

fn resource(target: &Target) -> Option<&Resource> {
    match target {
        Target::Module(_) => None,
        Target::Resource(it) => Some(&it.resource),
        Target::Instance(it) => Some(&it.resource),
    }
}

/// A call without a key stands for each of its instances.
fn covers(pattern: &ModuleInstance, module: &ModuleInstance) -> bool {
    let (pattern, steps) = (pattern.steps(), module.steps());
    let mut pairs = pattern.iter().zip(steps);
    pattern.len() == steps.len()
        && pairs.all(|(wanted, it)| {
            wanted.name == it.name && (wanted.key.is_none() || wanted.key == it.key)
        })
}

fn script(scope: &FileScope, mock: &Mock) -> Result<Script, Diagnostics> {
    let defaults = mock.defaults.iter();
    let defaults = defaults.map(|(kind, canned)| Ok((kind.clone(), values(scope, canned)?)));
    Ok(Script {
        defaults: defaults.collect::<Result<_, Diagnostics>>()?,
        overrides: Overrides::new(scope, &mock.overrides)?,
    })
}

fn values(scope: &FileScope, canned: &Canned) -> Result<Values, Diagnostics> {
    let mut given = None;
    if let Some(expr) = &canned.expr {
        let value = scope.evaluate(expr)?;
        if value.entries().is_none() && !value.is_null() {
            let detail = format!(
                "These must be an object, and not a value of type {}.",
                value.ty()
            );
            return Err(Diagnostic::error("Invalid mock values", detail)
                .at(&expr.span)
                .into());
        }
        given = Some((value, expr.span.clone()));
    }
    let during_plan = canned.during_plan;
    Ok(Values { given, during_plan })
}

/// A warning for each of `overrides` whose target none of `configs` has.
pub(crate) fn stray<'a>(
    overrides: impl IntoIterator<Item = &'a Override>,
    configs: &[Arc<Config>],
) -> Diagnostics {
    let has = |config: &Config, target: &Target| {
        let module = config.descendant(&target.module().path());
        module.is_some_and(|it| resource(target).is_none_or(|name| it.resources.contains_key(name)))
    };
    let strays = overrides
        .into_iter()
        .filter(|it| !configs.iter().any(|config| has(config, &it.target)));
    let warnings = strays.map(|it| {
        let detail = format!("The configuration under test has no {}.", it.target);
        Diagnostic::warning("Invalid override target", detail).at(&it.span)
    });
    warnings.collect()
}
