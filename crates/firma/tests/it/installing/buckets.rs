use serde_json::json;

use super::internet::{Internet, Reply};
use super::modules::{call, package, value};
use super::providers::assert_fails;
use super::publishing::module;

const S3: &str = "s3.eu-west-1.amazonaws.com/bucket";
const GOOGLE: &str = "storage.googleapis.com/storage/v1/b/bucket/o";

fn listing(keys: &[&str], more: &str) -> Reply {
    let keys = keys
        .iter()
        .map(|key| format!("<Contents><Key>{key}</Key></Contents>"));
    let keys: String = keys.collect();
    Reply::bytes(format!("<ListBucketResult>{keys}{more}</ListBucketResult>"))
}

#[test]
fn s3_gives_an_archive_or_the_objects_below_a_prefix() {
    let internet = Internet::new();
    internet.serve(&format!("{S3}/a%20b.zip?versionId=7"), package("archive"));
    let list = format!("{S3}/?list-type=2&prefix=net%2F");
    let more = "<NextContinuationToken>t+</NextContinuationToken>";
    internet.serve(&list, listing(&["net/", "net/d/file"], more));
    internet.serve(
        &format!("{list}&continuation-token=t%2B"),
        listing(&["net/main.tf"], ""),
    );
    internet.serve(&format!("{S3}/net/main.tf"), Reply::bytes(module("prefix")));
    internet.serve(&format!("{S3}/net/d/file"), Reply::bytes(""));
    internet.serve("reg.test/bucket/a.zip", package("imitation"));
    let keys = "region=moon&aws_access_key_id=GIVEN&aws_access_key_secret=s3cret";
    let main = [
        call(
            "a",
            "bucket.s3-eu-west-1.amazonaws.com/a%20b.zip?version=7",
            "",
        ),
        call("b", &format!("s3::https://{S3}/net"), ""),
        call(
            "c",
            &format!("s3::https://reg.test/bucket/a.zip?{keys}"),
            "",
        ),
    ];
    let mut project = internet.project(&main.concat());
    project.set("AWS_ACCESS_KEY_ID", "AMBIENT");
    project.set("AWS_SECRET_ACCESS_KEY", "s3cret");
    assert!(!project.succeed("get").contains("s3cret"));
    for request in internet.seen() {
        let (key, region) = match request.url.starts_with(S3) {
            true => ("=AMBIENT/", "/eu-west-1/s3/"),
            false => ("=GIVEN/", "/moon/s3/"),
        };
        let signature = request.authorization.unwrap();
        assert!(
            signature.contains(key) && signature.contains(region),
            "{signature}"
        );
    }
    assert_eq!(value(&project, "a"), "archive .terraform/modules/a");
    assert_eq!(value(&project, "b"), "prefix .terraform/modules/b");
    assert_eq!(value(&project, "c"), "imitation .terraform/modules/c");
    assert!(project.path(".terraform/modules/b/d/file").exists());

    let denied = Reply {
        status: 403,
        ..Reply::bytes("<Error><Code>AccessDenied</Code></Error>")
    };
    for (reply, reason) in [
        (listing(&["net/../../x"], ""), "could lead outside"),
        (listing(&["net//x"], ""), "could lead outside"),
        (listing(&[], ""), "no object's name starts with \"net/\""),
        (denied, "403 Forbidden: AccessDenied"),
    ] {
        internet.serve(&list, reply);
        assert_fails(&project, "get -update", reason);
    }
}

#[test]
fn cloud_storage_does_too_and_its_token_goes_only_to_google() {
    let internet = Internet::new();
    internet.serve(
        &format!("{GOOGLE}/m%2Fa.zip?alt=media&generation=7"),
        package("archive"),
    );
    let list = format!("{GOOGLE}?prefix=net%2F");
    internet.serve(&list, Reply::json(&json!({"nextPageToken": "t"})));
    let page = json!({"items": [{"name": "net/main.tf"}]});
    internet.serve(&format!("{list}&pageToken=t"), Reply::json(&page));
    internet.serve(
        &format!("{GOOGLE}/net%2Fmain.tf?alt=media"),
        Reply::bytes(module("prefix")),
    );
    let bucket = "www.googleapis.com/storage/v1/bucket";
    let archive = call("a", &format!("gcs::https://{bucket}/m/a.zip#7"), "");
    let mut project = internet.project(&(archive + &call("b", &format!("{bucket}/net/"), "")));
    project.set("GOOGLE_OAUTH_ACCESS_TOKEN", "t0ken");
    project.succeed("get");
    let tokens: Vec<_> = internet
        .seen()
        .into_iter()
        .flat_map(|it| it.authorization)
        .collect();
    assert_eq!(tokens, ["Bearer t0ken"; 4]);
    assert_eq!(value(&project, "a"), "archive .terraform/modules/a");
    assert_eq!(value(&project, "b"), "prefix .terraform/modules/b");

    project.write(
        "main.tf",
        &call("a", "gcs::https://cdn.test/storage/v1/bucket/a.zip", ""),
    );
    assert_fails(&project, "get", "such a source has the form");
    assert_eq!(internet.count(""), 0);
}
