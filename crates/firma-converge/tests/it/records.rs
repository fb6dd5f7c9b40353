//! Errors that are judged by the calls behind them, in logs that have the forms of real providers'.

use std::time::Duration;

use firma_provider::{Applied, Cause, Verdict};
use serde_json::json;

use crate::cloud::*;
use crate::next_run::{TEMPLATE, crash};
use crate::run::*;

pub(crate) const AWS: &str = include_str!("../../../../recipes/aws.toml");
pub(crate) const AZURE: &str = include_str!("../../../../recipes/azurerm.toml");
pub(crate) const GOOGLE: &str = include_str!("../../../../recipes/google.toml");

/// A cloud whose ids are names, under the entries of a built-in file.
pub(crate) fn world(file: &str, writes: impl IntoIterator<Item = (Answer, Vec<String>)>) -> World {
    let (answers, traces) = writes.into_iter().unzip();
    let script = Script {
        answers,
        traces,
        named_ids: true,
        ..Script::default()
    };
    let entries = &file[file.find("[[").unwrap()..];
    World::with_recipes(script, &format!("{TEMPLATE}\n{entries}"))
}

async fn create(world: &World) -> (Applied, Instance) {
    let web = instance("web");
    (world.start().await.create(&web).await, web)
}

/// The lines of one call: each operation with its status, or 0 for no answer, and then its error.
pub(crate) fn aws(call: &str, exchanges: &[(&str, u16)], error: &str) -> Vec<String> {
    let line = |message: &str, mut fields: serde_json::Value| {
        fields["@message"] = message.into();
        fields["tf_req_id"] = call.into();
        fields["tf_resource_type"] = TYPE.into();
        fields["tf_rpc"] = "ApplyResourceChange".into();
        fields.to_string()
    };
    let mut lines = Vec::new();
    for (operation, status) in exchanges {
        let method = format!("Boxes/{operation}");
        let request = json!({"rpc.method": method, "http.request.body": "Name=web"});
        lines.push(line("HTTP Request Sent", request));
        let response = json!({"rpc.method": method, "http.status_code": status});
        lines.extend((*status != 0).then(|| line("HTTP Response Received", response)));
    }
    let diagnostic = json!({"diagnostic_summary": error, "diagnostic_detail": ""});
    lines.extend(
        (!error.is_empty()).then(|| line("Response contains error diagnostic", diagnostic)),
    );
    lines
}

pub(crate) fn lines(entries: &[String]) -> Vec<String> {
    entries
        .iter()
        .flat_map(|it| it.lines())
        .map(String::from)
        .collect()
}

pub(crate) fn azure(method: &str, path: &str, status: u16) -> String {
    format!(
        "[DEBUG] AzureRM Request: \n{method} {path}?api-version=1 HTTP/1.1\nHost: a\n\n\n\
         [DEBUG] AzureRM Response for https://a{path}?api-version=1: \nHTTP/1.1 {status} X\n\n{{}}"
    )
}

pub(crate) fn google(kind: &str, first_line: &str, body: &str) -> String {
    let upper = kind.to_uppercase();
    format!(
        "2027/01/01 05:34:17 [DEBUG] Google API {kind} Details:\n---[ {upper} ]------\n\
         {first_line}\nContent-Type: application/json\n\n{body}\n--------"
    )
}

#[tokio::test(start_paused = true)]
async fn a_read_that_missed_after_an_accepted_write_is_overruled_in_any_words() {
    let error = "Box: GoneException: there is no such thing here";
    let calls = [("CreateBox", 200), ("DropDefault", 400), ("GetBox", 404)];
    let trace = [
        aws("other", &[("CreateBox", 403)], "denied"),
        aws("own", &calls, error),
    ];
    let (applied, _) = create(&world(AWS, [(Answer::Failed(error), trace.concat())])).await;
    assert_eq!(repaired(&applied), "web");
    let told = messages(&applied.complaints);
    assert!(told.contains("accepted CreateBox, and the provider's last call, GetBox, missed"));
}

