//! A query, which takes no lock and writes nothing.

use std::rc::Rc;

use firma_engine::{PlanOptions, Query};
use firma_syntax::Diagnostics;

use crate::confiding::confide_state;
use crate::observer::Observer;
use crate::project::{Project, end_providers};
use crate::settings::Access;

impl Project {
    /// Runs the lists of a configuration that was loaded with its query files. Their results go to
    /// `observer`. Gives the file of their blocks, if `query` generates and there are any.
    pub async fn query(
        &self,
        query: Query,
        observer: Rc<dyn Observer>,
        diagnostics: &mut Diagnostics,
    ) -> Option<String> {
        let providers = diagnostics.take(self.providers(Vec::new(), &Default::default()))?;
        let engine = diagnostics.take(self.engine(&providers, None, &*observer))?;
        let options = PlanOptions {
            inputs: self.inputs.clone(),
            timestamp: self.timestamp(),
            ..PlanOptions::default()
        };
        let read_state = async || -> Result<_, Diagnostics> {
            let state = self.open_state(Access::Look, observer).await?.state();
            (providers.factory.debug_log()).inspect(|log| confide_state(&state, log));
            Ok(state)
        };
        let generated = engine.query(query, options, read_state, diagnostics).await;
        end_providers(&engine, &self.settings.interrupts).await;
        generated
    }
}
