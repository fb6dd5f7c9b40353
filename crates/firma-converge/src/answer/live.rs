//! The lines of one write, read while the provider is still at work on it.

use std::collections::VecDeque;
use std::sync::Arc;

use firma_provider::LogWatch;

use super::body::Body;
use super::log_entry::LogEntry;
use super::record::{APPLY, CALL, Exchange, METHOD, ObjectNames, TYPE, request, status};
use crate::recipe::{LogRecipe, Pattern};

/// Reads a log from the moment at which a write was sent. Each method gives `None` once lines
/// have been lost.
pub(crate) struct Listener<'a> {
    recipe: &'a LogRecipe,
    watch: &'a LogWatch,
    seen: usize,
    unread: VecDeque<Arc<str>>,
}

impl<'a> Listener<'a> {
    pub(crate) fn new(recipe: &'a LogRecipe, watch: &'a LogWatch) -> Self {
        Self {
            recipe,
            watch,
            seen: 0,
            unread: VecDeque::new(),
        }
    }

    /// The id of the next write of this type that begins.
    pub(crate) async fn call(&mut self, begins: &Pattern, type_name: &str) -> Option<String> {
        loop {
            let entry = self.next_with(&[APPLY, type_name]).await?;
            if begins.is_match(entry.message())
                && entry.field(METHOD).as_deref() == Some(APPLY)
                && entry.field(TYPE).as_deref() == Some(type_name)
            {
                return entry.field(CALL);
            }
        }
    }

    /// The next request of `call` that changes something and that the cloud accepts.
    pub(crate) async fn accepted(
        &mut self,
        call: &str,
        names: &ObjectNames,
    ) -> Option<(Exchange, Body)> {
        let mut open: Option<Exchange> = None;
        loop {
            let entry = self.next_with(&[call]).await?;
            let Some(status) = status(self.recipe, &entry) else {
                open = request(self.recipe, &entry, names).or(open);
                continue;
            };
            if let Some(mut exchange) = open.take() {
                exchange.status = Some(status);
                if exchange.is_write && exchange.is_accepted() {
                    return Some((exchange, Body::of(&entry)));
                }
            }
        }
    }

    /// Most lines are other calls', and are not worth parsing.
    async fn next_with(&mut self, texts: &[&str]) -> Option<LogEntry> {
        loop {
            while let Some(line) = self.unread.pop_front() {
                if texts.iter().all(|it| line.contains(it))
                    && let Some(entry) = LogEntry::structured(&line)
                {
                    return Some(entry);
                }
            }
            self.unread = self.watch.more(&mut self.seen).await?.into();
        }
    }
}
