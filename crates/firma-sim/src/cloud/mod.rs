//! The cloud: what truly exists, and what reads show of it.

mod api;
mod fields;
mod kind;
mod provider;
mod write;

use std::cell::RefCell;
use std::collections::BTreeMap;

use tokio::time::Instant;

use crate::dice::Dice;
use crate::weather::Lag;

pub(crate) use fields::{ARGUMENTS, Fields, ROOT, text};
pub(crate) use kind::{Kind, Naming};
pub(crate) use provider::Launcher;

pub(crate) struct Cloud {
    /// The objects that exist, by id.
    pub(crate) objects: RefCell<BTreeMap<String, Remote>>,
    /// Every write to each id, oldest first.
    histories: RefCell<BTreeMap<String, Vec<Version>>>,
    /// The kinds that the legacy SDK serves.
    legacy: Vec<Kind>,
    /// Whether a link, like a parent, keeps its object from being deleted.
    links_hold: bool,
}

/// An object that exists.
#[derive(Clone)]
pub(crate) struct Remote {
    pub(crate) kind: Kind,
    pub(crate) fields: Fields,
    /// The instance that it was created for; none if it is foreign.
    pub(crate) owner: Option<String>,
    pub(crate) born: Instant,
    /// Whether the last read of it missed.
    pub(crate) is_hidden: bool,
    /// Whether reads have missed it for so long that firma may go on without it.
    pub(crate) is_late: bool,
}

struct Version {
    /// None after a delete.
    shows: Option<(Kind, Fields)>,
    /// From when every read shows it.
    settles: Instant,
    /// The percentage of earlier reads that do.
    fresh: usize,
}

impl Remote {
    fn new(kind: Kind, fields: Fields, owner: Option<String>) -> Self {
        Self {
            kind,
            fields,
            owner,
            born: Instant::now(),
            is_hidden: false,
            is_late: false,
        }
    }
}

impl Cloud {
    pub(crate) fn new(dice: &Dice) -> Self {
        Self {
            objects: RefCell::default(),
            histories: RefCell::default(),
            legacy: Kind::ALL.into_iter().filter(|_| dice.chance(50)).collect(),
            links_hold: dice.chance(40),
        }
    }

    pub(crate) fn get(&self, id: &str) -> Option<Remote> {
        self.objects.borrow().get(id).cloned()
    }

    /// The ids of the existing objects that `accept` accepts.
    pub(crate) fn ids(&self, accept: impl Fn(&str, &Remote) -> bool) -> Vec<String> {
        let objects = self.objects.borrow();
        let accepted = objects.iter().filter(|(id, object)| accept(id, object));
        accepted.map(|(id, _)| id.clone()).collect()
    }

    pub(crate) fn has_ever_had(&self, id: &str) -> bool {
        self.histories.borrow().contains_key(id)
    }

    /// The objects that keep this one from being deleted.
    pub(crate) fn users_of(&self, id: &str) -> Vec<String> {
        self.ids(|_, it| it.fields.parent == id || (self.links_hold && it.fields.link == id))
    }

    /// Creates, changes or, with no object, deletes.
    pub(crate) fn write(&self, id: &str, object: Option<Remote>, lag: Lag) {
        let version = Version {
            shows: object.as_ref().map(|it| (it.kind, it.fields.clone())),
            settles: Instant::now() + lag.lasts,
            fresh: lag.fresh,
        };
        let (mut histories, mut objects) = (self.histories.borrow_mut(), self.objects.borrow_mut());
        histories.entry(id.into()).or_default().push(version);
        match object {
            Some(object) => objects.insert(id.into(), object),
            None => objects.remove(id),
        };
    }

    /// Changes what is noted about an object, which no read can see.
    pub(crate) fn annotate(&self, id: &str, change: impl FnOnce(&mut Remote)) {
        if let Some(object) = self.objects.borrow_mut().get_mut(id) {
            change(object);
        }
    }

    /// When the last lag ends.
    pub(crate) fn settles(&self) -> Instant {
        let histories = self.histories.borrow();
        let times = histories.values().filter_map(|it| it.last());
        times
            .map(|it| it.settles)
            .fold(Instant::now(), Instant::max)
    }

    /// What one read shows under an id, and whether that is out of date.
    fn see(&self, id: &str, dice: &Dice) -> (Option<(Kind, Fields)>, bool) {
        let histories = self.histories.borrow();
        let history = histories.get(id).map_or(&[][..], Vec::as_slice);
        let now = Instant::now();
        let shown = (history.iter()).rposition(|it| it.settles <= now || dice.chance(it.fresh));
        let is_stale = shown.map_or(0, |at| at + 1) < history.len();
        (shown.and_then(|at| history[at].shows.clone()), is_stale)
    }

    /// The ids under which there has ever been an object of this kind and name.
    fn ids_ever_named(&self, kind: Kind, name: &str) -> Vec<String> {
        let is_named = |it: &Version| {
            (it.shows.as_ref()).is_some_and(|(its, fields)| *its == kind && fields.name == name)
        };
        let histories = self.histories.borrow();
        let named = histories.iter().filter(|(_, it)| it.iter().any(is_named));
        named.map(|(id, _)| id.clone()).collect()
    }
}
