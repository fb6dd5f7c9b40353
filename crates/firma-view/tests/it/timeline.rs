//! An apply on a clock that moves only when told to, as each view of its timeline has it.

use std::cell::Cell;
use std::rc::Rc;
use std::time::{Duration, SystemTime};

use firma_engine::StepNews::{self, Begun, Done, Failed, Queued};
use firma_engine::{Activity, AgendaStep, Event, EventKind, Observer, PlanMode, Work};
use firma_provider::{Cause, IdSource, Notice, Repair};
use firma_syntax::Diagnostic;
use firma_value::{Marks, Value};
use firma_view::{Attribute, Ending, Stage, Style, Timeline, Verdict, Viewport};
use unicode_width::UnicodeWidthStr;

use crate::plans::plan_of;

struct Run {
    timeline: Timeline,
    now: Rc<Cell<u64>>,
}

impl Run {
    /// An apply that creates these instances, each before those at some positions. An empty
    /// address is a step that only joins others.
    fn new(steps: &[(&str, &[usize])]) -> Self {
        let now = Rc::new(Cell::new(0));
        let clock = now.clone();
        let clock = Box::new(move || Duration::from_secs(clock.get()));
        let timeline = Timeline::on_clock(SystemTime::UNIX_EPOCH, clock);
        timeline.prepare_report(vec!["time_sleep".into()]);
        timeline.planned(&plan_of(PlanMode::Normal, &[]));
        timeline.enter(Stage::Apply);
        let step = |(address, dependents): &(&str, &[usize])| AgendaStep {
            work: (address.parse().ok()).map(|it| Work::Change(Activity::Create, it, None)),
            dependents: dependents.to_vec(),
        };
        timeline.agenda(&|| steps.iter().map(step).collect());
        Self { timeline, now }
    }

    fn at(&self, second: u64, news: &[(usize, StepNews)]) {
        self.now.set(second);
        news.iter().for_each(|it| self.timeline.step(it.0, it.1));
    }

    fn notice(&self, address: &str, notice: &Notice) {
        self.timeline.observe(Event {
            address: &address.parse().unwrap(),
            deposed: None,
            kind: EventKind::Notice(notice),
        });
    }

    fn frame(&self, width: usize, rows: usize) -> Vec<String> {
        let color = false;
        let style = Style {
            color,
            width,
            ..Style::PLAIN
        };
        self.timeline.frame(Viewport { style, rows }, false)
    }

    /// The text of a section of the report, with a bar between cells.
    fn section(&self, id: &str, diagnostics: &[Diagnostic]) -> String {
        self.timeline.leave();
        let page = self.timeline.report(Ending {
            title: "Apply",
            folder: "here",
            workspace: None,
            verdict: Verdict::Complete,
            diagnostics,
        });
        let (_, rest) = page.split_once(&format!("id=\"{id}\">")).unwrap();
        let html = rest.split("</section>").next().unwrap();
        let html = html.replace("</td><td", " | <").replace("</th><th", " | <");
        let parts = html.split('<');
        parts.map(|it| it.rsplit('>').next().unwrap()).collect()
    }
}

const WIDE: &str = "module.東京.aws_route.to[\"家族👨‍👩‍👧é\\u001b[2J\"]";

/// At 70 seconds: one write is in doubt, one has failed, one is queued, and others wait.
fn busy() -> Run {
    let run = Run::new(&[
        ("aws_vpc.main", &[1]),
        ("", &[2, 3]),
        ("aws_subnet.a[0]", &[4]),
        ("aws_subnet.a[1]", &[4]),
        ("aws_instance.web", &[]),
        (WIDE, &[]),
        ("aws_iam_role.broken", &[7]),
        ("aws_iam_role_policy.held", &[]),
        ("aws_s3_bucket.done", &[]),
        ("aws_s3_bucket.queued", &[]),
    ]);
    run.at(0, &[(0, Begun), (6, Begun), (8, Begun), (5, Queued)]);
    run.at(60, &[(6, Failed), (8, Done), (5, Begun), (9, Queued)]);
    run.at(66, &[]);
    let (cause, budget) = (Cause::LostWrite, Duration::from_secs(120));
    run.notice(WIDE, &Notice::Waiting { cause, budget });
    run.at(70, &[]);
    run
}

#[test]
fn the_live_view_says_what_runs_and_what_waits_for_what() {
    let run = busy();
    let frames = [(120, 40), (80, 24), (40, 10), (20, 5)].map(|it| run.frame(it.0, it.1));
    insta::assert_snapshot!(frames.concat().join("\n"));
    run.timeline.leave();
    assert_eq!(run.frame(80, 24), [""; 0]);
}

