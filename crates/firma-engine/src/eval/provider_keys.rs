//! Which instance of a provider with `for_each` serves which instance of a resource.

use std::rc::Rc;
use std::sync::Arc;

use firma_config::Selector;
use firma_config::address::{InstanceKey, ResourceInstance};
use firma_lang::Memo;
use firma_syntax::Diagnostics;
use firma_value::Type;

use super::block::BlockInstance;
use super::evaluation::Evaluation;
use super::frame::Frame;
use super::scope::Scope;
use crate::graph::ResourceNode;
use crate::providers::Server;

/// The server of a declared instance of `resource`.
pub(crate) fn server_of(
    eval: &Evaluation<'_>,
    resource: &ResourceNode,
    address: &ResourceInstance,
) -> Rc<Server> {
    let found = (resource.selector.as_ref()).and_then(|_| BlockInstance::of(eval, address));
    let chosen =
        found.and_then(|(block, position)| block.group.servers.get()?.get(position).cloned());
    chosen.unwrap_or_else(|| resource.server.clone())
}

impl BlockInstance {
    /// Evaluates the key of the provider for each instance, if the block or its module has one.
    pub(crate) fn choose_servers(&self, eval: &Evaluation<'_>) -> Result<(), Diagnostics> {
        let resource = eval.graph.resource(self.resource);
        let Some(selector) = &resource.selector else {
            return Ok(());
        };
        let (memo, size) = (Memo::default(), self.group.expansion.len());
        let choose = |position| {
            let scope = scope_of_call(eval, &self.frame, selector, &memo);
            let scope = scope.unwrap_or_else(|| self.scope(eval, position));
            choose(&scope, selector, &resource.server)
        };
        let servers = (0..size).map(choose).collect::<Result<_, _>>()?;
        self.group.servers.get_or_init(|| servers);
        Ok(())
    }
}

/// Where the arguments are evaluated of the call above `frame` that has the key.
fn scope_of_call<'a>(
    eval: &'a Evaluation<'a>,
    frame: &'a Frame,
    selector: &Selector,
    memo: &'a Memo,
) -> Option<Scope<'a>> {
    let called = frame.enclosing(eval.graph.module_at(selector.call.as_ref()?)?)?;
    Some(Scope::new(eval, called.parent.as_deref()?, memo).within(called.call_iteration()))
}

fn choose(
    scope: &Scope<'_>,
    selector: &Selector,
    server: &Rc<Server>,
) -> Result<Rc<Server>, Diagnostics> {
    const INVALID: &str = "Invalid provider instance key";
    let error = |summary, detail: &str| Err(scope.refusal(&selector.key, summary, detail));
    let value = scope.typed(&selector.key, &Type::String, INVALID)?;
    let key: Arc<str> = match value.as_shared_str() {
        _ if value.is_marked() => {
            return error(
                INVALID,
                "It is stored, so it cannot be sensitive or ephemeral.",
            );
        }
        _ if scope.eval.terms.for_any_inputs => return Ok(server.clone()),
        None => return error(INVALID, "It is not known until apply."),
        Some(key) => key.clone(),
    };
    let detail = format!("The for_each of {} has no key {key:?}.", server.address);
    match server.instance(Some(InstanceKey::Str(key))) {
        Some(instance) => Ok(instance),
        None => error("Provider instance not present", &detail),
    }
}
