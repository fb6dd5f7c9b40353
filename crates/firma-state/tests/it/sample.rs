//! Small states to test with.

use firma_config::address::{ProviderConfig, ProviderSource, ResourceInstance};
use firma_state::{Attributes, JsonText, State, StoredObject};

pub(crate) fn address(text: &str) -> ResourceInstance {
    text.parse().unwrap()
}

pub(crate) fn provider() -> ProviderConfig {
    ProviderConfig::root_default(ProviderSource::builtin())
}

pub(crate) fn object(id: &str) -> StoredObject {
    let attributes = JsonText::parse(&format!(r#"{{"id": "{id}"}}"#)).unwrap();
    StoredObject::new(0, Attributes::Json(attributes))
}

/// A state in which `terraform_data.a` has the given id.
pub(crate) fn state(id: &str) -> State {
    let mut state = State::default();
    state.set_current(&address("terraform_data.a"), &provider(), object(id));
    state
}
