//! The writes whose outcome an earlier run did not learn, and what comes of them.

use std::collections::BTreeMap;

use firma_config::address::{ConfigResource, ProviderConfig, ProviderSource, ResourceInstance};
use firma_converge::ways_out;
use firma_engine::{Engine, Found, Recorder};
use firma_journal::{Duplicate, Findings, Intent, IntentId, JournalError, Notes, Progress, Write};
use firma_state::State;
use firma_syntax::{Diagnostic, Diagnostics};

use super::OpenState;
use super::wording::journal_error;

impl OpenState {
    /// The instances with a write that a run must settle before it plans them.
    pub fn unsettled(&self) -> Vec<(ResourceInstance, ProviderConfig)> {
        self.instances_with(|intent| !intent.findings.presumed_gone)
    }

    /// The instances with a create that may have made an object which the state lacks.
    pub fn creates_in_doubt(&self) -> Vec<ResourceInstance> {
        let is_create = |it: &Intent| it.write == Write::Create && !it.findings.presumed_gone;
        let instances = self.instances_with(is_create).into_iter();
        instances.map(|(address, _)| address).collect()
    }

    /// For each instance with an unsettled create, the blocks that this depended on.
    pub(crate) fn rested_on(&self) -> BTreeMap<ResourceInstance, Vec<ConfigResource>> {
        let mut all = BTreeMap::<_, Vec<_>>::new();
        for (_, intent) in self.journal().unsettled() {
            (all.entry(intent.address).or_default()).extend(intent.dependencies);
        }
        all
    }

    /// The providers of the objects in the state, and of those that may exist.
    pub fn providers(&self) -> Vec<ProviderSource> {
        let unsettled = self.unsettled().into_iter().map(|(_, it)| it.source);
        providers_of(&self.state()).chain(unsettled).collect()
    }

    /// Without convergence nothing would look for such an object, and it would be created again.
    pub(crate) fn check_nothing_is_in_doubt(&self) -> Result<(), Diagnostics> {
        let intents = self.journal().unsettled().into_iter().map(|(_, it)| it);
        let creates = intents.filter(|it| it.bars_create() && it.values.is_some());
        let reason = "Run without -converge=off, so that firma looks for the object";
        let errors = creates.map(|intent| in_doubt(&intent.address, reason));
        errors.collect::<Diagnostics>().into_result(())
    }

    /// Stores what a saved plan has learnt, before it is applied.
    pub(crate) async fn take_notes(&self, notes: &Notes) -> Result<(), Diagnostic> {
        let taken = self.journal().take_notes(notes).await;
        taken.map_err(|error| journal_error("write", &self.journal_location, &error))
    }

    /// Words for each object that may exist and that only the journal tells of. Whoever takes the
    /// state without the journal forgets them.
    pub fn loose_ends(&self) -> Vec<String> {
        let writes = self.unsettled().into_iter();
        let duplicates = self.journal().duplicates().into_iter();
        (writes.map(|(address, _)| format!("a write to {address} that is in doubt")))
            .chain(duplicates.map(|it| format!("perhaps a second object of {}", it.address)))
            .collect()
    }

    /// The [unsettled](Self::unsettled) ones, and those with an object that only counts as gone.
    /// Such an object is no reason to keep a provider in the configuration.
    pub(crate) fn to_look_for(&self, engine: &Engine) -> Vec<(ResourceInstance, ProviderConfig)> {
        let mut declared = BTreeMap::new();
        self.instances_with(|intent| {
            let is_declared = || engine.declares(&intent.provider);
            !intent.findings.presumed_gone
                || *declared
                    .entry(intent.provider.clone())
                    .or_insert_with(is_declared)
        })
    }

    /// A warning of the objects that [`Self::to_look_for`] leaves out.
    pub(crate) fn unwatched(&self, engine: &Engine) -> Option<Diagnostic> {
        let watched = self.instances_with(|intent| intent.findings.presumed_gone);
        let looked_for = self.to_look_for(engine);
        let left_out = watched
            .iter()
            .filter(|it| looked_for.binary_search(it).is_err());
        let names: String = left_out.map(|(it, _)| format!("\n  {it}")).collect();
        let detail = format!(
            "Reads missed an object of each of these soon after it was written. It may only have \
             been late, but the configuration no longer has its provider to ask:{names}"
        );
        let hint = "Keep the provider's block for one more run, or check by hand and run \
                    \"firma journal -absent ADDRESS\".";
        (!names.is_empty())
            .then(|| Diagnostic::warning("Some objects may still exist", detail).hint(hint))
    }

    fn instances_with(
        &self,
        accept: impl FnMut(&Intent) -> bool,
    ) -> Vec<(ResourceInstance, ProviderConfig)> {
        let intents = self.journal().unsettled().into_iter().map(|(_, it)| it);
        let providers = intents.filter(accept).map(|it| (it.address, it.provider));
        BTreeMap::from_iter(providers).into_iter().collect()
    }

