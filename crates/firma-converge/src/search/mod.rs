//! Looking for the object of a doubtful write. A search only reads.
//!
//! Nothing is accepted on faith: an object counts once a fresh read has found it, no other
//! instance holds it, it is shown to be new, and planning it again agrees with the configuration.

mod echoes;
mod evidence;
mod later_steps;
mod leads;
mod listing;
mod log;
mod look_before;
mod newness;
mod probe;
mod twins;
mod verdict;
mod wholeness;

use std::collections::BTreeMap;
use std::time::Duration;

use firma_journal::{Findings, Intent, Progress, Timestamp, Write};
use firma_provider::{Complaints, IdSource, LogWatch, Object};
use firma_value::Value;
use rustc_hash::FxHashSet;
use tokio::time::{Instant, timeout};

use self::leads::{Lead, Trust, Way, leads_to};
use self::probe::{Miss, Probe, has_placeholder, is_risky};
use crate::call::Call;
use crate::call::logged_ids::LoggedId;
use crate::intended::Intended;
use crate::values::id::id_of;
use crate::values::likeness::echoes;

pub(crate) use self::later_steps::unseen_step;
pub(crate) use self::log::{MOST_IDS, is_known_by_log, logged_ids};
pub(crate) use self::look_before::look_before;

/// For how long a search leaves to its siblings the logged ids that they have just missed. Later
/// it reads them all, since a read may also depend on the arguments; rounds are far apart by then.
const SHARING: Duration = Duration::from_secs(10);

/// How long one call may take to find an object. Providers retry some reads for many minutes.
const PROBE_LIMIT: Duration = Duration::from_secs(60);
/// The least that the user's timeout makes of it.
const LEAST_PROBE_LIMIT: Duration = Duration::from_secs(25);
/// The same for a guess, unless the user's timeout is longer.
const GUESS_LIMIT: Duration = Duration::from_secs(10);
/// One lead may take as long as this many calls, with all the reads that check what it has found.
const CALLS_IN_A_LEAD: u32 = 4;
/// For how many rounds guesses are left out, where there is a better lead.
const ROUNDS_WITHOUT_GUESSES: u32 = 2;

pub(crate) struct Search<'a> {
    call: &'a Call<'a>,
    write: Write,
    intended: Intended,
    findings: Findings,
    sent_at: Timestamp,
    /// The provider's log since the search began to follow its latest lead.
    watch: LogWatch,
    /// Each lead, with what it last gave.
    leads: Vec<(Lead, Option<Setback>)>,
    /// How many creates had been sent when this write was answered.
    creates_sent: u64,
    /// Whether a read has ever missed, which shows that reads ask the cloud.
    has_missed: bool,
    /// Whether a read has ever found an object, ours or not.
    has_hit: bool,
    /// The checksums of the ways by which a read or a lookup has found one.
    fruitful: FxHashSet<u32>,
    /// The members that a listing has ever had, and that the look before the create did not.
    newcomers: BTreeMap<u32, Way>,
    rounds_without_guesses: u32,
    spare_only: bool,
    /// Whether it matters that the object may be half made.
    checks_wholeness: bool,
    began: Instant,
}

/// What one round of reads has shown.
pub(crate) enum Sighting {
    /// The object, as approved.
    Whole(Found),
    /// The object, but not as approved.
    Differs {
        found: Found,
        /// The update in place that would mend it; none if that takes a replacement.
        update: Option<Box<Update>>,
        /// A sentence on a difference that no later plan would show.
        unseen: Option<String>,
        /// Whether the only difference is one that no later read can take away.
        is_lasting: bool,
    },
    /// The object, and a sentence on why no update can make it whole.
    Flawed(Found, String),
    Nothing,
    /// The type's read gives back whatever it is given, so no round will ever show more.
    Unprovable,
}

/// How far it is known that a create has made nothing.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Absence {
    Shown,
    /// Only by a generated form of its id, which would also miss if it were wrong.
    Likely,
}

pub(crate) struct Found {
    pub(crate) object: Object,
    pub(crate) source: IdSource,
}

pub(crate) struct Update {
    pub(crate) planned: Object,
    pub(crate) config: Value,
}

impl Sighting {
    pub(crate) fn into_found(self) -> Option<Found> {
        match self {
            Self::Whole(found) | Self::Differs { found, .. } | Self::Flawed(found, _) => {
                Some(found)
            }
            Self::Nothing | Self::Unprovable => None,
        }
    }
}

