//! The functions of providers, which a module names by its `required_providers`.

use std::sync::Arc;

use firma_lang::provided::{ProviderFunctions, Refusal, Signature};
use firma_syntax::suggest;
use firma_value::Value;

use super::scope::Scope;
use crate::providers::Server;

impl Scope<'_> {
    fn server_named(&self, provider: &str) -> Result<&Server, String> {
        let graph = self.eval.graph;
        let required = &graph.module(self.frame.module).module.required_providers;
        let server = required
            .get(provider)
            .and_then(|it| graph.any_server(&it.source));
        server.ok_or_else(|| {
            format!(
                "To call the functions of {provider:?}, list it in this module's \
                 required_providers."
            )
        })
    }
}

impl ProviderFunctions for Scope<'_> {
    fn signature(&self, provider: &str, name: &str) -> Result<Arc<Signature>, String> {
        let server = self.server_named(provider)?;
        let (source, functions) = (server.address.source.short(), server.schema.functions());
        functions.get(name).cloned().ok_or_else(|| {
            let meant = suggest(name, functions.keys());
            let meant = meant.map(|it| format!(" Did you mean {it:?}?"));
            let meant = meant.unwrap_or_default();
            format!("The provider {source} has no function {name:?}.{meant}")
        })
    }

    fn call(&self, provider: &str, name: &str, arguments: Vec<Value>) -> Result<Value, Refusal> {
        let server = self.server_named(provider).map_err(Refusal::Unanswered)?;
        let is_interrupted = || self.eval.surroundings.interrupt.is_raised();
        server.call_function(name, arguments, &is_interrupted)
    }
}
