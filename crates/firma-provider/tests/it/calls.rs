//! Each call, on small real providers of both protocols.

use firma_config::address::Mode;
use firma_provider::{
    ImportKey, ImportRequest, RawAttributes, ReadDataRequest, ReadRequest, Verdict,
};
use firma_value::{Path, Value};

use crate::lab::Rig;
use crate::server::serve;
use crate::standalone::Standalone;
use crate::steps::{Resource, answer, config, configure, text, words};

#[tokio::test]
async fn an_object_lives_its_whole_life_over_protocol_5() {
    let rig = Rig::real("null", "3.3.0");
    let provider = rig.start().await;
    configure(&*provider, "{}").await;
    let resource = Resource::new(&*provider, "null_resource").await;
    let config = resource.config(r#"{"triggers": {"größe": "一"}}"#);

    let planned = resource.plan(&resource.absent(), &config).await;
    assert!(planned.object.value.get("id").unwrap().is_unknown());
    assert!(!planned.legacy);
    let created = resource
        .apply(&resource.absent(), &planned.object, &config)
        .await;
    assert_eq!(created.verdict, Verdict::Answered);
    assert!(created.object.value.is_wholly_known());
    assert_eq!(created.object.value.get("triggers"), config.get("triggers"));

    let request = ReadRequest {
        type_name: "null_resource",
        current: &created.object,
    };
    assert_eq!(
        answer(provider.read(&resource.operation, request).await),
        created.object
    );
    let changed = resource.config(r#"{"triggers": {"größe": "二"}}"#);
    assert_eq!(
        resource
            .plan(&created.object, &changed)
            .await
            .requires_replace,
        [Path::attribute("triggers")]
    );

    let destroyed = resource
        .change(&created.object, &resource.absent().value)
        .await;
    assert!(destroyed.object.value.is_null() && destroyed.complaints.is_empty());
    assert_eq!(rig.pids().len(), 1);
}

#[tokio::test]
async fn protocol_6_creates_and_passes_on_a_refusal() {
    let url = serve(|_, body| match body.contains("taken") {
        true => (409, "name is taken".to_owned()),
        false => (200, r#"{"id":"7"}"#.to_owned()),
    })
    .await;
    let rig = Rig::real("restapi", "3.0.0");
    let provider = rig.start().await;
    configure(
        &*provider,
        &format!(r#"{{"uri": "{url}", "write_returns_object": true}}"#),
    )
    .await;
    let resource = Resource::new(&*provider, "restapi_object").await;

    let arguments = r#"{"path": "/things", "data": "{}"}"#;
    assert!(resource.validate(arguments).await.is_empty());
    assert_eq!(text(&resource.create(arguments).await.value, "id"), "7");

    let taken = resource.config(r#"{"path": "/things", "data": "{\"name\": \"taken\"}"}"#);
    let refused = resource.change(&resource.absent(), &taken).await;
    assert_eq!(refused.verdict, Verdict::Answered);
    assert!(refused.object.value.is_null());
    assert!(words(&refused.complaints).contains("name is taken"));
    assert!(provider.stop().await.is_empty());
}

#[tokio::test]
async fn a_complaint_points_at_its_attribute() {
    let rig = Rig::real("random", "3.9.0");
    let provider = rig.start().await;
    let resource = Resource::new(&*provider, "random_string").await;
    let complaints = resource.validate(r#"{"length": 0}"#).await;
    assert_eq!(
        complaints.errors().next().unwrap().path,
        Some(Path::attribute("length"))
    );

    let deprecated = resource.validate(r#"{"length": 1, "number": true}"#).await;
    assert!(!deprecated.is_empty() && !deprecated.has_errors());
}

#[tokio::test]
async fn objects_are_imported_and_upgraded() {
    let rig = Rig::real("random", "3.9.0");
    let provider = rig.start().await;
    configure(&*provider, "{}").await;
    let request = ImportRequest {
        type_name: "random_string",
        key: ImportKey::Id("abc"),
    };
    let imported = answer(provider.import(request).await);
    assert_eq!(text(&imported[0].object.value, "result"), "abc");

    let resource = Resource::new(&*provider, "random_string").await;
    let stored =
        RawAttributes::Json(r#"{"id": "abc", "result": "abc", "length": 3, "number": false}"#);
    let upgraded = answer(resource.upgrade(1, stored, None).await);
    assert_eq!(upgraded.value.get("numeric"), Some(&Value::bool(false)));
    assert_eq!(upgraded.private, br#"{"a":"Yg=="}"#);
    insta::assert_snapshot!(words(&resource.upgrade(9, stored, None).await.complaints));
}

#[tokio::test]
async fn a_message_may_be_larger_than_grpc_usually_allows() {
    let rig = Rig::real("local", "2.9.0");
    let content = "x".repeat(5 << 20);
    std::fs::write(rig.folder.path().join("large"), &content).unwrap();
    let provider = rig.start().await;
    configure(&*provider, "{}").await;
    let schema = provider.schema().await.unwrap();
    let config = config(
        &schema.resource(Mode::Data, "local_file").unwrap().block,
        r#"{"filename": "large"}"#,
    );
    let request = ReadDataRequest {
        type_name: "local_file",
        config: &config,
    };
    let file = answer(
        provider
            .read_data(&Standalone::of_type("local_file"), request)
            .await,
    );
    assert!(text(&file, "content") == content);
}

#[tokio::test]
async fn a_create_that_a_stop_cuts_short_may_have_happened_and_no_other_is_sent() {
    let rig = Rig::real("time", "0.14.0");
    let provider = rig.start().await;
    configure(&*provider, "{}").await;
    let resource = Resource::new(&*provider, "time_sleep").await;
    let (absent, config) = (
        resource.absent(),
        resource.config(r#"{"create_duration": "10m"}"#),
    );
    let planned = resource.plan(&absent, &config).await.object;

    // A stop reaches only the calls that the provider has begun.
    let keep_stopping = async { while provider.stop().await.is_empty() {} };
    let applied = tokio::select! {
        biased;
        applied = resource.apply(&absent, &planned, &config) => applied,
        () = keep_stopping => panic!("the provider refused to stop"),
    };
    assert_eq!(applied.verdict, Verdict::Unanswered);
    assert!(words(&applied.complaints).contains("context canceled"));
    let later = resource.apply(&absent, &planned, &config).await;
    assert_eq!(later.verdict, Verdict::Unsent);
}
