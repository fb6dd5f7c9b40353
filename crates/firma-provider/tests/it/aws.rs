//! What only the oldest and the newest AWS provider show. Their endpoints are on loopback.

use std::collections::BTreeMap;

use firma_config::address::{Mode, ProviderConfig, ResourceInstance};
use firma_provider::{
    ApplyRequest, ImportKey, ImportRequest, ListRequest, Listed, LogTap, Operation, RawAttributes,
    RawIdentity, ReadRequest,
};
use firma_value::Value;

use crate::lab::Rig;
use crate::server::serve;
use crate::standalone::Standalone;
use crate::steps::{Resource, answer, config, configure, text, words};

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

pub(crate) fn aws_arguments(url: &str, more: &str) -> String {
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
    let (provider, tap) = (rig.start().await, LogTap::default());
    provider.tap_log(tap.clone());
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
    let watch = tap.log.watch();
    let applied = provider.apply(&resource.operation, request).await;
    assert!(applied.complaints.has_errors());
    let mut lines = watch.lines();
    lines.retain(|line| line.contains("Route Table ID"));
    assert!(
        matches!(&lines[..], [line] if line.ends_with("[INFO] Route Table ID: rtb-0abc")),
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
async fn a_provider_is_told_that_write_only_attributes_are_supported() {
    let rig = Rig::real("aws", "6.46.0");
    let provider = rig.start().await;
    let resource = Resource::new(&*provider, "aws_ssm_parameter").await;
    assert!(resource.block.attributes()["value_wo"].write_only);
    let arguments = r#"{"name": "a", "type": "String", "value_wo": "b", "value_wo_version": 1}"#;
    let complaints = resource.validate(arguments).await;
    assert!(complaints.is_empty(), "{complaints:?}");
}

#[tokio::test]
async fn an_old_identity_is_upgraded_by_the_provider() {
    let url = serve(|_, _| (403, String::new())).await;
    let rig = Rig::real("aws", "6.46.0");
    let provider = rig.start().await;
    configure(&*provider, &aws_arguments(&url, "")).await;
    let resource = Resource::new(&*provider, "aws_s3_bucket_logging").await;
    let json = r#"{"account_id": "1", "region": "us-east-1", "bucket": "b",
        "expected_bucket_owner": "2"}"#;
    let stored = RawAttributes::Json(r#"{"id": "b", "bucket": "b"}"#);
    let upgraded = answer(
        resource
            .upgrade(
                0,
                stored,
                Some(RawIdentity {
                    schema_version: 0,
                    json,
                }),
            )
            .await,
    );
    let identity = upgraded.identity.unwrap();
    assert_eq!(text(&identity, "bucket"), "b");
    assert_eq!(identity.get("expected_bucket_owner"), None);
}

/// Two pages of subnets. The second is refused to one who asks about `vpc-denied`.
fn subnets(_: &str, body: &str) -> (u16, String) {
    let page = |ids: &[&str], more: &str| {
        let item = |id| format!("<item><subnetId>{id}</subnetId><vpcId>vpc-1</vpcId></item>");
        let items: String = ids.iter().map(item).collect();
        (200, format!("<R><subnetSet>{items}</subnetSet>{more}</R>"))
    };
    if body.contains("vpc-empty") {
        page(&[], "")
    } else if !body.contains("NextToken=") {
        page(&["subnet-1", "subnet-2"], "<nextToken>2</nextToken>")
    } else if body.contains("vpc-denied") {
        let error = "<R><Errors><Error><Code>Denied</Code></Error></Errors></R>";
        (403, error.to_owned())
    } else {
        page(&["subnet-3"], "")
    }
}

#[tokio::test]
async fn a_listing_tells_whether_it_is_whole() {
    let url = serve(subnets).await;
    let rig = Rig::real("aws", "6.46.0");
    let provider = rig.start().await;
    configure(&*provider, &aws_arguments(&url, "")).await;
    let schema = provider.schema().await.unwrap();
    let list = async |type_name, vpc: &str, limit| {
        let arguments = format!(r#"{{"filter": [{{"name": "vpc-id", "values": ["{vpc}"]}}]}}"#);
        let config = &config(
            &schema.resource(Mode::List, "aws_subnet").unwrap().block,
            &arguments,
        );
        provider
            .list(ListRequest {
                type_name,
                config,
                limit,
                with_objects: false,
            })
            .await
    };

    let ids = |found: &[Listed]| {
        Vec::from_iter(found.iter().map(|it| text(&it.identity, "id").to_owned()))
    };
    let whole = answer(list("aws_subnet", "vpc-1", 3).await).whole();
    assert_eq!(ids(&whole.unwrap()), ["subnet-1", "subnet-2", "subnet-3"]);
    let empty = answer(list("aws_subnet", "vpc-empty", 3).await).whole();
    assert!(empty.unwrap().is_empty());
    let cut = answer(list("aws_subnet", "vpc-1", 2).await);
    assert_eq!(ids(&cut.found), ["subnet-1", "subnet-2"]);
    assert!(cut.whole().is_none());

    for (type_name, vpc, limit, reason) in [
        ("aws_subnet", "vpc-denied", 3, "Denied"),
        ("aws_default_vpc", "vpc-1", 3, "no such type"),
    ] {
        let reply = list(type_name, vpc, limit).await;
        assert!(reply.value.is_none());
        let said = words(&reply.complaints);
        assert!(said.contains(reason), "{said}");
    }
}

struct WithMeta(Standalone, Value);

impl Operation for WithMeta {
    fn address(&self) -> &ResourceInstance {
        self.0.address()
    }

    fn provider(&self) -> &ProviderConfig {
        self.0.provider()
    }

    fn provider_meta(&self) -> Option<&Value> {
        Some(&self.1)
    }
}

#[tokio::test]
async fn provider_meta_reaches_the_provider() {
    let url = serve(|head, _| {
        let code = if head.contains("module/1.0") {
            "WithAgent"
        } else {
            "WithoutAgent"
        };
        (
            403,
            format!("<R><Errors><Error><Code>{code}</Code></Error></Errors></R>"),
        )
    })
    .await;
    let rig = Rig::real("aws", "6.46.0");
    let provider = rig.start().await;
    configure(&*provider, &aws_arguments(&url, "")).await;
    let resource = Resource::new(&*provider, "aws_route_table").await;
    let table = answer(
        resource
            .upgrade(0, RawAttributes::Json(r#"{"id": "rtb-1"}"#), None)
            .await,
    );
    let request = ReadRequest {
        type_name: "aws_route_table",
        current: &table,
    };
    assert!(
        words(&provider.read(&resource.operation, request).await.complaints)
            .contains("WithoutAgent")
    );

    let schema = provider.schema().await.unwrap();
    let meta = config(
        &schema.provider_meta().unwrap().block,
        r#"{"user_agent": ["module/1.0"]}"#,
    );
    let operation = WithMeta(Standalone::of_type("aws_route_table"), meta);
    assert!(words(&provider.read(&operation, request).await.complaints).contains("WithAgent"));
}
