//! A provider of clubs, whose members several kinds of block can manage.
//!
//! A `house` holds its members inline, `seat` is one member, and `roll` and `ballot` are each a
//! list of members. A `roll` writes the members that change, and the others write the whole list.
//! A `form` has no remote side, and plans as the legacy SDK does.
//!
//! A `seat` cannot be made twice, and neither can a `badge`, whose member is its `note` and changes
//! in place. A `card` can, and so can a `pass`, which is one member of several clubs. A `chair` is
//! a setting that a club has once. A `register` is a whole list whose deletion removes nothing.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use firma_config::address::{Mode, ProviderSource};
use firma_engine::{Event, EventKind, Observer};
use firma_provider::*;
use firma_syntax::Diagnostics;
use firma_value::schema::{Attribute, Block, Schema};
use firma_value::{Path, Type, Value, json};

pub(crate) const RECIPES: &str = r#"
format = 1
providers = ["hashicorp/club"]

[[overlap]]
class = "inline"
types = ["club_house"]
key = ["id"]
collection = "members"
member = ["."]
rewrite = "Use seats."
siblings = [
  { types = ["club_seat"], key = ["club"], member = ["name"] },
  { types = ["club_badge"], key = ["club"], member = ["note"] },
]

[[overlap]]
class = "additive"
types = ["club_roll"]
key = ["club"]
collection = "members"
member = ["."]
writes = "changes"
repeatable = true
rewrite = "Use one roll."
siblings = [
  { types = ["club_card"], key = ["club"], member = ["name"] },
  { types = ["club_pass"], key = ["clubs"], member = ["name"] },
]

[[overlap]]
class = "additive"
types = ["*_ballot"]
key = ["*"]
except = ["id", "name", "note"]
collection = "members"
member = ["."]
repeatable = true
rewrite = "Use one ballot."
siblings = [{ types = ["*_card"], key = ["*"], member = ["name"] }]

[[overlap]]
class = "roster"
types = ["club_register"]
key = ["club"]
collection = "members"
member = ["."]
repeatable = true
makes_members = true
rewrite = "List each card."
siblings = [{ types = ["club_card"], key = ["club"], member = ["name"] }]

[[overlap]]
class = "singleton"
types = ["club_chair"]
key = ["club"]
repeatable = true
rewrite = "Use one chair."
"#;

#[derive(Default)]
pub(crate) struct Cloud {
    pub(crate) clubs: RefCell<BTreeMap<String, BTreeSet<String>>>,
    pub(crate) reads: Cell<usize>,
    /// Attributes that each plan of a `form` gets, whatever its configuration.
    pub(crate) planned: RefCell<Vec<(&'static str, Value)>>,
    /// Attributes that the result of each write to a `form` gets.
    pub(crate) results: RefCell<Vec<(&'static str, Value)>>,
    pub(crate) legacy: Cell<bool>,
    /// Whether its plans, unlike its results, are those of the newer framework.
    pub(crate) plans_strictly: Cell<bool>,
    /// How many more writes succeed before one is refused.
    pub(crate) refuses_after: Cell<Option<usize>>,
    /// Whether a refused update is answered with its plan, as the legacy SDK does.
    pub(crate) fails_with_plan: Cell<bool>,
    /// A member that the reads of lists do not show.
    pub(crate) lagging: Cell<&'static str>,
    /// The milliseconds that a deletion takes. Another write takes 2.
    pub(crate) deletion_time: Cell<u64>,
    /// Each member that has come (`+`) or gone (`-`), was removed though absent (`!`), or has left
    /// the state and not the cloud (`?`).
    pub(crate) log: RefCell<Vec<String>>,
    pub(crate) notices: RefCell<Vec<Notice>>,
}

pub(crate) struct Club(pub(crate) Rc<Cloud>);

pub(crate) fn schema() -> Schema {
    let optional = ["club", "name", "note"].map(|it| (it, Attribute::optional(Type::String)));
    let map = || Type::Map(Type::String.into());
    let others = [
        ("id", Attribute::computed(Type::String)),
        ("region", Attribute::optional_computed(Type::String)),
        ("clubs", Attribute::optional(Type::Set(Type::String.into()))),
        ("all_tags", Attribute::optional_computed(map())),
        (
            "members",
            Attribute::optional_computed(Type::Set(Type::String.into())),
        ),
    ];
    let block = Block::of_attributes(optional.into_iter().chain(others));
    Schema { version: 0, block }
}

fn text<'a>(value: &'a Value, name: &str) -> &'a str {
    value.get(name).and_then(Value::as_str).unwrap_or_default()
}

