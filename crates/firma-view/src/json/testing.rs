//! The events of `test -json`. Each function returns whole lines, with no sensitive value in them.

use std::sync::Arc;

use firma_config::testing::TestFile;
use firma_engine::{OutputChange, Plan, Schemas};
use firma_state::State;
use firma_syntax::Diagnostic;
use firma_testing::{Left, News, Seen, Status, Tally};
use firma_value::Value;

use super::document::{Json, Object};
use super::events::{diagnostic, event};
use super::state::{ModuleTree, identification};
use super::{plan, values};
use crate::Style;
use crate::diagnostic::distinct;
use crate::testing::verdict;
use crate::text::counted;

/// The files and runs that are about to be tested.
pub fn test_abstract(files: &[Arc<TestFile>]) -> String {
    let runs = files.iter().map(|it| it.runs.len()).sum();
    let message = format!(
        "Found {} and {}",
        counted(files.len(), "file"),
        counted(runs, "run block")
    );
    let names = files.iter().map(|file| {
        (
            &file.path,
            Json::from(Json::filled(file.runs.iter().map(|it| &*it.name))),
        )
    });
    event("info", "test_abstract", &message)
        .with("test_abstract", Object::from_iter(names))
        .line()
}

/// The closing event.
pub fn test_summary(tally: Tally) -> String {
    let counts = Object::new()
        .with("status", name(tally.status))
        .with("passed", tally.passed)
        .with("failed", tally.failed)
        .with("errored", tally.errored)
        .with("skipped", tally.skipped);
    let message = crate::testing::summary(tally, Style::PLAIN);
    event("info", "test_summary", &message)
        .with("test_summary", counts)
        .line()
}

/// What has happened in the test file at `path`. `is_verbose` adds plans and states.
pub fn test_news(path: &str, news: &News<'_>, is_verbose: bool) -> String {
    let file = About { path, run: None };
    match *news {
        News::Starting => file.progress("starting", "in progress", None),
        News::Recovering => {
            let message = format!("{path}... cleaning up after an earlier test");
            file.line(event("info", "log", &message))
        }
        News::Running(name) => file.of(name).progress("starting", "in progress", None),
        News::Ran(report, seen) => {
            let run = file.of(&report.name);
            let seen = seen.filter(|_| is_verbose).map(|it| run.seen(it));
            run.result(report.status)
                + &seen.unwrap_or_default()
                + &run.diagnostics(&report.diagnostics)
        }
        News::TearingDown => file.progress("teardown", "tearing down", None),
        News::Destroying(name) => file.of(name).progress("teardown", "tearing down", None),
        News::Left(left) => {
            file.of(&left.run).left(left) + &file.of(&left.run).diagnostics(&left.diagnostics)
        }
        News::Ended(report) => file.result(report.status) + &file.diagnostics(&report.diagnostics),
    }
}

struct About<'a> {
    path: &'a str,
    run: Option<&'a str>,
}

impl About<'_> {
    fn of<'a>(&'a self, run: &'a str) -> About<'a> {
        About {
            path: self.path,
            run: Some(run),
        }
    }

    fn line(&self, event: Object) -> String {
        event
            .with("@testfile", self.path)
            .with_some("@testrun", self.run)
            .line()
    }

    fn result(&self, status: Status) -> String {
        self.progress("complete", &verdict(status, Style::PLAIN), Some(status))
    }

    fn progress(&self, progress: &str, words: &str, status: Option<Status>) -> String {
        let (kind, message) = match self.run {
            Some(run) => ("test_run", format!("  {run:?}... {words}")),
            None => ("test_file", format!("{}... {words}", self.path)),
        };
        let details = Object::new()
            .with("path", self.path)
            .with_some("run", self.run)
            .with("progress", progress)
            .with_some(
                "elapsed",
                self.run.filter(|_| status.is_none()).map(|_| 0_usize),
            )
            .with_some("status", status.map(name));
        self.line(event("info", kind, &message).with(kind, details))
    }

    fn diagnostics(&self, all: &[Diagnostic]) -> String {
        distinct(all).map(|it| self.line(diagnostic(it))).collect()
    }

    fn left(&self, left: &Left) -> String {
        let objects = left.objects.iter().map(|(address, deposed)| {
            let object = Object::new().with("instance", Json::text(address));
            object.with_some("deposed_key", deposed.as_ref().map(Json::text))
        });
        let details = Object::new()
            .with("failed_resources", Json::array(objects))
            .with_some("state_file", left.state.as_deref());
        let message = crate::testing::left(self.path, left);
        self.line(event("error", "test_cleanup", message.trim()).with("test_cleanup", details))
    }

    fn seen(&self, seen: &Seen) -> String {
        let (kind, message, details) = match seen {
            Seen::Plan(plan, _) => ("test_plan", "The run's plan", changes(plan)),
            Seen::State(state, schemas) => {
                ("test_state", "The run's state", objects(state, schemas))
            }
        };
        self.line(event("info", kind, message).with(kind, details))
    }
}

fn name(status: Status) -> &'static str {
    match status {
        Status::Skip => "skip",
        Status::Pass => "pass",
        Status::Fail => "fail",
        Status::Error => "error",
    }
}

/// `value` with null in place of each secret, which stays marked.
fn hidden(value: &Value) -> Value {
    value.transform(&mut |_, part| match part.is_marked() && part.is_known() {
        true => Value::null(part.ty().clone()).with_marks(part.marks()),
        false => part,
    })
}

fn changes(plan: &Plan) -> Object {
    let resources = plan::listed(plan).map(|it| {
        let mut change = it.clone();
        (change.before, change.after) = (hidden(&it.before), hidden(&it.after));
        plan::resource_change(&change)
    });
    let outputs = plan.outputs.iter().map(|(name, it)| {
        let marks = it.before.marks() | it.after.marks();
        let [before, after] =
            [&it.before, &it.after].map(|it| hidden(&it.clone().with_marks(marks)));
        (
            name,
            plan::output_change(&OutputChange {
                before,
                after,
                ..it.clone()
            }),
        )
    });
    Object::new()
        .with("plan_format_version", "1.2")
        .with_some("output_changes", Object::from_iter(outputs).filled())
        .list("resource_changes", resources)
}

fn objects(state: &State, schemas: &Schemas) -> Object {
    let mut tree = ModuleTree::default();
    for (address, provider, instance) in state.instances() {
        for (deposed, object) in instance.objects() {
            let decoded = crate::state::decode(&address, provider, object, schemas).ok();
            let value = decoded.map(|(schema, value)| hidden(&schema.block.mark_sensitive(&value)));
            let entry = identification(&address, provider)
                .with("schema_version", object.schema_version)
                .with_some("values", value.as_ref().map(values::known))
                .with_some(
                    "sensitive_values",
                    value.as_ref().map(values::sensitive_mask),
                )
                .with_some("deposed_key", deposed.map(Json::text));
            tree.add(&address, entry);
        }
    }
    let outputs = state.outputs.iter().map(|(name, output)| {
        let entry = Object::new()
            .with("sensitive", output.is_sensitive())
            .with("value", values::known(&hidden(&output.marked_value())))
            .with_some(
                "type",
                (!output.is_sensitive()).then(|| values::type_of(output.value())),
            );
        (name, entry)
    });
    Object::new()
        .with("state_format_version", "1.0")
        .with("root_module", tree.finish())
        .with_some("outputs", Object::from_iter(outputs).filled())
}
