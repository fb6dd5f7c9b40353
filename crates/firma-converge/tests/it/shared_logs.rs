//! Lost writes that overlap, and so find each other's ids in the provider's log.

use std::time::Duration;

use futures_util::future::join_all;
use tokio::time::sleep;

use crate::cloud::*;
use crate::run::*;

fn losing(writes: usize, lag: u64) -> World {
    let script = Script {
        answers: vec![Answer::Lost; writes].into(),
        lag,
        log: Some("made {id}"),
        ..Script::default()
    };
    let recipe = "[[id]]\ntypes = ['cloud_box']\nlog = 'made (?<id>.*)'";
    World::with_recipes(script, recipe)
}

#[tokio::test(start_paused = true)]
async fn a_create_whose_object_a_later_twin_has_taken_gets_that_of_the_twin() {
    let world = losing(2, 60);
    let run = world.start().await;
    let (a, b, none, same) = (instance("a"), instance("b"), nothing(), config("twin"));
    let later = async {
        sleep(Duration::from_millis(59_700)).await;
        run.write(&b, &none, &same).await
    };
    let (first, second) = tokio::join!(run.write(&a, &none, &same), later);
    assert_eq!([repaired(&first), repaired(&second)], ["box-2", "box-1"]);
}

#[tokio::test(start_paused = true)]
async fn searches_share_their_reads_of_objects_that_do_not_show_yet() {
    let world = losing(16, 3);
    let run = world.start().await;
    let instances: Vec<_> = (0..16).map(|n| instance(&format!("a{n}"))).collect();
    for (at, applied) in (join_all(instances.iter().map(|it| run.create(it))).await)
        .iter()
        .enumerate()
    {
        let made = world.cloud.truth(repaired(applied)).unwrap();
        assert_eq!(text(&made, "name"), format!("a{at}"));
    }
    // Each of five rounds would take 136 reads if every search read all of its ids.
    let reads = world.cloud.count("read");
    assert!(reads <= 2 * 136, "{reads}");
    assert!(world.seconds() <= 6, "{}", world.seconds());
}