fn texts(value: &Value, name: &str) -> Vec<String> {
    let listed = value.get(name).map_or(&[][..], Value::children).iter();
    listed.flat_map(Value::as_str).map(String::from).collect()
}

/// Each club and member that an object stands for.
pub(crate) fn members(type_name: &str, value: &Value) -> BTreeSet<(String, String)> {
    let clubs = match type_name {
        _ if value.is_null() => Vec::new(),
        "club_pass" => texts(value, "clubs"),
        _ => vec![Club::key(type_name, value)],
    };
    let names = match type_name {
        "club_seat" | "club_card" | "club_pass" => vec![text(value, "name").into()],
        "club_badge" => vec![text(value, "note").into()],
        "club_chair" => vec!["chair".into()],
        _ => texts(value, "members"),
    };
    let pairs = (clubs.iter()).flat_map(|club| names.iter().map(|it| (club.clone(), it.clone())));
    pairs.collect()
}

impl Cloud {
    /// Each club and member that there is.
    pub(crate) fn members(&self) -> BTreeSet<(String, String)> {
        let clubs = self.clubs.borrow().clone();
        let of_club = |(club, names): (String, BTreeSet<_>)| {
            names.into_iter().map(move |it| (club.clone(), it))
        };
        clubs.into_iter().flat_map(of_club).collect()
    }
}

fn with_all(value: &Value, attributes: &[(&str, Value)]) -> Value {
    let set = |value: Value, (name, part): &(&str, Value)| {
        value.with_attribute(name, part.clone()).unwrap()
    };
    attributes.iter().fold(value.clone(), set)
}

impl Club {
    fn key(type_name: &str, value: &Value) -> String {
        text(
            value,
            if type_name == "club_house" {
                "name"
            } else {
                "club"
            },
        )
        .into()
    }

    fn as_read(&self, type_name: &str, value: &Value) -> Value {
        let key = Self::key(type_name, value);
        let mut live = self.0.clubs.borrow().get(&key).cloned().unwrap_or_default();
        live.remove(self.0.lagging.get());
        let value = with_all(value, &[("id", Value::string(key))]);
        match type_name {
            "club_form" => value,
            "club_pass" => {
                let valid = &members(type_name, &value) & &self.0.members();
                let clubs = valid.into_iter().map(|(club, _)| Value::string(club));
                with_all(&value, &[("clubs", Value::set(Type::String, clubs))])
            }
            "club_seat" | "club_badge" | "club_card" | "club_chair" => {
                match members(type_name, &value).is_subset(&self.0.members()) {
                    true => value,
                    false => Value::null(value.ty().clone()),
                }
            }
            _ => with_all(
                &value,
                &[(
                    "members",
                    Value::set(Type::String, live.into_iter().map(Value::string)),
                )],
            ),
        }
    }

    fn write(&self, type_name: &str, prior: &Value, planned: &Value) -> Result<(), &'static str> {
        let left = self.0.refuses_after.get();
        (self.0.refuses_after).set(left.and_then(|it| it.checked_sub(1)));
        if left == Some(0) {
            return Err("Refused");
        }
        let key = Self::key(type_name, if planned.is_null() { prior } else { planned });
        let (mut live, wanted) = (self.0.members(), members(type_name, planned));
        let before = match type_name {
            "club_seat" | "club_badge"
                if !(&wanted - &members(type_name, prior)).is_disjoint(&live) =>
            {
                return Err("Duplicate");
            }
            "club_register" if planned.is_null() => return Ok(()),
            "club_house" | "club_ballot" | "club_register" | "club_form" => {
                live.retain(|(club, _)| *club == key);
                live
            }
            _ => members(type_name, prior),
        };
        let (mut clubs, mut log) = (self.0.clubs.borrow_mut(), self.0.log.borrow_mut());
        for (club, member) in &before - &wanted {
            let was_there = clubs.entry(club.clone()).or_default().remove(&member);
            log.push(entry(if was_there { '-' } else { '!' }, &club, &member));
        }
        for (club, member) in &wanted - &before {
            let is_new = clubs
                .entry(club.clone())
                .or_default()
                .insert(member.clone());
            log.extend(is_new.then(|| entry('+', &club, &member)));
        }
        Ok(())
    }
}

