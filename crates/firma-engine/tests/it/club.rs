//! A provider of clubs, whose members several kinds of block can manage, and a run against it.
//!
//! A `house` holds its members inline, `seat` is one member, and `roll` and `ballot` are each a list
//! of members. A `roll` writes the members that change, and the others write the whole list. A
//! `form` has no remote side, and plans as the legacy SDK does.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use firma_config::Snapshot;
use firma_config::address::{Mode, ProviderSource};
use firma_converge::ownership::Ownership;
use firma_converge::recipe::{RecipeFile, Recipes};
use firma_engine::{Engine, Event, EventKind, Observer, Plan};
use firma_provider::*;
use firma_syntax::Diagnostics;
use firma_value::schema::{Attribute, Block, Schema};
use firma_value::{Path, Type, Value, json};

use crate::world::World;

const RECIPES: &str = r#"
format = 1
providers = ["hashicorp/club"]

[[overlap]]
class = "inline"
types = ["club_house"]
key = ["id"]
collection = "members"
member = ["."]
rewrite = "Use seats."
siblings = [{ types = ["club_seat"], key = ["club"], member = ["name"] }]

[[overlap]]
class = "additive"
types = ["club_roll"]
key = ["club"]
collection = "members"
member = ["."]
writes = "changes"
repeatable = true
rewrite = "Use one roll."

[[overlap]]
class = "additive"
types = ["*_ballot"]
key = ["*"]
except = ["id", "name", "note"]
collection = "members"
member = ["."]
repeatable = true
rewrite = "Use one ballot."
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
    /// Each member that has come (`+`) or gone (`-`), and each that was removed though absent (`!`).
    log: RefCell<Vec<String>>,
    pub(crate) notices: RefCell<Vec<Notice>>,
}

struct Club(Rc<Cloud>);

