//! Whether an object that a read has found is the written one, and what is left to do about it.

use firma_journal::Fate;
use firma_provider::{IdSource, ImportKey, Object, Planned, Provider};
use firma_value::Value;

use super::later_steps::lacks_only_later_steps;
use super::leads::{Lead, PLACEHOLDER, Trust};
use super::probe::{Miss, has_placeholder};
use super::{Found, Search, Setback, Sighting, Update};
use crate::call::shared::RECENT;
use crate::intended::write_only;
use crate::recipe::Repeat;
use crate::values::id::id_of;
use crate::values::likeness::alike;
use crate::values::parts::holds_text;

/// A plan for an object that a read has found.
pub(super) struct Replanned {
    planned: Planned,
    /// Whether it changes nothing.
    pub(super) is_same: bool,
}

impl Replanned {
    /// The attributes of `object` to which the plan gives another known value.
    pub(super) fn changes(&self, object: &Value) -> Vec<String> {
        let mut planned = Vec::from_iter(self.planned.object.value.entries().into_iter().flatten());
        planned.retain(|(name, new)| {
            new.is_known() && object.get(name).is_some_and(|old| !alike(old, new))
        });
        planned.iter().map(|(name, _)| name.to_string()).collect()
    }
}

impl Search<'_> {
    /// Decides whether the object that a read found from `seed` is the written one.
    pub(super) async fn examine(
        &self,
        lead: &Lead,
        seed: Object,
        object: Object,
    ) -> Result<Sighting, Setback> {
        let keeps_id = id_of(&object.value) == id_of(&seed.value);
        if holds_text(&object.value, PLACEHOLDER) || (keeps_id && has_placeholder(&seed)) {
            return Err(Setback::NoId);
        }
        // The many reads that prove a guess are in vain if it cannot be shown to be new.
        let checks_new_first = lead.trust == Trust::Guess && !self.findings.acknowledged;
        if checks_new_first {
            self.check_new(lead, &object).await?;
        }
        let found = match lead.trust {
            // The read told the id itself.
            Trust::Guess if !keeps_id => Found {
                object,
                source: IdSource::Read,
            },
            Trust::Guess => self.prove_guess(lead, &seed, object).await?,
            Trust::Ours | Trust::Likely => Found {
                object,
                source: lead.source,
            },
        };
        let trust = match self.check_free(lead, &found.object) {
            // An id made of the arguments need not be unique, as with one key in two buckets.
            Err(Setback::HeldBy(_))
                if self.findings.acknowledged && found.source == IdSource::Template =>
            {
                Trust::Likely
            }
            free => free.map(|()| lead.trust)?,
        };
        let replanned = (self.check_likeness(trust, &found.object, found.source)).await?;
        // An import has led to an object with another id.
        if !checks_new_first || found.source == IdSource::Import {
            self.check_new(lead, &found.object).await?;
        }
        self.take(found, replanned).await
    }

    /// `object` under its true id, after a read has given back the guessed id of `seed`.
    async fn prove_guess(
        &self,
        lead: &Lead,
        seed: &Object,
        object: Object,
    ) -> Result<Found, Setback> {
        let (probe, source) = (self.probe(), lead.source);
        let id = match id_of(&seed.value) {
            Some(id) if !probe.read_needs_id(seed, id).await? => id,
            _ => return Ok(Found { object, source }),
        };
        // The read goes by the arguments. Only an import can turn the guess into the true id.
        let imported = probe.import(true, ImportKey::Id(id)).await;
        let imported = imported.map_err(|_| Setback::NoId)?;
        if id_of(&imported.value).is_none_or(|true_id| true_id == id) {
            return Err(Setback::NoId);
        }
        Ok(Found {
            object: probe.read(true, &imported).await?,
            source: IdSource::Import,
        })
    }

    pub(super) fn check_unheld(&self, id: &str) -> Result<(), Setback> {
        let (shared, operation) = (self.call.shared, self.call.operation);
        let stored = (shared.journal).holder(operation.address(), Some(operation.provider()), id);
        let holder = stored.or_else(|| shared.activity.claimant(operation, id));
        holder.map_or(Ok(()), |it| Err(Setback::HeldBy(it.to_string())))
    }

    /// Two configurations of a provider may reach one place, and so list each other's objects.
    fn check_unheld_by_aliases(&self, source: IdSource, id: &str) -> Result<(), Setback> {
        let (shared, address) = (self.call.shared, self.call.operation.address());
        if source != IdSource::Listing || self.is_named(id) {
            return Ok(());
        }
        let stored = shared.journal.holder(address, None, id);
        let holder = stored.or_else(|| shared.activity.any_claimant(address, id));
        holder.map_or(Ok(()), |it| Err(Setback::HeldBy(it.to_string())))
    }

    /// Checks that a new object belongs to no other instance, and never will.
    fn check_free(&self, lead: &Lead, object: &Object) -> Result<(), Setback> {
        let (shared, operation) = (self.call.shared, self.call.operation);
        let is_open = self.is_for_create() && lead.source != IdSource::Provider;
        let Some(id) = id_of(&object.value).filter(|_| is_open) else {
            return Ok(());
        };
        self.check_unheld(id)?;
        self.check_unheld_by_aliases(lead.source, id)?;
        if lead.trust != Trust::Ours
            && shared
                .activity
                .awaits_sibling(operation, self.creates_sent, &self.intended.config)
        {
            return Err(Setback::SiblingUnderWay);
        }
        let is_looked_up = matches!(lead.source, IdSource::Log | IdSource::DataSource);
        if is_looked_up && self.is_retired(id) {
            return Err(Setback::Retired);
        }
        Ok(())
    }

    /// Whether this id is that of an object which has gone, and cannot come back with a new one.
    pub(super) fn is_retired(&self, id: &str) -> bool {
        let (journal, operation) = (&self.call.shared.journal, self.call.operation);
        let fate = journal.fate(operation.address(), operation.provider(), id);
        matches!(fate, Some(Fate::Gone(_) | Fate::Missing(_))) && !self.is_named(id)
    }

    pub(super) async fn replan(&self, object: &Object, config: &Value) -> Result<Replanned, Miss> {
        let call = self.call;
        let replan = async |provider: &dyn Provider| call.replan(provider, object, config).await;
        let planned: Planned = self.probe().ask(false, replan).await?;
        let planned_value = call.normalize(planned.object.clone()).value;
        let is_same = is_same(planned.legacy, &planned_value, &object.value);
        Ok(Replanned { planned, is_same })
    }

    /// Checks that the object is as like the configuration as `trust` asks.
    pub(super) async fn check_likeness(
        &self,
        trust: Trust,
        object: &Object,
        source: IdSource,
    ) -> Result<Replanned, Setback> {
        let (call, value, config) = (self.call, &object.value, &self.intended.config);
        let is_disclosed = write_only::is_disclosed(call.block(), call.habits, config, value);
        if is_disclosed && source != IdSource::User {
            return Err(Setback::Discloses);
        }
        let replanned = self.replan(object, config).await?;
        let is_unfinished = || {
            let planned = call.normalize(replanned.planned.object.clone()).value;
            let is_by_key = trust == Trust::Likely || source == IdSource::DataSource;
            let just_appeared = source != IdSource::Listing
                && call.recipes.repeat(&self.intended.object.value) == Some(Repeat::Refused)
                && call.shared.now().since(self.sent_at) < RECENT;
            is_by_key && lacks_only_later_steps(call, config, value, &planned, just_appeared)
        };
        if !replanned.is_same && trust != Trust::Ours && !is_unfinished() {
            return Err(Setback::Differs(replanned.changes(value)));
        }
        Ok(replanned)
    }

    /// Claims an object that is shown to be ours, and tells what it lacks.
    async fn take(&self, mut found: Found, replanned: Replanned) -> Result<Sighting, Setback> {
        if !self.checks_wholeness {
            self.claim(&found)?;
            return Ok(self.by_plan_alone(found, replanned));
        }
        let flaw = self.flaw(&mut found).await?;
        self.claim(&found)?;
        if let Some(flaw) = flaw {
            return Ok(Sighting::Flawed(found, flaw));
        }
        let emptying = self.emptying(&found.object.value);
        let unechoed = self.without_echoes(&found.object).await?;
        if emptying.is_none() && unechoed.is_none() {
            return Ok(self.by_plan_alone(found, replanned));
        }
        let unseen = (emptying.as_ref()).map(|(_, name)| {
            format!("It still has the cloud's default {name}, which its create removes.")
        });
        let config = emptying.map_or_else(|| self.intended.config.clone(), |(config, _)| config);
        let prior = unechoed.unwrap_or_else(|| found.object.clone());
        let finishing = self.replan(&prior, &config).await?;
        Ok(match (finishing.is_same, unseen) {
            (true, Some(unseen)) => Sighting::Flawed(found, unseen),
            (true, None) => Sighting::Whole(found),
            (false, unseen) => {
                found.object = prior;
                Sighting::Differs {
                    update: self.update(&found.object, finishing.planned, config),
                    is_lasting: replanned.is_same && unseen.is_none(),
                    found,
                    unseen,
                }
            }
        })
    }

    fn claim(&self, found: &Found) -> Result<(), Setback> {
        let (call, id) = (self.call, id_of(&found.object.value));
        id.map_or(Ok(()), |id| self.check_unheld_by_aliases(found.source, id))?;
        let is_taken = self.is_for_create()
            && id.is_some_and(|id| !call.shared.activity.claim(call.operation, id));
        if is_taken && !matches!(found.source, IdSource::Provider | IdSource::Template) {
            return Err(Setback::HeldBy("another instance".into()));
        }
        Ok(())
    }

    fn by_plan_alone(&self, found: Found, replanned: Replanned) -> Sighting {
        if replanned.is_same {
            return Sighting::Whole(found);
        }
        Sighting::Differs {
            update: self.update(
                &found.object,
                replanned.planned,
                self.intended.config.clone(),
            ),
            found,
            unseen: None,
            is_lasting: false,
        }
    }

    /// What `planned` does to `object`, unless that takes a replacement.
    pub(super) fn update(
        &self,
        object: &Object,
        planned: Planned,
        config: Value,
    ) -> Option<Box<Update>> {
        let (new, old) = (
            self.call.normalize(planned.object.clone()).value,
            &object.value,
        );
        let replaces = |path| match (new.at(path), old.at(path)) {
            (Some(new), Some(old)) => !is_same(planned.legacy, &new, &old),
            (new, old) => new.is_some() || old.is_some(),
        };
        (!planned.requires_replace.iter().any(replaces)).then(|| {
            let planned = planned.object.clone();
            Box::new(Update { planned, config })
        })
    }
}

fn is_same(is_legacy: bool, a: &Value, b: &Value) -> bool {
    a == b || (is_legacy && alike(a, b))
}
