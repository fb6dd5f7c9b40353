//! Looking for the object of a doubtful write. A search only reads.
//!
//! Nothing is accepted on faith: an object counts once a fresh read has found it, no other
//! instance holds it, and planning it again agrees with the configuration.

mod ladder;
mod log;
mod probe;

use firma_journal::{Fate, Findings, Write};
use firma_provider::{IdSource, ImportKey, Object, Planned, Provider};

use self::ladder::{Lead, PLACEHOLDER, Trust, Way, arguments, ladder};
use self::probe::{Miss, has_placeholder, is_risky};
use crate::call::{Call, id_of};
use crate::doubt::rounded;
use crate::errors;
use crate::likeness::{alike, echoes, holds_text};
use crate::secrets::Secrets;
use crate::target::Target;
use crate::wait::Wait;
use crate::write_only;

pub(crate) use self::log::{log_filter, logged_ids};

pub(crate) struct Search<'a> {
    call: &'a Call<'a>,
    write: Write,
    target: Target,
    acknowledged: bool,
    /// Each lead, with what it last gave.
    leads: Vec<(Lead, Option<Setback>)>,
    /// How many creates had been sent when this write was answered.
    creates_sent: u64,
    /// Whether a read has ever missed, which shows that reads ask the cloud.
    has_missed: bool,
    /// Whether a read has ever found an object, ours or not.
    has_hit: bool,
    spare_only: bool,
}

/// What one round of reads has shown.
pub(crate) enum Sighting {
    /// The object, as approved.
    Whole(Found),
    /// The object, but not as approved.
    Differs {
        found: Found,
        /// The update in place that would mend it; none if that takes a replacement.
        update: Option<Box<Planned>>,
    },
    Nothing,
    /// The type's read gives back whatever it is given, so no round will ever show more.
    Unprovable,
}

pub(crate) struct Found {
    pub(crate) object: Object,
    pub(crate) source: IdSource,
}

/// Why a lead did not settle the write.
enum Setback {
    Missed(Miss),
    HeldBy(String),
    Retired,
    SiblingUnderWay,
    NoId,
    Differs,
    Discloses,
    Echo,
}

impl From<Miss> for Setback {
    fn from(miss: Miss) -> Self {
        Self::Missed(miss)
    }
}

impl<'a> Search<'a> {
    pub(crate) fn new(
        call: &'a Call<'a>,
        write: Write,
        target: Target,
        findings: &Findings,
    ) -> Self {
        let leads = ladder(call, write, &target, findings).into_iter();
        Self {
            call,
            write,
            target,
            acknowledged: findings.acknowledged,
            leads: leads.map(|lead| (lead, None)).collect(),
            creates_sent: call.run.activity.creates_sent(),
            has_missed: false,
            has_hit: false,
            spare_only: false,
        }
    }

    pub(crate) fn target(&self) -> &Target {
        &self.target
    }

    pub(crate) fn is_for_create(&self) -> bool {
        self.write == Write::Create
    }

    /// For when the provider's own process may be dead.
    pub(crate) fn use_spare_only(&mut self) {
        self.spare_only = true;
    }

    /// Goes on with the object that was found, after an update of it.
    pub(crate) fn aim_at(&mut self, target: Target, source: IdSource) {
        self.target = target;
        self.leads = vec![(Lead::new(Way::AsPlanned, source, Trust::Ours), None)];
    }

    /// Follows each lead once, until one gives the object.
    pub(crate) async fn look(&mut self) -> Sighting {
        for at in 0..self.leads.len() {
            let lead = self.leads[at].0.clone();
            match self.follow(&lead).await {
                Ok(sighting) => {
                    self.leads[at].1 = Some(Setback::Differs);
                    return sighting;
                }
                Err(setback) => self.leads[at].1 = Some(setback),
            }
            if self.is_unprovable() {
                return Sighting::Unprovable;
            }
        }
        Sighting::Nothing
    }

    pub(crate) fn is_unprovable(&self) -> bool {
        self.leads
            .iter()
            .any(|(_, last)| matches!(last, Some(Setback::Echo)))
    }

    /// Whether an unanswered create can be sent again: its id is made of its arguments, so that a
    /// second create would be refused and not duplicate it, and no read has found anything there.
    pub(crate) fn shows_absence(&self) -> bool {
        let is_absent = |it: &Setback| matches!(it, Setback::Missed(Miss::Absent));
        !self.acknowledged && !self.has_hit && self.under_its_name().any(is_absent)
    }

