//! A timeline as the spans of a trace.

use std::time::{Duration, SystemTime};

use firma_provider::Notice;

use crate::timeline::{Episode, Happening, Operation, Outcome};
use crate::{Timeline, notice};

/// Something that took time. It holds no attribute of an object, and no text of an error.
#[derive(Clone, Debug)]
pub struct Span {
    /// Tells it from the other spans of the run. The run's own is 0.
    pub number: u64,
    /// The number of the span that it is a part of.
    pub parent: Option<u64>,
    /// The same for all spans of its kind.
    pub name: String,
    /// When it began.
    pub start: SystemTime,
    /// When it ended.
    pub end: SystemTime,
    /// What else is known of it.
    pub attributes: Vec<(&'static str, Attribute)>,
    /// How it went wrong, in a word.
    pub failure: Option<&'static str>,
}

/// The value of an attribute of a [`Span`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Attribute {
    /// A string.
    Text(String),
    /// A count.
    Number(i64),
}

fn text(text: impl ToString) -> Attribute {
    Attribute::Text(text.to_string())
}

fn number(count: impl TryInto<i64>) -> Attribute {
    Attribute::Number(count.try_into().unwrap_or(i64::MAX))
}

impl Timeline {
    /// The spans that have ended since the last call.
    pub fn take_spans(&self) -> Vec<Span> {
        let (record, mut spans) = (&mut *self.record.borrow_mut(), Vec::new());
        for index in std::mem::take(&mut record.untraced) {
            let operation = &record.operations[index];
            if operation.is_notable() {
                // The lower half numbers an operation's episodes, or else the stages.
                let own = (index as u64 + 1) << 32;
                spans.push(self.operation_span(own, operation));
                let episodes = (1..).zip(&operation.episodes);
                spans.extend(episodes.map(|(at, it)| self.episode_span(own, at, it)));
            }
        }
        while let Some(period) = record.periods.get(record.traced_periods)
            && let Some(end) = period.end
        {
            record.traced_periods += 1;
            let own = record.traced_periods as u64;
            spans.push(Span {
                failure: period.has_failed.then_some("failed"),
                ..self.span(own, 0, period.stage.name().into(), period.start, end)
            });
        }
        spans
    }

    /// The span of the whole run, which ends now.
    pub fn root_span(&self, command: &str, exit_code: u8, failure: Option<&'static str>) -> Span {
        let name = format!("firma {command}");
        Span {
            parent: None,
            attributes: vec![("process.exit.code", number(exit_code))],
            failure,
            ..self.span(0, 0, name, Duration::ZERO, self.now())
        }
    }

    fn span(&self, number: u64, parent: u64, name: String, start: Duration, end: Duration) -> Span {
        Span {
            number,
            parent: Some(parent),
            name,
            start: self.started_at + start,
            end: self.started_at + end,
            attributes: Vec::new(),
            failure: None,
        }
    }

    fn operation_span(&self, own: u64, operation: &Operation) -> Span {
        let verb = operation.kind.verb();
        let type_name = operation.address.as_ref().map(|it| &*it.resource.type_name);
        let name = format!("{verb} {}", type_name.unwrap_or("provider"));
        let mut attributes = vec![
            ("firma.address", text(&operation.subject)),
            ("firma.operation", text(verb)),
        ];
        attributes.extend(type_name.map(|it| ("firma.resource.type", text(it))));
        let queued = operation.step.map(|_| operation.start - operation.queued);
        attributes.extend(queued.map(|it| ("firma.queued_ms", number(it.as_millis()))));
        let stage = operation.period as u64 + 1;
        Span {
            attributes,
            failure: failure(operation.outcome),
            ..self.span(own, stage, name, operation.start, operation.end)
        }
    }

    fn episode_span(&self, parent: u64, position: u64, episode: &Episode) -> Span {
        let (name, attributes) = match &episode.what {
            Happening::Provisioner(kind) => (format!("provision {kind}"), Vec::new()),
            Happening::Wait {
                cause,
                attributes: names,
                result,
                ..
            } => {
                let dependency = notice::dependency(cause);
                let mut attributes = vec![("firma.wait.cause", text(cause))];
                attributes.extend(dependency.map(|it| ("firma.wait.dependency", text(it))));
                let names = Some(names.join(", ")).filter(|it| !it.is_empty());
                attributes.extend(names.map(|it| ("firma.wait.attributes", text(it))));
                attributes.extend(result.iter().flat_map(ending));
                (format!("wait {cause}"), attributes)
            }
            Happening::Remark(remark) => {
                let name = match remark {
                    Notice::Kept { .. } => "keep members",
                    Notice::Revised(_) => "revise plan",
                    _ => "tolerate final plan",
                };
                let remark = text(notice::line(remark));
                (name.to_owned(), vec![("firma.remark", remark)])
            }
        };
        Span {
            attributes,
            failure: episode.outcome.and_then(failure),
            ..self.span(parent + position, parent, name, episode.start, episode.end)
        }
    }
}

/// The attributes that tell how a wait ended.
fn ending(result: &Notice) -> Vec<(&'static str, Attribute)> {
    let mut attributes = Vec::new();
    if let Notice::Settled { attempts, .. } | Notice::GaveUp { attempts, .. } = result {
        attributes.push(("firma.wait.attempts", number(*attempts)));
    }
    if let Notice::Settled { repair, .. } = result {
        let (name, source) = notice::repair_name(*repair);
        attributes.push(("firma.wait.repair", text(name)));
        attributes.extend(source.map(|it| ("firma.wait.id_source", text(it))));
    }
    attributes
}

fn failure(outcome: Outcome) -> Option<&'static str> {
    match outcome {
        Outcome::Done => None,
        Outcome::Failed => Some("failed"),
        Outcome::Abandoned => Some("abandoned"),
    }
}
