//! The events of `-json` that tell of calls to providers, as they happen.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use firma_config::ProvisionerKind;
use firma_config::address::ResourceInstance;
use firma_engine::{Activity, Event, EventKind, Observer, ProvisionerNews};
use firma_state::DeposedKey;
use firma_value::Value;

use super::document::{Json, Object};
use super::events::{event, resource};
use super::notices::Notices;
use super::{actions, listing};
use crate::notice::duration;
use crate::progress::{REMINDER, identifier, verbs};
use crate::timeline::Kind;

type Subject = (ResourceInstance, Option<DeposedKey>);

/// The name and the value of the attribute that tells an object apart.
type Id<'a> = Option<(&'static str, &'a str)>;

/// Turns the engine's events into lines of JSON, and hands each to a sink.
pub struct Hooks {
    sink: Box<dyn Fn(&str)>,
    running: RefCell<BTreeMap<Subject, Call>>,
    notices: RefCell<Notices>,
}

struct Call {
    activity: Activity,
    started: Instant,
    next_reminder: Duration,
}

impl Hooks {
    /// `sink` gets whole lines, with their endings.
    pub fn new(sink: Box<dyn Fn(&str)>) -> Self {
        Self {
            sink,
            running: RefCell::default(),
            notices: RefCell::default(),
        }
    }

    /// Tells of the calls that have run for another ten seconds. Call it about once a second.
    pub fn tick(&self) {
        for (subject, call) in self.running.borrow_mut().iter_mut() {
            let elapsed = call.started.elapsed();
            if elapsed < call.next_reminder || call.activity == Activity::Refresh {
                continue;
            }
            while call.next_reminder <= elapsed {
                call.next_reminder += REMINDER;
            }
            let doing = words(call.activity).1.to_lowercase();
            let news = format!("Still {doing}... [{} elapsed]", duration(elapsed));
            self.say(
                &kind(call.activity, "progress"),
                subject,
                &news,
                timed(subject, call),
            );
        }
    }

    /// The `convergence_summary` event for the run so far.
    pub fn converged(&self) -> String {
        self.notices.borrow().summary()
    }

    fn say(&self, kind: &str, (address, _): &Subject, news: &str, hook: Object) {
        let event = event("info", kind, &format!("{address}: {news}"));
        (self.sink)(&event.with("hook", hook).line());
    }

    fn started(&self, subject: Subject, activity: Activity, object: &Value) {
        let (id, (action, doing, _)) = (identifier(object), words(activity));
        let action = (activity != Activity::Refresh).then_some(action);
        let hook = identified(hook(&subject).with_some("action", action), id);
        let news = format!("{doing}...{}", bracketed(id));
        self.say(&kind(activity, "start"), &subject, &news, hook);
        let call = Call {
            activity,
            started: Instant::now(),
            next_reminder: REMINDER,
        };
        self.running.borrow_mut().insert(subject, call);
    }

    fn finished(&self, subject: &Subject, call: &Call, object: &Value) {
        let (id, noun) = (identifier(object), words(call.activity).2);
        let took = duration(call.started.elapsed());
        let (hook, took) = match call.activity {
            Activity::Refresh => (hook(subject), String::new()),
            _ => (timed(subject, call), format!(" after {took}")),
        };
        let news = format!("{noun} complete{took}{}", bracketed(id));
        let kind = kind(call.activity, "complete");
        self.say(&kind, subject, &news, identified(hook, id));
    }

    fn provisioned(&self, subject: &Subject, name: ProvisionerKind, news: ProvisionerNews<'_>) {
        let mut hook = hook(subject).with("provisioner", name.name());
        let (kind, news) = match news {
            ProvisionerNews::Started => ("start", format!("Provisioning with '{name}'...")),
            ProvisionerNews::Output(line) => {
                hook = hook.with("output", line.trim_end());
                ("progress", format!("({name}): {}", line.trim_end()))
            }
            ProvisionerNews::Finished => ("complete", format!("({name}) Provisioning complete")),
            ProvisionerNews::Failed | ProvisionerNews::Excused => {
                ("errored", format!("({name}) Provisioning errored"))
            }
        };
        self.say(&format!("provision_{kind}"), subject, &news, hook);
    }

    fn failed(&self, subject: &Subject, call: &Call) {
        if call.activity != Activity::Refresh {
            let took = duration(call.started.elapsed());
            let news = format!("{} errored after {took}", words(call.activity).2);
            self.say(
                &kind(call.activity, "errored"),
                subject,
                &news,
                timed(subject, call),
            );
        }
    }
}

impl Observer for Hooks {
    fn observe(&self, event: Event<'_>) {
        let subject = (event.address.clone(), event.deposed.cloned());
        let ended = || self.running.borrow_mut().remove(&subject);
        match event.kind {
            EventKind::Started(activity, object) => self.started(subject, activity, object),
            EventKind::Finished(_, object) => {
                if let Some(call) = ended() {
                    self.finished(&subject, &call, object);
                }
            }
            EventKind::Failed(_) => {
                if let Some(call) = ended() {
                    self.failed(&subject, &call);
                }
            }
            // Terraform has no events for these.
            EventKind::Import(..) | EventKind::Deferred => {}
            EventKind::Provisioner(kind, news) => self.provisioned(&subject, kind, news),
            EventKind::List(news) => (self.sink)(&listing::progress(event.address, news)),
            EventKind::Action(invocation, news) => {
                (self.sink)(&actions::progress(invocation, news))
            }
            EventKind::Notice(notice) => {
                let mut notices = self.notices.borrow_mut();
                (self.sink)(&notices.tell(event.address, hook(&subject), notice));
            }
        }
    }
}

/// How an activity is named as an action, while it runs, and when it is over.
fn words(activity: Activity) -> (&'static str, &'static str, &'static str) {
    let (doing, noun) = verbs(activity);
    match activity {
        Activity::Read => ("read", "Refreshing", "Refresh"),
        Activity::Delete => ("delete", doing, noun),
        _ => (Kind::Call(activity).verb(), doing, noun),
    }
}

/// The type of the event that tells of a `stage` of an activity.
fn kind(activity: Activity, stage: &str) -> String {
    match activity {
        Activity::Refresh => format!("refresh_{stage}"),
        Activity::Open | Activity::Renew | Activity::Close => format!("ephemeral_op_{stage}"),
        _ => format!("apply_{stage}"),
    }
}

fn hook((address, deposed): &Subject) -> Object {
    Object::new()
        .with("resource", resource(address))
        .with_some("deposed", deposed.as_ref().map(Json::text))
}

fn timed(subject: &Subject, call: &Call) -> Object {
    let elapsed = call.started.elapsed() + Duration::from_millis(500);
    hook(subject)
        .with("action", words(call.activity).0)
        .with("elapsed_seconds", elapsed.as_secs())
}

fn identified(hook: Object, id: Id<'_>) -> Object {
    match id {
        Some((key, text)) => hook.with("id_key", key).with("id_value", text),
        None => hook,
    }
}

fn bracketed(id: Id<'_>) -> String {
    let text = id.map(|(key, text)| format!(" [{key}={text}]"));
    text.unwrap_or_default()
}