#[tokio::test(start_paused = true)]
async fn the_words_of_a_missed_read_do_not_hide_what_the_calls_show() {
    let error = "reading Box (web): couldn't find resource";
    for calls in [
        &[("CreateBox", 200), ("PutPolicy", 403)][..],
        &[("CreateBox", 200), ("PutPolicy", 0), ("GetBox", 404)],
        &[("CreateBox", 200), ("GetBox", 500)],
        &[("GetBox", 404)],
    ] {
        // Another call of the same type has had what this one lacks.
        let other = aws("other", &[("CreateBox", 200), ("GetBox", 404)], "");
        let trace = [aws("own", calls, error), other].concat();
        let (applied, web) = create(&world(AWS, [(Answer::Failed(error), trace)])).await;
        let errors = messages(&applied.complaints);
        assert!(
            errors.starts_with(error) && applied.complaints.has_errors(),
            "{calls:?}"
        );
        assert!(
            web.never_waited() || errors.contains("half made"),
            "{calls:?}"
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_refused_step_is_made_good_only_by_the_same_operation() {
    let error = "NoSuchBox: The box 'web' does not exist";
    for (operation, verdict) in [("Resize", Verdict::Repaired), ("Tag", Verdict::Answered)] {
        let first = aws("1", &[("CreateBox", 200), ("Resize", 404)], error);
        let world = world(
            AWS,
            [
                (Answer::HalfMade(error), first),
                (Answer::Refused(error), aws("2", &[("Resize", 404)], error)),
                (Answer::Truthful, aws("3", &[(operation, 200)], "")),
            ],
        );
        let (applied, _) = create(&world).await;
        assert_eq!(
            applied.verdict,
            verdict,
            "{}",
            messages(&applied.complaints)
        );
        assert_eq!(
            applied.complaints.has_errors(),
            verdict == Verdict::Answered
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_create_that_the_sdk_sent_twice_is_unanswered_though_it_ends_in_a_refusal() {
    let (taken, throttled) = (
        "creating Box: AlreadyExists",
        "creating Box: RequestLimitExceeded",
    );
    for (first, second, error) in [(0, 409, taken), (502, 409, taken), (0, 503, throttled)] {
        let trace = aws("own", &[("CreateBox", first), ("CreateBox", second)], error);
        let (applied, web) = create(&world(AWS, [(Answer::CutOff(error), trace)])).await;
        assert_eq!(
            (repaired(&applied), web.told().0),
            ("web", Cause::Unanswered)
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_create_that_sent_nothing_or_was_throttled_is_no_doubt() {
    for (call, error) in [
        (
            ("GetImage", 500),
            "reading Image: StatusCode: 500, InternalError",
        ),
        (
            ("CreateBox", 503),
            "creating Box: StatusCode: 503, RequestLimitExceeded",
        ),
    ] {
        let world = world(AWS, [(Answer::Refused(error), aws("own", &[call], error))]);
        let (applied, web) = create(&world).await;
        assert_eq!(messages(&applied.complaints), error);
        assert!(web.never_waited());
    }
}

#[tokio::test(start_paused = true)]
async fn an_accepted_create_that_the_provider_abandons_is_not_forgotten() {
    let error = "reading Box: AccessDenied";
    let trace = aws("own", &[("CreateBox", 200), ("GetBox", 403)], error);
    let seen = world(AWS, [(Answer::CutOff(error), trace.clone())]);
    let (applied, _) = create(&seen).await;
    assert_eq!(
        (
            text(&applied.object.value, "id"),
            messages(&applied.complaints)
        ),
        ("web", error.into())
    );

    let late = world(AWS, [(Answer::CutOff(error), trace)]);
    late.cloud.script().lag = 5;
    in_doubt(&create(&late).await.0);
}

#[tokio::test(start_paused = true)]
async fn lines_with_no_call_are_tied_by_the_name_unless_another_object_has_it() {
    let error = "Box: unexpected status 404 with error: ResourceNotFound";
    let own = [
        azure("PUT", "/boxes/web", 201),
        azure("PUT", "/boxes/db", 400),
        azure("GET", "/boxes/web", 404),
    ];
    let (applied, _) = create(&world(AZURE, [(Answer::CutOff(error), lines(&own))])).await;
    assert_eq!(repaired(&applied), "web");

    let mixed = [
        azure("PUT", "/boxes/web", 404),
        azure("PUT", "/disks/web", 201),
        azure("GET", "/disks/web", 404),
    ];
    let (applied, web) = create(&world(AZURE, [(Answer::Refused(error), lines(&mixed))])).await;
    assert!(applied.complaints.has_errors() && web.never_waited());
}

#[tokio::test(start_paused = true)]
async fn an_answer_that_may_be_to_another_request_proves_nothing() {
    let error = "googleapi: Error 404: not here, notFound";
    let post = google(
        "Request",
        "POST /v1/boxes?alt=json HTTP/1.1",
        "{\n \"name\": \"web\"\n}",
    );
    let other = google("Request", "GET /v1/disks/d HTTP/1.1", "");
    let get = google("Request", "GET /v1/boxes/web HTTP/1.1", "");
    let [ok, missing] =
        ["200 OK", "404 Not Found"].map(|it| google("Response", &format!("HTTP/2.0 {it}"), "{}"));
    let alone = [&post, &ok, &get, &missing].map(String::clone);
    let (applied, _) = create(&world(GOOGLE, [(Answer::Failed(error), lines(&alone))])).await;
    assert_eq!(repaired(&applied), "web");

    let beside = [&other, &post, &ok, &missing, &get, &missing].map(String::clone);
    let after_earlier = [&post, &ok, &missing, &get, &missing].map(String::clone);
    for trace in [lines(&beside), lines(&after_earlier)] {
        let (applied, web) = create(&world(GOOGLE, [(Answer::Failed(error), trace)])).await;
        assert!(applied.complaints.has_errors() && web.never_waited());
    }
}

#[tokio::test(start_paused = true)]
async fn an_endpoint_that_cannot_be_reached_is_no_doubt_unless_an_earlier_attempt_may_have() {
    let error = "creating Box: dial tcp: lookup boxes: no such host";
    for (attempts, is_doubt) in [(1, false), (2, true)] {
        let trace = aws("own", &vec![("CreateBox", 0); attempts], error);
        let (applied, _) = create(&world(AWS, [(Answer::Refused(error), trace)])).await;
        assert_eq!(applied.verdict == Verdict::InDoubt, is_doubt);
    }
}

#[tokio::test(start_paused = true)]
async fn a_log_that_has_lost_lines_does_not_show_an_object_at_rest() {
    for floods_log in [false, true] {
        let world = world(AWS, [(Answer::Crash, Vec::new())]);
        world.timeout.set(Some(Duration::from_secs(1)));
        world.cloud.script().floods_log = floods_log;
        let (applied, _) = create(&world).await;
        match floods_log {
            true => assert!(in_doubt(&applied).contains("does not show it as ready")),
            false => assert_eq!(repaired(&applied), "web"),
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_conflict_is_sent_again_only_if_the_record_shows_that_nothing_was_made() {
    const ERROR: &str = "creating a box: api error ConcurrentModification: try again";
    let cases: [(&[_], _); 4] = [
        (&[("CreateBox", 409)], 2),
        (&[("CreateBox", 200), ("TagBox", 409)], 1),
        (&[("CreateBox", 0), ("CreateBox", 409)], 1),
        (&[], 1),
    ];
    for (exchanges, creates) in cases {
        let world = world(AWS, [(Answer::Refused(ERROR), aws("1", exchanges, ERROR))]);
        create(&world).await;
        assert_eq!(world.cloud.count("create"), creates, "{exchanges:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn azure_s_conflicts_are_sent_again_only_if_they_refused_the_request() {
    for (status, error, creates) in [
        (
            409,
            "Failure sending request: StatusCode=0 -- Original Error: autorest/azure: Service \
             returned an error. Status=<nil> Code=\"AnotherOperationInProgress\"",
            2,
        ),
        (429, "unexpected status 429 with error: RetryableError", 2),
        (
            409,
            "unexpected status 409: Cannot modify this site because another operation is in progress.",
            2,
        ),
        (201, "polling after Create: RetryableError: try again", 1),
        (
            429,
            "429: ReferencedResourceNotProvisioned: Resource is in Failed state",
            1,
        ),
    ] {
        let trace = lines(&[azure("PUT", "/boxes/web", status)]);
        let world = world(AZURE, [(Answer::Refused(error), trace)]);
        create(&world).await;
        assert_eq!(world.cloud.count("create"), creates, "{error}");
    }
}

#[tokio::test(start_paused = true)]
async fn google_s_conflicts_need_a_record_but_for_that_of_a_policy() {
    let policy = "Error applying IAM policy to project: Too many conflicts. Latest error: \
                  googleapi: Error 409: There were concurrent policy changes., aborted";
    let unready = "googleapi: Error 400: The resource 'n' is not ready, resourceNotReady";
    let outdated = "googleapi: Error 412: Invalid fingerprint., conditionNotMet";
    for (error, status, creates) in [
        (policy, None, 2),
        (unready, Some(400), 2),
        (unready, None, 1),
        (outdated, Some(412), 2),
        (outdated, Some(200), 1),
    ] {
        let trace = status.map(|status| {
            lines(&[
                google("Request", "POST /v1/boxes/web HTTP/1.1", ""),
                google("Response", &format!("HTTP/2.0 {status} X"), "{}"),
            ])
        });
        let trace = trace.unwrap_or_default();
        let world = world(GOOGLE, [(Answer::Refused(error), trace)]);
        create(&world).await;
        assert_eq!(world.cloud.count("create"), creates, "{error} {status:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn the_path_of_a_put_with_the_object_s_name_is_journalled_as_its_id() {
    let own = "/subscriptions/1/boxes/a";
    let script = Script {
        early_traces: [lines(&[
            azure("PUT", "/subscriptions/1/boxes/other", 200),
            azure("PUT", own, 200),
        ])]
        .into(),
        ..Script::default()
    };
    let world = World::with_recipes(script, &AZURE[AZURE.find("[[").unwrap()..]);
    crash(&world, true).await;
    let open = world.start().await.journal.unsettled();
    assert_eq!(open[0].1.findings.logged_ids, [own]);
}
