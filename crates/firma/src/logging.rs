//! The log that `TF_LOG` asks for.

use std::fs::OpenOptions;
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::sync::Mutex;

use firma_syntax::Diagnostic;
use log::{LevelFilter, Log, Metadata, Record};
use serde_json::json;

use crate::arguments::variable;

struct Logger {
    sink: Mutex<Box<dyn Write + Send>>,
    is_json: bool,
}

/// Starts the log, if one is asked for. The error is a warning: the command goes on without it.
pub(crate) fn start() -> Result<(), Diagnostic> {
    let Some(setting) = variable("TF_LOG_CORE").or_else(|| variable("TF_LOG")) else {
        return Ok(());
    };
    let sink: Box<dyn Write + Send> = match variable("TF_LOG_PATH") {
        None => Box::new(io::stderr()),
        Some(path) => {
            let opened = OpenOptions::new()
                .append(true)
                .create(true)
                .mode(0o600)
                .open(&path);
            Box::new(opened.map_err(|error| {
                let detail = format!("Cannot write to {path}, which TF_LOG_PATH names: {error}.");
                Diagnostic::warning("No log is kept", detail)
            })?)
        }
    };
    let logger = Logger {
        sink: Mutex::new(sink),
        is_json: setting.eq_ignore_ascii_case("json"),
    };
    if log::set_boxed_logger(Box::new(logger)).is_ok() {
        // As in Terraform, any word that names no level asks for everything.
        log::set_max_level(setting.parse().unwrap_or(LevelFilter::Trace));
    }
    log::info!(
        "firma {}; providers' own logs are left out",
        env!("CARGO_PKG_VERSION")
    );
    Ok(())
}

impl Log for Logger {
    /// Libraries log whole requests, with their tokens.
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.target().starts_with("firma")
    }

    fn log(&self, record: &Record<'_>) {
        if !self.enabled(record.metadata()) {
            return;
        }
        let (time, level) = (format!("{:.3}", jiff::Timestamp::now()), record.level());
        let message = record.args().to_string();
        let line = match self.is_json {
            true => {
                let level = level.as_str().to_lowercase();
                json!({ "@level": level, "@message": message, "@timestamp": time }).to_string()
            }
            false => format!("{time} [{level}] {message}"),
        };
        if let Ok(mut sink) = self.sink.lock() {
            let _ = sink.write_all((line + "\n").as_bytes());
        }
    }

    fn flush(&self) {}
}
