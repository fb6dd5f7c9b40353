//! What a query runs, reads and tells.
//!
//! A `toy` list finds `note` objects that are like its `config` block but for a number after the
//! `name`. It takes `ms` milliseconds.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use firma_config::address::{Mode, ProviderSource};
use firma_config::{Entry, LoadOptions, Snapshot, load};
use firma_engine::{Engine, Event, EventKind, ListNews, ListResult, Observer, Query, Settings};
use firma_provider::*;
use firma_state::JsonText;
use firma_syntax::Diagnostics;
use firma_value::schema::{Attribute, Block, Schema};
use firma_value::{Path, Type, Value};

use crate::toy::{Toy, text};
use crate::world::{World, toy, toy_block};

struct Lister(Toy);

#[async_trait(?Send)]
impl Factory for Lister {
    async fn start(&self, _: &ProviderSource) -> Result<Rc<dyn Provider>, Diagnostics> {
        Ok(Rc::new(Lister(Toy(self.0.0.clone()))))
    }
}

/// A listed object has a sensitive `arn`.
fn listed_schema() -> Schema {
    let secret = Attribute {
        sensitive: true,
        ..Attribute::optional(Type::String)
    };
    let members = crate::toy::schema().block;
    let members = members.attributes().iter().map(|(name, it)| match &**name {
        "arn" => (name.clone(), secret.clone()),
        _ => (name.clone(), it.clone()),
    });
    Schema {
        version: 0,
        block: Block::of_attributes(members),
    }
}

#[async_trait(?Send)]
impl Provider for Lister {
    fn inner(&self) -> &dyn Provider {
        &self.0
    }

    async fn schema(&self) -> Result<Arc<ProviderSchema>, Diagnostics> {
        let identity = IdentitySchema {
            version: 0,
            ty: Type::object([("name", Type::String)]),
            required_for_import: vec!["name".into()],
        };
        let all = ProviderSchema::new(crate::toy::schema()).with_identity("toy", identity);
        let add = |all: ProviderSchema, mode| all.with_resource(mode, "toy", listed_schema());
        Ok(Arc::new(Mode::ALL.into_iter().fold(all, add)))
    }

    /// A resource whose name starts with `picky` may have no `ms` and no `note`.
    async fn validate_resource(&self, request: ValidateRequest<'_>) -> Complaints {
        let config = request.config;
        let is_picky = request.mode == Mode::Managed && text(config, "name").starts_with("picky");
        let is_refused = |name: &&str| is_picky && config.get(name).is_some_and(|it| !it.is_null());
        let refusal = |name| Complaint {
            path: Some(Path::attribute(name)),
            ..Complaint::error("Refused", format!("No {name}."))
        };
        ["ms", "note"]
            .into_iter()
            .filter(is_refused)
            .map(refusal)
            .collect()
    }

    async fn list(&self, request: ListRequest<'_>) -> Reply<Listing> {
        let (config, name) = (request.config, text(request.config, "name"));
        self.0.take_time(config).await;
        self.0.note("list", config);
        if text(config, "fault") == "refuse" {
            return Reply::failed(Complaint::error("Refused", format!("Not {name}.")));
        }
        let block = listed_schema().block;
        let listed = |number| {
            let name = format!("{name}{number}");
            let object = config.with_attribute("name", name.as_str().into());
            let object = object.unwrap().with_attribute("arn", "hunter2".into());
            Listed {
                identity: Value::object([("name", Value::string(&*name))]),
                display_name: format!("The {name}"),
                object: (object.filter(|_| request.with_objects))
                    .unwrap_or(Value::null(block.implied_type().clone())),
            }
        };
        let count = text(config, "note").parse().unwrap_or(1);
        Reply::ok(Listing {
            found: (0..request.limit.min(count)).map(listed).collect(),
            is_cut: count > request.limit,
            has_gaps: false,
        })
    }
}

#[derive(Default)]
struct Results(RefCell<Vec<ListResult>>);

impl Observer for Results {
    fn observe(&self, event: Event<'_>) {
        if let EventKind::List(ListNews::Finished(results)) = event.kind {
            self.0.borrow_mut().extend_from_slice(results);
        }
    }
}

struct Queried {
    /// The calls, and then the summaries of the errors and warnings.
    story: String,
    results: Vec<ListResult>,
    file: Option<String>,
    diagnostics: Diagnostics,
}

const GENERATING: Query = Query { generates: true };

fn engine(world: &World, main: &str, lists: &str, observer: Rc<Results>) -> Engine {
    let files = Snapshot::from_iter([("main.tf", main), ("main.tfquery.hcl", lists)]);
    let options = LoadOptions {
        entry: Entry::Query,
        ..LoadOptions::default()
    };
    let mut found = Diagnostics::new();
    let loaded = load(&files, &options, &mut found).unwrap_or_else(|| panic!("{found:?}"));
    let settings = Settings {
        factory: Rc::new(Lister(Toy(world.cloud.clone()))),
        observer,
        finishes: true,
        ..world.settings.clone()
    };
    Engine::new(Arc::new(loaded.config), settings)
}

