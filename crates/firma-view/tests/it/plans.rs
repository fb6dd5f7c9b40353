use std::sync::Arc;

use firma_config::address::{ProviderConfig, ProviderSource, ResourceInstance};
use firma_engine::{Action, Change, OutputChange, Plan, PlanMode, Reason, Schemas};
use firma_provider::{Builtin, Provider};
use firma_state::{State, StoredObject};
use firma_value::{Marks, Type, Value};
use firma_view::{Style, plan};
use futures_util::FutureExt;

use crate::COLOR;

fn provider() -> ProviderConfig {
    ProviderConfig::root_default(ProviderSource::builtin())
}

fn schemas() -> Schemas {
    let schema = Builtin::new().schema().now_or_never().unwrap().unwrap();
    Schemas::from_iter([(ProviderSource::builtin(), schema)])
}

fn object(id: &str) -> Value {
    let nulls =
        ["input", "output", "triggers_replace"].map(|name| (name, Value::null(Type::Dynamic)));
    Value::object(nulls.into_iter().chain([("id", Value::string(id))]))
}

fn change(address: &str, action: Action, reason: Option<Reason>) -> Change {
    let null = Value::null(Type::Dynamic);
    let (before, after) = match action {
        Action::Create | Action::Read => (null, object("new")),
        Action::Delete => (object("old"), null),
        Action::NoOp => (object("old"), object("old")),
        _ => (object("old"), object("new")),
    };
    Change {
        address: address.parse().unwrap(),
        moved_from: None,
        deposed: None,
        provider: provider(),
        action,
        reason,
        before,
        after,
        requires_replace: Vec::new(),
        private: Vec::new(),
        importing: None,
        identities: Default::default(),
    }
}

pub(crate) fn plan_of(mode: PlanMode, changes: &[Change]) -> Plan {
    Plan {
        mode,
        changes: changes.to_vec(),
        ..Plan::default()
    }
}

fn show(changes: &[Change], style: Style) -> String {
    plan(&plan_of(PlanMode::Normal, changes), &schemas(), style)
}

#[test]
fn every_action_and_reason_has_its_header() {
    use {Action::*, Reason::*};
    let mut changes = Vec::from(
        [
            ("terraform_data.moved", NoOp, None),
            (
                "terraform_data.lost",
                Delete,
                Some(DeleteBecauseNoMoveTarget),
            ),
            ("terraform_data.deposed", Delete, None),
            ("terraform_data.same", NoOp, None),
            ("terraform_data.a", Create, None),
            ("terraform_data.b", Update, None),
            (
                "terraform_data.c",
                DeleteThenCreate,
                Some(ReplaceBecauseTainted),
            ),
            ("terraform_data.d", CreateThenDelete, Some(ReplaceByRequest)),
            (
                "terraform_data.e",
                DeleteThenCreate,
                Some(ReplaceByTriggers),
            ),
            (
                "terraform_data.f[0]",
                Delete,
                Some(DeleteBecauseNoResourceConfig),
            ),
            ("terraform_data.g[1]", Delete, Some(DeleteBecauseCountIndex)),
            (
                "terraform_data.h[\"k\"]",
                Delete,
                Some(DeleteBecauseEachKey),
            ),
            (
                "terraform_data.i",
                Delete,
                Some(DeleteBecauseWrongRepetition),
            ),
            (
                "module.m[0].terraform_data.j",
                Delete,
                Some(DeleteBecauseNoModule),
            ),
            ("data.no_schema.k", Read, Some(ReadBecauseConfigUnknown)),
            ("data.no_schema.gone", Delete, None),
        ]
        .map(|(address, action, reason)| change(address, action, reason)),
    );
    for moved in &mut changes[..2] {
        moved.moved_from = Some("terraform_data.former".parse().unwrap());
    }
    changes[2].deposed = Some("0123abcd".parse().unwrap());
    insta::assert_snapshot!(show(&changes, Style::PLAIN));
}

#[test]
fn the_tally_has_the_colour_codes_that_wrappers_match() {
    let text = show(&[change("terraform_data.a", Action::Create, None)], COLOR);
    assert!(text.ends_with("\n\x1b[1mPlan:\x1b[0m \x1b[0m1 to add, 0 to change, 0 to destroy.\n"));
}

#[test]
fn an_empty_plan_says_so() {
    let unchanged = [change("terraform_data.a", Action::NoOp, None)];
    let texts = [PlanMode::Normal, PlanMode::Destroy]
        .map(|mode| plan(&plan_of(mode, &unchanged), &schemas(), Style::PLAIN));
    insta::assert_snapshot!(texts.concat());
}

#[test]
fn outputs_may_change_alone() {
    let (null, text) = (Value::null(Type::Dynamic), Value::string("a"));
    let secret = text.clone().with_marks(Marks::SENSITIVE);
    let mut changed = plan_of(PlanMode::Normal, &[]);
    for (name, action, before, after) in [
        ("added", Action::Create, &null, &Value::dynamic()),
        ("hidden", Action::Update, &text, &secret),
        ("nulled", Action::Update, &text, &null),
        ("unchanged", Action::NoOp, &text, &text),
    ] {
        let (before, after) = (before.clone(), after.clone());
        changed.outputs.insert(
            name.into(),
            OutputChange {
                action,
                before,
                after,
            },
        );
    }
    insta::assert_snapshot!(plan(&changed, &schemas(), Style::PLAIN));
}

#[test]
fn a_state_is_listed_by_its_schemas() {
    let address: ResourceInstance = "terraform_data.a".parse().unwrap();
    let (schemas, secret) = (
        schemas(),
        Value::string("SECRET").with_marks(Marks::SENSITIVE),
    );
    let schema = schemas.get(&provider().source, &address.resource).unwrap();
    let stored = StoredObject::encode(
        &object("i").with_attribute("input", secret).unwrap(),
        schema,
    );
    let tainted = StoredObject {
        tainted: true,
        ..stored.unwrap()
    };
    let mut state = State::default();
    state.set_current(&address, &provider(), Arc::new(tainted));
    insta::assert_snapshot!(firma_view::state(&state, &schemas, Style::PLAIN).unwrap());
    insta::assert_snapshot!(
        firma_view::state(&state, &Schemas::from_iter([]), Style::PLAIN).unwrap_err()
    );
}

#[test]
fn a_module_is_listed_before_its_next_sibling() {
    let (schemas, mut state) = (schemas(), State::default());
    let addresses = ["", "module.a.", "module.a.module.c.", "module.b."]
        .map(|module| format!("{module}terraform_data.x"));
    for text in &addresses {
        let address: ResourceInstance = text.parse().unwrap();
        let schema = schemas.get(&provider().source, &address.resource).unwrap();
        let stored = StoredObject::encode(&object("i"), schema).unwrap();
        state.set_current(&address, &provider(), Arc::new(stored));
    }
    let listing = firma_view::state(&state, &schemas, Style::PLAIN).unwrap();
    let headers = listing
        .lines()
        .filter_map(|line| line.strip_prefix("# ")?.strip_suffix(':'));
    assert_eq!(headers.collect::<Vec<_>>(), addresses);
}
