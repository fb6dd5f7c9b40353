//! The run's side of the export.

use std::cell::Cell;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::thread;
use std::time::{Duration, Instant};

use firma_environment::Environment;
use firma_view::Span;

use crate::context::Context;
use crate::exporter::{Exporter, News};
use crate::settings::{self, Settings};
use crate::variables::Variables;

/// How long the end of a run waits for the collector to accept one more batch.
const PATIENCE: Duration = Duration::from_secs(2);
/// How long it waits in all, for a collector that keeps accepting them.
const LONGEST_CLOSE: Duration = Duration::from_secs(10);

/// Takes spans, and has another thread send them.
pub struct Tracer {
    spans: Sender<Span>,
    news: Receiver<News>,
    taken: Cell<usize>,
}

impl Tracer {
    /// A tracer, if `environment` asks for one, and a sentence on each variable that cannot be
    /// heeded.
    pub fn from_environment(environment: &Environment) -> (Option<Self>, Vec<String>) {
        let mut variables = Variables {
            environment,
            warnings: Vec::new(),
        };
        let tracer = Self::read(&mut variables).unwrap_or_else(|reason| {
            (variables.warnings).push(format!("No trace is sent. {reason}"));
            None
        });
        (tracer, variables.warnings)
    }

    fn read(variables: &mut Variables<'_>) -> Result<Option<Self>, String> {
        if !settings::is_wanted(variables) {
            return Ok(None);
        }
        let settings = Settings::read(variables)?;
        let random = || getrandom::u64().map_err(|error| format!("It has no id: {error}."));
        let trace_id = u128::from(random()?) << 64 | u128::from(random()?);
        let Some(context) = Context::read(variables, (trace_id, random()?)) else {
            return Ok(None);
        };
        let ((spans, queue), (teller, news)) = (channel(), channel());
        let exporter = Exporter {
            environment: variables.environment.clone(),
            settings,
            context,
            news: teller,
        };
        (thread::Builder::new().name("trace".into()))
            .spawn(move || exporter.run(&queue))
            .map_err(|error| format!("Its thread cannot start: {error}."))?;
        let taken = Cell::new(0);
        Ok(Some(Self { spans, news, taken }))
    }

    /// Never waits.
    pub fn send(&self, spans: impl IntoIterator<Item = Span>) {
        for span in spans {
            self.taken.set(self.taken.get() + 1);
            // An exporter that has given up has said why.
            let _ = self.spans.send(span);
        }
    }

    /// Waits a little for the last spans. The error says how many were lost, and why.
    pub fn close(self) -> Result<(), String> {
        let (mut accepted, mut reason) = (0, None);
        let mut hear = |news| match news {
            News::Accepted(count) => accepted += count,
            News::Trouble(text) | News::Unreached(text) => reason = Some(text),
        };
        self.news.try_iter().for_each(&mut hear);
        drop(self.spans);
        let started = Instant::now();
        let mut deadline = started + PATIENCE;
        let is_silent = loop {
            let left = deadline.saturating_duration_since(Instant::now());
            match self.news.recv_timeout(left) {
                Ok(news @ News::Unreached(_)) => {
                    hear(news);
                    break false;
                }
                Ok(news) => {
                    if let News::Accepted(_) = news {
                        deadline = (Instant::now() + PATIENCE).min(started + LONGEST_CLOSE);
                    }
                    hear(news);
                }
                Err(error) => break error == RecvTimeoutError::Timeout,
            }
        };
        let (taken, lost) = (self.taken.get(), self.taken.get() - accepted);
        let reason = reason.or(is_silent.then(|| "the collector did not answer in time".into()));
        match (lost, reason) {
            (0, _) => Ok(()),
            (_, Some(reason)) => Err(format!("{lost} of {taken} spans were lost: {reason}.")),
            (_, None) => Err(format!("{lost} of {taken} spans were lost.")),
        }
    }
}
