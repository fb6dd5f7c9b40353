//! The page of `apply -report`. It has no script, and loads nothing.

mod chart;
mod findings;
mod html;

use std::collections::HashSet;

use firma_engine::Activity;
use firma_syntax::Diagnostic;
use firma_value::Secrets;

use self::html::{Text, Time, paragraph, section};
use crate::diagnostic::distinct;
use crate::timeline::{Happening, Kind, Outcome, Record};
use crate::{Timeline, plan};

const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'";
const MOST_ERRORS: usize = 100;

/// How an apply ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// All was done.
    Complete,
    /// There are errors.
    Failed,
    /// A signal stopped it.
    Interrupted,
    /// The plan was not approved.
    Cancelled,
}

/// What only the command knows of a run.
#[derive(Clone, Copy, Debug)]
pub struct Ending<'a> {
    /// `Apply` or `Destroy`.
    pub title: &'a str,
    /// The name of the configuration's folder.
    pub folder: &'a str,
    /// The workspace, if one could be selected.
    pub workspace: Option<&'a str>,
    /// How it ended.
    pub verdict: Verdict,
    /// Of these, the errors are shown.
    pub diagnostics: &'a [Diagnostic],
}

impl Timeline {
    /// How every report starts.
    pub const REPORT_START: &str = "<!doctype html>";

    /// The page for a run that has ended, and that has called [`Self::prepare_report`].
    pub fn report(&self, ending: Ending<'_>) -> String {
        let record = &*self.record.borrow();
        let mut path = record.order.critical_path();
        path.retain(|it| record.operations[*it].is_notable());
        let critical: HashSet<_> = path.iter().copied().collect();
        let (class, verdict) = match ending.verdict {
            Verdict::Complete => ("good", "complete"),
            Verdict::Failed => ("bad", "failed"),
            Verdict::Interrupted => ("doubtful", "interrupted"),
            Verdict::Cancelled => ("doubtful", "cancelled"),
        };
        let sections = [
            figures(record),
            errors(ending.diagnostics, record.secrets.as_ref()),
            findings::not_started(record),
            findings::critical_path(record, &path),
            findings::waits(record),
            findings::sleeps(record, &critical),
            ownership(record),
            chart::timeline(record, &critical),
        ];
        format!(
            "{start}\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n\
             <meta http-equiv=\"Content-Security-Policy\" content=\"{POLICY}\">\n\
             <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
             <title>{title} {verdict}: {folder}</title>\n<style>\n{style}</style>\n</head>\n\
             <body>\n<header>\n<h1 class=\"{class}\">{title} {verdict}</h1>\n{facts}</header>\n\
             <main>\n{sections}</main>\n</body>\n</html>\n",
            start = Self::REPORT_START,
            title = Text(ending.title),
            folder = Text(ending.folder),
            style = include_str!("page.css"),
            facts = self.facts(record, &ending),
            sections = sections.concat(),
        )
    }

    fn facts(&self, record: &Record, ending: &Ending<'_>) -> String {
        let started = jiff::Timestamp::try_from(self.started_at).unwrap_or_default();
        let mut facts = vec![ending.folder.to_owned()];
        facts.extend(ending.workspace.map(|it| format!("workspace {it}")));
        facts.extend([
            started.strftime("%F %T UTC").to_string(),
            format!("{} in all", Time(self.now())),
            format!("firma {}", env!("CARGO_PKG_VERSION")),
        ]);
        let planned = match &record.planned {
            Some(planned) => format!("Plan: {}", plan::counts(planned.tally)),
            None => "There was no plan to apply, so nothing was changed.".to_owned(),
        };
        paragraph(&facts.join(" · ")) + &paragraph(&planned)
    }
}

fn figures(record: &Record) -> String {
    let operations = || record.operations.iter();
    let done = |activity| {
        let done = operations().filter(|it| it.outcome == Outcome::Done);
        done.filter(|it| it.kind == Kind::Call(activity)).count()
    };
    let ended = |outcome| operations().filter(|it| it.outcome == outcome).count();
    let episodes = operations().flat_map(|it| &it.episodes);
    let repairs = episodes
        .filter(|it| matches!(it.what, Happening::Wait { .. }))
        .filter(|it| it.outcome == Some(Outcome::Done));
    let always = [
        (done(Activity::Create), "created"),
        (done(Activity::Update), "updated"),
        (done(Activity::Delete), "destroyed"),
        (repairs.count(), "repaired"),
    ];
    let if_any = [
        (ended(Outcome::Failed), "failed"),
        (ended(Outcome::Abandoned), "abandoned"),
        (findings::left(record).count(), "not started"),
    ];
    let figures = (always.into_iter())
        .chain(if_any.into_iter().filter(|(count, _)| *count > 0))
        .map(|(count, what)| format!("<li><b>{count}</b> {what}</li>\n"));
    format!("<ul id=\"figures\">\n{}</ul>\n", String::from_iter(figures))
}

/// Source lines and the values of expressions stay out, as does any text that repeats a secret:
/// hiding only the secret would show what surrounds it.
fn errors(diagnostics: &[Diagnostic], secrets: Option<&Secrets>) -> String {
    let errors: Vec<_> = distinct(diagnostics).filter(|it| it.is_error()).collect();
    if errors.is_empty() {
        return String::new();
    }
    let secrets = secrets.map(Secrets::with_pieces);
    let is_safe = |text: &str| secrets.as_ref().is_some_and(|it| !it.shown_in(text));
    let mut body = String::new();
    for &error in errors.iter().take(MOST_ERRORS) {
        let mut error = error.clone();
        let hint = error.hint.as_deref().unwrap_or_default();
        let is_summary_safe = is_safe(&error.summary);
        if !(is_summary_safe && is_safe(&error.detail) && is_safe(hint)) {
            error.detail = "The message repeats a sensitive value, and is left out.".into();
            error.hint = None;
        }
        if !is_summary_safe {
            error.summary = "Error".into();
        }
        body += &card("bad", &error);
    }
    if errors.len() > MOST_ERRORS {
        let more = errors.len() - MOST_ERRORS;
        body += &paragraph(&format!("The run's output has {more} more."));
    }
    section("errors", "Errors", &body)
}

fn ownership(record: &Record) -> String {
    let Some(planned) = &record.planned else {
        return String::new();
    };
    let body = match planned.overlaps.as_slice() {
        [] => paragraph("The plan has none."),
        overlaps => overlaps.iter().map(|it| card("doubtful", it)).collect(),
    };
    section("ownership", "Ownership warnings", &body)
}

fn card(class: &'static str, diagnostic: &Diagnostic) -> String {
    let span = diagnostic.span.as_ref();
    let line = span.map(|it| format!("{} line {}", it.file.name(), it.line()));
    let place: Vec<_> = diagnostic.address.iter().cloned().chain(line).collect();
    let hint = diagnostic.hint.as_ref().map(|it| format!("hint: {it}"));
    let parts = [
        ("place", place.join(", ")),
        ("detail", diagnostic.detail.trim_end().to_owned()),
        ("detail", hint.unwrap_or_default()),
    ];
    let parts: String = (parts.iter().filter(|(_, text)| !text.is_empty()))
        .map(|(class, text)| format!("<p class=\"{class}\">{}</p>\n", Text(text)))
        .collect();
    let summary = Text(&diagnostic.summary);
    format!("<article class=\"{class}\">\n<h3>{summary}</h3>\n{parts}</article>\n")
}
