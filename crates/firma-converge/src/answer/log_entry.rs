//! A provider's log, cut into entries.

use std::sync::{Arc, LazyLock};

use regex::Regex;
use serde_json::{Map, Value as Json};

/// What Go's loggers put before a message: perhaps the time, and the level.
static HEAD: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"^[\d/:. ]*\[(TRACE|DEBUG|INFO|WARN|ERROR)\] ?").ok());

/// One thing that a provider logged: a JSON line, or a plain one with those that continue it.
pub(crate) struct LogEntry {
    message: String,
    fields: Map<String, Json>,
}

impl LogEntry {
    pub(crate) fn all(lines: &[Arc<str>]) -> Vec<Self> {
        let mut entries: Vec<Self> = Vec::new();
        for line in lines {
            let continued = (entries.last_mut()).filter(|last| last.fields.is_empty());
            match (Self::structured(line), continued) {
                (Some(entry), _) => entries.push(entry),
                (None, Some(last)) if head_length(line) == 0 => {
                    last.message.extend(["\n", line]);
                }
                (None, _) => entries.push(Self {
                    message: line.to_string(),
                    fields: Map::new(),
                }),
            }
        }
        entries
    }

    pub(crate) fn structured(line: &str) -> Option<Self> {
        let mut fields: Map<_, _> = serde_json::from_str(line).ok()?;
        let message = fields.get_mut("@message")?.take().as_str()?.to_owned();
        Some(Self { message, fields })
    }

    /// Its message, as written.
    pub(crate) fn line(&self) -> &str {
        &self.message
    }

    /// Its message, without the time and the level.
    pub(crate) fn message(&self) -> &str {
        &self.message[head_length(&self.message)..]
    }

    /// A field that is a string or a number.
    pub(crate) fn field(&self, key: &str) -> Option<String> {
        match self.fields.get(key)? {
            Json::String(text) => Some(text.clone()),
            Json::Number(number) => Some(number.to_string()),
            _ => None,
        }
    }

    /// Its fields that are strings, with their keys.
    pub(crate) fn strings(&self) -> impl Iterator<Item = (&str, &str)> {
        (self.fields.iter()).filter_map(|(key, value)| Some((key.as_str(), value.as_str()?)))
    }

    /// Its message and its fields' strings, one to a line, but for those of the plugin SDK.
    pub(crate) fn text(&self) -> String {
        let own =
            (self.strings()).filter(|(key, _)| !key.starts_with('@') && !key.starts_with("tf_"));
        let strings = own.map(|(_, value)| value);
        Vec::from_iter([self.message()].into_iter().chain(strings)).join("\n")
    }
}

fn head_length(line: &str) -> usize {
    let head = HEAD.as_ref().and_then(|head| head.find(line));
    head.map_or(0, |it| it.end())
}
