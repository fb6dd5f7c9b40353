//! Values that read back late, in another spelling, or never.

use firma_journal::{Part, Storage};

use crate::fickle::{Site, days_later};

const REPEATS: &str = "The plan repeats the last apply's change";
const NOTE: &str = r#"note = "on""#;

#[tokio::test(start_paused = true)]
async fn a_value_that_is_stale_after_a_legacy_create_is_not_stored() {
    let mut site = Site::new(true, &[]);
    site.server.lag.set(8);
    let story = site.apply(NOTE).await;
    assert_eq!((&*story.said, story.awaited), ("", vec!["note".to_owned()]));
    assert_eq!(site.stored_note(), "on".into());
}

#[tokio::test(start_paused = true)]
async fn a_difference_that_no_plan_would_act_on_costs_no_read() {
    let ignoring = format!("{NOTE};lifecycle {{ ignore_changes = [note] }}");
    for (body, suppresses, kept) in [
        (NOTE, true, ""),
        (NOTE, true, "ON"),
        (&ignoring, false, ""),
        (NOTE, false, "on"),
    ] {
        let mut site = Site::new(true, &[("on", kept)]);
        site.server.suppresses_note.set(suppresses);
        let story = site.apply(body).await;
        assert_eq!(
            (story.seconds, site.server.reads.get(), &*story.said),
            (0, 0, "")
        );
        assert_eq!(site.plan(body).await.said, "");
    }
}

