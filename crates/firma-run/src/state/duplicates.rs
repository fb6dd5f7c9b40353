//! Settling an object that may or may not be a second one for its instance.

use firma_config::address::ResourceInstance;
use firma_engine::Recorder;
use firma_journal::Duplicate;
use firma_syntax::Diagnostic;

use super::OpenState;
use super::wording::journal_error;

impl OpenState {
    /// Keeps an object in the journal, out of the state.
    pub(super) async fn set_aside(&self, duplicate: Duplicate) -> Result<(), Diagnostic> {
        self.edit_duplicates(|all| {
            all.retain(|it| *it != duplicate);
            all.push(duplicate);
        })
        .await
    }

    /// The oldest duplicate of an instance.
    pub fn duplicate_at(&self, address: &ResourceInstance) -> Option<Duplicate> {
        let mut all = self.journal().duplicates().into_iter();
        all.find(|it| it.address == *address)
    }

    /// Takes the user's word that there is no second object.
    pub async fn forget_duplicate(&self, duplicate: &Duplicate) -> Result<(), Diagnostic> {
        self.edit_duplicates(|all| all.retain(|it| it != duplicate))
            .await?;
        self.catch_up().await
    }

    /// Takes the user's word that the duplicate at `address` is a second object. It enters the
    /// state as deposed, so that the next apply deletes it.
    pub async fn depose_duplicate(&self, address: &ResourceInstance) -> Result<(), Diagnostic> {
        let duplicate = self.duplicate_at(address);
        let Some((object, duplicate)) = duplicate.and_then(|it| Some((it.object.clone()?, it)))
        else {
            let detail = format!("The journal has no second object of {address}.");
            return Err(Diagnostic::error("Nothing to depose", detail)
                .hint("\"firma journal\" lists what it has."));
        };
        let mut instance = self.state().instance(address).cloned().unwrap_or_default();
        instance.add_deposed(object.into());
        self.record(address, &duplicate.provider, &instance).await?;
        self.forget_duplicate(&duplicate).await
    }

    async fn edit_duplicates(
        &self,
        change: impl FnOnce(&mut Vec<Duplicate>),
    ) -> Result<(), Diagnostic> {
        let stored = self.journal().edit_duplicates(change).await;
        stored.map_err(|error| journal_error("write", &self.journal_location, &error))
    }
}