fn schema() -> Schema {
    let optional = ["club", "name", "note"].map(|it| (it, Attribute::optional(Type::String)));
    let map = || Type::Map(Type::String.into());
    let others = [
        ("id", Attribute::computed(Type::String)),
        ("region", Attribute::optional_computed(Type::String)),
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

fn members(type_name: &str, value: &Value) -> BTreeSet<String> {
    let listed = match type_name {
        "club_seat" => value.get("name").map_or(&[][..], std::slice::from_ref),
        _ => value.get("members").map_or(&[][..], Value::children),
    };
    listed
        .iter()
        .flat_map(Value::as_str)
        .map(String::from)
        .collect()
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
        let live = self.0.clubs.borrow().get(&key).cloned().unwrap_or_default();
        let value = with_all(value, &[("id", Value::string(key))]);
        match type_name {
            "club_form" => value,
            "club_seat" if live.contains(text(&value, "name")) => value,
            "club_seat" => Value::null(value.ty().clone()),
            _ => with_all(
                &value,
                &[(
                    "members",
                    Value::set(Type::String, live.into_iter().map(Value::string)),
                )],
            ),
        }
    }

    fn write(&self, type_name: &str, prior: &Value, planned: &Value) {
        let key = Self::key(type_name, if planned.is_null() { prior } else { planned });
        let (mut clubs, mut log) = (self.0.clubs.borrow_mut(), self.0.log.borrow_mut());
        let (live, wanted) = (clubs.entry(key).or_default(), members(type_name, planned));
        let before = match type_name {
            "club_seat" | "club_roll" => members(type_name, prior),
            _ => live.clone(),
        };
        for member in before.difference(&wanted) {
            log.push(format!(
                "{}{member}",
                if live.remove(member) { '-' } else { '!' }
            ));
        }
        for member in wanted.difference(&before) {
            log.extend(live.insert(member.clone()).then(|| format!("+{member}")));
        }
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
    async fn schema(&self) -> Result<Arc<ProviderSchema>, Diagnostics> {
        let types = [
            "club_house",
            "club_seat",
            "club_roll",
            "club_ballot",
            "club_form",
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
            legacy: self.0.legacy.get(),
        })
    }

    async fn apply(&self, _: &dyn Operation, request: ApplyRequest<'_>) -> Applied {
        let (type_name, planned) = (request.type_name, &request.planned.value);
        tokio::time::sleep(Duration::from_millis(1)).await;
        self.write(type_name, &request.prior.value, planned);
        let value = match planned.is_null() {
            true => planned.clone(),
            false => with_all(&self.as_read(type_name, planned), &self.0.results.borrow()),
        };
        Applied {
            object: Object::new(value),
            complaints: Complaints::default(),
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

    async fn stop(&self) -> Complaints {
        Complaints::default()
    }

    async fn close(&self) {}
}

impl Observer for Cloud {
    fn observe(&self, event: Event<'_>) {
        if let EventKind::Notice(notice) = event.kind {
            self.notices.borrow_mut().push(notice.clone());
        }
    }
}

/// A [`World`] whose provider is this one.
pub(crate) struct Town {
    pub(crate) world: World,
    pub(crate) cloud: Rc<Cloud>,
    pub(crate) converges: bool,
    /// Of the last plan and its apply.
    pub(crate) diagnostics: Diagnostics,
}

impl Town {
    pub(crate) fn new() -> Self {
        let cloud = Rc::<Cloud>::default();
        cloud.legacy.set(true);
        Self {
            world: World::new(),
            cloud,
            converges: true,
            diagnostics: Diagnostics::new(),
        }
    }

    pub(crate) async fn with(config: &str) -> Self {
        let mut town = Self::new();
        town.apply(config).await;
        assert!(!town.diagnostics.has_errors(), "{}", town.said());
        town
    }

    /// The plan, after a trip through its saved form.
    pub(crate) async fn plan(&mut self, config: &str) -> Plan {
        self.diagnostics = Diagnostics::new();
        let (state, options) = (self.world.state.clone(), self.world.options.clone());
        let plan = self
            .engine(config)
            .plan(state, options, &mut self.diagnostics)
            .await;
        let plan = plan.unwrap_or_else(|| panic!("{}", self.said()));
        serde_json::from_str(&serde_json::to_string(&plan).unwrap()).unwrap()
    }

    /// Tells which members came and went, sorted, and the summaries of the errors.
    pub(crate) async fn carry_out(&mut self, plan: &Plan, config: &str) -> String {
        let applied = self
            .engine(config)
            .apply(plan, &self.world, &mut self.diagnostics)
            .await;
        self.world.state = applied.state;
        let mut story = self.cloud.log.take();
        story.sort();
        story.extend(
            self.diagnostics
                .iter()
                .filter(|it| it.is_error())
                .map(|it| it.summary.clone()),
        );
        story.join(" ")
    }

    pub(crate) async fn apply(&mut self, config: &str) -> String {
        let plan = self.plan(config).await;
        self.carry_out(&plan, config).await
    }

    /// The diagnostics, each with the line that it points at.
    pub(crate) fn said(&self) -> String {
        let texts = self.diagnostics.iter().map(|it| {
            let place = it
                .span
                .as_ref()
                .map(ToString::to_string)
                .unwrap_or_default();
            let (values, hint) = (it.values.join("; "), it.hint.as_deref().unwrap_or_default());
            format!(
                "{} [{place}] [{values}]\n{}\nhint: {hint}\n",
                it.summary, it.detail
            )
        });
        texts.collect()
    }

    fn engine(&self, config: &str) -> Engine {
        let config = config.replace(';', "\n");
        let files =
            Snapshot::from_iter([("main.tf", &*config), ("child/main.tf", self.world.child)]);
        let (factory, settings) = (
            Rc::new(Club(self.cloud.clone())),
            self.world.settings.clone(),
        );
        let engine = Engine::new(
            Arc::new(files.load().unwrap()),
            factory,
            self.cloud.clone(),
            settings,
        );
        let mut recipes = Recipes::default();
        recipes.add(RecipeFile::parse("club.toml", RECIPES).unwrap());
        match self.converges {
            true => engine.converging(Ownership::new(&recipes, BTreeMap::new())),
            false => engine,
        }
    }
}
