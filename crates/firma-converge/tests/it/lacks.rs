//! Writes that were refused for lack of something new, in words that no recipe knows.

use std::time::Duration;

use firma_provider::{Applied, Cause, Notice, Repair, Verdict};
use firma_value::Value;

use crate::cloud::*;
use crate::records::{self, AWS, aws, azure, world};
use crate::run::*;

const KUBERNETES: &str = include_str!("../../../../recipes/kubernetes-refusals.toml");
const AZURE: &str = include_str!("../../../../recipes/azurerm-services.toml");
const REFUSED: &[(&str, u16)] = &[("CreateBox", 404)];
const STEP_REFUSED: &[(&str, u16)] = &[("CreateBox", 200), ("Resize", 404)];

type Write = (Answer, Vec<String>);

fn refusal(error: &'static str, calls: &[(&str, u16)]) -> Write {
    (Answer::Refused(error), aws("1", calls, error))
}

/// Creates `parent`, and then `web`, which rests on it and has `reference` as an argument.
async fn create_after(
    (file, parent, reference): (&str, &str, &str),
    writes: impl IntoIterator<Item = Write>,
) -> (World, Instance, Applied) {
    let world = world(file, [Write::default()].into_iter().chain(writes));
    let (run, first) = (world.start().await, instance("parent"));
    run.write(&first, &nothing(), &config(parent)).await;
    let web = instance("web").depending_on(&first);
    let config = set(&config("web"), "password", Value::string(reference));
    let applied = run.write(&web, &nothing(), &config).await;
    drop(run);
    (world, web, applied)
}

async fn create(writes: impl IntoIterator<Item = Write>) -> (World, Instance, Applied) {
    create_after((AWS, "shelf-1", "shelf-1"), writes).await
}

fn budget(instance: &Instance) -> Option<u64> {
    match instance.notices.borrow().first()? {
        Notice::Waiting { budget, .. } => Some(budget.as_secs()),
        other => panic!("no wait: {other:?}"),
    }
}

fn not_visible() -> Cause {
    Cause::DependencyNotVisible(instance("parent").address.config())
}

#[tokio::test(start_paused = true)]
async fn an_error_that_names_the_dependency_as_missing_gets_the_full_budget() {
    for error in [
        "creating Box (web): StatusCode: 404, NoSuchEntity: Shelf shelf-1 not found",
        "GoneException: The shelf with name 'SHELF-1' does not exist in the store with id '1234'",
        "ResourceNotFoundException: Function not found: arn:aws:boxes:eu:1:shelf:shelf-1:$LATEST",
        "NotFoundException: Invalid API identifier specified 123456789012:shelf-1",
        "No hosted zone found with ID: shelf-1",
        "Stream shelf-1 under account 123456789012 not found.",
        "ClientException: Could not find shelf shelf-1",
        "ShelfNotFound: shelf-1",
        "reading Shelf (shelf-1): couldn't find resource",
        "Resource /shelves/shelf-1 referenced by resource /boxes/web was not found. See the docs.",
        "unexpected status 404 (404 Not Found) with error: NoParent: Failed to perform 'write' on \
         resource(s) of type 'a/b', because the parent resource '/a/shelf-1' could not be found.",
    ] {
        let (world, web, applied) = create([refusal(error, REFUSED)]).await;
        assert!(!applied.complaints.has_errors(), "{error}");
        assert_eq!(web.told(), (not_visible(), Some(Repair::SentAgain)));
        assert_eq!(budget(&web), Some(300), "{error}");
        assert_eq!(world.cloud.count("create"), 3);
    }
}

#[tokio::test(start_paused = true)]
async fn an_error_that_only_fits_the_dependency_gets_a_short_one() {
    for error in [
        "putting Box (web): StatusCode: 400, NoSuchBox: The specified box does not exist.",
        "ResourceNotFoundException: Box Manager can't find the specified box.",
        "ResourceNotFoundException: Requested resource not found",
        "NotFoundException: Invalid Rest Box Id specified",
        "InvalidParameter: Invalid parameter: BoxArn",
        "InvalidParameterValue: Value (shelf-1) for parameter shelf is invalid.",
        "api error BoxNotFoundException: ",
    ] {
        let (world, web, applied) = create(vec![refusal(error, REFUSED); 50]).await;
        assert_eq!(messages(&applied.complaints), error.trim());
        assert_eq!(budget(&web), Some(30), "{error}");
        assert_eq!((applied.verdict, world.seconds()), (Verdict::Answered, 30));
    }
}

