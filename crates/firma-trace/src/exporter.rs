//! The thread that gathers spans into batches, and posts them.

use std::io::{self, Write};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender};
use std::thread::sleep;
use std::time::{Duration, Instant};

use firma_environment::Environment;
use firma_http::{Client, ErrorKind, Options, Request, Retry, redact};
use firma_view::Span;
use flate2::Compression;
use flate2::write::GzEncoder;

use crate::context::Context;
use crate::otlp;
use crate::settings::{Encoding, Settings};

/// The timeout of a batch is what ends its retries.
const BACKOFF: Retry = Retry {
    retries: u32::MAX,
    min_wait: Duration::from_millis(200),
    max_wait: Duration::MAX,
};

const ANSWER_BYTES: u64 = 4 << 20;

/// What the exporter tells the run.
pub(crate) enum News {
    /// The collector has taken this many spans.
    Accepted(usize),
    /// An attempt has failed, for this reason.
    Trouble(String),
    /// An attempt has found nobody to talk to.
    Unreached(String),
}

pub(crate) struct Exporter {
    pub(crate) environment: Environment,
    pub(crate) settings: Settings,
    pub(crate) context: Context,
    pub(crate) news: Sender<News>,
}

impl Exporter {
    /// Returns once the run has let go of `spans`, and all of them are dealt with.
    pub(crate) fn run(self, spans: &Receiver<Span>) {
        let options = Options {
            tls: self.settings.tls.clone(),
            retry: Retry {
                retries: 0,
                ..BACKOFF
            },
            connect_timeout: self.settings.timeout,
            idle_timeout: self.settings.timeout,
            ..Options::default()
        };
        let client = match Client::new(options, &self.environment) {
            Ok(client) => client,
            Err(error) => return self.tell(News::Trouble(error.to_string())),
        };
        while let Ok(first) = spans.recv() {
            let (mut batch, due) = (vec![first], Instant::now() + self.settings.delay);
            while batch.len() < self.settings.batch_size {
                match spans.recv_timeout(due.saturating_duration_since(Instant::now())) {
                    Ok(span) => batch.push(span),
                    Err(RecvTimeoutError::Timeout | RecvTimeoutError::Disconnected) => break,
                }
            }
            match self.request(&batch) {
                Ok(request) => self.post(&client, &request, batch.len()),
                Err(error) => self.tell(News::Trouble(error.to_string())),
            }
        }
    }

    /// The run may have stopped listening.
    fn tell(&self, news: News) {
        let _ = self.news.send(news);
    }

    fn request(&self, batch: &[Span]) -> io::Result<Request> {
        let settings = &self.settings;
        let mut body = otlp::encode(batch, &self.context, &settings.resource, settings.encoding)?;
        let mut request = Request::new("POST", settings.url.clone()).limit(ANSWER_BYTES);
        request.headers.clone_from(&settings.headers);
        if settings.gzip {
            let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
            encoder.write_all(&body)?;
            body = encoder.finish()?;
            request = request.header("Content-Encoding", "gzip");
        }
        let content_type = match settings.encoding {
            Encoding::Protobuf => "application/x-protobuf",
            Encoding::Json => "application/json",
        };
        Ok(request.header("Content-Type", content_type).body(body))
    }

    fn post(&self, client: &Client, request: &Request, count: usize) {
        let (started, url) = (Instant::now(), redact(&request.url));
        for retried in 0.. {
            let outcome = client.send(request);
            match &outcome {
                Ok(answer) if answer.is_success() => {
                    let rejected = otlp::rejected(&answer.body, self.settings.encoding);
                    let rejected = rejected.unwrap_or(0).min(count);
                    if rejected > 0 {
                        self.tell(News::Trouble(format!("{url} rejected them")));
                    }
                    return self.tell(News::Accepted(count - rejected));
                }
                Ok(answer) => {
                    let status = answer.status_line();
                    self.tell(News::Trouble(format!("{url} answered {status}")));
                    if !matches!(answer.status, 429 | 502..=504) {
                        return;
                    }
                }
                Err(error) if error.kind == ErrorKind::Unreached => {
                    self.tell(News::Unreached(error.to_string()));
                }
                Err(error) => self.tell(News::Trouble(error.to_string())),
            }
            let left = self.settings.timeout.saturating_sub(started.elapsed());
            match BACKOFF.wait(retried, true, &outcome) {
                Some(wait) if wait < left => sleep(wait),
                _ => return,
            }
        }
    }
}
