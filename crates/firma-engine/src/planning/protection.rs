//! `prevent_destroy`.

use std::rc::Rc;

use firma_lang::Memo;
use firma_syntax::{Diagnostics, Expr};

use crate::eval::{Frame, Scope};
use crate::graph::ResourceNode;
use crate::objects::Instance;
use crate::plan::{Change, Goal, Reason};

/// Fails if `change` deletes or replaces an object that is protected, or that may be.
pub(super) fn admit(
    goal: &Goal,
    instance: &Instance<'_>,
    change: &Change,
) -> Result<(), Diagnostics> {
    let cleans_up = goal.destroys() && instance.pass.settings.test.is_some();
    let ends_it = change.action.deletes() || change.action.is_replace();
    let resource = instance
        .resource
        .filter(|_| ends_it && !cleans_up && change.deposed.is_none());
    let Some((resource, expr)) =
        resource.and_then(|it| Some((it, it.block.lifecycle.prevent_destroy.as_ref()?)))
    else {
        return Ok(());
    };
    if !is_protected(instance, resource, expr)? {
        return Ok(());
    }
    let verb = match change.action.is_replace() {
        true => "replace",
        false => "destroy",
    };
    let detail = format!(
        "The plan would {verb} {instance}, which has prevent_destroy set.{}",
        why_replaced(change).unwrap_or_default()
    );
    let hint = "Undo the change, leave it out with -target, or lift prevent_destroy.";
    let error = instance.error("Instance cannot be destroyed", detail);
    Err(error.hint(hint).into())
}

fn is_protected(
    instance: &Instance<'_>,
    resource: &ResourceNode,
    expr: &Expr,
) -> Result<bool, Diagnostics> {
    let (pass, module) = (instance.pass, &instance.address.module);
    let undecided = |why: &str, hint: &str| {
        let detail = format!("The plan would destroy {instance}, and its prevent_destroy {why}.");
        let error = instance.error("Invalid value for prevent_destroy", detail);
        Diagnostics::from(error.at(&expr.span).hint(hint))
    };
    let frame = match pass.eval.frame(module) {
        Some(frame) => frame,
        None if pass.graph.named_by(resource.module, expr).is_empty() => {
            Rc::new(Frame::detached(pass.graph, resource.module, module.clone()))
        }
        None => {
            let why = format!("has no value, since {module} is no longer declared");
            let hint = format!("Declare it again, and first run: firma destroy -target='{module}'");
            return Err(undecided(&why, &hint));
        }
    };
    let value = Scope::new(&pass.eval, &frame, &Memo::default()).prevent_destroy(expr)?;
    let hint = "First apply what it refers to, with -target.";
    value.ok_or_else(|| undecided("is not known until apply", hint))
}

/// A further sentence, which names no value.
fn why_replaced(change: &Change) -> Option<String> {
    let names = change.forcing_arguments();
    Some(match change.reason? {
        _ if !names.is_empty() => format!(" The change to {} forces that.", names.join(", ")),
        Reason::ReplaceBecauseTainted => " It is tainted.".to_owned(),
        Reason::ReplaceByRequest => " -replace names it.".to_owned(),
        Reason::ReplaceByTriggers => " Something in its replace_triggered_by changes.".to_owned(),
        _ => return None,
    })
}
