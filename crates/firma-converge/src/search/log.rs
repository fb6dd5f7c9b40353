//! Ids in what a provider logged during a create.

use std::borrow::Cow;
use std::sync::Arc;

use firma_provider::{LogFilter, LogLines};
use serde::Deserialize;

use crate::call::Call;
use crate::likeness::holds_text;
use crate::recipe::Pattern;
use crate::secrets;
use crate::target::Target;

/// Overlapping calls share one log, so it can name many objects. Each costs a read per round.
const MOST_IDS: usize = 16;

/// Keeps the lines in which some recipe sees an id.
pub(crate) fn log_filter(call: &Call) -> LogFilter {
    let patterns: Vec<Pattern> = call
        .rules
        .ids
        .iter()
        .filter_map(|id| id.log.clone())
        .collect();
    Arc::new(move |line| {
        let message = message(line);
        patterns.iter().any(|pattern| pattern.is_match(&message))
    })
}

/// The ids that the type's own recipes find, and the words that the general ones find. The last
/// lines come first: the create's own end is the end of its log.
pub(crate) fn logged_ids(
    call: &Call,
    target: &Target,
    log: &LogLines,
) -> (Vec<String>, Vec<String>) {
    let (secrets, provider_config) = (secrets::of(call, target), call.spare.config());
    let messages: Vec<_> = log.iter().map(message).collect();
    let (mut ids, mut guesses) = (Vec::new(), Vec::new());
    for message in messages.iter().rev() {
        for recipe in &call.rules.ids {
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
    #[derive(Deserialize)]
    struct Structured {
        #[serde(rename = "@message")]
        message: String,
        id: Option<String>,
    }
    match serde_json::from_str::<Structured>(line) {
        Ok(Structured {
            message,
            id: Some(id),
        }) => format!("({id}) {message}").into(),
        Ok(Structured { message, id: None }) => message.into(),
        Err(_) => line.into(),
    }
}
