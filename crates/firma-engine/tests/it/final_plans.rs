//! Plans that differ during apply, results that differ from plans, and plans that are invalid.

use firma_provider::Notice;
use firma_value::{Type, Value};

use crate::town::Town;

const REFUSED: &str = "Provider produced inconsistent final plan";

fn form(body: &str) -> String {
    format!(r#"resource "club_form" "f" {{;{body};}};"#)
}

fn tags(value: &str) -> Value {
    Value::map(Type::String, [("time", Value::string(value))])
}

/// Applies `config` with a provider that plans one attribute one way, and then the other.
async fn wavering(town: &mut Town, config: &str, name: &'static str, values: [Value; 2]) -> String {
    let [approved, now] = values;
    town.cloud.planned.replace(vec![(name, approved)]);
    let plan = town.plan(config).await;
    town.cloud.planned.replace(vec![(name, now)]);
    town.carry_out(&plan, config).await
}

#[tokio::test(start_paused = true)]
async fn harmless_differences_pass_only_with_convergence() {
    let cases = [
        ("note", [Value::string(""), Value::null(Type::String)]),
        ("all_tags", [tags("noon"), tags("one")]),
        ("region", [Value::null(Type::String), Value::string("west")]),
    ];
    for (name, values) in cases {
        let mut town = Town::new();
        assert_eq!(
            wavering(&mut town, &form(""), name, values.clone()).await,
            ""
        );
        let attributes = vec![name.into()];
        assert_eq!(
            town.cloud.notices.take(),
            [Notice::Tolerated { attributes }]
        );

        let mut town = Town {
            converges: false,
            ..Town::new()
        };
        assert_eq!(wavering(&mut town, &form(""), name, values).await, REFUSED);
    }
}

#[tokio::test(start_paused = true)]
async fn null_against_empty_passes_in_another_provider_only_if_it_comes_from_the_legacy_sdk() {
    let strict = || {
        let town = Town::new();
        town.cloud.plans_strictly.set(true);
        town
    };
    for (input, note, expected) in [
        ("club_form.f.note", "", ""),
        ("[club_form.f][0].note", "", ""),
        ("club_form.f.note", "other", REFUSED),
        (r#"club_form.f.note == null ? "a" : "b""#, "", REFUSED),
        (r#"club_form.f.note == null ? null : """#, "other", REFUSED),
        // It names something else that can change between a plan and its apply.
        ("[club_form.f.note, path.cwd][0]", "", REFUSED),
    ] {
        let mut town = strict();
        (town.cloud.results).replace(vec![("note", Value::string(note))]);
        let user = format!(r#"resource "club_form" "g" {{ note = {input} }}"#);
        assert_eq!(town.apply(&(form("") + &user)).await, expected, "{input}");
    }

    let values = [Value::null(Type::String), Value::string("")];
    let said = wavering(&mut strict(), &form(""), "note", values).await;
    assert!(said.starts_with("Provider produced"), "{said}");
}

#[tokio::test(start_paused = true)]
async fn a_changed_value_never_passes() {
    let cases = [
        ("", "note", [Value::string("a"), Value::null(Type::String)]),
        ("", "note", [Value::string(""), Value::string("a")]),
        ("", "region", [Value::string("east"), Value::string("west")]),
        ("all_tags = null", "all_tags", [tags("noon"), tags("one")]),
    ];
    for (body, name, values) in cases {
        assert_eq!(
            wavering(&mut Town::new(), &form(body), name, values).await,
            REFUSED,
            "{name}"
        );
    }
}

#[tokio::test(start_paused = true)]
async fn errors_show_the_difference_and_its_cause() {
    let mut said = Vec::new();

    let mut town = Town::new();
    let config = form("") + r#"provider "club" { note = timestamp() == "" ? "" : "west" }"#;
    let regions = ["east", "west"].map(Value::string);
    wavering(&mut town, &config, "region", regions).await;
    said.push(town.said());

    let mut town = Town::new();
    let long = |middle| Value::string(format!("{}{middle}{}", "a".repeat(5000), "z".repeat(5000)));
    wavering(
        &mut town,
        &form(r#"note = "n""#),
        "note",
        [long("one"), long("two")],
    )
    .await;
    said.push(town.said());

    let mut town = Town::new();
    let config = form(r#"note = sensitive("one")"#);
    wavering(
        &mut town,
        &config,
        "note",
        ["one", "two"].map(Value::string),
    )
    .await;
    said.push(town.said());

    let mut town = Town::with(&form(r#"name = "a""#)).await;
    let config = form(r#"name = "a";note = "n""#);
    wavering(&mut town, &config, "name", ["a", "b"].map(Value::string)).await;
    said.push(town.said());

    let mut town = Town::new();
    town.cloud
        .results
        .replace(vec![("note", Value::string("loud"))]);
    let user =
        r#"locals { note = club_form.f.note };resource "club_form" "g" { name = local.note }"#;
    town.apply(&(form(r#"note = "LOUD""#) + user)).await;
    said.push(town.said());

    town.cloud.legacy.set(false);
    town.apply(&form(r#"note = "Loud""#)).await;
    said.push(town.said());

    let mut town = Town::new();
    town.cloud.legacy.set(false);
    let plan = town.plan(&form("")).await;
    town.cloud
        .planned
        .replace(vec![("note", Value::string("default"))]);
    town.carry_out(&plan, &form("")).await;
    said.push(town.said());

    insta::assert_snapshot!(said.join("\n"));
}

#[tokio::test(start_paused = true)]
async fn a_cause_that_was_not_checked_is_not_named() {
    // The remote system changes what the provider computes from another argument.
    let mut town = Town::new();
    town.cloud.legacy.set(false);
    let quantity = |text| vec![("all_tags", tags(text))];
    town.cloud.planned.replace(quantity("1000m"));
    town.cloud.results.replace(quantity("2"));
    town.apply(&form(r#"note = "1000m""#)).await;
    let said = town.said();
    assert!(
        said.contains("inconsistent result") && !said.contains("Likely cause"),
        "{said}"
    );

    // Each has something near the value that can change, and did not change it.
    let other = r#"resource "club_form" "g" { name = "g" }"#;
    for (body, rest, name) in [
        (r#"note = fileexists("none") ? "y" : "n""#, "", "note"),
        ("note = club_form.g.name", other, "note"),
        ("", r#"provider "club" { note = timestamp() }"#, "region"),
    ] {
        let mut town = Town::new();
        let values = ["east", "west"].map(Value::string);
        wavering(&mut town, &(form(body) + rest), name, values).await;
        let said = town.said();
        assert!(
            said.contains(REFUSED) && !said.contains("Likely cause"),
            "{said}"
        );
    }
}
