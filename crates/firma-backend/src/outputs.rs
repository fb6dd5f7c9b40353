//! What `terraform_remote_state` reads through.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use async_trait::async_trait;
use firma_config::address::ResourceInstance;
use firma_encryption::Encryption;
use firma_install::Locations;
use firma_provider::StateReader;
use firma_syntax::Diagnostic;
use firma_value::Value;

use crate::{Backend, Settings};

/// Reads the outputs of any state that a backend holds. It takes no lock, and writes nothing.
pub struct RemoteOutputs(pub Locations, pub Encryption);

#[async_trait(?Send)]
impl StateReader for RemoteOutputs {
    fn check(&self, backend: &str, config: &Value) -> Result<(), String> {
        match Settings::of_value(backend, config)?.missing().first() {
            Some(name) => Err(format!("The backend {backend:?} needs {name:?}.")),
            None => Ok(()),
        }
    }

    async fn outputs(
        &self,
        reader: &ResourceInstance,
        backend: &str,
        config: &Value,
        workspace: &str,
    ) -> Result<Option<BTreeMap<Arc<str>, Value>>, String> {
        let reason = |error: Diagnostic| error.detail.clone();
        let settings = Settings::of_value(backend, config)?;
        // Outputs are never in a journal, so none is opened.
        let backend = Backend::new(&self.0, &settings).map_err(reason)?;
        let store = (backend.place(workspace).map_err(reason)?)
            .open(Rc::new(drop), self.1.of_data_source(reader))
            .store;
        let state = store.read().await.map_err(|error| error.to_string())?;
        Ok(state.map(|state| {
            let outputs = state.outputs.into_iter();
            outputs
                .map(|(name, it)| (name, it.value().clone()))
                .collect()
        }))
    }
}