#[tokio::test(start_paused = true)]
async fn an_error_about_anything_else_is_immediate() {
    for error in [
        "Image 'ami-0f0f' not found while reading the settings of shelf-1",
        "creating Box in (shelf-1): NotFoundException: Key 'arn:aws:kms:key/0f0f' does not exist",
        "creating Box in (shelf-1): BoxNotFound: The box ID 'shelf-17' does not exist",
        "The box ID 'shelf-1,shelf-2' does not exist",
        "The Resource 'disks/d' under resource group 'shelf-1' was not found.",
        "Resource /shelves/shelf-1/slots/left was not found.",
        "Image not found in repository shelf-1",
        "creating Box (shelf-1): NoSuchKey: The specified key does not exist.",
        "The specified box does not exist. Box: other-7",
        "reading Image (ami-0f0f0f0f): couldn't find resource",
        "AccessDenied: shelf-1 does not exist, or you are not authorized",
        "InvalidParameterValue: 1 validation error detected: Value 'shelf-1' is invalid",
        "MalformedPolicy: Invalid box policy",
        "LimitExceeded: shelf-1 has too many boxes",
        "The box 'web' does not exist",
    ] {
        let (world, web, applied) = create([refusal(error, REFUSED)]).await;
        assert!(web.never_waited(), "{error}");
        assert_eq!(messages(&applied.complaints), error);
        assert_eq!(world.cloud.count("create"), 2);
    }
}

