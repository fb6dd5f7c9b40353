//! Errors of a provider whose log tells nothing, so that only their words are evidence.

use firma_provider::{Cause, Verdict};
use firma_value::Value;

use crate::cloud::*;
use crate::next_run::TEMPLATE;
use crate::run::*;

fn answering(answers: impl IntoIterator<Item = Answer>) -> World {
    World::new(Script {
        answers: answers.into_iter().collect(),
        ..Script::default()
    })
}

#[tokio::test(start_paused = true)]
async fn not_found_about_anything_else_is_a_real_error() {
    let cases = [
        (
            "getting-started/404.html",
            "uploading (getting-started/404.html): AccessDenied",
        ),
        ("empty result", "sizing Box ({id}): bad name: empty result"),
        (
            "a",
            "Error waiting for Creating Box: Error code 5, message: Image 'web:1' not found.",
        ),
        (
            "a",
            "waiting for Box ({id}) create: (ROLLBACK_COMPLETE): [\"{id} does not exist\"]",
        ),
        ("a", "reading Box ({id}): key not found: quota exceeded"),
        ("a", "reading Key (secret-key): couldn't find resource"),
        (
            "a",
            "sizing Box ({id}): StatusCode: 400, Invalid: couldn't find resource",
        ),
        (
            "a",
            "reading Box ({id}): The key secret-key of {id} does not exist",
        ),
    ];
    for (name, error) in cases {
        let (world, a) = (answering([Answer::Failed(error)]), instance("a"));
        let config = set(&config(name), "password", Value::string("secret-key"));
        let applied = world.start().await.write(&a, &nothing(), &config).await;
        assert_eq!(
            messages(&applied.complaints),
            error.replace("{id}", "box-1")
        );
        assert_eq!(*world.cloud.calls.borrow(), ["create"], "{error}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_missing_reference_is_a_real_error_though_it_names_the_object_too() {
    let error = "sizing Box: Resource disk-7 referenced by resource {id} was not found.";
    let (world, a) = (answering([Answer::Failed(error)]), instance("a"));
    let applied = world.start().await.create(&a).await;
    assert_eq!(
        messages(&applied.complaints),
        error.replace("{id}", "box-1")
    );
    assert!(a.never_waited());
}

#[tokio::test(start_paused = true)]
async fn an_error_that_is_overruled_is_still_told() {
    let world = answering([Answer::Failed("reading Box ({id}): empty result")]);
    let applied = world.start().await.create(&instance("a")).await;
    repaired(&applied);
    insta::assert_snapshot!(messages(&applied.complaints), @r"
    Provider error overruled
    reading Box (box-1): empty result

    The error's innermost cause is that a read missed the object. Reads have since shown that the write was made.
    ");
}

#[tokio::test(start_paused = true)]
async fn a_refused_step_that_no_update_makes_leaves_the_object_tainted() {
    let refusal = "revoking the default rule: InvalidBox.NotFound: The box '{id}' does not exist";
    for answer in [Answer::Failed(refusal), Answer::HalfMade(refusal)] {
        let applied = answering([answer])
            .start()
            .await
            .create(&instance("a"))
            .await;
        let errors = messages(&applied.complaints);
        assert!(errors.contains("Object may be half made"), "{errors}");
        assert_eq!(text(&applied.object.value, "id"), "box-1");
    }
}

#[tokio::test(start_paused = true)]
async fn a_refused_update_does_not_store_what_no_read_could_correct() {
    let world = answering([Answer::Truthful, Answer::Refused("AccessDenied")]);
    world.cloud.script().is_legacy = true;
    let (run, a) = (world.start().await, instance("a"));
    let created = run.create(&a).await.object;
    let config = set(&config("a"), "password", Value::string("new"));
    let applied = run.write(&a, &created, &config).await;
    assert_eq!(
        (messages(&applied.complaints), applied.object),
        ("AccessDenied".into(), created)
    );
}

#[tokio::test(start_paused = true)]
async fn an_echo_does_not_confirm_an_update() {
    let world = answering([
        Answer::Truthful,
        Answer::Refused("reading Box: empty result"),
    ]);
    world.cloud.script().is_legacy = true;
    let (run, a) = (world.start().await, instance("a"));
    let created = run.create(&a).await.object;
    let config = set(&config("a"), "password", Value::string("new"));
    let applied = run.write(&a, &created, &config).await;
    let truth = world.cloud.truth(repaired(&applied)).unwrap();
    assert_eq!(text(&truth, "password"), "new");
}

#[tokio::test(start_paused = true)]
async fn a_server_failure_or_a_timeout_leaves_a_create_unanswered() {
    for error in [
        "unexpected response code '502': Bad Gateway",
        "creating Box: googleapi: Error 503: The service is currently unavailable",
        "Post \"http://api/boxes\": context deadline exceeded",
        "POST http://api/boxes giving up after 1 attempt(s)",
        "POST https://api/repos/o/r/hooks: 502 Server Error []",
        "the server is currently unable to handle the request",
        "rpc error: code = Unavailable desc = transport is closing",
        "performing Create: Put \"https://api/boxes/1\": HTTP response was nil",
        "Post \"https://api/boxes\": wsarecv: forcibly closed by the remote host",
    ] {
        let (world, a) = (answering([Answer::CutOff(error)]), instance("a"));
        let run = world.start().await;
        assert!(in_doubt(&run.create(&a).await).starts_with(error));
        assert_eq!(run.create(&a).await.verdict, Verdict::Unsent);
    }
}

#[tokio::test(start_paused = true)]
async fn a_refusal_is_no_doubt_whatever_the_object_is_called() {
    let documented = "[[error]]\nkind = 'no-effect'\npattern = 'SlowDown'";
    for (name, error) in [
        (
            "timeout-handler",
            "creating Box (timeout-handler): AccessDenied",
        ),
        ("error-502", "creating Box error-502: AccessDenied"),
        (
            "a",
            "giving up after 1 attempt(s): x509: certificate has expired",
        ),
        ("a", "pq: canceling statement due to lock timeout"),
        ("a", "Code: 400. Errors: at most 256 allowed, error 512"),
        ("a", "creating Box: dial tcp 10.0.0.1:443: i/o timeout"),
        ("a", "creating Box: status code: 503, SlowDown"),
        ("a", "Post \"https://api\": oauth2: cannot fetch token"),
        (
            "a",
            "Post \"https://api\": getting credentials: exec failed",
        ),
    ] {
        let world = World::with_recipes(Script::default(), documented);
        world
            .cloud
            .script()
            .answers
            .push_back(Answer::Refused(error));
        let (run, a) = (world.start().await, instance("a"));
        let applied = run.write(&a, &nothing(), &config(name)).await;
        assert_eq!(messages(&applied.complaints), error);
        assert_eq!(run.finish().await, 0);
    }
}

#[tokio::test(start_paused = true)]
async fn a_create_that_ran_and_failed_is_reported_at_once_with_what_it_left() {
    let error = "waiting for Box: Error code 5, message: Image 'web' not found.";
    for (answer, id) in [(Answer::CutOff(error), "a"), (Answer::Refused(error), "")] {
        let (world, a) = (
            World::with_recipes(Script::default(), TEMPLATE),
            instance("a"),
        );
        world.cloud.script().named_ids = true;
        world.cloud.script().answers.push_back(answer);
        let run = world.start().await;
        let applied = run.create(&a).await;
        assert_eq!(messages(&applied.complaints), error);
        assert_eq!(text(&applied.object.value, "id"), id);
        assert_eq!(
            (a.told(), world.seconds()),
            ((Cause::FailedCreate, None), 0)
        );
        assert_eq!((world.cloud.count("create"), run.finish().await), (1, 0));
    }
}

#[tokio::test(start_paused = true)]
async fn a_wait_that_ends_early_is_never_overruled_and_its_object_never_forgotten() {
    for error in [
        "waiting for Box: timeout while waiting for state to become 'done: true'",
        "polling after Create: dial tcp: lookup api: no such host",
    ] {
        for lag in [0, 5] {
            let world = World::with_recipes(
                Script {
                    lag,
                    named_ids: true,
                    ..Script::default()
                },
                TEMPLATE,
            );
            world
                .cloud
                .script()
                .answers
                .push_back(Answer::CutOff(error));
            let applied = world.start().await.create(&instance("a")).await;
            assert_eq!(applied.complaints.errors().next().unwrap().summary, error);
            let expected = [(Verdict::Answered, "a"), (Verdict::InDoubt, "")][usize::from(lag > 0)];
            assert_eq!(
                (applied.verdict, text(&applied.object.value, "id")),
                expected
            );
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_create_that_ends_in_a_miss_with_no_object_may_have_been_made() {
    for (password, error) in [
        (
            "x",
            "retrieving Box (b-7): 404: The box 'b-7' was not found.",
        ),
        (
            "x",
            "Error waiting for Creating Box: Error 404: 'b-7' was not found, notFound",
        ),
        ("empty result", "reading Box (b-7): empty result"),
        ("empty result", "waiting for Box (b-7): empty result"),
        (
            "connection reset by peer",
            "creating Box: read: connection reset by peer",
        ),
    ] {
        let (world, a) = (answering([Answer::CutOff(error)]), instance("a"));
        let config = set(&config("a"), "password", Value::string(password));
        let run = world.start().await;
        in_doubt(&run.write(&a, &nothing(), &config).await);
        assert_eq!(run.create(&a).await.verdict, Verdict::Unsent, "{error}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_miss_of_something_configured_refuses_a_create() {
    let error = "retrieving Vault (vault-7): The vault was not found.";
    let (world, a) = (answering([Answer::Refused(error)]), instance("a"));
    let config = set(&config("a"), "password", Value::string("vault-7"));
    let run = world.start().await;
    let applied = run.write(&a, &nothing(), &config).await;
    assert_eq!(messages(&applied.complaints), error);
    assert_eq!((run.finish().await, world.seconds()), (0, 0));
}

#[tokio::test(start_paused = true)]
async fn a_failed_create_is_in_doubt_if_it_may_have_left_what_a_read_finds() {
    let error = "waiting for Box: Error code 5, message: Image 'web' not found.";
    let (world, a) = (answering([Answer::CutOff(error)]), instance("a"));
    // The read goes by the name, and tells no id under which the object could be stored.
    world.cloud.script().reading = Reading::ByName;
    let run = world.start().await;
    assert!(in_doubt(&run.create(&a).await).starts_with(error));
    assert_eq!(run.create(&a).await.verdict, Verdict::Unsent);
}

#[tokio::test(start_paused = true)]
async fn a_failed_create_is_in_doubt_if_its_object_shows_only_once() {
    let error = "waiting for Box: Error code 5, message: Image 'web' not found.";
    let (world, a) = (answering([Answer::CutOff(error)]), instance("a"));
    world.cloud.script().named_ids = true;
    let stale_reads = [false].into_iter().chain([true; 30]);
    world.cloud.script().stale_reads = stale_reads.collect();
    let run = world.start().await;
    assert!(in_doubt(&run.create(&a).await).starts_with(error));
    assert_eq!(run.create(&a).await.verdict, Verdict::Unsent);
}
