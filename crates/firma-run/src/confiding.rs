//! Tells the providers' log the secrets that only the configuration and the state know of.

use std::rc::Rc;

use firma_engine::{AgendaStep, Event, Observer, StepNews};
use firma_provider::DebugLog;
use firma_state::{Attributes, State};
use firma_value::schema::Block;
use firma_value::{Value, json};

/// Tells `log` the secrets in `state` now, and those of each value that an engine evaluates later.
pub(crate) fn confiding(
    observer: Rc<dyn Observer>,
    log: &DebugLog,
    state: Option<State>,
) -> Rc<dyn Observer> {
    state.inspect(|it| confide_state(it, log));
    let log = log.clone();
    Rc::new(Confiding { observer, log })
}

pub(crate) fn confide_state(state: &State, log: &DebugLog) {
    for output in state.outputs.values() {
        log.confide(&output.marked_value(), None);
    }
    let instances = state
        .resources
        .values()
        .flat_map(|it| it.instances.values());
    for (_, object) in instances.flat_map(|it| it.objects()) {
        if let Attributes::Json(text) = &object.attributes
            && !object.sensitive_paths.is_empty()
            && let Ok(value) = json::decode_implied(text.as_str())
        {
            let parts = object.sensitive_paths.iter().filter_map(|it| value.at(it));
            parts.for_each(|it| log.confide_all(&it));
        }
    }
}

struct Confiding {
    observer: Rc<dyn Observer>,
    log: DebugLog,
}

impl Observer for Confiding {
    fn observe(&self, event: Event<'_>) {
        self.observer.observe(event);
    }

    fn agenda(&self, draw_up: &dyn Fn() -> Vec<AgendaStep>) {
        self.observer.agenda(draw_up);
    }

    fn step(&self, position: usize, news: StepNews) {
        self.observer.step(position, news);
    }

    fn confide(&self, value: &Value, schema: Option<&Block>) {
        self.log.confide(value, schema);
        self.observer.confide(value, schema);
    }
}
