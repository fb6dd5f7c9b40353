use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::{Duration, Instant};

use firma_engine::{Activity, Event, EventKind, Observer};
use firma_provider::{Cause, IdSource, Notice, Repair};
use firma_value::{Marks, Type, Value};
use firma_view::{Progress, Style};

/// A run of one instance, on a clock that moves only when told to.
struct Run {
    progress: Progress,
    now: Rc<Cell<Instant>>,
    lines: Rc<RefCell<String>>,
}

impl Run {
    fn new() -> Self {
        let (now, lines) = (
            Rc::new(Cell::new(Instant::now())),
            Rc::<RefCell<String>>::default(),
        );
        let (clock, sink) = (now.clone(), lines.clone());
        let progress = Progress::new(
            Style::PLAIN,
            Box::new(move |line| sink.borrow_mut().push_str(line)),
        )
        .with_clock(Box::new(move || clock.get()));
        Self {
            progress,
            now,
            lines,
        }
    }

    fn tell(&self, kind: EventKind<'_>) {
        let address = &"a.b[0]".parse().unwrap();
        self.progress.observe(Event {
            address,
            deposed: None,
            kind,
        });
    }

    fn wait(&self, seconds: u64) {
        for _ in 0..seconds {
            self.now.set(self.now.get() + Duration::from_secs(1));
            self.progress.tick();
        }
    }

    fn repair(&self, cause: Cause, repair: Repair) {
        let waited = Duration::from_secs(4);
        self.tell(EventKind::Notice(&Notice::Waiting {
            cause: cause.clone(),
            budget: waited,
        }));
        self.wait(4);
        self.tell(EventKind::Notice(&Notice::Settled {
            cause,
            repair,
            attempts: 3,
            waited,
        }));
    }

    fn transcript(&self) -> String {
        self.lines.take() + &self.progress.converged()
    }
}

fn with_id(marks: Marks) -> Value {
    Value::object([("id", Value::string("i-1").with_marks(marks))])
}

#[test]
fn each_activity_has_its_lines() {
    let (run, object, null) = (Run::new(), with_id(Marks::NONE), Value::null(Type::Dynamic));
    for (activity, before, after, seconds) in [
        (Activity::Refresh, &object, &object, 1),
        (Activity::Read, &null, &object, 0),
        (Activity::Create, &null, &object, 21),
        (Activity::Update, &object, &object, 65),
        (Activity::Delete, &object, &null, 2),
    ] {
        run.tell(EventKind::Started(activity, before));
        run.wait(seconds);
        run.tell(EventKind::Finished(activity, after));
    }
    run.wait(30);
    insta::assert_snapshot!(run.transcript());
}

#[test]
fn a_sensitive_id_is_left_out() {
    let (run, object) = (Run::new(), with_id(Marks::SENSITIVE));
    run.tell(EventKind::Started(Activity::Update, &object));
    run.tell(EventKind::Finished(Activity::Update, &object));
    let wanted = "a.b[0]: Modifying...\na.b[0]: Modifications complete after 0s\n";
    assert_eq!(run.transcript(), wanted);
}

#[test]
fn every_repair_is_told() {
    let (run, null) = (Run::new(), Value::null(Type::Dynamic));
    run.repair(Cause::EarlierRun, Repair::Confirmed(IdSource::Log));
    run.tell(EventKind::Started(Activity::Create, &null));
    run.repair(Cause::LostWrite, Repair::Confirmed(IdSource::Read));
    run.tell(EventKind::Finished(Activity::Create, &with_id(Marks::NONE)));
    run.tell(EventKind::Started(Activity::Delete, &null));
    run.repair(Cause::DeleteBlocked, Repair::SentAgain);
    let (cause, waited) = (Cause::Unanswered, Duration::from_secs(120));
    run.tell(EventKind::Notice(&Notice::GaveUp {
        cause,
        attempts: 9,
        waited,
    }));
    run.tell(EventKind::Failed(Activity::Delete));
    insta::assert_snapshot!(run.transcript());
}

#[test]
fn a_repeated_create_is_told_by_the_run_that_sends_it() {
    let (run, null) = (Run::new(), Value::null(Type::Dynamic));
    run.repair(Cause::EarlierRun, Repair::Repeated);
    for repair in [
        Repair::Repeated,
        Repair::Confirmed(IdSource::Answer),
        Repair::Confirmed(IdSource::Listing),
    ] {
        run.tell(EventKind::Started(Activity::Create, &null));
        run.repair(Cause::Unanswered, repair);
        run.tell(EventKind::Finished(Activity::Create, &with_id(Marks::NONE)));
    }
    insta::assert_snapshot!(run.transcript());
}