async fn query(world: &World, query: Query, main: &str, lists: &str) -> Queried {
    let (results, mut diagnostics) = (Rc::<Results>::default(), Diagnostics::new());
    let read_state = async || {
        world.cloud.calls.borrow_mut().push("read the state".into());
        Ok(world.state.clone())
    };
    let engine = engine(world, main, lists, results.clone());
    let file = (engine.query(query, world.options.clone(), read_state, &mut diagnostics)).await;
    let mut story = world.cloud.calls.take();
    story.extend(diagnostics.iter().map(|it| it.summary.clone()));
    Queried {
        story: story.join(", "),
        results: results.0.take(),
        file,
        diagnostics,
    }
}

async fn story(world: &World, main: &str, lists: &str) -> String {
    query(world, Query::default(), main, lists).await.story
}

fn list(label: &str, arguments: &str, config: &str) -> String {
    let body = format!("provider = toy; {arguments}; config {{; {config}; }}");
    toy_block("list", label, &body)
}

#[tokio::test(start_paused = true)]
async fn lists_run_at_once_unless_one_refers_to_another() {
    let world = World::new();
    let lists = list("a", "", r#"name = "a"; note = 2; ms = 50"#)
        + &list(
            "b",
            "count = 2",
            r#"name = "b${count.index}"; ms = 10 + count.index"#,
        )
        + &list(
            "c",
            "for_each = { for it in list.toy.a.data : it.display_name => it }",
            r#"name = "in ${each.value.identity.name}""#,
        )
        + &list(
            "d",
            "limit = length(list.toy.b[1].data) - 1",
            r#"name = "d"; ms = 100"#,
        );
    assert_eq!(
        story(&world, "", &lists).await,
        "list b0, list b1, list a, list in a0, list in a1, list d, \
         list block(s) [list.toy.d] returned 0 results."
    );
    assert_eq!(world.cloud.most_at_once.get(), 3);
}

#[tokio::test(start_paused = true)]
async fn it_reads_only_what_a_list_refers_to_and_writes_nothing() {
    let world = World::with(&(toy("kept", r#"name = "kept""#) + &toy("gone", ""))).await;
    let main = toy("moved", r#"name = "kept"; note = "changed""#)
        + "moved {\nfrom = toy.kept\nto = toy.moved\n}\n"
        + &toy("new", r#"name = "new""#)
        + &toy_block("data", "used", r#"name = "used""#)
        + &toy_block("data", "unused", r#"name = "unused""#)
        + &toy_block("ephemeral", "key", r#"name = "key""#);
    for (name, expected) in [
        ("data.toy.used.id", "read used, list found"),
        ("ephemeral.toy.key.name", "open key, list key, close key"),
        ("toy.moved.id", "read the state, list id"),
        ("toy.new.name", "read the state, list new"),
        ("toy.new.id", "read the state, Cannot run the list yet"),
    ] {
        let story = story(&world, &main, &list("a", "", &format!("name = {name}"))).await;
        assert_eq!(story.trim_end_matches(char::is_numeric), expected);
    }
    let unready = main + "provider \"toy\" {\nalias = \"b\"\nnote = toy.new.id\n}\n";
    let lists = toy_block("list", "a", "provider = toy.b");
    assert_eq!(
        story(&world, &unready, &lists).await,
        "read the state, Cannot run the list yet"
    );
}

#[tokio::test(start_paused = true)]
async fn only_a_limit_that_nobody_has_set_is_warned_of() {
    let world = World::new();
    for (arguments, there, found, expected) in [
        ("", 100, 100, "list a"),
        ("", 101, 100, "list a, The list is incomplete"),
        ("limit = 3", 101, 3, "list a"),
        ("limit = 500", 101, 101, "list a"),
    ] {
        let lists = list("a", arguments, &format!(r#"name = "a"; note = {there}"#));
        let queried = query(&world, Query::default(), "", &lists).await;
        assert_eq!((queried.results.len(), &*queried.story), (found, expected));
    }
}

#[tokio::test(start_paused = true)]
async fn a_mistake_shows_before_any_list_runs() {
    let world = World::new();
    for (arguments, config, expected) in [
        ("limit = -1", "", "Invalid \"limit\" argument"),
        ("limit = 1.5", "", "Invalid \"limit\" argument"),
        ("limit = \"all\"", "", "Invalid \"limit\" argument"),
        (
            "include_resource = 1",
            "",
            "Invalid \"include_resource\" argument",
        ),
        ("count = 0", "colour = 1", "Unsupported argument"),
        ("", "name = list.toy.a.date", "Unsupported attribute"),
        (
            "",
            "name = list.toy.a.data[0].state.colour",
            "Unsupported attribute",
        ),
        (
            "",
            "name = list.toy.c.data",
            "Reference to undeclared resource",
        ),
        ("", "name = toy.a.data", "Reference to undeclared resource"),
    ] {
        let lists = list("a", "", "") + &list("b", arguments, config);
        assert_eq!(
            story(&world, "", &lists).await,
            expected,
            "{arguments}{config}"
        );
    }
    assert_eq!(story(&world, "", "").await, "No resources to query");
}

#[tokio::test(start_paused = true)]
async fn each_result_gets_a_block_and_an_import_unless_a_list_fails() {
    let world = World::new();
    let lists = list("a", "", r#"name = "a""#)
        + &list("b", r#"for_each = toset(["y", "x"])"#, "name = each.key");
    let queried = query(&world, GENERATING, "", &lists).await;
    insta::assert_snapshot!(queried.file.unwrap());

    let lists = lists + &list("c", "", r#"fault = "refuse""#);
    let queried = query(&world, GENERATING, "", &lists).await;
    assert_eq!((queried.results.len(), queried.file), (3, None));
}

#[tokio::test(start_paused = true)]
async fn blocks_that_would_do_harm_or_not_plan_are_warned_of() {
    let main = toy("a_1", r#"name = "a0""#);
    let mut world = World::with(&main).await;
    let address = "toy.a_1".parse().unwrap();
    let provider = world.state.provider(&address).unwrap().clone();
    let mut object = (**world.state.current(&address).unwrap()).clone();
    object.identity = Some(JsonText::parse(r#"{"name": "a0"}"#).unwrap());
    world.state.set_object(&address, None, &provider, object);
    let lists = list("a", "", r#"name = "a"; note = 2"#)
        + &list("b", "", r#"name = "a"; note = 3"#)
        + "provider \"toy\" {}";
    let queried = query(&world, GENERATING, &main, &lists).await;
    let said = queried.diagnostics.iter();
    let said = said.map(|it| format!("{}\n{}\n", it.summary, it.detail));
    insta::assert_snapshot!(said.collect::<String>());
}

#[tokio::test(start_paused = true)]
async fn an_argument_is_left_out_only_if_it_is_refused_and_says_nothing() {
    let world = World::new();
    for (config, written, said) in [
        (r#"name = "easy"; ms = 0"#, "ms = 0", ""),
        (r#"name = "picky"; ms = 0"#, "ms = null", ""),
        (
            r#"name = "picky"; ms = 0; note = 1"#,
            r#"note = "1""#,
            "  - toy.a_0: No note.",
        ),
    ] {
        let queried = query(&world, GENERATING, "", &list("a", "", config)).await;
        let file = Vec::from_iter(queried.file.as_ref().unwrap().split_whitespace()).join(" ");
        assert!(file.contains(written), "{file}");
        assert_eq!(
            String::from_iter(queried.diagnostics.iter().map(|it| &*it.detail)),
            said
        );
    }
}

#[tokio::test(start_paused = true)]
async fn no_secret_is_told_or_written() {
    let world = World::new();
    let main = "variable \"v\" {\nsensitive = true\ndefault = \"swordfish\"\n}\n";
    let queried = query(&world, GENERATING, main, &list("a", "", "name = var.v")).await;
    let (result, file) = (&queried.results[0], queried.file.unwrap());
    assert_eq!(result.display_name, "The (secret value)0");
    assert!(result.identity.get("name").unwrap().is_sensitive());
    assert!(
        ["name", "arn"]
            .iter()
            .all(|it| result.object.get(it).unwrap().is_sensitive())
    );
    assert!(
        !file.contains("swordfish") && !file.contains("hunter2"),
        "{file}"
    );
    assert!(queried.story.ends_with("need mending"), "{}", queried.story);

    let lists = list("a", "include_resource = true", "")
        + &list(
            "b",
            "",
            r#"fault = "refuse"; name = list.toy.a.data[0].state.arn"#,
        );
    let queried = query(&world, Query::default(), "", &lists).await;
    assert_eq!(queried.diagnostics[0].detail, "Not (secret value).");
}

#[tokio::test(start_paused = true)]
async fn an_interrupt_does_not_wait_for_a_list() {
    let (world, lists) = (World::new(), list("a", "", "ms = 60000"));
    let interrupting = async {
        tokio::time::sleep(Duration::from_secs(1)).await;
        world.settings.interrupt.raise();
    };
    let (story, ()) = tokio::join!(story(&world, "", &lists), interrupting);
    assert_eq!(story, "Operation cancelled");
}
