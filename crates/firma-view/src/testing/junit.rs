//! The results of tests as JUnit XML.

use firma_syntax::Diagnostic;
use firma_testing::{FileReport, RunReport, Status};

use crate::Style;

/// A suite for each file, with a case for each run.
pub fn junit(files: &[FileReport]) -> String {
    let suites: String = files.iter().map(suite).collect();
    format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n{suites}</testsuites>\n")
}

fn suite(file: &FileReport) -> String {
    let count = |status| file.runs.iter().filter(|run| run.status == status).count();
    let mut text = format!(
        "  <testsuite name=\"{}\" tests=\"{}\" skipped=\"{}\" failures=\"{}\" errors=\"{}\">\n",
        escaped(&file.path),
        file.runs.len(),
        count(Status::Skip),
        count(Status::Fail),
        count(Status::Error),
    );
    text.extend(file.runs.iter().map(|run| case(&file.path, run)));
    let mut rest = shown(file.diagnostics.iter());
    for left in &file.left {
        rest += &(shown(left.diagnostics.iter()) + &escaped(&super::left(&file.path, left)));
    }
    if !rest.is_empty() {
        text += &format!("    <system-err>{rest}</system-err>\n");
    }
    text + "  </testsuite>\n"
}

fn case(path: &str, run: &RunReport) -> String {
    let (name, path) = (escaped(&run.name), escaped(path));
    let mut text = format!("    <testcase name=\"{name}\" classname=\"{path}\"");
    if let Some((start, took)) = run.time {
        text += &format!(
            " time=\"{:.3}\" timestamp=\"{start:.0}\"",
            took.as_secs_f64()
        );
    }
    text += ">\n";
    let (errors, warnings): (Vec<_>, Vec<_>) = run.diagnostics.iter().partition(|it| it.is_error());
    let first = errors.first().copied();
    let verdict = match run.status {
        Status::Pass => None,
        Status::Skip => Some(("skipped", "An error or an interrupt came before it")),
        Status::Fail => first.map(|it| ("failure", &*it.detail)),
        Status::Error => first.map(|it| ("error", &*it.summary)),
    };
    if let Some((tag, message)) = verdict {
        let (message, errors) = (escaped(message).replace('\n', "&#10;"), shown(errors));
        text += &format!("      <{tag} message=\"{message}\">{errors}</{tag}>\n");
    }
    if !warnings.is_empty() {
        text += &format!("      <system-err>{}</system-err>\n", shown(warnings));
    }
    text + "    </testcase>\n"
}

fn shown<'a>(diagnostics: impl IntoIterator<Item = &'a Diagnostic>) -> String {
    let texts = diagnostics
        .into_iter()
        .map(|it| crate::diagnostic(it, Style::PLAIN));
    escaped(&texts.collect::<String>())
}

/// XML cannot hold most control characters, not even as references.
fn escaped(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '&' => escaped += "&amp;",
            '<' => escaped += "&lt;",
            '>' => escaped += "&gt;",
            '"' => escaped += "&quot;",
            '\t' | '\n' | '\r' => escaped.push(character),
            '\0'..' ' | '\u{fffe}' | '\u{ffff}' => escaped.push(char::REPLACEMENT_CHARACTER),
            _ => escaped.push(character),
        }
    }
    escaped
}
