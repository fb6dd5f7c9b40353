//! Each call, on real providers of both protocols and all three SDKs.

use std::collections::BTreeMap;
use std::sync::Arc;

use firma_config::address::Mode;
use firma_provider::{
    ApplyRequest, ImportKey, ImportRequest, RawAttributes, RawIdentity, ReadDataRequest,
    ReadRequest, Standalone, Verdict,
};
use firma_value::{Path, Value};

use crate::lab::Rig;
use crate::server::serve;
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
async fn the_legacy_sdk_reads_flatmaps_and_is_spared_what_would_crash_it() {
    let rig = Rig::real("aws", "2.70.0");
    let provider = rig.start().await;
    let resource = Resource::new(&*provider, "aws_vpc").await;
    let pairs = [
        ("id", "vpc-1"),
        ("cidr_block", "10.0.0.0/16"),
        ("tags.%", "1"),
        ("tags.Name", "a"),
    ];
    let flatmap = BTreeMap::from(pairs.map(|(key, value)| (key.to_owned(), value.to_owned())));
    let vpc = answer(
        resource
            .upgrade(1, RawAttributes::Flatmap(&flatmap), None)
            .await,
    );
    assert_eq!(text(vpc.value.get("tags").unwrap(), "Name"), "a");

    let destroy = resource.plan(&vpc, &resource.absent().value).await;
    assert!(destroy.object.value.is_null());
    assert_eq!(destroy.object.private, vpc.private);

    let planned = resource
        .plan(
            &resource.absent(),
            &resource.config(r#"{"cidr_block": "10.0.0.0/16"}"#),
        )
        .await;
    assert!(planned.legacy);
    let request = ReadRequest {
        type_name: "aws_vpc",
        current: &planned.object,
    };
    insta::assert_snapshot!(words(
        &provider.read(&resource.operation, request).await.complaints
    ));
}

fn aws_arguments(url: &str, more: &str) -> String {
    format!(
        r#"{{"region": "us-east-1", "access_key": "test", "secret_key": "test", "max_retries": 1,
            "skip_credentials_validation": true, "skip_metadata_api_check": true,
            "skip_requesting_account_id": true, {more}
            "endpoints": [{{"ec2": "{url}", "iam": "{url}", "sts": "{url}"}}]}}"#
    )
}

#[tokio::test]
async fn the_log_of_a_create_names_the_route_table() {
    let url = serve(|_, body| match body.contains("Action=CreateRouteTable") {
        true => (
            200,
            "<R><routeTable><routeTableId>rtb-0abc</routeTableId></routeTable></R>".to_owned(),
        ),
        false => (
            403,
            "<R><Errors><Error><Code>Denied</Code></Error></Errors></R>".to_owned(),
        ),
    })
    .await;
    let rig = Rig::real("aws", "2.70.0");
    let provider = rig.start().await;
    configure(
        &*provider,
        &aws_arguments(&url, r#""skip_get_ec2_platforms": true,"#),
    )
    .await;
    let resource = Resource::new(&*provider, "aws_route_table").await;
    let config = resource.config(r#"{"vpc_id": "vpc-1"}"#);
    let planned = resource.plan(&resource.absent(), &config).await.object;

    let request = ApplyRequest {
        type_name: "aws_route_table",
        prior: &resource.absent(),
        planned: &planned,
        config: &config,
    };
    let filter = Arc::new(|line: &str| line.contains("Route Table ID"));
    let (applied, log) = provider
        .apply_with_log(&resource.operation, request, filter)
        .await;
    assert!(applied.complaints.has_errors());
    let lines: Vec<&str> = log.iter().collect();
    assert!(
        matches!(lines[..], [line] if line.ends_with("[INFO] Route Table ID: rtb-0abc")),
        "{lines:?}"
    );
}

#[tokio::test]
async fn identities_travel_in_both_directions() {
    let url = serve(|_, _| (403, String::new())).await;
    let rig = Rig::real("aws", "6.46.0");
    let provider = rig.start().await;
    configure(&*provider, &aws_arguments(&url, "")).await;
    let resource = Resource::new(&*provider, "aws_route_table").await;
    let stored =
        RawAttributes::Json(r#"{"id": "rtb-1", "vpc_id": "vpc-1", "region": "us-east-1"}"#);
    let identity = |schema_version| {
        let json = r#"{"id": "rtb-1", "region": "us-east-1", "account_id": null}"#;
        Some(RawIdentity {
            schema_version,
            json,
        })
    };
    let table = answer(resource.upgrade(0, stored, identity(0)).await);
    let key = table.identity.as_ref().unwrap();
    assert_eq!(text(key, "id"), "rtb-1");
    assert!(
        resource
            .upgrade(0, stored, identity(1))
            .await
            .complaints
            .has_errors()
    );

    let planned = resource
        .plan(&table, &resource.config(r#"{"vpc_id": "vpc-1"}"#))
        .await;
    assert_eq!(planned.object.identity, table.identity);
    let request = ImportRequest {
        type_name: "aws_route_table",
        key: ImportKey::Identity(key),
    };
    let imported = answer(provider.import(request).await);
    assert_eq!(text(&imported[0].object.value, "id"), "rtb-1");
    assert_eq!(
        text(imported[0].object.identity.as_ref().unwrap(), "id"),
        "rtb-1"
    );
}

#[tokio::test]
async fn a_provider_is_told_that_write_only_attributes_are_not_supported() {
    let rig = Rig::real("aws", "6.46.0");
    let provider = rig.start().await;
    let resource = Resource::new(&*provider, "aws_ssm_parameter").await;
    assert!(resource.block.attributes()["value_wo"].write_only);
    let arguments = r#"{"name": "a", "type": "String", "value_wo": "b", "value_wo_version": 1}"#;
    assert!(
        words(&resource.validate(arguments).await).starts_with("Write-only Attribute Not Allowed")
    );
}
