//! The log that `TF_LOG` asks for.

use std::fs::OpenOptions;
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::sync::Mutex;

use firma_run::{LOG_TARGET, log_level};
use firma_syntax::Diagnostic;
use log::{LevelFilter, Log, Metadata, Record};
use serde_json::{Map, Value as Json, json};

use crate::arguments::variable;

struct Logger {
    sink: Mutex<Box<dyn Write + Send>>,
    is_json: bool,
    core: LevelFilter,
    providers: LevelFilter,
}

/// Starts the log, if one is asked for. The error is a warning: the command goes on without it.
pub(crate) fn start() -> Result<(), Diagnostic> {
    let [core, providers] = ["TF_LOG_CORE", "TF_LOG_PROVIDER"].map(|name| {
        let word = variable(name).or_else(|| variable("TF_LOG"));
        word.map_or(LevelFilter::Off, |it| log_level(&it))
    });
    if core.max(providers) == LevelFilter::Off {
        return Ok(());
    }
    // As in Terraform, `TF_LOG_PROVIDER` has no say in the format.
    let asks_for_json = |name| variable(name).is_some_and(|it| it.eq_ignore_ascii_case("json"));
    let logger = Logger {
        sink: Mutex::new(sink()?),
        is_json: asks_for_json("TF_LOG") || asks_for_json("TF_LOG_CORE"),
        core,
        providers,
    };
    if log::set_boxed_logger(Box::new(logger)).is_ok() {
        log::set_max_level(core.max(providers));
    }
    log::info!("firma {}", env!("CARGO_PKG_VERSION"));
    Ok(())
}

fn sink() -> Result<Box<dyn Write + Send>, Diagnostic> {
    let Some(path) = variable("TF_LOG_PATH") else {
        return Ok(Box::new(io::stderr()));
    };
    let mut options = OpenOptions::new();
    match options.append(true).create(true).mode(0o600).open(&path) {
        Ok(file) => Ok(Box::new(file)),
        Err(error) => {
            let detail = format!("Cannot write to {path}, which TF_LOG_PATH names: {error}.");
            Err(Diagnostic::warning("No log is kept", detail))
        }
    }
}

impl Log for Logger {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        match metadata.target() {
            LOG_TARGET => metadata.level() <= self.providers,
            // Libraries log whole requests, with their tokens.
            target => target.starts_with("firma") && metadata.level() <= self.core,
        }
    }

    fn log(&self, record: &Record<'_>) {
        if !self.enabled(record.metadata()) {
            return;
        }
        let (time, level) = (format!("{:.3}", jiff::Timestamp::now()), record.level());
        let message = record.args().to_string();
        let line = match (record.target() == LOG_TARGET, self.is_json) {
            (true, true) => message,
            (true, false) => as_text(level, serde_json::from_str(&message).unwrap_or_default()),
            (false, true) => {
                let level = level.as_str().to_lowercase();
                json!({ "@level": level, "@message": message, "@timestamp": time }).to_string()
            }
            (false, false) => format!("{time} [{level}] {message}"),
        };
        if let Ok(mut sink) = self.sink.lock() {
            let _ = sink.write_all((line + "\n").as_bytes());
        }
    }

    fn flush(&self) {}
}

/// A provider's entry for people. A field of several lines, such as a body, keeps its lines.
fn as_text(level: log::Level, mut fields: Map<String, Json>) -> String {
    let [time, module, message, _] = ["@timestamp", "@module", "@message", "@level"]
        .map(|key| fields.remove(key).map(text_of).unwrap_or_default());
    let mut line = format!("{time} [{level}] {module}: {message}");
    if !fields.is_empty() {
        line.push(':');
    }
    let (long, short): (Vec<_>, Vec<_>) = (fields.into_iter())
        .map(|(key, value)| (key, text_of(value)))
        .partition(|(_, text)| text.contains('\n'));
    for (key, text) in short {
        line += &match text.is_empty() || text.contains([' ', '"']) {
            true => format!(" {key}={text:?}"),
            false => format!(" {key}={text}"),
        };
    }
    for (key, text) in long {
        line += &format!("\n  {key}=");
        line.extend(text.lines().flat_map(|it| ["\n  | ", it]));
    }
    // The log may go to a terminal, and holds what servers have sent.
    line.replace(|it: char| it.is_control() && !"\n\t".contains(it), "")
}

fn text_of(value: Json) -> String {
    match value {
        Json::String(text) => text,
        other => other.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entry_reads_as_text() {
        let entry = json!({
            "@timestamp": "T", "@module": "aws", "@message": "Sent\u{1b}[2J", "@level": "debug",
            "body": "one\r\ntwo", "n": 1, "words": "a b",
        });
        let text = as_text(log::Level::Debug, serde_json::from_value(entry).unwrap());
        let expected = "T [DEBUG] aws: Sent[2J: n=1 words=\"a b\"\n  body=\n  | one\n  | two";
        assert_eq!(text, expected);
    }
}