#[test]
fn the_live_view_fits_any_terminal() {
    let run = busy();
    for (width, rows) in (1..130).flat_map(|width| (0..20).map(move |rows| (width, rows))) {
        let frame = run.frame(width, rows);
        assert!(frame.len() <= rows / 2);
        for line in frame {
            assert!(line.width() < width, "{line:?} in {width} columns");
            assert!(!line.contains(char::is_control), "{line:?}");
        }
    }
}

#[test]
fn a_repair_is_in_the_report_and_the_trace_with_its_evidence() {
    let run = busy();
    let settled = Notice::Settled {
        cause: Cause::LostWrite,
        repair: Repair::Confirmed(IdSource::Import),
        attempts: 3,
        waited: Duration::from_secs(4),
    };
    run.notice(WIDE, &settled);
    let (cause, budget) = (Cause::EarlierRun, Duration::from_secs(30));
    run.notice("aws_eip.left", &Notice::Waiting { cause, budget });
    run.at(71, &[(5, Done)]);
    insta::assert_snapshot!(run.section("waits", &[]) + &run.section("not-started", &[]));

    let spans = run.timeline.take_spans();
    let named = |name| spans.iter().find(|it| it.name == name).unwrap();
    let wait = named("wait lost_write");
    assert_eq!(wait.parent, Some(named("create aws_route").number));
    assert_eq!(wait.end.duration_since(wait.start).unwrap().as_secs(), 4);
    let attempts = ("firma.wait.attempts", Attribute::Number(3));
    assert!(wait.attributes.contains(&attempts));
    assert_eq!(named("create aws_vpc").failure, Some("abandoned"));
    assert!(run.timeline.take_spans().is_empty());
}

#[test]
fn a_sleep_costs_only_what_the_apply_would_gain_without_it() {
    let run = Run::new(&[
        ("time_sleep.long", &[3]),
        ("time_sleep.short", &[3]),
        ("aws_vpc.main", &[3]),
        ("", &[4]),
        ("aws_instance.web", &[]),
    ]);
    run.at(0, &[(0, Begun), (1, Begun), (2, Begun)]);
    run.at(5, &[(2, Done)]);
    run.at(20, &[(1, Done)]);
    run.at(30, &[(0, Done), (3, Done), (4, Queued)]);
    run.at(32, &[(4, Begun)]);
    run.at(40, &[(4, Done)]);
    let sleeps = run.section("sleeps", &[]);
    assert!(sleeps.contains("about 25.0 s sooner"), "{sleeps}");
    assert!(sleeps.contains("time_sleep.long | create | 30.0 s | 10.0 s\n"));
    assert!(sleeps.contains("time_sleep.short | create | 20.0 s | 0 ms\n"));
    let path = "time_sleep.long | create | 0 ms | 0 ms | 30.0 s\n\
                aws_instance.web | create | 32.0 s | 2.0 s | 8.0 s\n";
    assert!(run.section("critical-path", &[]).contains(path));
}

#[test]
fn an_error_is_left_out_if_it_repeats_a_secret_in_any_form() {
    let run = Run::new(&[]);
    for secret in ["first line\nsecond <line>", "ab"] {
        let secret = Value::string(secret).with_marks(Marks::SENSITIVE);
        let object = Value::object([("key", secret), ("name", Value::string("public"))]);
        run.timeline.confide(&object, None);
    }
    for (text, is_shown) in [
        ("public, and about to fail", true),
        ("got ab.", false),
        (r"got first line\nsecond \u003cline\u003e", false),
    ] {
        let errors = [Diagnostic::error(text, ""), Diagnostic::error("Bad", text)];
        let shown = run.section("errors", &errors).matches(text).count();
        assert_eq!(shown, if is_shown { 2 } else { 0 }, "{text}");
    }
}

#[test]
fn a_wait_for_values_names_them_in_each_view() {
    let run = Run::new(&[("a.b", &[])]);
    run.at(0, &[(0, Begun)]);
    let (cause, budget) = (Cause::ResultDiffers, Duration::from_secs(10));
    run.notice("a.b", &Notice::Waiting { cause, budget });
    let attributes = vec!["size".into(), "tags".into()];
    run.notice("a.b", &Notice::Awaited { attributes });
    run.at(4, &[]);
    let frame = run.frame(80, 24).concat();
    assert!(
        frame.contains("size, tags not as written yet (4s of 10s)"),
        "{frame}"
    );
    let waits = run.section("waits", &[]);
    assert!(waits.contains("It differed in size, tags."), "{waits}");
}
