//! How the attributes of a result differ from its plan, and whether lag can explain that.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use firma_journal::{ReadBack, Unkept};
use firma_provider::contract::{Difference, check_compatible, normalize_legacy};
use firma_provider::{Applied, ApplyRequest, Object};
use firma_value::{Path, Step, Value, View};

use crate::call::Call;
use crate::call::wait::{READ_BUDGET, SHORT_BUDGET};
use crate::unkept::{Wish, checksum_of};
use crate::values::likeness::{alike, is_zero, zero_as_null};
use crate::values::parts::touches;
use crate::values::spelling::{Respelling, respellings};

/// For a difference that is as likely to be the server's way as to be lag.
const BRIEF_BUDGET: Duration = Duration::from_secs(10);

/// One attribute that is not as planned.
pub(super) struct Mismatch {
    pub(super) name: Arc<str>,
    /// How long to read, if a later read could mend it.
    pub(super) budget: Option<Duration>,
    /// What a later run can know it by.
    pub(super) note: Option<Unkept>,
}

type ByAttribute = BTreeMap<Arc<str>, Vec<Difference>>;

/// The mismatches in the result of a write that has succeeded. It reads nothing.
pub(super) async fn find(
    call: &Call<'_>,
    request: ApplyRequest<'_>,
    applied: &Applied,
) -> Vec<Mismatch> {
    let result = &call.operation.own_part(&applied.object.value);
    let mut differing = differences(call, &request.planned.value, result, applied.legacy);
    if applied.legacy {
        differing.retain(|name, _| is_configured(call, request, name));
    }
    // The legacy SDK's results differ from its plans as a matter of course. Its provider knows
    // which differences mean nothing, and plans no change for those.
    if applied.legacy && !differing.is_empty() {
        let object = call.normalize(Object {
            value: result.clone(),
            ..applied.object.clone()
        });
        let replan = Box::pin(call.replan(call.provider, &object, request.config));
        let reply = call.unless_interrupted(replan).await;
        if let Some(again) = reply.and_then(|it| it.value) {
            let changing = differences(call, &again.object.value, result, true);
            differing.retain(|name, _| changing.contains_key(name));
        }
    }
    let earlier = call.shared.journal.unkept(call.operation.address());
    let judge = |(name, differences): (Arc<str>, Vec<Difference>)| {
        let attribute = Differing {
            call,
            request,
            result,
            name: &name,
            differences: &differences,
        };
        let note = attribute.note();
        let is_permanent = note
            .iter()
            .any(|now| earlier.iter().any(|it| is_same(it, now)));
        let budget = attribute.budget(applied.legacy).filter(|_| !is_permanent);
        Mismatch { name, budget, note }
    };
    differing.into_iter().map(judge).collect()
}

/// Notes for the arguments of which the result tells nothing. Whatever the provider has read, the
/// legacy SDK answers with each set as it was planned, so only the next refresh can show it.
pub(super) fn echoed(call: &Call, request: ApplyRequest) -> Vec<Unkept> {
    fn has_set(value: &Value) -> bool {
        let parts = value.children();
        (matches!(value.view(), View::Set(_)) && !parts.is_empty()) || parts.iter().any(has_set)
    }
    let earlier = call.shared.journal.unkept(call.operation.address());
    let is_echoed = |(name, configured): &(&Arc<str>, &Value)| {
        let values = request
            .prior
            .value
            .get(name)
            .zip(request.planned.value.get(name));
        has_set(configured)
            && !values.is_some_and(|(old, new)| alike(old, new))
            && !is_made_sensitive(call, name)
            && !call
                .block()
                .attributes()
                .get(*name)
                .is_some_and(|it| it.sensitive)
    };
    let arguments = request.config.entries().into_iter().flatten();
    let notes = arguments.filter(is_echoed).filter_map(|(name, _)| {
        let written = Some(wish(call, request).checksum(name)?);
        let same = (earlier.iter()).find(|it| it.name == **name && it.written == written);
        let read = match same.map(|it| it.read) {
            Some(ReadBack::Differed(read)) => ReadBack::Rewritten(read),
            known => known.unwrap_or(ReadBack::Unseen),
        };
        Some(Unkept {
            name: name.to_string(),
            at: call.shared.now(),
            written,
            read,
        })
    });
    notes.collect()
}

fn wish<'a>(call: &'a Call, request: ApplyRequest<'a>) -> Wish<'a> {
    Wish {
        schema: call.block(),
        config: request.config,
        planned: &request.planned.value,
    }
}