    /// Stores the objects that recovery has found, and closes the intents of their creates.
    pub(crate) async fn take_up(&self, found: Vec<Found>) -> Result<(), Diagnostic> {
        if found.is_empty() {
            return Ok(());
        }
        let state = self.state();
        for found in found {
            self.take_up_one(found, &state).await?;
        }
        Ok(())
    }

    async fn take_up_one(&self, found: Found, state: &State) -> Result<(), Diagnostic> {
        let Found {
            address,
            provider,
            object,
            may_be_duplicate,
        } = found;
        let intents = self.journal().unsettled_at(&address).into_iter();
        let creates =
            intents.filter(|(_, it)| it.write == Write::Create && !it.findings.presumed_gone);
        if may_be_duplicate {
            let object = Some(object);
            self.set_aside(Duplicate {
                address,
                provider,
                object,
            })
            .await?;
            for (id, _) in creates {
                let dismissed = self.journal().dismiss(id).await;
                dismissed
                    .map_err(|error| journal_error("write", &self.journal_location, &error))?;
            }
            return Ok(());
        }
        let mut instance = state.instance(&address).cloned().unwrap_or_default();
        instance.depose();
        instance.current = Some(object.into());
        creates.for_each(|(id, _)| self.journal().answer(id));
        self.record(&address, &provider, &instance).await
    }

    /// Takes the user's word on the create in doubt at `address`: its object has this `id` or,
    /// with none, does not exist. The next run checks an id by reading the object.
    pub async fn resolve(
        &self,
        address: &ResourceInstance,
        id: Option<&str>,
    ) -> Result<(), Diagnostic> {
        let intents = self.journal().unsettled_at(address).into_iter();
        let mut creates = Vec::from_iter(intents.filter(|(_, it)| it.write == Write::Create));
        let has_another_id = |it: &Intent| id.is_some() && it.findings.id.as_deref() != id;
        creates.sort_by_key(|(_, it)| (has_another_id(it), it.order_of_asking()));
        let mut creates = creates.into_iter();
        let Some((create, intent)) = creates.next() else {
            let detail = format!("No create of {address} is in doubt.");
            return Err(Diagnostic::error("Nothing to settle", detail)
                .hint("\"firma journal\" lists those that are."));
        };
        // A run takes up one object for each instance.
        if id.is_some() && creates.any(|(_, it)| !it.findings.presumed_gone) {
            let detail = format!("A later create of {address} is not in the state yet.");
            return Err(Diagnostic::error("Cannot settle this yet", detail)
                .hint("Settle it if it is in doubt. Then run \"firma apply\", which saves what it has made."));
        }
        let holder = id.and_then(|id| self.journal().holder(address, Some(&intent.provider), id));
        if let Some(holder) = holder {
            let detail = format!("The object with this id belongs to {holder}.");
            return Err(Diagnostic::error("Object already in the state", detail));
        }
        let stored = match id {
            Some(id) => self.give_id(create, intent, id).await,
            None => self.call_absent(create, &intent).await,
        };
        stored.map_err(|error| journal_error("write", &self.journal_location, &error))?;
        self.catch_up().await
    }

    /// Nobody can tell an earlier object that is back from one that this create has made under its
    /// id. So the values that were stored of such an object are no longer trusted.
    async fn call_absent(&self, create: IntentId, intent: &Intent) -> Result<(), JournalError> {
        let journal = self.journal();
        for (id, earlier) in journal.unsettled_at(&intent.address) {
            let was_stored = earlier.findings.presumed_gone && earlier.findings.acknowledged;
            if was_stored && !intent.findings.presumed_gone && intent.may_make_same_id(&earlier) {
                (journal.amend(id, |it| it.findings.progress = Progress::Contested)).await?;
            }
        }
        journal.dismiss(create).await
    }

    async fn give_id(&self, create: IntentId, old: Intent, id: &str) -> Result<(), JournalError> {
        let (journal, given_id) = (self.journal(), Some(id.to_owned()));
        if !old.findings.presumed_gone {
            return journal
                .amend(create, |it| it.findings.given_id = given_id)
                .await;
        }
        // A new intent notes the successor that the instance may have by now.
        let findings = Findings {
            given_id,
            evidence: old.findings.evidence.clone(),
            progress: match old.findings.progress {
                // An older journal tells only that a state held it.
                Progress::Unknown if old.findings.acknowledged => Progress::Stored,
                progress => progress,
            },
            ..Findings::default()
        };
        journal.intend(Intent { findings, ..old }).await?;
        journal.dismiss(create).await
    }
}

/// The providers of the objects in `state`.
pub fn providers_of(state: &State) -> impl Iterator<Item = ProviderSource> {
    let resources = state.resources.values();
    let held = resources.filter(|resource| !resource.instances.is_empty());
    held.map(|resource| resource.provider.source.clone())
}

/// The error for a create that stands in the way. `advice` is one way to settle it.
pub(super) fn in_doubt(address: &ResourceInstance, advice: &str) -> Diagnostic {
    let detail = format!("{advice}, or settle it yourself:\n{}", ways_out(address));
    Diagnostic::error(format!("The create of {address} is in doubt"), detail)
}
