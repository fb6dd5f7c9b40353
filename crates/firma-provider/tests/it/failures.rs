//! Plugins that do not start, and plugins that die.

use std::time::Duration;

use firma_provider::{Object, Verdict};

use crate::lab::{Rig, process_state, send_signal};
use crate::steps::{Resource, configure, words};

/// Why the plugin did not start. None of its processes may remain.
async fn start_error(rig: &Rig) -> String {
    let diagnostics = rig.start().await.schema().await.err().unwrap();
    assert!(
        rig.pids()
            .into_iter()
            .all(|pid| process_state(pid).is_none())
    );
    let (what, why) = diagnostics[0].detail.split_once("\n\n").unwrap();
    assert_eq!(diagnostics[0].summary, "Failed to start provider");
    assert_eq!(
        what,
        format!(
            "Provider registry.terraform.io/hashicorp/odd did not start from {}.",
            rig.plugin().display()
        )
    );
    why.to_owned()
}

#[tokio::test]
async fn a_bad_handshake_is_explained() {
    let mut report = String::new();
    for script in [
        "echo 'usage: odd [options]'; exec sleep 600",
        "echo '1|4|unix|/nowhere|netrpc'; exec sleep 600",
        "echo '1|5|tcp|127.0.0.1:1|grpc'; exec sleep 600",
        "echo '1|6|unix|/nowhere|grpc|MIIC'; exec sleep 600",
        "echo '1|5|unix|/nowhere|grpc|'; exec sleep 600",
        "echo '[DEBUG] token=hunter2' >&2; echo 'libodd.so: not found' >&2; exit 127",
        "exec yes odd",
    ] {
        report += &format!(
            "$ {script}\n{}\n\n",
            start_error(&Rig::script("odd", script)).await
        );
    }
    insta::assert_snapshot!(report);
}

#[tokio::test]
async fn a_silent_plugin_is_given_up() {
    let mut rig = Rig::script("odd", "exec sleep 600");
    rig.settings.handshake_limit = Duration::from_millis(200);
    assert_eq!(
        start_error(&rig).await,
        "It gave no handshake within 200ms."
    );
}

#[tokio::test]
async fn a_file_for_another_machine_is_named_as_such() {
    let rig = Rig::script("odd", "");
    let arm = [b"\x7fELF".as_slice(), &[0; 14], &[40, 0]].concat();
    for (content, expected) in [
        (arm.as_slice(), "It was built for "),
        (
            b"MZ\x90\x00",
            "It was built for Windows, and this machine runs ",
        ),
        (b"<html>", "The file is not a program."),
        (b"", "The file is not a program."),
    ] {
        rig.install(content);
        let error = start_error(&rig).await;
        assert!(error.starts_with(expected), "{error}");
    }
}

#[tokio::test]
async fn a_panic_is_shown_and_leaves_the_write_unanswered() {
    // The legacy SDK panics when it is asked to write before it is configured.
    let rig = Rig::real("aws", "2.70.0");
    let provider = rig.start().await;
    let resource = Resource::new(&*provider, "aws_route_table").await;
    let config = resource.config(r#"{"vpc_id": "vpc-1"}"#);
    let planned = resource.plan(&resource.absent(), &config).await.object;

    let crashed = resource.apply(&resource.absent(), &planned, &config).await;
    assert_eq!(crashed.verdict, Verdict::Unanswered);
    let message = words(&crashed.complaints);
    assert!(
        message.contains("aws.resourceAwsRouteTableCreate\n"),
        "{message}"
    );
    assert!(
        message.contains("/resource_aws_route_table.go:"),
        "{message}"
    );
    assert!(
        !message.contains("[DEBUG]") && message.lines().count() < 25,
        "{message}"
    );
    assert_eq!(rig.pids().len(), 1);
}

#[tokio::test]
async fn an_unanswered_destroy_keeps_the_prior_object() {
    let rig = Rig::real("time", "0.14.0");
    let provider = rig.start().await;
    configure(&*provider, "{}").await;
    let resource = Resource::new(&*provider, "time_sleep").await;
    let prior = resource.create(r#"{"destroy_duration": "10m"}"#).await;
    let absent: Object = resource.absent();

    let kill = async { send_signal(rig.pids()[0], libc::SIGKILL) };
    let (applied, ()) = tokio::join!(biased; resource.apply(&prior, &absent, &absent.value), kill);
    assert_eq!(applied.verdict, Verdict::Unanswered);
    assert_eq!(applied.object, prior);
    insta::assert_snapshot!(words(&applied.complaints));
}
