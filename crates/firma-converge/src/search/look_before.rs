//! The look before a create, against which a later search tells whether an object is new.

use std::time::Duration;

use firma_journal::{Findings, Look, Write};
use firma_provider::{IdSource, Object};
use tokio::time::timeout;

use super::leads::{Lead, Trust, Way, leads_to};
use super::listing::List;
use super::probe::{Miss, Probe};
use crate::call::Call;
use crate::intended::Intended;
use crate::recipe::Repeat;
use crate::values::id::id_of;

/// How long the look may hold up a create.
const LOOK_LIMIT: Duration = Duration::from_secs(10);

/// What is there just before a create. It is one listing, one lookup or one read, which an import
/// may start, and its failure only leaves the answer unknown.
pub(crate) async fn look_before(call: &Call<'_>, intended: &Intended) -> Option<Look> {
    let activity = &call.shared.activity;
    if activity.is_slow_to_look_for(call.type_name) {
        return None;
    }
    let lead = best_lead(call, intended)?;
    let probe = Probe {
        call,
        intended,
        spare_only: false,
        limit: None,
    };
    let looked = call.unless_interrupted(timeout(LOOK_LIMIT, look(probe, &lead)));
    match looked.await? {
        Ok(Ok(look)) => {
            call.has_reached.set(true);
            Some(look)
        }
        Ok(Err(Miss::Absent | Miss::Failed(_))) => None,
        Ok(Err(Miss::TooSlow)) | Err(_) => {
            activity.note_slow_look(call.type_name);
            None
        }
    }
}

/// The way that is safe to ask, and that would tell most after a lost answer.
fn best_lead(call: &Call, intended: &Intended) -> Option<Lead> {
    let repeat = call.recipes.repeat(&intended.object.value);
    let leads = leads_to(call, Write::Create, intended, &Findings::default());
    let by_key = leads.into_iter().find(Lead::is_safe);
    let is_sure = by_key.as_ref().is_some_and(|it| it.trust != Trust::Guess);
    if repeat == Some(Repeat::Overwrites) {
        // The create would take what is there, and its id follows from its arguments.
        return by_key.filter(|_| !is_sure);
    }
    let listing = match by_key {
        Some(_) if is_sure || repeat.is_some() => None,
        Some(_) => List::by_recipe(call, intended).filter(|it| it.is_complete),
        None => List::by_recipe(call, intended).or_else(|| List::by_provider(call, intended)),
    };
    let listing = listing.map(|it| Lead::new(Way::Listing(it), IdSource::Listing, Trust::Likely));
    listing.or(by_key)
}

async fn look(probe: Probe<'_>, lead: &Lead) -> Result<Look, Miss> {
    let (way, mut found, mut listed) = (lead.way.checksum(), None, None);
    match &lead.way {
        Way::Listing(list) => listed = Some(list.before(probe).await?),
        _ => match glance(probe, lead).await {
            Ok(object) => found = Some(id_of(&object.value).unwrap_or_default().to_owned()),
            Err(miss) if probe.finds_nothing(&miss) => {}
            Err(miss) => return Err(miss),
        },
    }
    Ok(Look { way, found, listed })
}

async fn glance(probe: Probe<'_>, lead: &Lead) -> Result<Object, Miss> {
    let seed = probe.seed(lead, false).await?;
    match &lead.way {
        // Any other data source only tells a part of the id, such as the account.
        Way::DataSource { type_name, .. } if type_name == probe.call.type_name => Ok(seed),
        _ => probe.read(false, &seed).await,
    }
}
