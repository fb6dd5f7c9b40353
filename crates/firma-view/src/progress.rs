//! A line for each step of a run.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use firma_config::address::ResourceInstance;
use firma_engine::{Activity, Event, EventKind, Observer};
use firma_provider::Notice;
use firma_state::DeposedKey;
use firma_value::Value;

use crate::notice::{self, Repairs, duration};
use crate::text::{printable, quote};
use crate::{Paint, Style, actions, listing};

/// How often a call that is under way is told of again.
pub(crate) const REMINDER: Duration = Duration::from_secs(10);

/// Words the engine's events, and hands each line to a sink.
pub struct Progress {
    style: Style,
    sink: Box<dyn Fn(&str)>,
    clock: Box<dyn Fn() -> Instant>,
    /// By [`subject`].
    running: RefCell<BTreeMap<String, Call>>,
    repairs: RefCell<Repairs>,
}

struct Call {
    activity: Activity,
    id: Option<String>,
    started: Instant,
    next_reminder: Duration,
    /// What convergence did, for the line that tells of the end.
    repairs: Vec<String>,
}

impl Progress {
    /// `sink` gets whole lines, with their endings.
    pub fn new(style: Style, sink: Box<dyn Fn(&str)>) -> Self {
        Self {
            style,
            sink,
            clock: Box::new(Instant::now),
            running: RefCell::default(),
            repairs: RefCell::default(),
        }
    }

    /// Times calls by `clock` instead of the system's.
    #[must_use]
    pub fn with_clock(self, clock: Box<dyn Fn() -> Instant>) -> Self {
        Self { clock, ..self }
    }

    /// Tells of the calls that have run for another ten seconds. Call it about once a second.
    pub fn tick(&self) {
        let now = (self.clock)();
        for (subject, call) in self.running.borrow_mut().iter_mut() {
            let elapsed = now - call.started;
            if elapsed < call.next_reminder {
                continue;
            }
            while call.next_reminder <= elapsed {
                call.next_reminder += REMINDER;
            }
            let doing = verbs(call.activity).0.to_lowercase();
            let id = call
                .id
                .as_ref()
                .map(|id| format!("{id}, "))
                .unwrap_or_default();
            let (minutes, seconds) = (elapsed.as_secs() / 60, elapsed.as_secs() % 60);
            self.say(
                subject,
                &format!("Still {doing}... [{id}{minutes:02}m{seconds:02}s elapsed]"),
            );
        }
    }

    /// The `Converged:` line for the repairs so far, or nothing if there was none.
    pub fn converged(&self) -> String {
        self.repairs.borrow().summary()
    }

    fn say(&self, subject: &str, news: &str) {
        let line = self.style.paint(Paint::Bold, &format!("{subject}: {news}"));
        (self.sink)(&format!("{}{line}\n", self.style.reset()));
    }

    fn started(&self, subject: String, activity: Activity, object: &Value) {
        let id = identify(object);
        self.say(
            &subject,
            &format!("{}...{}", verbs(activity).0, bracketed(id.as_deref())),
        );
        let call = Call {
            activity,
            id,
            started: (self.clock)(),
            next_reminder: REMINDER,
            repairs: Vec::new(),
        };
        self.running.borrow_mut().insert(subject, call);
    }

    fn finished(&self, subject: &str, object: &Value) {
        let Some(call) = self.running.borrow_mut().remove(subject) else {
            return;
        };
        if call.activity == Activity::Refresh {
            return;
        }
        let took = duration((self.clock)() - call.started);
        let id = bracketed(identify(object).as_deref());
        let repairs: String = call
            .repairs
            .iter()
            .map(|done| format!(" ({done})"))
            .collect();
        let noun = verbs(call.activity).1;
        self.say(
            subject,
            &format!("{noun} complete after {took}{id}{repairs}"),
        );
    }

    fn failed(&self, subject: &str) {
        let call = self.running.borrow_mut().remove(subject);
        for done in call.map(|call| call.repairs).unwrap_or_default() {
            self.say(subject, &format!("Failed after a repair ({done})"));
        }
    }

    fn noticed(&self, subject: &str, notice: &Notice) {
        if let Notice::Settled {
            cause,
            repair,
            attempts,
            ..
        } = notice
        {
            self.repairs.borrow_mut().count(cause);
            if let Some(call) = self.running.borrow_mut().get_mut(subject)
                && call.activity != Activity::Refresh
            {
                return call.repairs.push(notice::done(cause, *repair, *attempts));
            }
        }
        self.say(subject, &notice::line(notice));
    }
}

impl Observer for Progress {
    fn observe(&self, event: Event<'_>) {
        let subject = subject(event.address, event.deposed);
        match event.kind {
            EventKind::Started(activity, object) => self.started(subject, activity, object),
            EventKind::Finished(_, object) => self.finished(&subject, object),
            EventKind::Failed(_) => self.failed(&subject),
            EventKind::Notice(notice) => self.noticed(&subject, notice),
            EventKind::Import(step, key) => {
                (self.sink)(&crate::import::progress(
                    event.address,
                    step,
                    key,
                    self.style,
                ));
            }
            EventKind::Provisioner(kind, news) => {
                if let Some(line) = crate::provisioner::line(&subject, kind, news, self.style) {
                    (self.sink)(&line);
                }
            }
            EventKind::Deferred => self.say(&subject, "Configuration unknown, deferring..."),
            EventKind::List(news) => (self.sink)(&listing::progress(event.address, news)),
            EventKind::Action(invocation, news) => {
                (self.sink)(&actions::progress(invocation, news, self.style));
            }
        }
    }
}

/// The name of one object.
pub(crate) fn subject(address: &ResourceInstance, deposed: Option<&DeposedKey>) -> String {
    match deposed {
        Some(key) => format!("{address} (deposed object {key})"),
        None => address.to_string(),
    }
}

/// The words for an activity that is under way, and for one that is over.
pub(crate) fn verbs(activity: Activity) -> (&'static str, &'static str) {
    match activity {
        Activity::Refresh => ("Refreshing state", "Refresh"),
        Activity::Read => ("Reading", "Read"),
        Activity::Create => ("Creating", "Creation"),
        Activity::Update => ("Modifying", "Modifications"),
        Activity::Delete => ("Destroying", "Destruction"),
        Activity::Open => ("Opening", "Opening"),
        Activity::Renew => ("Renewing", "Renewal"),
        Activity::Close => ("Closing", "Closing"),
    }
}

/// The attribute `id` or `name` with its text, unless that is sensitive.
pub(crate) fn identifier(object: &Value) -> Option<(&'static str, &str)> {
    ["id", "name"].into_iter().find_map(|key| {
        let value = object
            .get(key)
            .filter(|value| !object.is_marked() && !value.is_marked())?;
        Some((key, value.as_str().filter(|text| !text.is_empty())?))
    })
}

/// `id=...` or `name=...`.
fn identify(object: &Value) -> Option<String> {
    let (key, text) = identifier(object)?;
    let shown = if text.contains(['\n', '\r']) {
        quote(text)
    } else {
        printable(text)
    };
    Some(format!("{key}={shown}"))
}

fn bracketed(id: Option<&str>) -> String {
    id.map(|id| format!(" [{id}]")).unwrap_or_default()
}