    /// Whether a free object has the id that the arguments give, but differs from them.
    pub(crate) fn has_found_namesake(&self) -> bool {
        (self.under_its_name()).any(|it| matches!(it, Setback::Differs))
    }

    /// Whether a read by the id that the arguments give has failed.
    pub(crate) fn has_failed(&self) -> bool {
        (self.under_its_name()).any(|it| matches!(it, Setback::Missed(Miss::Failed(_))))
    }

    /// What each id that is made of the arguments last gave.
    fn under_its_name(&self) -> impl Iterator<Item = &Setback> {
        let leads = self.leads.iter();
        let named =
            leads.filter(|(it, _)| matches!(it.source, IdSource::Plan | IdSource::Template));
        named.filter_map(|(_, last)| last.as_ref())
    }

    async fn follow(&mut self, lead: &Lead) -> Result<Sighting, Setback> {
        let (seed, mut object) = self.find(lead).await?;
        let mut source = lead.source;
        let keeps_id = id_of(&object.value) == id_of(&seed.value);
        if holds_text(&object.value, PLACEHOLDER) || (keeps_id && has_placeholder(&seed)) {
            return Err(Setback::NoId);
        }
        if let Some(id) = id_of(&seed.value).filter(|_| keeps_id && lead.trust == Trust::Guess)
            && !self.read_needs_id(&seed, id).await?
        {
            // The read goes by the arguments. Only an import can turn the guess into the true id.
            let imported = self
                .import(true, ImportKey::Id(id))
                .await
                .map_err(|_| Setback::NoId)?;
            if id_of(&imported.value).is_none_or(|true_id| true_id == id) {
                return Err(Setback::NoId);
            }
            (object, source) = (self.read(true, &imported).await?, IdSource::Import);
        }
        if !keeps_id && lead.trust == Trust::Guess {
            // The read told the id itself.
            source = IdSource::Read;
        }
        let trust = match self.check_free(lead, &object) {
            // An id made of the arguments need not be unique, as with one key in two buckets.
            Err(Setback::HeldBy(_)) if self.acknowledged && source == IdSource::Template => {
                Trust::Likely
            }
            free => free.map(|()| lead.trust)?,
        };
        self.verify(trust, Found { object, source }).await
    }

    /// The start of the lead's read, and the object that it found.
    async fn find(&mut self, lead: &Lead) -> Result<(Object, Object), Setback> {
        let seed = self.seed(lead).await?;
        let read = self.read(is_risky(lead), &seed).await;
        self.has_missed |= matches!(read, Err(Miss::Absent));
        let object = read?;
        self.has_hit = true;
        // The user's word needs no proof, and a recipe's placeholder says that the read asks.
        let is_vouched_for =
            lead.source == IdSource::User || (has_placeholder(&seed) && lead.trust != Trust::Guess);
        let is_suspect = !self.has_missed && !is_vouched_for && echoes(&seed.value, &object.value);
        if is_suspect && self.read_finds_anything(&seed).await {
            // A read that gives up on garbled arguments may still ask the cloud about the id.
            let id = id_of(&seed.value).ok_or(Setback::Echo)?;
            if !self.read_needs_id(&seed, id).await? {
                return Err(Setback::Echo);
            }
        }
        Ok((seed, object))
    }

    /// Checks that a new object belongs to no other instance.
    fn check_free(&self, lead: &Lead, object: &Object) -> Result<(), Setback> {
        let (run, operation) = (self.call.run, self.call.operation);
        let is_open = self.is_for_create() && lead.source != IdSource::Provider;
        let Some(id) = id_of(&object.value).filter(|_| is_open) else {
            return Ok(());
        };
        let holder = (run
            .journal
            .holder(operation.address(), operation.provider(), id))
        .or_else(|| run.activity.claimant(operation, id));
        if let Some(holder) = holder {
            return Err(Setback::HeldBy(holder.to_string()));
        }
        if lead.trust != Trust::Ours
            && run
                .activity
                .awaits_sibling(operation, self.creates_sent, &self.target.config)
        {
            return Err(Setback::SiblingUnderWay);
        }
        // An id that is made of a name comes back when an object is replaced; others never do.
        let is_named = || {
            arguments(self.call, &self.target)
                .iter()
                .any(|name| id.ends_with(name))
        };
        let is_looked_up = matches!(lead.source, IdSource::Log | IdSource::DataSource);
        let is_retired = matches!(
            self.call.fate(&object.value),
            Some(Fate::Gone(_) | Fate::Missing(_))
        );
        if is_looked_up && is_retired && !is_named() {
            return Err(Setback::Retired);
        }
        Ok(())
    }

