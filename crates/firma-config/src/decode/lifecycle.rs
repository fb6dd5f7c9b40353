//! `lifecycle` blocks.

use std::collections::VecDeque;

use firma_syntax::{
    AccessorKind, Block, Content, Diagnostic, Diagnostics, Expected, Expr, ExprKind, Step,
    StepKind, Traversal,
};

use super::{action, constant, meta};
use crate::address::Mode;
use crate::{IgnoreChanges, Lifecycle, Reference, Subject, Trigger, TriggerStep};

const EXPECTED: Expected<'_> = Expected {
    required: &[],
    optional: &[
        "create_before_destroy",
        "prevent_destroy",
        "destroy",
        "ignore_changes",
        "replace_triggered_by",
    ],
    blocks: &[
        ("precondition", &[]),
        ("postcondition", &[]),
        ("action_trigger", &[]),
    ],
};

pub(super) fn decode(mode: Mode, block: &Block, diagnostics: &mut Diagnostics) -> Lifecycle {
    let mut content = block.body.content(&EXPECTED, diagnostics);
    if mode != Mode::Managed {
        let summary = |what| format!("Invalid {} resource lifecycle {what}", mode.keyword());
        diagnostics.extend(content.blocks_of("action_trigger").map(|trigger| {
            let detail = "Only the change of a managed resource can trigger an action.";
            Diagnostic::error(summary("nested block"), detail).at(&trigger.span)
        }));
        diagnostics.extend(content.attributes.drain(..).map(|argument| {
            let detail = format!("{:?} means nothing for what is only read.", argument.name);
            Diagnostic::error(summary("argument"), detail)
                .at(&argument.name_span)
                .hint("Remove it.")
        }));
    }
    let mut flag = |name| constant::optional_bool(&content, name, diagnostics);
    Lifecycle {
        create_before_destroy: flag("create_before_destroy") == Some(true),
        skips_destroy: flag("destroy") == Some(false),
        prevent_destroy: (content.attribute("prevent_destroy"))
            .and_then(|it| diagnostics.take(protection(&it.expr))),
        ignore_changes: ignore_changes(&content, diagnostics),
        replace_triggered_by: meta::list(&content, "replace_triggered_by", diagnostics)
            .iter()
            .filter_map(|expr| diagnostics.take(trigger(expr)))
            .collect(),
        action_triggers: (content.blocks_of("action_trigger"))
            .map(|block| action::trigger(block, diagnostics))
            .collect(),
        preconditions: meta::conditions(&content, "precondition", diagnostics),
        postconditions: meta::conditions(&content, "postcondition", diagnostics),
    }
}

fn protection(expr: &Expr) -> Result<Expr, Diagnostic> {
    let mut traversals = expr.traversals().into_iter();
    let Some(own) = traversals.find(|it| matches!(&*it.root, "count" | "each" | "self")) else {
        return Ok(expr.clone());
    };
    let detail = "It also protects the instances that the block no longer has, so it must be the \
                  same for all.";
    Err(Diagnostic::error("Invalid reference in prevent_destroy", detail).at(&own.span))
}

fn ignore_changes(content: &Content, diagnostics: &mut Diagnostics) -> IgnoreChanges {
    let keyword = content
        .attribute("ignore_changes")
        .and_then(|found| found.expr.as_keyword());
    if keyword.as_deref() == Some("all") {
        return IgnoreChanges::All;
    }
    let mut paths = Vec::new();
    for expr in meta::list(content, "ignore_changes", diagnostics) {
        if expr.as_str().is_some_and(|text| &**text == "*") {
            let detail = "The wildcard \"*\" was replaced in Terraform 0.12.";
            diagnostics.push(
                Diagnostic::error("Invalid ignore_changes wildcard", detail)
                    .at(&expr.span)
                    .hint("Write ignore_changes = all."),
            );
        } else {
            paths.extend(meta::traversal(expr, "tags or tags[\"Name\"]", diagnostics));
        }
    }
    IgnoreChanges::Paths(paths)
}

fn trigger(written: &Expr) -> Result<Trigger, Diagnostics> {
    let expr = meta::native(written)?;
    let invalid = || {
        let detail = "Only a managed resource, one of its instances or one of their attributes \
                      can force a replacement.";
        Diagnostic::error("Invalid replace_triggered_by expression", detail)
            .at(&written.span)
            .hint("For any other value, make it the input of a terraform_data, and name that.")
    };
    let (traversal, mut steps) = unwind(&expr).ok_or_else(invalid)?;
    let reference = Reference::parse(traversal)?;
    let resource = match reference.subject {
        Subject::Resource { resource, .. } if resource.mode == Mode::Managed => resource,
        _ => return Err(invalid().into()),
    };
    for step in traversal.steps.iter().skip(reference.used).rev() {
        steps.push_front(literal_step(step));
    }
    steps.iter().try_for_each(check_index)?;
    let key = match steps.front() {
        Some(TriggerStep::Index(key)) => Some(key.clone()),
        _ => None,
    };
    let path = steps.into_iter().skip(usize::from(key.is_some())).collect();
    Ok(Trigger {
        resource,
        key,
        path,
        span: written.span.clone(),
    })
}

/// Takes `a.b[count.index].c` apart into the traversal `a.b` and the steps after it.
pub(super) fn unwind(mut expr: &Expr) -> Option<(&Traversal, VecDeque<TriggerStep>)> {
    let mut steps = VecDeque::new();
    loop {
        match expr.kind() {
            ExprKind::Traversal(traversal) => return Some((traversal, steps)),
            ExprKind::Access { source, accessor } => {
                steps.push_front(match &accessor.kind {
                    AccessorKind::Attribute(name) => TriggerStep::Attribute(name.clone()),
                    AccessorKind::Index(key) => TriggerStep::Index(key.clone()),
                    AccessorKind::Splat(_) => return None,
                });
                expr = source;
            }
            _ => return None,
        }
    }
}

pub(super) fn literal_step(step: &Step) -> TriggerStep {
    let index = |kind| TriggerStep::Index(Expr::new(kind, step.span.clone()));
    match &step.kind {
        StepKind::Attribute(name) => TriggerStep::Attribute(name.clone()),
        StepKind::Index(number) => index(ExprKind::Number(number.clone())),
        StepKind::Key(key) => index(ExprKind::String(key.clone())),
    }
}

fn check_index(step: &TriggerStep) -> Result<(), Diagnostic> {
    let TriggerStep::Index(key) = step else {
        return Ok(());
    };
    let mut traversals = key.traversals().into_iter();
    match traversals.find(|traversal| !matches!(&*traversal.root, "count" | "each")) {
        None => Ok(()),
        Some(other) => {
            let summary = "Invalid reference in replace_triggered_by expression";
            Err(
                Diagnostic::error(summary, "An index here can use only count and each.")
                    .at(&other.span),
            )
        }
    }
}
