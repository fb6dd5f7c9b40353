//! When provisioners run, with a runner that only notes their commands among the provider's calls.

use async_trait::async_trait;
use firma_config::address::{ProviderConfig, ProviderSource};
use firma_provisioner::{Request, Runner, Watcher};
use firma_syntax::Diagnostic;
use firma_value::Value;

use crate::toy::Toy;
use crate::world::{World, toy};

#[async_trait(?Send)]
impl Runner for Toy {
    async fn run(&self, request: Request<'_>, _: &dyn Watcher) -> Result<(), Diagnostic> {
        let command = request.config.get("command").and_then(Value::as_str);
        self.0.calls.borrow_mut().extend(command.map(String::from));
        Ok(())
    }
}

const PROVISIONED: &str = r#"name = "a"; provisioner "local-exec" { command = "set up" }"#;

#[tokio::test(start_paused = true)]
async fn an_object_that_a_later_run_finds_is_replaced_if_it_has_provisioners() {
    for (body, story) in [
        (r#"name = "a""#, ""),
        (PROVISIONED, "delete a, create a, set up"),
    ] {
        let mut world = World::new();
        let provider = ProviderConfig::root_default(ProviderSource::implied("toy"));
        world.options.unsettled = vec![("toy.found".parse().unwrap(), provider)];
        assert_eq!(world.apply(&toy("found", body)).await, story);
        assert_eq!(world.objects(), "toy.found");
    }
}

#[tokio::test(start_paused = true)]
async fn none_runs_for_an_object_that_is_half_made_or_not_yet_recorded() {
    let mut world = World::new();
    world.room.set(0);
    let story = world.apply(&toy("a", PROVISIONED)).await;
    assert_eq!(story, "create a, error: Disk full");
    assert_eq!(world.objects(), "toy.a tainted");

    let mut world = World::new();
    let story = world
        .apply(&toy("a", &format!(r#"{PROVISIONED}; fault = "half""#)))
        .await;
    assert!(
        story.contains("error") && !story.contains("set up"),
        "{story}"
    );
    assert_eq!(world.objects(), "toy.a tainted");
}
