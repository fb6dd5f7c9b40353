//! `action` and `action_trigger` blocks.

use firma_syntax::{Block, Content, Diagnostic, Diagnostics, Expected, Expr};

use super::{lifecycle, meta, resource};
use crate::address::{Mode, Resource};
use crate::{ActionEvent, ActionReference, ActionTrigger, OnFailure, ResourceBlock, TriggerStep};

const ACTION: Expected<'_> = Expected {
    required: &[],
    optional: &["count", "for_each", "provider"],
    blocks: &[("config", &[])],
};

const TRIGGER: Expected<'_> = Expected {
    required: &["events", "actions"],
    optional: &["condition", "on_failure"],
    blocks: &[],
};

pub(super) fn decode(block: &Block, diagnostics: &mut Diagnostics) -> ResourceBlock {
    let content = block.body.content(&ACTION, diagnostics);
    resource::around_config(Mode::Action, block, content, diagnostics)
}

pub(super) fn trigger(block: &Block, diagnostics: &mut Diagnostics) -> ActionTrigger {
    let content = block.body.content(&TRIGGER, diagnostics);
    let events = events(&content, diagnostics);
    let listed = meta::list(&content, "actions", diagnostics);
    let has_none = |name| {
        let argument = content.attribute(name);
        argument.is_some_and(|it| it.expr.as_list().is_some_and(<[_]>::is_empty))
    };
    for name in ["actions", "events"].into_iter().filter(|it| has_none(it)) {
        let detail = format!("An action_trigger needs at least one element in {name}.");
        diagnostics.push(Diagnostic::error(format!("No {name} specified"), detail).at(&block.span));
    }
    let condition = content.attribute("condition").map(|it| it.expr.clone());
    if let Some(condition) = condition
        .as_ref()
        .filter(|_| events.iter().any(|it| it.is_destroy()))
    {
        let detail = "A trigger with before_destroy or after_destroy takes no condition.";
        diagnostics
            .push(Diagnostic::error("Condition on destroy action", detail).at(&condition.span));
    }
    let on_failure =
        (content.attribute("on_failure")).and_then(|it| diagnostics.take(on_failure(&it.expr)));
    let actions = listed.iter().filter_map(|it| diagnostics.take(action(it)));
    ActionTrigger {
        events,
        condition,
        actions: actions.collect(),
        on_failure: on_failure.unwrap_or_default(),
    }
}

fn on_failure(expr: &Expr) -> Result<OnFailure, Diagnostic> {
    match expr.as_keyword().as_deref() {
        Some("halt") => Ok(OnFailure::Halt),
        Some("taint") => Ok(OnFailure::Taint),
        Some("continue") => Ok(OnFailure::Continue),
        _ => {
            let detail = "Write halt, taint or continue, without quotes.";
            Err(Diagnostic::error("Invalid \"on_failure\" keyword", detail).at(&expr.span))
        }
    }
}

fn events(content: &Content, diagnostics: &mut Diagnostics) -> Vec<ActionEvent> {
    let mut events = Vec::new();
    for expr in meta::list(content, "events", diagnostics) {
        let word = expr.as_keyword().unwrap_or_default();
        let event = match &*word {
            "before_create" => ActionEvent::BeforeCreate,
            "after_create" => ActionEvent::AfterCreate,
            "before_update" => ActionEvent::BeforeUpdate,
            "after_update" => ActionEvent::AfterUpdate,
            "before_destroy" => ActionEvent::BeforeDestroy,
            "after_destroy" => ActionEvent::AfterDestroy,
            _ => {
                let summary = format!("Invalid \"event\" value {word}");
                let detail = "The events are before_create, after_create, before_update, \
                              after_update, before_destroy and after_destroy, without quotes.";
                diagnostics.push(Diagnostic::error(summary, detail).at(&expr.span));
                continue;
            }
        };
        if events.contains(&event) {
            let summary = format!("Duplicate {word:?} event");
            let error = Diagnostic::error(summary, "This list has it already.");
            diagnostics.push(error.at(&expr.span));
        }
        events.push(event);
    }
    events
}

fn action(written: &Expr) -> Result<ActionReference, Diagnostics> {
    let expr = meta::native(written)?;
    let read = || {
        let (traversal, computed) = lifecycle::unwind(&expr)?;
        let (type_name, name) = traversal.attribute(0).zip(traversal.attribute(1))?;
        let literal = traversal.steps.iter().skip(2).map(lifecycle::literal_step);
        let key = match &literal.chain(computed).collect::<Vec<_>>()[..] {
            [] => None,
            [TriggerStep::Index(key)] => Some(key.clone()),
            _ => return None,
        };
        (&*traversal.root == "action").then(|| ActionReference {
            action: Resource::new(Mode::Action, type_name.clone(), name.clone()),
            key,
            span: written.span.clone(),
        })
    };
    read().ok_or_else(|| {
        let detail = "Each element names an action of this module, as action.TYPE.NAME does.";
        let error = Diagnostic::error("Invalid action argument inside action_triggers", detail);
        error.at(&written.span).into()
    })
}
