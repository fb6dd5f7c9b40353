//! How often an apply saves the state. The journal has every result at once, and the state follows
//! for those who cannot read that.

use std::time::Duration;

use firma_backend::Opened;
use firma_environment::Environment;
use firma_syntax::Diagnostic;

const VARIABLE: &str = "TF_STATE_PERSIST_INTERVAL";
/// The least time between two saves, and so how often to ask whether one is due.
pub(super) const TICK: Duration = Duration::from_secs(2);
/// Each save is an upload of the whole state, and other machines lose nothing by a later one.
const BESIDE_A_REMOTE_JOURNAL: Duration = Duration::from_secs(20);
/// A large state is saved less often, so that saving takes at most one part in this many.
const SHARE: u32 = 50;

pub(super) struct Cadence {
    asked_for: Duration,
    journal_is_on_server: Box<dyn Fn() -> bool>,
}

impl Cadence {
    pub(super) fn new(environment: &Environment, opened: &Opened) -> Result<Self, Diagnostic> {
        let text = environment
            .variable(VARIABLE)
            .map(str::trim)
            .filter(|it| !it.is_empty());
        let seconds: u32 = text.map_or(Ok(0), str::parse).map_err(|_| {
            Diagnostic::error(
                format!("Invalid {VARIABLE}"),
                "It must be a whole number of seconds.",
            )
        })?;
        Ok(Self {
            asked_for: Duration::from_secs(seconds.into()),
            journal_is_on_server: Box::new(opened.journal_is_on_server()),
        })
    }

    /// Whether to save again, when the last save ended `ago` and `took` that long.
    pub(super) fn is_due(&self, ago: Duration, took: Duration) -> bool {
        let least = match (self.journal_is_on_server)() {
            true => BESIDE_A_REMOTE_JOURNAL,
            false => TICK,
        };
        ago >= least.max(self.asked_for).max(took * SHARE)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_save_is_due_after_the_longest_of_the_usual_the_asked_for_and_its_own_share() {
        for (is_remote, asked_for, took, due) in [
            (false, 0, 0, 2),
            (true, 0, 0, 20),
            (true, 5, 0, 20),
            (false, 60, 0, 60),
            (true, 0, 1, 50),
        ] {
            let cadence = Cadence {
                asked_for: Duration::from_secs(asked_for),
                journal_is_on_server: Box::new(move || is_remote),
            };
            let is_due = |ago| cadence.is_due(Duration::from_secs(ago), Duration::from_secs(took));
            assert!(is_due(due) && !is_due(due - 1), "{due}");
        }
    }
}
