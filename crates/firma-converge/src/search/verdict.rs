//! Whether an object that a read has found is the written one, and what is left to do about it.

use firma_journal::Fate;
use firma_provider::{IdSource, Object, Planned, Provider};
use firma_value::Value;

use super::ladder::{Lead, Trust};
use super::probe::Miss;
use super::{Found, Search, Setback, Sighting, Update};
use crate::id::id_of;
use crate::likeness::alike;
use crate::write_only;

impl Search<'_> {
    pub(super) fn check_unheld(&self, id: &str) -> Result<(), Setback> {
        let (run, operation) = (self.call.run, self.call.operation);
        let stored = (run.journal).holder(operation.address(), operation.provider(), id);
        let holder = stored.or_else(|| run.activity.claimant(operation, id));
        holder.map_or(Ok(()), |it| Err(Setback::HeldBy(it.to_string())))
    }

    /// Checks that a new object belongs to no other instance, and never will.
    pub(super) fn check_free(&self, lead: &Lead, object: &Object) -> Result<(), Setback> {
        let (run, operation) = (self.call.run, self.call.operation);
        let is_open = self.is_for_create() && lead.source != IdSource::Provider;
        let Some(id) = id_of(&object.value).filter(|_| is_open) else {
            return Ok(());
        };
        self.check_unheld(id)?;
        if lead.trust != Trust::Ours
            && run
                .activity
                .awaits_sibling(operation, self.creates_sent, &self.target.config)
        {
            return Err(Setback::SiblingUnderWay);
        }
        let is_looked_up = matches!(lead.source, IdSource::Log | IdSource::DataSource);
        let is_retired = matches!(
            self.call.fate(&object.value),
            Some(Fate::Gone(_) | Fate::Missing(_))
        );
        if is_looked_up && is_retired && !self.is_named(id) {
            return Err(Setback::Retired);
        }
        Ok(())
    }

    /// Plans the object again, and tells whether that changes nothing.
    pub(super) async fn replan(
        &self,
        object: &Object,
        config: &Value,
    ) -> Result<(Planned, bool), Miss> {
        let call = self.call;
        let replan = async |provider: &dyn Provider| call.replan(provider, object, config).await;
        let planned: Planned = self.ask(false, replan).await?;
        let planned_value = call.normalize(planned.object.clone()).value;
        let is_whole = is_same(planned.legacy, &planned_value, &object.value);
        Ok((planned, is_whole))
    }

    /// Claims the object if it is ours.
    pub(super) async fn verify(
        &self,
        lead: &Lead,
        trust: Trust,
        mut found: Found,
    ) -> Result<Sighting, Setback> {
        let (call, value, config) = (self.call, &found.object.value, &self.target.config);
        let is_disclosed = write_only::is_disclosed(call.block(), call.habits, config, value);
        if is_disclosed && found.source != IdSource::User {
            return Err(Setback::Discloses);
        }
        let (planned, is_whole) = self.replan(&found.object, config).await?;
        if !is_whole && trust != Trust::Ours {
            return Err(Setback::Differs);
        }
        self.check_new(lead, &found.object).await?;
        let flaw = self.flaw(&found).await?;
        let is_taken = self.is_for_create()
            && id_of(value).is_some_and(|id| !call.run.activity.claim(call.operation, id));
        if is_taken && !matches!(found.source, IdSource::Provider | IdSource::Template) {
            return Err(Setback::HeldBy("another instance".into()));
        }
        if let Some(flaw) = flaw {
            return Ok(Sighting::Flawed(found, flaw));
        }
        let emptying = self.emptying(value);
        let unechoed = self.without_echoes(&found.object).await?;
        if emptying.is_none() && unechoed.is_none() {
            return Ok(match is_whole {
                true => Sighting::Whole(found),
                false => Sighting::Differs {
                    update: self.update(&found.object, planned, config.clone()),
                    found,
                    unseen: None,
                    is_lasting: false,
                },
            });
        }
        let unseen = (emptying.as_ref()).map(|(_, name)| {
            format!("It still has the cloud's default {name}, which its create removes.")
        });
        let config = emptying.map_or_else(|| config.clone(), |(config, _)| config);
        let prior = unechoed.unwrap_or_else(|| found.object.clone());
        Ok(match (self.replan(&prior, &config).await?, unseen) {
            ((_, true), Some(unseen)) => Sighting::Flawed(found, unseen),
            ((_, true), None) => Sighting::Whole(found),
            ((planned, false), unseen) => {
                found.object = prior;
                Sighting::Differs {
                    update: self.update(&found.object, planned, config),
                    is_lasting: is_whole && unseen.is_none(),
                    found,
                    unseen,
                }
            }
        })
    }

    /// What `planned` does to `object`, unless that takes a replacement.
    fn update(&self, object: &Object, planned: Planned, config: Value) -> Option<Box<Update>> {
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