/// Whether the attribute has a secret that the schema does not know of, and a checksum would cover.
fn is_made_sensitive(call: &Call, name: &str) -> bool {
    let is_declared = |path: &Path| {
        call.block()
            .attribute_at(path)
            .is_some_and(|it| it.sensitive)
    };
    let mut paths = call.operation.sensitive_paths().iter();
    paths.any(|path| touches(path, name) && !is_declared(path))
}

fn is_same(a: &Unkept, b: &Unkept) -> bool {
    (&a.name, a.written, a.read) == (&b.name, b.written, b.read)
}

/// Whether the configuration decides the attribute, if only by leaving it out.
fn is_configured(call: &Call, request: ApplyRequest, name: &str) -> bool {
    let is_computed = call
        .block()
        .attributes()
        .get(name)
        .is_some_and(|it| it.computed);
    !is_computed || request.config.get(name).is_some_and(|it| !it.is_null())
}

/// All but those of null against zero, which no read mends.
fn differences(call: &Call, planned: &Value, result: &Value, is_legacy: bool) -> ByAttribute {
    let mut all = check_compatible(call.block(), planned, result);
    all.retain(|it| !alike(&it.expected.unmarked(), &it.actual.unmarked()));
    if is_legacy && !all.is_empty() {
        // Elements of a set that differ in such a way correlate only now.
        let [planned, result] =
            [planned, result].map(|it| normalize_legacy(call.block(), &zero_as_null(it)));
        all = check_compatible(call.block(), &planned, &result);
    }
    let mut by_attribute = ByAttribute::new();
    for difference in all {
        if let Some(Step::Attribute(name)) = difference.path.steps().first() {
            by_attribute
                .entry(name.clone())
                .or_default()
                .push(difference);
        }
    }
    by_attribute
}

/// One attribute of a result, with its differences from the plan.
struct Differing<'a> {
    call: &'a Call<'a>,
    request: ApplyRequest<'a>,
    result: &'a Value,
    name: &'a str,
    differences: &'a [Difference],
}

impl Differing<'_> {
    fn budget(&self, is_legacy: bool) -> Option<Duration> {
        let is_set = (self.request.config.get(self.name)).is_some_and(|it| !is_zero(it));
        let is_create = self.request.prior.value.is_null();
        let budgets = self.differences.iter().filter_map(|difference| {
            let (planned, result) = (difference.expected.unmarked(), difference.actual.unmarked());
            let is_old = self.is_old(difference);
            let respelled = respellings(&planned, &result);
            if !respelled.is_empty() {
                // An update may be meant to change just the case of a name.
                let may_lag = is_old && !respelled.iter().all(Respelling::is_sure);
                return may_lag.then_some(BRIEF_BUDGET);
            }
            match is_legacy {
                false
                    if is_old
                        || self
                            .result
                            .at(&difference.path)
                            .is_none_or(|it| is_zero(&it)) =>
                {
                    Some(READ_BUDGET)
                }
                false => Some(BRIEF_BUDGET),
                true if is_create => {
                    let configured = self.request.config.at(&difference.path);
                    let is_switch = configured.is_some_and(|it| it.as_bool().is_some());
                    let is_wanted = is_switch || (is_set && !is_zero(&planned));
                    (is_wanted && !self.call.operation.ignores(self.name)).then_some(BRIEF_BUDGET)
                }
                true => (is_set && self.is_wholly_old()).then_some(SHORT_BUDGET),
            }
        });
        budgets.max()
    }

    /// Whether the result has at that place what was there before the write.
    fn is_old(&self, difference: &Difference) -> bool {
        let [old, new] = [&self.request.prior.value, self.result].map(|it| it.at(&difference.path));
        old.zip(new).is_some_and(|(old, new)| alike(&old, &new))
    }

    fn is_wholly_old(&self) -> bool {
        let [old, new] = [&self.request.prior.value, self.result].map(|it| it.get(self.name));
        old.zip(new).is_some_and(|(old, new)| alike(old, new))
    }

    /// Of a sensitive attribute, all that may be noted is that it reads back empty.
    fn note(&self) -> Option<Unkept> {
        let (call, name, schema) = (self.call, self.name, self.call.block());
        let is_secret =
            |it: &Difference| it.expected.contains_marks() || it.actual.contains_marks();
        let is_sensitive = self.differences.iter().any(is_secret) || is_made_sensitive(call, name);
        let read = self.result.get(name)?;
        let written = match is_sensitive {
            true if is_zero(read) => None,
            true => return None,
            false => Some(wish(call, self.request).checksum(name)?),
        };
        Some(Unkept {
            name: name.to_owned(),
            at: call.shared.now(),
            written,
            read: ReadBack::Lasting(checksum_of(schema, name, read)?),
        })
    }
}
