use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use firma_engine::{Activity, Event, EventKind, Observer};
use firma_provider::{Cause, IdSource, Notice, Repair};
use firma_value::{Marks, Value};
use firma_view::json::Hooks;
use serde_json::json;

/// The events for `kinds`, and then the summary.
fn events(kinds: &[EventKind<'_>]) -> Vec<serde_json::Value> {
    let lines = Rc::<RefCell<String>>::default();
    let sink = lines.clone();
    let hooks = Hooks::new(Box::new(move |line| sink.borrow_mut().push_str(line)));
    let address = &"a.b[0]".parse().unwrap();
    for &kind in kinds {
        hooks.observe(Event {
            address,
            deposed: None,
            kind,
        });
    }
    let text = lines.take() + &hooks.converged();
    let parse = |line| serde_json::from_str(line).unwrap();
    text.lines().map(parse).collect()
}

#[test]
fn each_notice_is_an_event_and_is_counted() {
    let (waited, attempts) = (Duration::from_millis(1500), 3);
    let cause = Cause::LostWrite;
    let notices = [
        Notice::Waiting {
            cause: cause.clone(),
            budget: Duration::from_secs(120),
        },
        Notice::Awaited {
            attributes: vec!["size".into()],
        },
        Notice::Settled {
            cause,
            repair: Repair::Confirmed(IdSource::Log),
            attempts,
            waited,
        },
        Notice::GaveUp {
            cause: Cause::DeleteBlocked,
            attempts,
            waited,
        },
    ];
    let mut found = events(&notices.each_ref().map(EventKind::Notice));
    let summary = found.pop().unwrap();
    let told = found.iter_mut().map(|event| {
        let resource = event["hook"].as_object_mut().unwrap().remove("resource");
        assert_eq!(resource.unwrap()["addr"], "a.b[0]");
        json!([event["type"], event["hook"]])
    });
    assert_eq!(
        told.collect::<Vec<_>>(),
        [
            json!(["convergence_wait", {"cause": "lost_write", "budget_seconds": 120.0}]),
            json!(["convergence_awaited", {"attributes": ["size"]}]),
            json!(["convergence_repair", {
                "cause": "lost_write", "repair": "confirmed", "id_source": "log",
                "attempts": 3, "waited_seconds": 1.5,
            }]),
            json!(["convergence_gave_up", {
                "cause": "delete_blocked", "attempts": 3, "waited_seconds": 1.5,
            }]),
        ]
    );
    assert_eq!(
        summary["convergence"],
        json!({"waits": 1, "repairs": 1, "gave_up": 1, "waited_seconds": 3.0})
    );
}

#[test]
fn a_sensitive_id_is_in_no_event() {
    let object = Value::object([("id", Value::string("i-1").with_marks(Marks::SENSITIVE))]);
    let found = events(&[
        EventKind::Started(Activity::Update, &object),
        EventKind::Finished(Activity::Update, &object),
    ]);
    assert_eq!(found[1]["type"], "apply_complete");
    assert!(!json!(found).to_string().contains("i-1"));
}
