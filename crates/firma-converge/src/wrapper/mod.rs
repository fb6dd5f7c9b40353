//! The factory and the providers that the engine sees.

mod provider;
mod pure_reads;

use std::rc::Rc;

use async_trait::async_trait;
use firma_config::address::ProviderSource;
use firma_journal::Journal;
use firma_provider::{Factory, Provider};
use firma_syntax::Diagnostics;

use self::provider::ConvergingProvider;
use crate::call::shared::{Settings, Shared};
use crate::ownership::Ownership;
use crate::recipe::Recipes;

/// A factory whose providers journal their writes and settle doubtful answers.
///
/// The caller stores each changed instance with [`Journal::record`], which closes its intents.
pub struct Convergence(Rc<Shared>);

impl Convergence {
    /// Wraps the providers that `factory` makes.
    pub fn new(
        factory: Rc<dyn Factory>,
        journal: Rc<Journal>,
        recipes: impl Into<Rc<Recipes>>,
        settings: Settings,
    ) -> Self {
        Self(Rc::new(Shared::new(
            factory,
            journal,
            recipes.into(),
            settings,
        )))
    }

    /// What its recipes say of blocks that overlap, for the engine.
    pub fn ownership(&self) -> Ownership {
        Ownership::new(&self.0.recipes, self.0.settings.versions.clone())
    }
}

#[async_trait(?Send)]
impl Factory for Convergence {
    async fn start(&self, source: &ProviderSource) -> Result<Rc<dyn Provider>, Diagnostics> {
        let inner = self.0.factory.start(source).await?;
        Ok(Rc::new(ConvergingProvider::new(
            self.0.clone(),
            source,
            inner,
        )))
    }
}