    /// Plans the object again, and claims it if it is ours.
    async fn verify(&self, trust: Trust, found: Found) -> Result<Sighting, Setback> {
        let (call, value) = (self.call, &found.object.value);
        let discloses = write_only::is_disclosed(call.block(), &self.target.config, value);
        if discloses && found.source != IdSource::User {
            return Err(Setback::Discloses);
        }
        let replan = async |provider: &dyn Provider| {
            call.replan(provider, &found.object, &self.target.config)
                .await
        };
        let planned: Planned = self.ask(false, replan).await?;
        let same = |a: &_, b: &_| a == b || (planned.legacy && alike(a, b));
        let planned_value = call.normalize(planned.object.clone()).value;
        let is_whole = same(&planned_value, value);
        if !is_whole && trust != Trust::Ours {
            return Err(Setback::Differs);
        }
        let is_taken = self.is_for_create()
            && id_of(value).is_some_and(|id| !call.run.activity.claim(call.operation, id));
        if is_taken && !matches!(found.source, IdSource::Provider | IdSource::Template) {
            return Err(Setback::HeldBy("another instance".into()));
        }
        if is_whole {
            return Ok(Sighting::Whole(found));
        }
        let replaces = planned.requires_replace.iter().any(|path| {
            match (planned_value.at(path), value.at(path)) {
                (Some(planned), Some(found)) => !same(&planned, &found),
                (planned, found) => planned.is_some() || found.is_some(),
            }
        });
        let update = (!replaces).then(|| Box::new(planned));
        Ok(Sighting::Differs { found, update })
    }

    /// Sentences on what the leads last gave. They hold no sensitive value.
    pub(crate) fn evidence(&self, wait: &Wait) -> Vec<String> {
        let secrets = Secrets::of(self.call, &self.target);
        let mut lines = vec![match wait.attempts() {
            0 => "The wait was cut short before the first read.".to_owned(),
            1 => "firma looked once.".to_owned(),
            times => format!("firma looked {times} times in {}.", rounded(wait.waited())),
        }];
        for (lead, last) in &self.leads {
            let Some(last) = last else { continue };
            let line = format!(
                "By {}: {}.",
                name(lead, &secrets),
                describe(lead, last, &secrets)
            );
            if !lines.contains(&line) {
                lines.push(line);
            }
        }
        lines
    }
}

fn name(lead: &Lead, secrets: &Secrets) -> String {
    match (&lead.way, lead.source) {
        (Way::Id(_), IdSource::Read) | (Way::AsPlanned, IdSource::Read) => "its arguments".into(),
        (Way::Id(_), IdSource::Argument) => "an argument as its id".into(),
        (Way::Id(_), IdSource::Log) if lead.trust == Trust::Guess => {
            "a word from the provider's log as its id".into()
        }
        (Way::Id(id), _) => format!("the id {}", secrets.hide(id)),
        (Way::AsPlanned, _) => "its id".into(),
        (Way::Import(id), _) => format!("importing {}", secrets.hide(id)),
        (Way::Identity(_), _) => "its identity".into(),
        (Way::DataSource { type_name, .. }, _) => format!("the data source {type_name}"),
    }
}

fn describe(lead: &Lead, setback: &Setback, secrets: &Secrets) -> String {
    match setback {
        Setback::Missed(Miss::Failed(complaints)) if lead.trust != Trust::Guess => {
            let error = complaints
                .errors()
                .map(errors::text)
                .next()
                .unwrap_or_default();
            let first_line = secrets.hide(&error).lines().next().unwrap_or_default();
            format!("the provider failed: {}", first_line.trim_end_matches('.'))
        }
        Setback::Missed(_) => "not found".into(),
        Setback::HeldBy(holder) => format!("found an object that belongs to {holder}"),
        Setback::Retired => "found an object that has been deleted".into(),
        Setback::SiblingUnderWay => "found an object that another create may still claim".into(),
        Setback::NoId => "it exists, but the read does not tell its id".into(),
        Setback::Differs => "found an object that differs from the plan".into(),
        Setback::Discloses => {
            "found an object, but the read would put its write-only value into the state".into()
        }
        Setback::Echo => "the read returns whatever it is given, which proves nothing".into(),
    }
}