/// A line of the log. Most tests have only the club `c`.
pub(crate) fn entry(sign: char, club: &str, member: &str) -> String {
    match club {
        "c" => format!("{sign}{member}"),
        _ => format!("{sign}{member}@{club}"),
    }
}

#[async_trait(?Send)]
impl Factory for Club {
    async fn start(&self, _: &ProviderSource) -> Result<Rc<dyn Provider>, Diagnostics> {
        Ok(Rc::new(Club(self.0.clone())))
    }
}

#[async_trait(?Send)]
impl Provider for Club {
    fn inner(&self) -> &dyn Provider {
        &firma_provider::Lacking
    }

    async fn schema(&self) -> Result<Arc<ProviderSchema>, Diagnostics> {
        let types = [
            "club_house",
            "club_seat",
            "club_roll",
            "club_ballot",
            "club_form",
            "club_badge",
            "club_card",
            "club_pass",
            "club_chair",
            "club_register",
        ];
        let add = |all: ProviderSchema, name| all.with_resource(Mode::Managed, name, schema());
        Ok(Arc::new(
            types.into_iter().fold(ProviderSchema::new(schema()), add),
        ))
    }

    async fn validate_provider(&self, _: &Value) -> Complaints {
        Complaints::default()
    }

    async fn validate_resource(&self, _: ValidateRequest<'_>) -> Complaints {
        Complaints::default()
    }

    async fn configure(&self, _: &Value) -> Complaints {
        Complaints::default()
    }

    async fn upgrade(&self, request: UpgradeRequest<'_>) -> Reply<Object> {
        let RawAttributes::Json(text) = request.attributes else {
            panic!("a flatmap")
        };
        Reply::ok(Object::new(
            json::decode(text, schema().block.implied_type()).unwrap(),
        ))
    }

    async fn read(&self, _: &dyn Operation, request: ReadRequest<'_>) -> Reply<Object> {
        self.0.reads.set(self.0.reads.get() + 1);
        Reply::ok(Object::new(
            self.as_read(request.type_name, &request.current.value),
        ))
    }

    async fn plan(&self, _: &dyn Operation, request: PlanRequest<'_>) -> Reply<Planned> {
        let mut value = request.proposed.clone();
        if !value.is_null() {
            value = with_all(&value, &self.0.planned.borrow());
        }
        if request.prior.value.is_null() {
            value = with_all(&value, &[("id", Value::unknown(Type::String))]);
        }
        Reply::ok(Planned {
            object: Object::new(value),
            requires_replace: vec![Path::attribute("name"), Path::attribute("club")],
            legacy: self.0.legacy.get() && !self.0.plans_strictly.get(),
        })
    }

    async fn apply(&self, _: &dyn Operation, request: ApplyRequest<'_>) -> Applied {
        let (type_name, planned) = (request.type_name, &request.planned.value);
        let time = match planned.is_null() {
            true => self.0.deletion_time.get(),
            false => 2,
        };
        tokio::time::sleep(Duration::from_millis(time)).await;
        let written = self.write(type_name, &request.prior.value, planned);
        let value = match (written, planned.is_null()) {
            (Err(_), false) if self.0.fails_with_plan.get() && !request.prior.value.is_null() => {
                planned.clone()
            }
            (Err(_), _) => request.prior.value.clone(),
            (_, true) => planned.clone(),
            _ => with_all(&self.as_read(type_name, planned), &self.0.results.borrow()),
        };
        let refusal = written.err().map(|it| Complaint::error(it, "").into());
        Applied {
            object: Object::new(value),
            complaints: refusal.unwrap_or_default(),
            legacy: self.0.legacy.get(),
            verdict: Verdict::Answered,
        }
    }

    async fn import(&self, _: ImportRequest<'_>) -> Reply<Vec<Imported>> {
        Reply::failed(Complaint::error("No import", ""))
    }

    async fn read_data(&self, _: &dyn Operation, _: ReadDataRequest<'_>) -> Reply<Value> {
        Reply::failed(Complaint::error("No data source", ""))
    }
}

impl Observer for Cloud {
    fn observe(&self, event: Event<'_>) {
        if let EventKind::Notice(notice) = event.kind {
            self.notices.borrow_mut().push(notice.clone());
        }
    }
}
