//! How `init` gets into a bucket. `./test backends` has the servers that keep states.

use super::internet::{Internet, Reply, Seen};
use super::providers::assert_fails;
use crate::project::Project;

const STS: &str = "reg.test/";
const BUCKET: &str = "cdn.test/b";
const ROLE: &str = "role_arn = \"arn:aws:iam::1:role/state\"";

/// An empty bucket, and a project that keeps its state there with `more` arguments.
fn with_bucket(more: &str) -> (Internet, Project) {
    let internet = Internet::new();
    let keys = "<AssumeRoleResponse><AssumeRoleResult><Credentials><AccessKeyId>ASSUMED</AccessKeyId>\
        <SecretAccessKey>s</SecretAccessKey><SessionToken>t</SessionToken>\
        <Expiration>2099-01-01T00:00:00Z</Expiration></Credentials></AssumeRoleResult>\
        </AssumeRoleResponse>";
    internet.serve(STS, Reply::bytes(keys));
    for url in [BUCKET.to_owned(), format!("{BUCKET}/")] {
        internet.serve(&url, Reply::bytes("<ListBucketResult/>"));
    }
    for key in ["k", "k.journal", "k.journal.recent"] {
        internet.serve(&format!("{BUCKET}/{key}"), refusal(404, "NoSuchKey"));
    }
    let project = internet.project(&format!(
        r#"terraform {{
          backend "s3" {{
            bucket         = "b"
            key            = "k"
            region         = "eu-west-1"
            access_key     = "GIVEN"
            secret_key     = "s"
            use_path_style = true
            endpoints      = {{ s3 = "https://cdn.test", sts = "https://reg.test" }}
            {more}
          }}
        }}"#
    ));
    (internet, project)
}

fn refusal(status: u16, code: &str) -> Reply {
    let reply = Reply::bytes(format!("<Error><Code>{code}</Code></Error>"));
    Reply { status, ..reply }
}

#[test]
fn a_role_may_be_given_by_opentofus_flat_arguments() {
    let terms = r#"
        session_name                    = "ss"
        external_id                     = "ee"
        assume_role_duration_seconds    = 1000
        assume_role_policy              = "{}"
        assume_role_policy_arns         = ["p"]
        assume_role_tags                = { a = "b" }
        assume_role_transitive_tag_keys = ["a"]"#;
    let (internet, project) = with_bucket(&format!("{ROLE}{terms}"));
    project.succeed("init");
    let seen = internet.seen();
    let expected = "RoleSessionName=ss ExternalId=ee DurationSeconds=1000 Policy=%7B%7D \
        PolicyArns.member.1.arn=p Tags.member.1.Value=b TransitiveTagKeys.member.1=a";
    for term in expected.split(' ') {
        assert!(
            seen[0].body.split('&').any(|it| it == term),
            "{term} {seen:?}"
        );
    }
    assert!(
        seen[1]
            .authorization
            .as_ref()
            .unwrap()
            .contains("=ASSUMED/")
    );

    let (_internet, project) = with_bucket(&format!("{ROLE}\nassume_role = {{ {ROLE} }}"));
    assert_fails(
        &project,
        "init",
        "assume_role and role_arn exclude each other",
    );
}

#[test]
fn a_request_that_is_refused_for_its_time_is_signed_again_by_the_servers_clock() {
    let dated = |code| refusal(403, code).header("Date", "Sat, 01 Jun 2080 12:00:00 GMT");
    let is_corrected = |it: &Seen| it.authorization.as_ref().unwrap().contains("/20800601/");
    let state = format!("{BUCKET}/k");
    for (more, url) in [("", state.as_str()), (ROLE, STS)] {
        let (internet, project) = with_bucket(more);
        internet.serve_once(url, dated("RequestTimeTooSkewed"));
        project.succeed("init");
        let mut seen = internet.seen();
        // The journal is read beside the state, and so may be asked for before the refusal.
        seen.retain(|it| url == STS || !it.url.starts_with(&format!("{state}.")));
        let refused = seen.iter().position(|it| it.url == url).unwrap();
        assert_eq!(seen[refused + 1].url, url);
        assert!(seen[refused + 1..].iter().all(is_corrected), "{seen:?}");
    }

    let (internet, project) = with_bucket("");
    internet.serve(&state, dated("AccessDenied"));
    assert_fails(&project, "init", "AccessDenied");
    assert_eq!(
        internet.seen().iter().filter(|it| it.url == state).count(),
        2
    );
}
