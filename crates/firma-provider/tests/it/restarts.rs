//! A plugin that has died is started again.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use firma_provider::{ReadRequest, Verdict};

use crate::aws::aws_arguments;
use crate::lab::{Rig, send_signal};
use crate::server::serve;
use crate::steps::{Resource, configure, words};

#[tokio::test]
async fn a_read_that_is_cut_off_is_made_again_and_the_restart_is_told() {
    let rig = Rig::real("null", "3.3.0");
    let provider = rig.start().await;
    configure(&*provider, "{}").await;
    let resource = Resource::new(&*provider, "null_resource").await;
    let current = resource.create("{}").await;
    let request = ReadRequest {
        type_name: "null_resource",
        current: &current,
    };

    let kill = async { send_signal(rig.pids()[0], libc::SIGKILL) };
    let (reply, ()) = tokio::join!(biased; provider.read(&resource.operation, request), kill);
    assert_eq!(reply.value.unwrap().value, current.value);
    insta::assert_snapshot!(words(&reply.complaints));
    assert_eq!(rig.pids().len(), 2);
}

#[tokio::test]
async fn a_validation_that_has_passed_needs_no_process_until_the_next_configuration() {
    let rig = Rig::real("random", "3.9.0");
    let provider = rig.start().await;
    let resource = Resource::new(&*provider, "random_string").await;
    let takes_a_process = async |arguments| {
        let before = rig.pids();
        send_signal(*before.last().unwrap(), libc::SIGKILL);
        resource.validate(arguments).await;
        rig.pids().len() > before.len()
    };
    let (valid, invalid) = (r#"{"length": 8}"#, r#"{"length": -1}"#);
    assert!(!resource.validate(valid).await.has_errors());
    assert!(resource.validate(invalid).await.has_errors());
    assert!(takes_a_process(invalid).await);
    configure(&*provider, "{}").await;
    assert!(takes_a_process(valid).await);
    assert!(!takes_a_process(valid).await);
}

#[tokio::test]
async fn a_write_that_is_cut_off_is_not_sent_again_and_the_next_process_is_configured() {
    let creates = Arc::new(AtomicUsize::new(0));
    let counted = creates.clone();
    let url = serve(move |_, body| {
        counted.fetch_add(body.contains("CreateRouteTable").into(), Ordering::Relaxed);
        let denial = "<Response><Errors><Error><Code>Denied</Code></Error></Errors></Response>";
        (403, denial.to_owned())
    })
    .await;
    let rig = Rig::real("aws", "2.70.0");
    let provider = rig.start().await;
    let arguments = aws_arguments(&url, r#""skip_get_ec2_platforms": true,"#);
    configure(&*provider, &arguments).await;
    let resource = Resource::new(&*provider, "aws_route_table").await;
    let (absent, config) = (resource.absent(), resource.config(r#"{"vpc_id": "vpc-1"}"#));
    let planned = resource.plan(&absent, &config).await.object;

    let kill = async { send_signal(rig.pids()[0], libc::SIGKILL) };
    let (cut_off, ()) = tokio::join!(biased; resource.apply(&absent, &planned, &config), kill);
    assert_eq!(cut_off.verdict, Verdict::Unanswered);

    // Unless it was configured, this provider would panic, and would not know the endpoint.
    let next = resource.apply(&absent, &planned, &config).await;
    assert_eq!(next.verdict, Verdict::Answered);
    assert!(words(&next.complaints).contains("Denied"));
    assert_eq!(creates.load(Ordering::Relaxed), 1);
    assert_eq!(rig.pids().len(), 2);
}

#[tokio::test]
async fn a_plugin_that_keeps_dying_is_given_up() {
    // The legacy SDK panics when it is asked to write before it is configured.
    let rig = Rig::real("aws", "2.70.0");
    let provider = rig.start().await;
    let resource = Resource::new(&*provider, "aws_route_table").await;
    let (absent, config) = (resource.absent(), resource.config(r#"{"vpc_id": "vpc-1"}"#));
    let planned = resource.plan(&absent, &config).await.object;

    for _ in 0..5 {
        let crashed = resource.apply(&absent, &planned, &config).await;
        assert_eq!(crashed.verdict, Verdict::Unanswered);
    }
    let refused = resource.apply(&absent, &planned, &config).await;
    assert_eq!(refused.verdict, Verdict::Unsent);
    insta::assert_snapshot!(words(&refused.complaints));
    assert_eq!(rig.pids().len(), 5);
}
