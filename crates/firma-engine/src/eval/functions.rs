//! The functions of providers, which a module names by its `required_providers`.

use std::cell::RefCell;
use std::sync::Arc;

use firma_lang::provided::{ProviderFunctions, Refusal, Signature};
use firma_syntax::suggest;
use firma_value::Value;
use rustc_hash::FxHashMap;

use super::Place;
use crate::providers::Server;

type Question = (String, Vec<Value>);

/// What a provider's functions have answered. They are pure, so each question is asked once.
#[derive(Default)]
pub(crate) struct Answers(RefCell<FxHashMap<Question, Result<Value, Refusal>>>);

impl Place<'_> {
    fn server_named(&self, provider: &str) -> Result<&Server, String> {
        let graph = self.run.graph;
        let required = &graph.module(self.frame.module).module.required_providers;
        let server = required
            .get(provider)
            .and_then(|it| graph.any_server(&it.source));
        server.ok_or_else(|| {
            format!("To call the functions of {provider:?}, list it in this module's required_providers.")
        })
    }
}

impl ProviderFunctions for Place<'_> {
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
        let question = (name.to_owned(), arguments);
        if let Some(answer) = server.answers.0.borrow().get(&question) {
            return answer.clone();
        }
        let is_interrupted = || self.run.engine.settings.interrupt.is_raised();
        let answer = (server.provider).call_function(name, &question.1, &is_interrupted);
        if !matches!(answer, Err(Refusal::Unanswered(_))) {
            server
                .answers
                .0
                .borrow_mut()
                .insert(question, answer.clone());
        }
        answer
    }
}
