//! Checks and configures a provider.

use firma_config::ProviderBlock;
use firma_provider::Complaints;
use firma_syntax::{Diagnostic, Diagnostics};
use firma_value::{Marks, Value};

use crate::eval::Scope;
use crate::pass::Pass;
use crate::providers::{Server, placed};

/// A provider together with its block, if it has one.
pub(crate) struct DeclaredProvider<'a> {
    pub(crate) pass: &'a Pass<'a>,
    pub(crate) server: &'a Server,
    pub(crate) scope: Scope<'a>,
    pub(crate) block: Option<&'a ProviderBlock>,
}

impl DeclaredProvider<'_> {
    /// Evaluates and checks the provider's block. With none, its configuration is empty.
    pub(crate) async fn check(&self) -> Result<Value, Diagnostics> {
        let config = self.decode()?;
        self.setup()
            .check(self.pass.checker_for(self.server), &config)
            .await?;
        Ok(config)
    }

    /// Configures the provider, unless it already has the configuration that its block gives.
    pub(crate) async fn configure(&self, may_defer: bool) -> Result<(), Diagnostics> {
        self.setup().configure(self.decode()?, may_defer).await
    }

    pub(crate) fn setup(&self) -> Setup<'_> {
        Setup {
            pass: self.pass,
            server: self.server,
            block: self.block,
        }
    }

    /// Evaluates the block.
    pub(crate) fn decode(&self) -> Result<Value, Diagnostics> {
        Ok(self.decode_with_marks()?.unmarked())
    }

    /// The same, with what is sensitive or ephemeral in its expressions still marked.
    pub(crate) fn decode_with_marks(&self) -> Result<Value, Diagnostics> {
        let schema = &self.server.schema.provider().block;
        let given = (self.pass.settings.test.as_ref())
            .and_then(|it| it.configuration(&self.server.address, schema));
        if let Some(config) = given.or_else(|| Some(self.scope.decode(&self.block?.body, schema))) {
            let config = config?;
            let secrets = &self.pass.context.secrets;
            secrets.ephemeral.note(&config, Marks::EPHEMERAL);
            (secrets.credentials).note(&schema.mark_sensitive(&config), Marks::SENSITIVE);
            self.pass.settings.observer.confide(&config, Some(schema));
            return Ok(config);
        }
        let attributes = schema.attributes().iter().filter(|(_, it)| it.required);
        let blocks = schema.blocks().iter().filter(|(_, it)| it.min_items > 0);
        let required = attributes
            .map(|(name, _)| &**name)
            .chain(blocks.map(|(name, _)| &**name));
        let required: Vec<_> = required.collect();
        if required.is_empty() {
            return Ok(schema.empty_value());
        }
        let (source, required) = (&self.server.address.source, required.join(", "));
        let detail = format!("The provider {source} has no block, but requires: {required}.");
        let hint = format!("Add a provider {:?} block to the root module.", source.name);
        Err(Diagnostic::error("Invalid provider configuration", detail)
            .hint(hint)
            .into())
    }
}

/// The same once its block has been evaluated.
pub(crate) struct Setup<'a> {
    pub(crate) pass: &'a Pass<'a>,
    pub(crate) server: &'a Server,
    pub(crate) block: Option<&'a ProviderBlock>,
}

impl Setup<'_> {
    /// Gives the provider `config`, unless it already has that.
    pub(crate) async fn configure(
        &self,
        config: Value,
        may_defer: bool,
    ) -> Result<(), Diagnostics> {
        self.server.provider.allow_deferral(may_defer);
        let earlier = self.server.configuration();
        if earlier.as_ref() == Some(&config) {
            return Ok(());
        }
        // It may hold on to the server that it fell back to, or go on deferring.
        if earlier.is_some_and(|it| !it.is_wholly_known()) {
            self.server.reset().await;
        }
        self.check(self.server, &config).await?;
        self.heed(&self.server.provider.configure(&config).await)?;
        self.server.note_configured(config);
        Ok(())
    }

    /// Has `checker`, which is any server of the same provider, look at `config`.
    pub(crate) async fn check(&self, checker: &Server, config: &Value) -> Result<(), Diagnostics> {
        self.heed(&checker.provider.validate_provider(config).await)
    }

    /// Reports the provider's warnings, and fails with its errors.
    fn heed(&self, complaints: &Complaints) -> Result<(), Diagnostics> {
        let source = self.block.map(|it| (&it.body, &it.span));
        let schema = &self.server.schema.provider().block;
        let secrets = &self.pass.context.secrets;
        let said = complaints.iter().map(|it| placed(it, source, schema));
        let said = said.map(|it| secrets.hide_in(it).about(&self.server.address));
        self.pass.eval.sift(said)
    }
}
