//! How many calls go to a cloud at once, and how often. The clock is virtual.

use std::cell::{Cell, RefCell};
use std::num::NonZeroUsize;
use std::rc::Rc;
use std::time::Duration;

use async_trait::async_trait;
use firma_config::address::ProviderSource;
use firma_provider::*;
use firma_syntax::Diagnostics;
use tokio::time::{Instant, sleep};

use crate::toy::Toy;
use crate::world::{World, toy};

const ROUND_TRIP: Duration = Duration::from_millis(100);

/// A [`Toy`] whose reads take a round trip and a token, and back off as AWS's SDK does.
struct Limited {
    toy: Toy,
    pace: Option<Pace>,
    /// The size of the bucket, and its refill in a second.
    limit: (f64, f64),
    tokens: Cell<(f64, Instant)>,
    throttled: Cell<usize>,
    dice: RefCell<fastrand::Rng>,
}

impl Limited {
    fn admits(&self) -> bool {
        let ((size, refill), (tokens, then)) = (self.limit, self.tokens.get());
        let tokens = size.min(tokens + then.elapsed().as_secs_f64() * refill);
        self.tokens
            .set((tokens - f64::from(tokens >= 1.0), Instant::now()));
        tokens >= 1.0
    }
}

struct Same(Rc<Limited>);

#[async_trait(?Send)]
impl Factory for Same {
    async fn start(&self, _: &ProviderSource) -> Result<Rc<dyn Provider>, Diagnostics> {
        Ok(self.0.clone())
    }
}

#[async_trait(?Send)]
impl Provider for Limited {
    fn inner(&self) -> &dyn Provider {
        &self.toy
    }

    fn pace(&self) -> Option<&Pace> {
        self.pace.as_ref()
    }

    async fn read(&self, _: &dyn Operation, request: ReadRequest<'_>) -> Reply<Object> {
        for attempt in 0.. {
            let is_admitted = self.admits();
            sleep(ROUND_TRIP).await;
            if is_admitted {
                break;
            }
            self.throttled.set(self.throttled.get() + 1);
            self.pace
                .iter()
                .for_each(|it| it.note_throttling(Some("toy".into())));
            let jitter = 1.0 + self.dice.borrow_mut().f64();
            sleep(Duration::from_secs_f64(f64::from(1 << attempt) * jitter)).await;
        }
        Reply::ok(request.current.clone())
    }
}

fn limit(world: &mut World, calls: usize, limit: (f64, f64)) -> Rc<Limited> {
    let provider = Rc::new(Limited {
        toy: Toy(world.cloud.clone()),
        pace: NonZeroUsize::new(calls).map(Pace::new),
        limit,
        tokens: Cell::new((limit.0, Instant::now())),
        throttled: Cell::new(0),
        dice: RefCell::new(fastrand::Rng::with_seed(1)),
    });
    world.settings.factory = Rc::new(Same(provider.clone()));
    provider
}

const UNLIMITED: (f64, f64) = (f64::MAX, 0.0);

/// The seconds that a refresh of 200 objects takes, and how many of its requests are throttled.
async fn refresh(calls: usize, bucket: (f64, f64)) -> (f64, usize) {
    let config = toy("many", "count = 200");
    let mut world = World::with(&config).await;
    let (provider, start) = (limit(&mut world, calls, bucket), Instant::now());
    assert_eq!(world.apply(&config).await, "");
    (start.elapsed().as_secs_f64(), provider.throttled.get())
}

#[tokio::test(start_paused = true)]
async fn a_lane_keeps_close_to_a_rate_that_it_is_not_told() {
    for (size, refill) in [(3.0, 3.0), (10.0, 10.0), (40.0, 20.0), (5.0, 2.0)] {
        let (seconds, throttled) = refresh(100, (size, refill)).await;
        let (floor, (_, without_lanes)) =
            ((200.0 - size) / refill, refresh(0, (size, refill)).await);
        assert!(
            seconds < floor * 1.15 + 2.0,
            "{seconds} s at {refill} a second"
        );
        assert!(
            throttled < without_lanes,
            "{throttled} against {without_lanes} at {refill} a second"
        );
    }
}

#[tokio::test(start_paused = true)]
async fn only_a_provider_with_a_pace_goes_past_ten_calls() {
    assert_eq!(refresh(0, UNLIMITED).await, (2.0, 0));
    assert!(refresh(100, UNLIMITED).await.0 < 1.7);
    assert_eq!(refresh(2, UNLIMITED).await, (10.0, 0));
}

#[tokio::test(start_paused = true)]
async fn slow_creates_overlap_up_to_the_pace_or_to_an_explicit_parallelism() {
    for (calls, parallelism, most) in [
        (0, 0, 10),
        (30, 0, 30),
        (30, 3, 3),
        (30, 10, 10),
        (30, 40, 40),
    ] {
        let mut world = World::new();
        limit(&mut world, calls, UNLIMITED);
        world.settings.parallelism = NonZeroUsize::new(parallelism);
        let story = world.apply(&toy("slow", "count = 60; ms = 10000")).await;
        assert_eq!(
            (
                story.matches("create").count(),
                world.cloud.most_at_once.get()
            ),
            (60, most)
        );
    }
}

#[tokio::test(start_paused = true)]
async fn an_interrupt_starts_no_write_that_waits_in_a_lane() {
    let mut world = World::new();
    limit(&mut world, 100, UNLIMITED);
    let (config, interrupt) = (
        toy("slow", "count = 60; ms = 10000"),
        world.settings.interrupt.clone(),
    );
    let interrupting = async {
        sleep(ROUND_TRIP).await;
        interrupt.raise();
    };
    let (story, ()) = tokio::join!(world.apply(&config), interrupting);
    assert_eq!(story, "create , ".repeat(4) + "error: Operation cancelled");
}

#[tokio::test(start_paused = true)]
async fn a_write_that_tries_again_goes_ahead_of_those_that_have_not_begun() {
    let mut world =
        World::with(&(toy("a", r#"name = "a"; fault = "busy""#) + &toy("b", "count = 40"))).await;
    limit(&mut world, 2, UNLIMITED);
    let slow = toy("b", r#"count = 40; note = "new"; ms = 500"#);
    // The deletion waits for a second, in which four updates end.
    let story = world.apply(&(toy("a", r#"name = "c""#) + &slow)).await;
    let before = story
        .split("delete a")
        .next()
        .unwrap()
        .matches("update")
        .count();
    assert!((1..10).contains(&before), "{story}");
}
