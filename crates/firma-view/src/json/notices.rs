//! The events of `-json` that tell what convergence saw and did. They are firma's own.

use std::time::Duration;

use firma_config::address::ResourceInstance;
use firma_provider::{Cause, Notice, Repair};

use super::document::{Json, Object};
use super::events::event;
use crate::notice::{self, Repairs};

/// The notices of a run, counted.
#[derive(Default)]
pub(super) struct Notices {
    repairs: Repairs,
    waits: usize,
    repaired: usize,
    given_up: usize,
    waited: Duration,
}

impl Notices {
    /// Counts `notice`, and returns its event. `hook` names the object.
    pub(super) fn tell(
        &mut self,
        address: &ResourceInstance,
        hook: Object,
        notice: &Notice,
    ) -> String {
        let (level, kind, hook) = match notice {
            Notice::Waiting { cause, budget } => {
                self.waits += 1;
                let hook = caused(hook, cause).with("budget_seconds", seconds(*budget));
                ("info", "convergence_wait", hook)
            }
            Notice::Settled {
                cause,
                repair,
                attempts,
                waited,
            } => {
                self.repairs.count(cause);
                self.repaired += 1;
                let hook = self.ended(caused(hook, cause), *attempts, *waited);
                ("info", "convergence_repair", repaired(hook, *repair))
            }
            Notice::GaveUp {
                cause,
                attempts,
                waited,
            } => {
                self.given_up += 1;
                let hook = self.ended(caused(hook, cause), *attempts, *waited);
                ("warn", "convergence_gave_up", hook)
            }
            Notice::Awaited { attributes } => {
                ("info", "convergence_awaited", named(hook, attributes))
            }
            Notice::Tolerated { attributes } => {
                ("info", "convergence_tolerated", named(hook, attributes))
            }
            Notice::Kept { members, claimant } => {
                let hook = hook
                    .with("members", *members)
                    .with("claimant", Json::text(claimant));
                ("info", "convergence_kept", hook)
            }
            Notice::Revised(revision) => (
                "info",
                "plan_revised",
                hook.with("revision", Json::text(revision)),
            ),
        };
        event(level, kind, &format!("{address}: {}", notice::line(notice)))
            .with("hook", hook)
            .line()
    }

    fn ended(&mut self, hook: Object, attempts: u32, waited: Duration) -> Object {
        self.waited = self.waited.saturating_add(waited);
        hook.with("attempts", u64::from(attempts))
            .with("waited_seconds", seconds(waited))
    }

    pub(super) fn summary(&self) -> String {
        let sentence = self.repairs.summary();
        let message = match sentence.trim_end() {
            "" => "No repairs were made.",
            sentence => sentence,
        };
        let counts = Object::new()
            .with("waits", self.waits)
            .with("repairs", self.repaired)
            .with("gave_up", self.given_up)
            .with("waited_seconds", seconds(self.waited));
        event("info", "convergence_summary", message)
            .with("convergence", counts)
            .line()
    }
}

fn seconds(duration: Duration) -> Json {
    Json(format!("{:.3}", duration.as_secs_f64()))
}

fn named(hook: Object, attributes: &[String]) -> Object {
    hook.with("attributes", Json::array(attributes.iter().map(Json::text)))
}

fn caused(hook: Object, cause: &Cause) -> Object {
    hook.with("cause", Json::text(cause))
        .with_some("dependency", notice::dependency(cause).map(Json::text))
}

fn repaired(hook: Object, repair: Repair) -> Object {
    let (name, source) = notice::repair_name(repair);
    hook.with("repair", name)
        .with_some("id_source", source.map(Json::text))
}
