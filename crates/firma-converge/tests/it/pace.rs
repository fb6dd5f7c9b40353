//! What spares a cloud's rate limits: hearing of throttled requests, and sharing pure reads.

use firma_config::address::ProviderSource;
use firma_converge::recipe::{RecipeFile, Recipes};
use firma_provider::ReadDataRequest;
use firma_value::schema::Attribute;
use firma_value::{Type, Value};

use crate::cloud::*;
use crate::run::*;

#[test]
fn only_a_refusal_by_aws_counts_as_throttling() {
    let (recipes, aws) = (Recipes::built_in().unwrap(), ProviderSource::implied("aws"));
    assert!(
        recipes
            .pace(&aws, Some(&"4.67.0".parse().unwrap()))
            .is_none()
    );
    assert!(
        recipes
            .pace(&ProviderSource::implied("postgresql"), None)
            .is_none()
    );
    let pattern = recipes
        .pace(&aws, None)
        .unwrap()
        .throttled
        .as_ref()
        .unwrap();
    for (body, status, is_throttled) in [
        ("ThrottlingException", 400, true),
        ("<Code>RequestLimitExceeded</Code>", 503, true),
        ("", 429, true),
        ("<ThrottlingBurstLimit>5</ThrottlingBurstLimit>", 200, false),
        ("<Code>VpcLimitExceeded</Code>", 400, false),
    ] {
        let line = format!(r#"{{"http.response.body":"{body}","http.status_code":{status}}}"#);
        assert_eq!(pattern.is_match(&line), is_throttled, "{line}");
    }
}

#[test]
fn a_pace_needs_a_call_and_holds_for_all_types() {
    for (keys, complaint) in [
        ("calls = 0", "nonzero"),
        ("calls = 5\ntypes = ['a']", "one pace"),
    ] {
        let text = format!("format = 1\nproviders = ['*']\n[[pace]]\n{keys}");
        let error = RecipeFile::parse("mine.toml", &text)
            .unwrap_err()
            .to_string();
        assert!(error.contains(complaint), "{error}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_pure_data_source_is_read_once_for_each_question_and_configuration() {
    let pure = format!("[habits]\npure_data_sources = ['{TYPE}']");
    for (recipes, expected) in [("", 6), (&*pure, 5)] {
        let script = Script {
            data_source: Some(("name", Attribute::required(Type::String))),
            ..Script::default()
        };
        let world = World::with_recipes(script, recipes);
        for name in ["a", "b"] {
            world
                .cloud
                .write(name, Some(set(&config(name), "id", name.into())));
        }
        let provider = world.start().await.provider;
        world.cloud.calls.borrow_mut().clear();
        let finds = async |name: &str| {
            let config = &Value::object([("name", name.into()), ("id", Value::null(Type::String))]);
            let request = ReadDataRequest {
                type_name: TYPE,
                config,
            };
            provider
                .read_data(&instance("r"), request)
                .await
                .value
                .is_some()
        };
        for name in ["a", "a", "b", "missing", "missing"] {
            assert_eq!(finds(name).await, name != "missing");
        }
        let before = world.cloud.calls.take().len();
        provider.configure(&Value::empty_object()).await;
        world.cloud.calls.borrow_mut().clear();
        assert!(finds("a").await);
        assert_eq!(before + world.cloud.calls.take().len(), expected);
    }
}
