//! `firma providers schema`.

use std::collections::BTreeSet;

use firma_config::Entry;
use firma_config::address::ProviderSource;
use firma_run::{Providers, providers_of};
use firma_syntax::Diagnostics;
use serde_json::{Map, json};

use crate::arguments::values::{JsonOnly, Variables};
use crate::commands::{Execute, Outcome, Reach};
use crate::context::Context;

#[derive(Debug, clap::Args)]
pub(crate) struct Schema {
    #[command(flatten)]
    json: JsonOnly,
    #[command(flatten)]
    variables: Variables,
}

impl Execute for Schema {
    fn reach(&self) -> Reach {
        Reach::Providers
    }

    async fn execute(self, context: &Context, diagnostics: &mut Diagnostics) -> Option<Outcome> {
        diagnostics.take(self.json.check())?;
        // Warnings would spoil the document, with which they share standard output.
        let mut found = Diagnostics::new();
        let loaded = context
            .folder
            .load(Entry::Module, &self.variables.0, &mut found);
        let config = diagnostics.take(loaded.ok_or(found))?.config;
        let state = diagnostics.take(context.read_state(None).await)?;
        let providers = (context.folder.machine).providers(
            &config,
            providers_of(&state).collect(),
            &Default::default(),
        );
        let Providers { factory, versions } = diagnostics.take(providers)?;
        factory.offer_stores();
        let resources = config.modules().flat_map(|it| it.resources.values());
        let mut used = resources
            .map(|it| it.provider.source.clone())
            .chain(providers_of(&state));
        let mut sources: BTreeSet<_> = versions.into_keys().collect();
        sources.extend(used.find(ProviderSource::is_builtin));

        let mut schemas = Map::new();
        for source in sources {
            let provider = diagnostics.take(factory.start(&source).await)?;
            let manual = context.unless_interrupted(provider.manual()).await;
            provider.close().await;
            let manual = diagnostics.take(manual)?;
            schemas.insert(source.to_string(), diagnostics.take(manual)?);
        }
        let mut document = json!({ "format_version": "1.0" });
        if !schemas.is_empty() {
            document["provider_schemas"] = schemas.into();
        }
        context.terminal.print(&format!("{document}\n"));
        Some(Outcome::Done)
    }
}