#[tokio::test(start_paused = true)]
async fn a_lasting_difference_is_waited_for_once_and_named_in_each_later_plan() {
    let mut warnings = String::new();
    for (name, is_legacy, seconds) in [("note", true, 10), ("zone", true, 10), ("note", false, 120)]
    {
        let (mut site, body) = (
            Site::new(is_legacy, &[("on", "")]),
            format!(r#"{name} = "on""#),
        );
        let first = site.apply(&body).await;
        assert_eq!(
            (first.seconds, first.awaited),
            (seconds, vec![name.to_owned()])
        );
        assert!(!first.said.contains(REPEATS));
        for _ in 0..2 {
            days_later().await;
            let again = site.apply(&body).await;
            assert_eq!((again.seconds, again.awaited.len()), (0, 0));
            assert_eq!(again.said.matches(REPEATS).count(), 1, "{}", again.said);
        }
        site.world.options.refresh = firma_engine::Refresh::Nothing;
        warnings += &site.plan(&body).await.said;
    }
    insta::assert_snapshot!(warnings);
}

#[tokio::test(start_paused = true)]
async fn drift_and_another_value_are_no_repeats() {
    // The apply's result matched, and the value was lost later, twice.
    let mut site = Site::new(true, &[]);
    for _ in 0..3 {
        assert_eq!(site.apply(NOTE).await.said, "");
        days_later().await;
        site.server.drift("");
    }

    // The lag outlasted the wait. A refresh then saw the value, before it was lost.
    let mut site = Site::new(true, &[]);
    site.server.lag.set(60);
    site.apply(NOTE).await;
    assert_eq!(site.stored_note(), "".into());
    days_later().await;
    assert_eq!(site.plan(NOTE).await.said, "");
    site.server.drift("");
    site.server.lag.set(5);
    let story = site.apply(NOTE).await;
    assert_eq!((&*story.said, site.stored_note()), ("", "on".into()));

    // One value never stays. That says nothing of the next, nor of other drift.
    for (body, drift) in [(r#"note = "off""#, ""), (NOTE, "other")] {
        let mut site = Site::new(true, &[("on", "")]);
        site.apply(NOTE).await;
        site.server.drift(drift);
        site.server.rewrites.take();
        site.server.lag.set(5);
        days_later().await;
        let story = site.apply(body).await;
        assert_eq!((&*story.said, story.awaited), ("", vec!["note".to_owned()]));
    }
}

#[tokio::test(start_paused = true)]
async fn an_interrupted_wait_does_not_count_as_lasting() {
    let mut site = Site::new(true, &[("on", "")]);
    let interrupt = site.world.settings.interrupt.clone();
    let press = async {
        tokio::time::sleep(std::time::Duration::from_secs(3)).await;
        interrupt.raise();
    };
    assert_eq!(tokio::join!(site.apply(NOTE), press).0.seconds, 3);
    site.world.settings.interrupt = Default::default();
    assert_eq!(site.plan(NOTE).await.said, "");
}

#[tokio::test(start_paused = true)]
async fn another_spelling_is_named_and_not_waited_for() {
    let (body, mut said) = (r#"limits {;cpu = "1000m";key = "k";}"#, String::new());
    for is_legacy in [true, false] {
        let mut site = Site::new(is_legacy, &[("1000m", "1")]);
        let (first, next) = (site.apply(body).await, site.plan(body).await);
        assert_eq!((first.seconds, first.awaited.len()), (0, 0));
        said += &format!("{}{}\n", first.said, next.said);
        let mended = site.apply(&body.replace("1000m", "1")).await.said;
        assert!(
            !mended.contains(REPEATS) && !mended.contains("spell"),
            "{mended}"
        );
    }
    insta::assert_snapshot!(said);
}

#[tokio::test(start_paused = true)]
async fn an_update_of_the_case_alone_may_lag_but_one_of_the_unit_is_not_waited_for() {
    for is_legacy in [true, false] {
        let mut site = Site::new(is_legacy, &[("60s", "1m0s")]);
        site.apply(NOTE).await;
        site.server.lag.set(5);
        let story = site.apply(r#"note = "ON""#).await;
        assert_eq!((&*story.said, site.stored_note()), ("", "ON".into()));

        site.server.lag.set(0);
        site.apply(r#"note = "1m0s""#).await;
        let story = site.apply(r#"note = "60s""#).await;
        assert_eq!(story.seconds, 0);
        assert!(
            story.said.contains(r#"Write "1m0s" in place of "60s"."#),
            "{}",
            story.said
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_read_that_mends_one_attribute_does_not_hide_another() {
    let mut site = Site::new(false, &[("WEST", "west")]);
    site.server.lag.set(5);
    let story = site.apply(&format!(r#"{NOTE};zone = "WEST""#)).await;
    assert_eq!(
        (story.awaited, site.stored_note()),
        (vec!["note".to_owned()], "on".into())
    );
    assert!(
        story.seconds < 15 && story.said.contains("inconsistent result"),
        "{}",
        story.said
    );
}

#[tokio::test(start_paused = true)]
async fn nothing_of_a_sensitive_value_is_shown_or_noted() {
    let bodies = [
        r#"password = "SECRET""#,
        r#"note = sensitive("SECRET")"#,
        r#"limits { key = "SECRET" }"#,
    ];
    for (body, is_legacy) in bodies.into_iter().flat_map(|it| [(it, true), (it, false)]) {
        let mut site = Site::new(is_legacy, &[("SECRET", "secret")]);
        let said = site.apply(body).await.said + &site.plan(body).await.said;
        assert!(
            !said.to_lowercase().contains("secret") && !said.contains("spell"),
            "{said}"
        );
        assert!(!recent(&site).await.contains("unkept"), "{body}");
    }

    // The note is the same for each secret, also for one beside the value that does not stay.
    for body in [
        r#"password = "SECRET""#,
        r#"limits {;cpu = "on";key = "BESIDE";}"#,
    ] {
        let mut notes = Vec::new();
        for secret in ["one", "two"] {
            let body = body
                .replace("SECRET", secret)
                .replace("BESIDE", &secret.repeat(2));
            let mut site = Site::new(true, &[("on", ""), ("one", ""), ("two", "")]);
            assert_eq!(site.apply(&body).await.seconds, 10);
            assert_eq!(site.apply(&body).await.seconds, 0);
            let text = recent(&site).await;
            notes.push(text.split_once("unkept").unwrap().1.to_owned());
        }
        assert_eq!(notes[0], notes[1]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_set_that_the_legacy_sdk_echoes_is_judged_by_the_next_refresh() {
    let body = r#"groups = ["WEB"]"#;
    for (moves, kept, wanted) in [
        (true, "WEB", "set groups of fickle.a"),
        (false, "web", r#"Write "web" in place of "WEB"."#),
    ] {
        let mut site = Site::new(true, &[("WEB", kept)]);
        site.server.moves_groups.set(moves);
        let first = site.apply(body).await;
        assert_eq!(
            (first.seconds, site.server.reads.get(), &*first.said),
            (0, 0, "")
        );
        for _ in 0..2 {
            days_later().await;
            let said = site.apply(body).await.said;
            assert!(said.contains(REPEATS) && said.contains(wanted), "{said}");
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_lost_set_is_drift_unless_no_refresh_ever_shows_it() {
    for is_seen in [true, false] {
        let mut site = Site::new(true, &[]);
        let mut warned = Vec::new();
        for _ in 0..4 {
            warned.push(
                site.apply(r#"groups = ["web"]"#)
                    .await
                    .said
                    .contains(REPEATS),
            );
            days_later().await;
            if is_seen {
                assert_eq!(site.plan(r#"groups = ["web"]"#).await.said, "");
            }
            site.server.lose_groups();
        }
        assert_eq!(warned, [false, false, !is_seen, !is_seen]);
    }
}

async fn recent(site: &Site) -> String {
    let bytes = site.storage.read(Part::Recent).await.unwrap();
    String::from_utf8(bytes.unwrap()).unwrap()
}