impl Found {
    /// Leads the next run to the same object.
    pub(crate) fn note_in(&self, findings: &mut Findings) {
        if findings.id.is_none() {
            findings.id = id_of(&self.object.value).map(String::from);
            findings.id_is_found = true;
        }
    }
}

/// Why a lead did not settle the write.
enum Setback {
    Missed(Miss),
    HeldBy(String),
    Retired,
    SiblingUnderWay,
    Older,
    MadeAtAnotherTime,
    MayBeOlder,
    MayBeLater,
    NotReady,
    NoId,
    /// In these attributes, where that is known.
    Differs(Vec<String>),
    Discloses,
    Echo,
    /// A listing has no member that could be the object.
    NothingNew,
    Several,
    Unreadable,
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
        intended: Intended,
        findings: &Findings,
        sent_at: Timestamp,
    ) -> Self {
        let leads = leads_to(call, write, &intended, findings);
        let is_good = |it: &Lead| {
            it.is_generated || matches!(it.source, IdSource::Answer | IdSource::Listing)
        };
        let has_good_lead = leads.iter().any(is_good);
        Self {
            call,
            write,
            intended,
            findings: findings.clone(),
            sent_at,
            watch: call.log.watch(),
            leads: leads.into_iter().map(|lead| (lead, None)).collect(),
            creates_sent: call.shared.activity.creates_sent(),
            has_missed: false,
            has_hit: false,
            fruitful: FxHashSet::default(),
            newcomers: BTreeMap::new(),
            rounds_without_guesses: u32::from(has_good_lead) * ROUNDS_WITHOUT_GUESSES,
            spare_only: false,
            checks_wholeness: true,
            began: Instant::now(),
        }
    }

    /// The search for what an earlier run's create has made, if the intent says what that is.
    pub(crate) async fn for_intent(
        call: &'a Call<'a>,
        intent: &Intent,
    ) -> Result<Option<Self>, Complaints> {
        let Some(values) = intent
            .values
            .as_ref()
            .filter(|_| intent.write == Write::Create)
        else {
            return Ok(None);
        };
        let intended = Intended::restore(call, values).await?;
        let (findings, sent_at) = (&intent.findings, intent.sent_at);
        Ok(Some(Self::new(
            call,
            Write::Create,
            intended,
            findings,
            sent_at,
        )))
    }

    pub(crate) fn probe(&self) -> Probe<'_> {
        Probe {
            call: self.call,
            intended: &self.intended,
            spare_only: self.spare_only,
            limit: None,
        }
    }

    /// A probe whose calls are given up in time, and so prove nothing when they fail.
    fn bounded_probe(&self, trust: Trust) -> Probe<'_> {
        Probe {
            limit: Some(self.limit(trust)),
            ..self.probe()
        }
    }

    fn limit(&self, trust: Trust) -> Duration {
        match trust {
            Trust::Guess => self.call.shared.budget(GUESS_LIMIT).max(GUESS_LIMIT),
            _ => self.call.shared.budget(PROBE_LIMIT).max(LEAST_PROBE_LIMIT),
        }
    }

    pub(crate) fn intended(&self) -> &Intended {
        &self.intended
    }

    pub(crate) fn is_for_create(&self) -> bool {
        self.write == Write::Create
    }

    /// For when the provider's own process may be dead.
    pub(crate) fn use_spare_only(&mut self) {
        self.spare_only = true;
    }

    /// For a single look, when the object is to be stored as tainted anyway.
    pub(crate) fn take_in_any_state(&mut self) {
        (self.checks_wholeness, self.rounds_without_guesses) = (false, 0);
    }

    /// For when there is a quicker way than to guess.
    pub(crate) fn put_off_guesses(&mut self) {
        self.rounds_without_guesses = ROUNDS_WITHOUT_GUESSES;
    }

    /// Goes on with the object that was found, after an update of it.
    pub(crate) fn aim_at(&mut self, intended: Intended, source: IdSource, progress: Progress) {
        (self.write, self.intended, self.findings.progress) = (Write::Update, intended, progress);
        self.leads = vec![(Lead::new(Way::AsPlanned, source, Trust::Ours), None)];
    }

    /// Follows each lead once, until one gives the object.
    pub(crate) async fn look(&mut self) -> Sighting {
        let (mut at, guesses) = (0, self.rounds_without_guesses == 0);
        self.rounds_without_guesses = self.rounds_without_guesses.saturating_sub(1);
        // A lead can add more.
        while let Some((lead, last)) = self.leads.get(at) {
            let was_slow = matches!(last, Some(Setback::Missed(Miss::TooSlow)));
            if (lead.is_safe() || (guesses && !was_slow))
                && let Some(sighting) = self.look_by(at).await
            {
                return sighting;
            }
            at += 1;
        }
        Sighting::Nothing
    }

    async fn look_by(&mut self, at: usize) -> Option<Sighting> {
        let lead = self.leads[at].0.clone();
        self.watch = self.call.log.watch();
        if (lead.logged_id()).is_some_and(|id| self.is_left_to_sibling(at, id)) {
            return None;
        }
        let limit = self.limit(Trust::Ours) * CALLS_IN_A_LEAD;
        let followed = timeout(limit, self.follow(&lead)).await;
        let followed = followed.unwrap_or(Err(Setback::Missed(Miss::TooSlow)));
        let (sighting, setback) = match followed {
            Ok(sighting) => (Some(sighting), Setback::Differs(Vec::new())),
            Err(Setback::Echo) => (Some(Sighting::Unprovable), Setback::Echo),
            Err(setback) => (None, setback),
        };
        self.leads[at].1 = Some(setback);
        sighting
    }

    /// The first logged id is the likeliest, and is always read.
    fn is_left_to_sibling(&self, at: usize, id: &str) -> bool {
        let (logged_ids, operation) = (&self.call.shared.logged_ids, self.call.operation);
        self.began.elapsed() < SHARING
            && (self.leads[..at].iter()).any(|(it, _)| it.logged_id().is_some())
            && logged_ids.have_just_tried(operation, id)
    }

    async fn follow_logged(&mut self, lead: &Lead, id: &str) -> Result<Sighting, Setback> {
        let (logged_ids, operation) = (&self.call.shared.logged_ids, self.call.operation);
        if let Err(held) = self.check_unheld(id) {
            self.add_logged(logged_ids.left_by_twin(operation, id, &self.intended.config));
            return Err(held);
        }
        logged_ids.note_read(operation, id);
        let (seed, object) = self.find(lead).await?;
        logged_ids.note_hit(operation, id);
        // Most logged ids are siblings', for which the many reads that prove a guess are in vain.
        if lead.trust == Trust::Guess {
            let replanned = self.replan(&object, &self.intended.config).await?;
            if !replanned.is_same {
                return Err(Setback::Differs(replanned.changes(&object.value)));
            }
        }
        let sighting = self.examine(lead, seed, object).await?;
        let (config, logged) = (self.intended.config.clone(), self.logged().collect());
        logged_ids.note_taken(operation, id, config, logged);
        Ok(sighting)
    }

    fn logged(&self) -> impl Iterator<Item = LoggedId> {
        self.leads.iter().filter_map(|(lead, _)| {
            Some(LoggedId {
                id: lead.logged_id()?.to_owned(),
                is_guess: lead.trust == Trust::Guess,
            })
        })
    }

    fn add_logged(&mut self, mut logged: Vec<LoggedId>) {
        let known: FxHashSet<_> = self.logged().map(|it| it.id).collect();
        logged.retain(|it| !known.contains(&it.id));
        for LoggedId { id, is_guess } in logged {
            let trust = if is_guess {
                Trust::Guess
            } else {
                Trust::Likely
            };
            self.leads
                .push((Lead::new(Way::Id(id), IdSource::Log, trust), None));
        }
    }

    /// Adds the ids that came from the logs of twins, for the next run.
    pub(crate) fn add_to(&self, findings: &mut Findings) {
        for LoggedId { id, is_guess } in self.logged() {
            let ids = match is_guess {
                true => &mut findings.logged_guesses,
                false => &mut findings.logged_ids,
            };
            if !ids.contains(&id) {
                ids.push(id);
            }
        }
    }

    pub(crate) fn is_unprovable(&self) -> bool {
        self.leads
            .iter()
            .any(|(_, last)| matches!(last, Some(Setback::Echo)))
    }

    /// What shows that an unanswered create has made nothing, once it is too old to be late.
    pub(crate) fn absence(&self) -> Option<Absence> {
        let lasts = || (self.leads.iter()).filter_map(|(lead, last)| Some((lead, last.as_ref()?)));
        let is_unlisted = lasts().any(|it| match it {
            (
                Lead {
                    way: Way::Listing(list),
                    ..
                },
                Setback::NothingNew,
            ) => list.is_complete,
            _ => false,
        });
        if self.findings.acknowledged || self.findings.answered_id.is_some() {
            return None;
        }
        if is_unlisted {
            return (!self.has_found_newcomer()).then_some(Absence::Shown);
        }
        // A second create would be refused, and not duplicate it.
        let is_missed = |(lead, last): &(&Lead, &Setback)| {
            lead.is_made_of_arguments() && matches!(last, Setback::Missed(Miss::Absent))
        };
        let (lead, _) = lasts().find(is_missed)?;
        match lead.is_generated {
            _ if self.has_hit || self.has_run_out_of_time() => None,
            false => Some(Absence::Shown),
            true => {
                (self.call.recipes.repeat(&self.intended.object.value)).map(|_| Absence::Likely)
            }
        }
    }

    /// Whether a free object has the id that the arguments give, but cannot be taken.
    pub(crate) fn has_found_namesake(&self) -> bool {
        use Setback::{Differs, MadeAtAnotherTime, MayBeOlder, NotReady, Older};
        (self.under_its_name()).any(|it| {
            matches!(
                it,
                Differs(_) | Older | MadeAtAnotherTime | MayBeOlder | NotReady
            )
        })
    }

    /// Whether a lead has found a free object that could not be taken, and that the look before
    /// the create did not see.
    pub(crate) fn has_found_newcomer(&self) -> bool {
        use Setback::{Echo, HeldBy, MadeAtAnotherTime, MayBeOlder, NothingNew, Retired};
        let look = self.findings.before.as_ref();
        // A look that saw only what we had deleted says nothing against a new one with that id.
        let seen_by = look.filter(|it| self.call.saw_another(it)).map(|it| it.way);
        self.leads.iter().any(|(lead, last)| {
            let way = lead.way.checksum();
            self.fruitful.contains(&way)
                && match last {
                    Some(Echo | HeldBy(_) | MadeAtAnotherTime | NothingNew | Retired) => false,
                    Some(MayBeOlder) => true,
                    Some(Setback::Older) => seen_by.is_none(),
                    _ => seen_by != Some(way),
                }
        })
    }

    /// Whether a read by the id that the arguments give has failed.
    pub(crate) fn has_failed(&self) -> bool {
        (self.under_its_name()).any(|it| matches!(it, Setback::Missed(Miss::Failed(_))))
    }

    /// Whether a lead was given up before it had shown anything.
    pub(crate) fn has_run_out_of_time(&self) -> bool {
        (self.leads.iter()).any(|(_, last)| matches!(last, Some(Setback::Missed(Miss::TooSlow))))
    }

    /// What each id that is made of the arguments last gave.
    fn under_its_name(&self) -> impl Iterator<Item = &Setback> {
        let leads = self.leads.iter();
        let named = leads.filter(|(it, _)| it.is_made_of_arguments());
        named.filter_map(|(_, last)| last.as_ref())
    }

    async fn follow(&mut self, lead: &Lead) -> Result<Sighting, Setback> {
        if let Some(id) = lead.logged_id() {
            return self.follow_logged(lead, id).await;
        }
        if let Way::Listing(list) = &lead.way {
            let before = self
                .findings
                .before
                .as_ref()
                .and_then(|it| it.listed.clone());
            let followed = Box::pin(self.follow_listing(list, &before.unwrap_or_default())).await;
            if !self.newcomers.is_empty() {
                self.fruitful.insert(lead.way.checksum());
            }
            return followed;
        }
        let (seed, object) = self.find(lead).await?;
        self.examine(lead, seed, object).await
    }

    /// The start of the lead's read, and the object that it found.
    async fn find(&mut self, lead: &Lead) -> Result<(Object, Object), Setback> {
        let probe = self.bounded_probe(lead.trust);
        let seed = probe.seed(lead, is_risky(lead)).await?;
        let read = probe.read(is_risky(lead), &seed).await;
        self.has_missed |= matches!(read, Err(Miss::Absent));
        if read.is_ok() || lead.way.is_lookup() {
            self.fruitful.insert(lead.way.checksum());
        }
        let object = read?;
        self.has_hit = true;
        // The user's word needs no proof, and a recipe's placeholder says that the read asks.
        let is_vouched_for =
            lead.source == IdSource::User || (has_placeholder(&seed) && lead.trust != Trust::Guess);
        let is_suspect = !self.has_missed && !is_vouched_for && echoes(&seed.value, &object.value);
        if is_suspect && self.probe().read_finds_anything(&seed).await {
            // A read that gives up on garbled arguments may still ask the cloud about the id.
            let id = id_of(&seed.value).ok_or(Setback::Echo)?;
            if !self.probe().read_needs_id(&seed, id).await? {
                return Err(Setback::Echo);
            }
        }
        Ok((seed, object))
    }
}
