//! The built-in provider. The expected plans are those of Terraform 1.15.5.

use firma_config::address::{Mode, ProviderSource};
use firma_environment::Environment;
use firma_provider::{
    Builtin, Factory, PluginFactory, PluginSettings, RawAttributes, ValidateRequest,
};
use firma_value::{Path, Type, Value};

use crate::steps::{Resource, answer, text, words};

#[tokio::test]
async fn plans_follow_input_and_triggers() {
    let provider = Builtin::new();
    let data = Resource::new(&provider, "terraform_data").await;
    let prior = data
        .create(r#"{"input": "a", "triggers_replace": 1}"#)
        .await;
    let (unknown, null) = (Value::unknown, Value::null(Type::Dynamic));
    for (arguments, replaced, output) in [
        (
            r#"{"input": "a", "triggers_replace": 1}"#,
            false,
            Value::string("a"),
        ),
        (
            r#"{"input": true, "triggers_replace": 1}"#,
            false,
            unknown(Type::Bool),
        ),
        (r#"{"triggers_replace": 1}"#, false, unknown(Type::Dynamic)),
        (
            r#"{"input": "a", "triggers_replace": "1"}"#,
            true,
            unknown(Type::String),
        ),
        ("{}", true, null),
    ] {
        let config = data.config(arguments);
        let planned = data.plan(&prior, &config).await;
        let expected = Vec::from_iter(replaced.then(|| Path::attribute("triggers_replace")));
        assert_eq!(planned.requires_replace, expected, "{arguments}");
        assert_eq!(
            planned.object.value.get("output"),
            Some(&output),
            "{arguments}"
        );

        let result = data
            .apply(&prior, &planned.object, &config)
            .await
            .object
            .value;
        assert_eq!(result.get("output"), config.get("input"), "{arguments}");
        assert_eq!(
            text(&result, "id") != text(&prior.value, "id"),
            replaced,
            "{arguments}"
        );
    }
    let groups: Vec<usize> = text(&prior.value, "id").split('-').map(str::len).collect();
    assert_eq!(groups, [8, 4, 4, 4, 12]);
    assert!(
        data.change(&prior, &data.absent().value)
            .await
            .object
            .value
            .is_null()
    );
}

#[tokio::test]
async fn a_state_that_terraform_wrote_plans_no_change() {
    let provider = Builtin::new();
    let data = Resource::new(&provider, "terraform_data").await;
    let stored = r#"{"id": "fb5858c1-aa07-1954-6aa1-aa8e8d33da48", "triggers_replace": null,
        "input": {"value": "a", "type": "string"}, "output": {"value": "a", "type": "string"}}"#;
    let prior = answer(data.upgrade(0, RawAttributes::Json(stored), None).await);
    assert_eq!(
        data.plan(&prior, &data.config(r#"{"input": "a"}"#))
            .await
            .object,
        prior
    );
}

#[tokio::test]
async fn what_cannot_be_done_is_refused_by_name() {
    let factory = PluginFactory::new([], &PluginSettings::new(Environment::default()));
    let provider = factory.start(&ProviderSource::builtin()).await.unwrap();
    let data = Resource::new(&*provider, "terraform_data").await;
    insta::assert_snapshot!(words(&data.validate(r#"{"output": 1}"#).await));

    let config = Value::empty_object();
    let request = ValidateRequest {
        mode: Mode::Data,
        type_name: "terraform_remote_state",
        config: &config,
    };
    insta::assert_snapshot!(words(&provider.validate_resource(request).await));

    let missing = factory
        .start(&ProviderSource::implied("aws"))
        .await
        .err()
        .unwrap();
    insta::assert_snapshot!(missing);
}