#[tokio::test(start_paused = true)]
async fn a_name_counts_where_it_stands_as_one() {
    for (parent, reference, error, expected) in [
        ("sales", "sales", "Database sales not found.", Some(300)),
        ("sales", "sails", "Box sails not found.", None),
        ("image", "image", "The image does not exist.", None),
        ("not found", "not found", "Shelf not found is full", None),
        ("a-404", "a-404", "Shelf a-404 does not exist.", Some(300)),
        // The write does not refer to what it rests on.
        (
            "shelf-1",
            "other",
            "The specified box does not exist.",
            None,
        ),
    ] {
        let writes = [refusal(error, REFUSED)];
        let (_, web, _) = create_after((AWS, parent, reference), writes).await;
        assert_eq!(budget(&web), expected, "{error}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_create_is_sent_again_only_if_the_record_shows_that_nothing_was_made() {
    const ERROR: &str = "creating Box: Shelf shelf-1 does not exist";
    let cases: [(&[_], _); 6] = [
        (&[("GetShelf", 404)], 3),
        (&[("GetShelf", 200), ("CreateBox", 400)], 3),
        (STEP_REFUSED, 2),
        (&[("CreateBox", 0), ("CreateBox", 404)], 2),
        (&[("CreateBox", 200), ("GetShelf", 404)], 2),
        (&[], 2),
    ];
    for (calls, creates) in cases {
        let (world, ..) = create([refusal(ERROR, calls)]).await;
        assert_eq!(world.cloud.count("create"), creates, "{calls:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn an_old_dependency_explains_nothing() {
    let world = world(
        AWS,
        [
            Write::default(),
            refusal("Shelf 'parent' not found", REFUSED),
        ],
    );
    let (run, parent) = (world.start().await, instance("parent"));
    run.create(&parent).await;
    run.finish().await;
    tokio::time::sleep(Duration::from_secs(601)).await;
    let web = instance("web").depending_on(&parent);
    let applied = world.start().await.create(&web).await;
    assert!(applied.complaints.has_errors() && web.never_waited());
}

#[tokio::test(start_paused = true)]
async fn a_later_step_that_lacked_something_new_is_made_by_an_update() {
    for error in [
        "sizing Box (web): Shelf shelf-1 does not exist",
        "sizing Box (web): NotFound: Box does not exist",
    ] {
        for (operation, verdict) in [("Resize", Verdict::Repaired), ("Tag", Verdict::Answered)] {
            let (world, _, applied) = create([
                (Answer::HalfMade(error), aws("0", STEP_REFUSED, error)),
                refusal(error, &[("Resize", 404)]),
                (Answer::Truthful, aws("2", &[(operation, 200)], "")),
            ])
            .await;
            assert_eq!(applied.verdict, verdict, "{error}");
            assert_eq!(world.cloud.count("create"), 2);
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_new_object_is_finished_though_the_refusal_does_not_name_it() {
    for (error, is_finished) in [
        ("sizing Box (web): The specified box does not exist.", true),
        ("sizing Box (web): The specified key does not exist.", false),
        ("sizing Box (web): Box 'other' not found for web", false),
    ] {
        let world = world(
            AWS,
            [
                (Answer::HalfMade(error), aws("1", STEP_REFUSED, error)),
                (Answer::Truthful, aws("2", &[("Resize", 200)], "")),
            ],
        );
        let web = instance("web");
        let applied = world.start().await.create(&web).await;
        assert_eq!(applied.complaints.has_errors(), !is_finished, "{error}");
        assert_eq!(web.never_waited(), !is_finished, "{error}");
    }
}

#[tokio::test(start_paused = true)]
async fn with_no_record_only_words_that_show_no_effect_are_sent_again() {
    for (file, error, is_sent_again) in [
        (KUBERNETES, "namespaces \"shelf-1\" not found", true),
        (KUBERNETES, "namespaces \"shelf-2\" not found", false),
        (KUBERNETES, "secrets \"shelf-1\" not found", false),
        (
            AZURE,
            "creating Box: ResourceGroupNotFound: Resource group 'shelf-1' could not be found.",
            true,
        ),
        (
            AZURE,
            "Code=\"ParentResourceNotFound\" Message=\"Can not perform requested operation on \
             nested resource. Parent resource 'shelf-1' not found.\"",
            true,
        ),
        (
            AZURE,
            "ParentResourceNotFound: the parent resource '/groups/shelf-1/servers/typo' could \
             not be found.",
            false,
        ),
    ] {
        let file = file.replace("azurerm_resource_group", TYPE);
        let entries = file.split("\n\n").filter(|it| it.contains("[[error]]"));
        let file = Vec::from_iter(entries).join("\n\n");
        let writes = [(Answer::Refused(error), Vec::new())];
        let (_, _, applied) = create_after((&file, "shelf-1", "shelf-1"), writes).await;
        assert_eq!(applied.complaints.has_errors(), !is_sent_again, "{error}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_refused_step_that_only_sets_the_cloud_s_default_is_made_by_sending_it_again() {
    let error = "sizing Crate (web): CrateNotFound: The specified crate does not exist.";
    let refused = aws("1", &[("CreateCrate", 200), ("SetSize", 404)], error);
    let writes = [
        (Answer::Failed(error), refused),
        (Answer::Truthful, aws("2", &[("SetSize", 200)], "")),
    ];
    let world = world(AWS, writes);
    let applied = world.start().await.create(&instance("web")).await;
    assert_eq!(repaired(&applied), "web");
    assert_eq!(world.cloud.truth("web"), Some(applied.object.value));
    assert_eq!(world.cloud.count("update"), 1);
}

#[tokio::test(start_paused = true)]
async fn a_read_that_misses_a_new_parent_before_any_write_is_a_refusal() {
    let error = "retrieving Shelf: status 404 with error: ResourceNotFound: 'shelf-1' not found";
    let reads = [("/shelf-1/boxes/web", 404), ("/shelf-1", 404)];
    let trace = reads.map(|(path, status)| azure("GET", path, status));
    let writes = [(Answer::Refused(error), records::lines(&trace))];
    let (_, web, applied) = create_after((records::AZURE, "shelf-1", "shelf-1"), writes).await;
    assert!(!applied.complaints.has_errors());
    assert_eq!(web.told(), (not_visible(), Some(Repair::SentAgain)));
}

#[tokio::test(start_paused = true)]
async fn an_update_that_is_refused_as_the_step_was_is_sent_again() {
    let lack = "sizing Crate (web): CrateNotFound: The specified crate does not exist.";
    for (error, updates) in [(lack, 2), ("sizing Crate (web): Too big.", 1)] {
        let first = aws("1", &[("CreateCrate", 200), ("SetSize", 404)], lack);
        let writes = [
            (Answer::Failed(lack), first),
            (Answer::Refused(error), aws("2", &[("SetSize", 404)], error)),
            (Answer::Truthful, aws("3", &[("SetSize", 200)], "")),
        ];
        let world = world(AWS, writes);
        let applied = world.start().await.create(&instance("web")).await;
        assert_eq!(applied.complaints.has_errors(), updates == 1);
        assert_eq!(world.cloud.count("update"), updates);
    }
}
