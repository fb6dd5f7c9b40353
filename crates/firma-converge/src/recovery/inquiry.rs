//! For how long a run looks for the object of an earlier run's create.

use std::time::Duration;

use firma_journal::Intent;
use firma_provider::Cause;

use crate::call::Call;
use crate::call::wait::{READ_BUDGET, SHORT_BUDGET, Wait};
use crate::recipe::Repeat;
use crate::search::{Absence, Found, Search, Sighting};

/// How long to look for a write that has had its whole budget to appear.
const LEAST_BUDGET: Duration = Duration::from_secs(5);

pub(super) struct Inquiry<'a> {
    pub(super) call: &'a Call<'a>,
    pub(super) intent: &'a Intent,
    /// What the create does that follows if nothing is found, where one may.
    pub(super) repeat: Option<Repeat>,
}

/// An object, with what no plan would show to be wrong with it.
type Seen = (Found, Option<String>);

impl<'a> Inquiry<'a> {
    pub(super) fn age(&self) -> Duration {
        self.call.shared.now().since(self.intent.last_sent_at())
    }

    /// How long reads may still miss the write. A short timeout must not make a duplicate likely.
    fn lag_left(&self) -> Duration {
        let lag = self.call.shared.budget(READ_BUDGET).max(SHORT_BUDGET);
        lag.saturating_sub(self.age())
    }

    pub(super) fn absence(&self, search: &Search) -> Option<Absence> {
        search.absence().filter(|_| self.lag_left().is_zero())
    }

    /// Reads until the object is whole, or known to be absent. One that is surely ours counts even
    /// if it differs: the plan that follows shows what is left.
    pub(super) async fn look(&self, search: &mut Search<'_>) -> (Wait<'a>, Option<Seen>) {
        let (call, timeout) = (self.call, self.call.shared.budget(READ_BUDGET));
        let usual = (timeout.saturating_sub(self.age())).max(LEAST_BUDGET.min(timeout));
        let mut wait = Wait::lasting(call, Cause::EarlierRun, usual.max(self.lag_left()));
        wait.count_attempt();
        if self.repeat.is_some() && !self.intent.findings.acknowledged {
            search.put_off_guesses();
        }
        let mut differing = None;
        while let Some(sighting) = call.unless_interrupted(search.look()).await {
            let is_final = match sighting {
                // Only the provider's own create is sure to leave all that it would have.
                _ if self.repeat == Some(Repeat::Overwrites) => break,
                Sighting::Whole(found) => return (wait, Some((found, None))),
                Sighting::Flawed(found, flaw) => return (wait, Some((found, Some(flaw)))),
                // Its second create is refused, and firma then finishes it as in any apply.
                Sighting::Differs {
                    unseen: Some(_), ..
                } if self.repeat.is_some() => break,
                Sighting::Differs {
                    found,
                    unseen,
                    is_lasting,
                    ..
                } => {
                    differing = Some((found, unseen));
                    is_lasting
                }
                Sighting::Unprovable => break,
                Sighting::Nothing => differing.is_none() && self.is_settled_without(search),
            };
            let is_enough = match differing {
                Some(_) => wait.waited() >= LEAST_BUDGET,
                None => wait.waited() >= usual && search.absence().is_none(),
            };
            if is_final || is_enough || !wait.pause().await {
                return (wait, differing);
            }
        }
        (wait, None)
    }

    /// Whether more reads for an object that none has found would be in vain.
    fn is_settled_without(&self, search: &Search) -> bool {
        let is_unseen = !self.intent.findings.acknowledged && !search.has_found_newcomer();
        (self.repeat.is_some() && is_unseen) || self.absence(search).is_some()
    }
}
