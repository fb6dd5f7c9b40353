//! The look before a create, against which a later search tells whether an object is new.

use std::time::Duration;

use firma_journal::{Findings, Look, Write};
use firma_provider::Object;
use tokio::time::timeout;

use super::leads::{Lead, Way, leads_to};
use super::probe::{Miss, Probe};
use crate::answer::wording::Wording;
use crate::call::Call;
use crate::intended::Intended;
use crate::recipe::ErrorKind;
use crate::values::id::id_of;

/// How long the look may hold up a create.
const LOOK_LIMIT: Duration = Duration::from_secs(5);

/// What is there just before a create, by the first way that is safe to ask. It is one lookup or
/// one read, which an import may start, and its failure only leaves the answer unknown.
pub(crate) async fn look_before(call: &Call<'_>, intended: &Intended) -> Option<Look> {
    let activity = &call.shared.activity;
    if activity.is_slow_to_look_for(call.type_name) {
        return None;
    }
    let leads = leads_to(call, Write::Create, intended, &Findings::default());
    let lead = leads.iter().find(|it| it.is_safe())?;
    let probe = Probe {
        call,
        intended,
        spare_only: false,
        limit: None,
    };
    let looked = call.unless_interrupted(timeout(LOOK_LIMIT, glance(probe, lead)));
    let found = match looked.await? {
        Ok(Ok(object)) => Some(id_of(&object.value).unwrap_or_default().to_owned()),
        Ok(Err(Miss::Absent)) => None,
        Ok(Err(Miss::Failed(errors))) => {
            Wording::of(call, &errors, &[&intended.object.value]).all(ErrorKind::Absent)?;
            None
        }
        Ok(Err(Miss::TooSlow)) | Err(_) => {
            activity.note_slow_look(call.type_name);
            return None;
        }
    };
    call.has_reached.set(true);
    let way = lead.way.checksum();
    Some(Look { way, found })
}

async fn glance(probe: Probe<'_>, lead: &Lead) -> Result<Object, Miss> {
    let seed = probe.seed(lead, false).await?;
    match &lead.way {
        // Any other data source only tells a part of the id, such as the account.
        Way::DataSource { type_name, .. } if type_name == probe.call.type_name => Ok(seed),
        _ => probe.read(false, &seed).await,
    }
}
