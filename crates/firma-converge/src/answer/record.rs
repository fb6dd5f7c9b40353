//! The HTTP exchanges behind a provider's answer, read from its log.
//!
//! A provider has one log for all its calls. Lines that cannot be tied to one write prove nothing
//! about it, and there is then no record. Of a record, only operations and statuses are ever told.

use firma_provider::{Complaints, LogWatch};
use firma_value::Value;
use percent_encoding::percent_decode_str;
use rustc_hash::FxHashSet;

use super::log_entry::LogEntry;
use crate::call::Call;
use crate::recipe::{Habits, LogRecipe, Pattern};
use crate::values::id::id_of;
use crate::values::words::mentions;

/// The plugin SDK gives these fields to each line that is logged with a call's context.
pub(super) const CALL: &str = "tf_req_id";
pub(super) const TYPE: &str = "tf_resource_type";
pub(super) const METHOD: &str = "tf_rpc";
/// The method of a write.
pub(super) const APPLY: &str = "ApplyResourceChange";

pub(crate) struct CallRecord {
    exchanges: Vec<Exchange>,
    /// Whether each line said which call it belongs to. Otherwise some may be missing.
    pub(crate) is_whole: bool,
}

pub(crate) struct Exchange {
    /// The API's name for the request, or its HTTP method.
    pub(crate) operation: String,
    path: String,
    pub(crate) is_write: bool,
    /// None if no answer came.
    pub(crate) status: Option<u16>,
    /// Whether the request names the object.
    pub(crate) is_own: bool,
    /// The request as it was logged, if it is a write. It is never told.
    pub(crate) text: String,
}

impl Exchange {
    pub(crate) fn is_accepted(&self) -> bool {
        matches!(self.status, Some(200..300))
    }

    /// 408 is a timeout, and a server's own failure may come after it has acted.
    pub(crate) fn is_refused(&self) -> bool {
        matches!(self.status, Some(300..500)) && self.status != Some(408)
    }
}

/// The words by which a request names one object, in lower case.
pub(crate) struct ObjectNames(Vec<String>);

impl ObjectNames {
    pub(crate) fn of(objects: &[&Value], habits: &Habits) -> Self {
        let names = objects.iter().flat_map(|object| {
            let id = id_of(object);
            let last_part = id.and_then(|id| id.rsplit(['/', ':']).next());
            id.into_iter().chain(last_part).chain(habits.given(object))
        });
        let names = names.filter(|name| !name.is_empty());
        Self(names.map(str::to_lowercase).collect())
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn are_in(&self, entry: &LogEntry) -> bool {
        let text = entry.text();
        let text = percent_decode_str(&text).decode_utf8_lossy().to_lowercase();
        self.0.iter().any(|name| mentions(&text, name))
    }
}

/// What a provider has logged during a watch, with nothing missing.
pub(crate) struct Transcript<'a> {
    recipe: &'a LogRecipe,
    type_name: &'a str,
    entries: Vec<LogEntry>,
}

/// Why there is no transcript.
pub(crate) enum NoTranscript {
    /// No recipe tells how to read this provider's log.
    NoRecipe,
    /// Lines were dropped for lack of room.
    Incomplete,
}

impl<'a> Transcript<'a> {
    pub(crate) fn of(call: &Call<'a>, watch: &LogWatch) -> Result<Self, NoTranscript> {
        let recipe = call.recipes.log.ok_or(NoTranscript::NoRecipe)?;
        let lines = watch.lines();
        if watch.is_incomplete() {
            return Err(NoTranscript::Incomplete);
        }
        Ok(Self {
            recipe,
            type_name: call.type_name,
            entries: LogEntry::all(&lines),
        })
    }

    /// The record of the write that was answered with `errors`.
    pub(crate) fn record(&self, errors: &Complaints, names: &ObjectNames) -> Option<CallRecord> {
        let (recipe, entries) = (self.recipe, &self.entries);
        let is_request = |it: &&LogEntry| recipe.request.is_match(it.message());
        match (entries.iter().filter(is_request)).any(|it| it.field(CALL).is_some()) {
            true => CallRecord::by_call(recipe, entries, &self.answered_with(errors)?, names),
            false => CallRecord::by_name(recipe, entries, names),
        }
    }

    /// Whether a call for this type had `operation` on the object accepted.
    pub(crate) fn shows_accepted(&self, operation: &str, names: &ObjectNames) -> bool {
        let (recipe, entries) = (self.recipe, &self.entries);
        let calls: FxHashSet<_> = self.of_type().filter_map(|it| it.field(CALL)).collect();
        let by_call = (calls.iter()).map(|it| CallRecord::by_call(recipe, entries, it, names));
        let by_name = (calls.is_empty()).then(|| CallRecord::by_name(recipe, entries, names));
        (by_call.chain(by_name).flatten()).any(|record| {
            (record.writes()).any(|it| it.operation == operation && it.is_own && it.is_accepted())
        })
    }

    /// What the cloud answered about the object.
    pub(crate) fn answers(&self, names: &ObjectNames) -> Vec<String> {
        let is_success = |it: &&LogEntry| matches!(status(self.recipe, it), Some(200..300));
        let own = (self.of_type().filter(is_success)).filter(|it| names.are_in(it));
        own.map(LogEntry::text).collect()
    }

