//! The saved plan that last left work, by which a pipeline's rounds are seen to go in a circle.

use crate::{Journal, JournalError};

impl Journal {
    /// Stores the `outline` of a saved plan that has just left work, or that there is none. Says
    /// whether the apply before it had the same.
    pub async fn repeats_round(&self, outline: Option<&str>) -> Result<bool, JournalError> {
        let now = outline.map(|it| crc32fast::hash(it.as_bytes()));
        let before = self.ledger.borrow_mut().recent.set_unfinished(now);
        if before != now {
            self.save_recent().await?;
        }
        Ok(now.is_some() && before == now)
    }
}
