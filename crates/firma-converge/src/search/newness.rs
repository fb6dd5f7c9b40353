//! Whether an object that a search has found is new since its create was sent.
//!
//! That it matches the configuration proves nothing: most blocks set little more than a name.

use std::time::{Duration, SystemTime};

use firma_journal::Timestamp;
use firma_provider::{IdSource, Object};
use firma_value::{Type, Value};

use super::leads::{Lead, Trust, arguments};
use super::probe::without;
use super::{Search, Setback};
use crate::call::shared::RECENT;
use crate::values::id::id_of;
use crate::values::likeness::is_zero;
use crate::values::parts::strings;

/// Clouds round the time of a create down to the second.
const ROUNDING: Duration = Duration::from_secs(1);
/// How long after it was sent a create may take effect.
const DELAY: Duration = Duration::from_secs(600);
/// How far a clock can be off before clouds refuse its signatures.
const SKEW: Duration = Duration::from_secs(900);

impl Search<'_> {
    /// Checks that `object`, which `lead` gave, is shown to come from this create.
    pub(super) async fn check_new(&self, lead: &Lead, object: &Object) -> Result<(), Setback> {
        if !self.is_for_create()
            || matches!(
                lead.source,
                IdSource::Provider | IdSource::User | IdSource::Answer
            )
        {
            return Ok(());
        }
        let id = id_of(&object.value);
        if self.findings.acknowledged && self.is_under_our_key(lead, object).await {
            return Ok(());
        }
        let before = self.findings.before.as_ref();
        let by_this_way = before.filter(|look| look.way == lead.way.checksum());
        // A lookup by a unique key may give each new version of an object a new id.
        let has_versions = self.findings.acknowledged && lead.trust == Trust::Ours;
        if before.is_some_and(|look| look.found.as_deref() == Some(id.unwrap_or_default())) {
            return Err(Setback::Older);
        }
        if by_this_way.is_some_and(|look| self.call.saw_another(look)) && !has_versions {
            return Err(Setback::MayBeOlder);
        }
        let made_at = self.made_at(&object.value);
        let last_sent_at = self.findings.repeated_at.unwrap_or(self.sent_at);
        let is_within = |made: Timestamp, earlier, later| {
            self.sent_at.since(made) <= earlier && made.since(last_sent_at) <= later
        };
        let is_surely_other = made_at.is_some_and(|it| !is_within(it, SKEW, DELAY + SKEW));
        if is_surely_other && !self.findings.acknowledged {
            return Err(Setback::MadeAtAnotherTime);
        }
        let is_listed = lead.source == IdSource::Listing;
        let is_late = self.call.shared.now().since(last_sent_at) >= RECENT;
        if is_listed && is_late && made_at.is_none() && !self.is_labelled() {
            return Err(Setback::MayBeLater);
        }
        let is_new = has_versions
            || by_this_way.is_some()
            || is_listed
            || self.is_learnt_meanwhile(lead)
            || made_at.is_some_and(|it| is_within(it, ROUNDING, DELAY));
        is_new.then_some(()).ok_or(Setback::MayBeOlder)
    }

    /// Whether the configuration gives the object a name or tags. Anyone may make one with neither.
    fn is_labelled(&self) -> bool {
        let (config, habits) = (&self.intended.config, self.call.habits);
        let mut arguments = config.entries().into_iter().flatten();
        arguments.any(|(name, value)| {
            let is_name = habits.given_names.iter().any(|it| name.ends_with(it));
            (is_name || matches!(value.ty(), Type::Map(_))) && !is_zero(value)
        })
    }

    /// Whether the arguments name just one object, which an accepted create has therefore made.
    async fn is_under_our_key(&self, lead: &Lead, object: &Object) -> bool {
        let id = id_of(&object.value).unwrap_or_default();
        match lead.source {
            IdSource::DataSource => self.is_named(id),
            IdSource::Argument | IdSource::Log => self.is_read_back_as_argument(object, id).await,
            _ => true,
        }
    }

    /// Whether the id ends in a configured name. It then comes back when the object is replaced.
    pub(super) fn is_named(&self, id: &str) -> bool {
        let names = arguments(self.call, &self.intended);
        names.iter().any(|name| id.ends_with(name))
    }

    /// Whether the cloud gives `id` as the value of an argument that has it. If not, the argument
    /// may name another object of the type, such as the source of a copy.
    async fn is_read_back_as_argument(&self, object: &Object, id: &str) -> bool {
        let arguments = self.intended.config.entries().into_iter().flatten();
        let mut holding = arguments.filter(|(_, value)| value.as_str() == Some(id));
        let Some((name, value)) = holding.next() else {
            return false;
        };
        let read = self.probe().read(true, &without(object, &[name])).await;
        read.is_ok_and(|it| it.value.get(name) == Some(value))
    }

    /// Whether the id is one that the provider learnt during the create. With no answer, only a
    /// line that is known to tell a new id shows that.
    fn is_learnt_meanwhile(&self, lead: &Lead) -> bool {
        let is_configured = |id| strings(&self.intended.config).contains(&id);
        lead.logged_id().is_some_and(|id| {
            !is_configured(id) && (self.findings.acknowledged || lead.trust != Trust::Guess)
        })
    }

    fn made_at(&self, object: &Value) -> Option<Timestamp> {
        let names = self.call.recipes.creates.iter().flat_map(|it| &it.made_at);
        let is_the_clouds = |name: &&String| {
            self.intended
                .object
                .value
                .get(name)
                .is_some_and(Value::is_null)
        };
        let mut times = names
            .filter(is_the_clouds)
            .filter_map(|name| object.get(name)?.as_str());
        let time = times.find_map(|text| text.parse::<jiff::Timestamp>().ok())?;
        Some(SystemTime::from(time).into())
    }
}