    fn of_type(&self) -> impl Iterator<Item = &LogEntry> {
        let entries = self.entries.iter();
        entries.filter(|entry| entry.field(TYPE).is_none_or(|it| it == self.type_name))
    }

    /// The one call for which the plugin SDK logged that it answered with the first of `errors`.
    fn answered_with(&self, errors: &Complaints) -> Option<String> {
        let error = errors.errors().next()?;
        let is_it = |entry: &&LogEntry| {
            entry.field("diagnostic_summary").as_ref() == Some(&error.summary)
                && entry.field("diagnostic_detail").unwrap_or_default() == error.detail
                && entry.field(METHOD).as_deref() == Some(APPLY)
        };
        let mut calls = self.of_type().filter(is_it).filter_map(|it| it.field(CALL));
        let first = calls.next()?;
        calls.all(|other| other == first).then_some(first)
    }
}

impl CallRecord {
    fn by_call(
        recipe: &LogRecipe,
        entries: &[LogEntry],
        call: &str,
        names: &ObjectNames,
    ) -> Option<Self> {
        let mut exchanges: Vec<Exchange> = Vec::new();
        for entry in (entries.iter()).filter(|it| it.field(CALL).as_deref() == Some(call)) {
            if let Some(status) = status(recipe, entry) {
                // An earlier request that is still open is an attempt that got no answer.
                exchanges.iter_mut().rfind(|it| it.status.is_none())?.status = Some(status);
            } else {
                exchanges.extend(request(recipe, entry, names));
            }
        }
        (!exchanges.is_empty()).then_some(Self {
            exchanges,
            is_whole: true,
        })
    }

    /// Takes the requests that name the object. A response with no path is that of the last of them
    /// if it names the object too, or if no other request is open.
    fn by_name(recipe: &LogRecipe, entries: &[LogEntry], names: &ObjectNames) -> Option<Self> {
        let (mut exchanges, mut others) = (Vec::<Exchange>::new(), 0_usize);
        for entry in entries {
            let Some(status) = status(recipe, entry) else {
                match request(recipe, entry, names) {
                    Some(own) if own.is_own => exchanges.push(own),
                    other => others += usize::from(other.is_some()),
                }
                continue;
            };
            let path = part(recipe, &recipe.response, entry, "path");
            let answers = |request: &&mut Exchange| match &path {
                Some(path) => path.eq_ignore_ascii_case(&request.path),
                None => others == 0 || names.are_in(entry),
            };
            match (exchanges.last_mut().filter(|it| it.status.is_none())).filter(answers) {
                Some(request) => request.status = Some(status),
                None if path.is_some() => {}
                // One too many shows that a request from before the watch was still open.
                None => others = others.checked_sub(1)?,
            }
        }
        let record = Self {
            exchanges,
            is_whole: false,
        };
        // Writes to two paths may be those of two objects with one name.
        let paths: FxHashSet<_> = record.writes().map(|it| &it.path).collect();
        let is_clear = paths.len() <= 1
            && !record.exchanges.is_empty()
            && record.exchanges.iter().all(|it| it.status.is_some());
        is_clear.then_some(record)
    }

    pub(crate) fn writes(&self) -> impl DoubleEndedIterator<Item = &Exchange> {
        self.exchanges.iter().filter(|it| it.is_write)
    }

    pub(crate) fn last(&self) -> Option<&Exchange> {
        self.exchanges.last()
    }

    /// The write that was not accepted, and that `error` may be about. Providers go on past some
    /// refusals, such as that of removing what is not there.
    pub(crate) fn failed_write(&self, error: &str) -> Option<&Exchange> {
        let mut accepted = FxHashSet::default();
        let last = self.last()?;
        self.writes().rev().find(|&write| {
            if write.is_accepted() {
                accepted.insert(&write.operation);
            }
            let is_told = std::ptr::eq(write, last)
                || mentions(error, &write.operation)
                || (write.status).is_none_or(|status| mentions(error, &status.to_string()));
            is_told && !accepted.contains(&write.operation)
        })
    }
}

pub(super) fn request(
    recipe: &LogRecipe,
    entry: &LogEntry,
    names: &ObjectNames,
) -> Option<Exchange> {
    let operation = part(recipe, &recipe.request, entry, "operation")?;
    let path = part(recipe, &recipe.request, entry, "path").unwrap_or_default();
    let is_write = !recipe.reads.is_match(&format!("{operation} {path}"));
    Some(Exchange {
        is_write,
        text: if is_write {
            entry.text()
        } else {
            String::new()
        },
        // Some providers put the service first.
        operation: operation.rsplit('/').next()?.to_owned(),
        path: path.to_lowercase(),
        status: None,
        is_own: names.are_in(entry),
    })
}

pub(super) fn status(recipe: &LogRecipe, entry: &LogEntry) -> Option<u16> {
    part(recipe, &recipe.response, entry, "status")?
        .parse()
        .ok()
}

/// The group or the field `name` of an entry whose message matches `pattern`.
fn part(recipe: &LogRecipe, pattern: &Pattern, entry: &LogEntry, name: &str) -> Option<String> {
    let groups = pattern.captures(entry.message())?;
    let group = groups.name(name).map(|it| it.as_str().to_owned());
    group.or_else(|| entry.field(recipe.fields.get(name)?))
}
