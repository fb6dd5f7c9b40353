//! Ids in what a provider logged during a create.

use std::borrow::Cow;

use firma_provider::LogWatch;

use crate::answer::log_entry::LogEntry;
use crate::call::Call;
use crate::intended::{Intended, secrets};
use crate::values::parts::holds_text;

/// Overlapping calls share one log, so it can name many objects. Each costs a read per round.
const MOST_IDS: usize = 16;

/// The ids that the type's own recipes find, and the words that the general ones find. The last
/// lines come first: the create's own end is the end of its log.
pub(crate) fn logged_ids(
    call: &Call,
    intended: &Intended,
    log: &LogWatch,
) -> (Vec<String>, Vec<String>) {
    let (secrets, provider_config) = (secrets::of(call, intended), call.spare.config());
    let lines = log.lines();
    let messages: Vec<_> = lines.iter().map(|line| message(line)).collect();
    let (mut ids, mut guesses) = (Vec::new(), Vec::new());
    for message in messages.iter().rev() {
        for recipe in &call.recipes.ids {
            let is_general = recipe.scope.types.is_empty();
            for id in recipe.log.iter().flat_map(|pattern| pattern.ids(message)) {
                // A guess can be any word, and goes into the journal.
                let may_be_secret = secrets.named_in(id)
                    || secrets.include(id)
                    || provider_config
                        .as_ref()
                        .is_some_and(|config| holds_text(config, id));
                let list = if is_general { &mut guesses } else { &mut ids };
                let is_new = !id.is_empty() && !list.iter().any(|known| known == id);
                if is_new && list.len() < MOST_IDS && !(is_general && may_be_secret) {
                    list.push(id.to_owned());
                }
            }
        }
    }
    (ids, guesses)
}

/// A line's text. A structured line gives its message, with its `id` field in parentheses first.
fn message(line: &str) -> Cow<'_, str> {
    let Some(entry) = LogEntry::structured(line) else {
        return line.into();
    };
    let id = entry.field("id").map(|id| format!("({id}) "));
    (id.unwrap_or_default() + entry.line()).into()
}
