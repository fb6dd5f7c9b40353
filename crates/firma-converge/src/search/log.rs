//! Ids in what a provider logged during a create.

use std::borrow::Cow;
use std::sync::Arc;

use firma_journal::{Findings, Write};

use super::leads::{Lead, leads_to};
use crate::answer::log_entry::LogEntry;
use crate::call::Call;
use crate::intended::{Intended, secrets};
use crate::recipe::IdRecipe;
use crate::values::parts::holds_text;

/// Overlapping calls share one log, so it can name many objects. Each costs a read per round.
pub(crate) const MOST_IDS: usize = 16;

/// The ids that the type's own recipes find, and the words that the general ones find. The last
/// lines come first: the create's own end is the end of its log.
pub(crate) fn logged_ids(
    call: &Call,
    intended: &Intended,
    lines: &[Arc<str>],
) -> (Vec<String>, Vec<String>) {
    let (secrets, provider_config) = (secrets::of(call, intended), call.spare.config());
    let names = Vec::from_iter(call.habits.given(&intended.object.value));
    let messages: Vec<_> = lines.iter().map(|line| message(line)).collect();
    let (mut ids, mut guesses) = (Vec::new(), Vec::new());
    for message in messages.iter().rev() {
        for recipe in &call.recipes.ids {
            let is_general = !is_sure(recipe);
            for id in recipe
                .log
                .iter()
                .flat_map(|pattern| pattern.ids(message, &names))
            {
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

/// Whether the log tells the id of a create, and its arguments do not.
pub(crate) fn is_known_by_log(call: &Call, intended: impl FnOnce() -> Intended) -> bool {
    let leads = || leads_to(call, Write::Create, &intended(), &Findings::default());
    call.recipes.ids.iter().any(|it| is_sure(it)) && !leads().iter().any(Lead::is_made_of_arguments)
}

/// Whether it has a pattern that finds more than a guess: one for the type, or for a named object.
fn is_sure(recipe: &IdRecipe) -> bool {
    (recipe.log.iter()).any(|it| !recipe.scope.types.is_empty() || it.has_group("name"))
}

/// A line's text. A structured line gives its message, with its `id` field in parentheses first.
fn message(line: &str) -> Cow<'_, str> {
    let Some(entry) = LogEntry::structured(line) else {
        return line.into();
    };
    let id = entry.field("id").map(|id| format!("({id}) "));
    (id.unwrap_or_default() + entry.line()).into()
}
