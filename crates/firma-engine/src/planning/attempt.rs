//! One attempt at a plan, from a state to the changes and the actions.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use firma_config::address::ModuleInstance;
use firma_syntax::{Diagnostic, Diagnostics};
use firma_value::{Marks, Value};

use super::planner::Planner;
use super::recovery::Found;
use super::request::Request;
use super::worksheet::Worksheet;
use super::{invocations, outputs, relevance};
use crate::eval::Inspection;
use crate::graph::{Graph, ModuleId, Name};
use crate::objects::ephemeral;
use crate::pass::{Context, Pass};
use crate::plan::{
    Action, Change, Earlier, EphemeralInputs, Goal, Insight, ObstacleKind, Owed, Plan, Reason,
    Relevant, Waiting,
};

/// All that comes of planning. Only `plan` depends on its success.
#[derive(Default)]
pub struct Planned {
    /// There is one exactly when there is no error.
    pub plan: Option<Plan>,
    /// The objects that earlier runs created, and that have been found on the way.
    pub found: Vec<Found>,
    /// The errors for the creates in doubt that the plan goes past, with a warning for each.
    pub doubts: Diagnostics,
    /// The blocks that were written for imported objects. They often need mending by hand.
    pub generated_config: Option<String>,
    /// The values that the plan got to, if the settings ask for them.
    pub inspection: Option<Inspection>,
    /// Whether it has failed because a provider puts off its answer, and nothing is left to do
    /// before that. The provider may only need a moment.
    pub is_put_off: bool,
}

/// The plan lacks its claims and its insight, and what was found stays with the recovery.
pub(super) async fn attempt(
    context: &Context,
    graph: &Rc<Graph>,
    sheet: Worksheet<'_>,
    diagnostics: &mut Diagnostics,
) -> Planned {
    let (request, mut is_exact) = (sheet.request, false);
    // An exact walk estimates nothing, so there is no third.
    let (pass, generated_config) = loop {
        let (planner, selection) = Planner::new(context, graph, &sheet, is_exact);
        let pass = Pass::new(context, graph, request.terms.clone(), selection);
        if let Ok(generated) = planner.walk(&pass).await {
            break (pass, generated);
        }
        ephemeral::close_all(&pass).await;
        let said = pass.eval.take_diagnostics();
        diagnostics.extend(said.into_iter().filter(|it| !it.is_error()));
        sheet.decisions.borrow_mut().forget_estimates();
        is_exact = true;
    };
    let (waiting, unless_cleared) = sheet.backlog.take().finish();
    let has_plan = !pass.eval.has_errors() && request.query.is_none();
    let mut plan = has_plan.then(|| assemble(sheet, &pass, waiting));
    let mut is_put_off = false;
    if let Some(stuck) = plan.take_if(|it| is_stuck(it, &request.options.earlier)) {
        let mut kinds = stuck.waiting.groups.iter().map(|it| &it.obstacle.kind);
        is_put_off = kinds.any(|it| matches!(it, ObstacleKind::Deferred(_)));
        diagnostics.extend(no_progress(&stuck.waiting));
        diagnostics.extend(unless_cleared);
    }
    if let Some(plan) = &mut plan {
        plan.relevant = relevance::relevant(&pass, plan);
        let invocations = match &request.goal {
            Goal::Invoke(action) => invocations::requested(&pass, plan, action).await,
            _ => invocations::triggered_by(&pass, plan).await,
        };
        plan.invocations = diagnostics.take(invocations).unwrap_or_default();
    }
    ephemeral::close_all(&pass).await;
    diagnostics.extend(pass.eval.take_diagnostics());
    Planned {
        plan: plan.filter(|_| !diagnostics.has_errors()),
        found: Vec::new(),
        doubts: Diagnostics::new(),
        generated_config,
        inspection: pass.inspection(),
        is_put_off,
    }
}

/// Whether the next round would find all as it is now.
fn is_stuck(plan: &Plan, earlier: &Earlier) -> bool {
    let advances = |it: &Change| {
        let only_checks = it.reason == Some(Reason::ReadBecauseCheckNested);
        it.has_effect() && !only_checks
    };
    // An output may change in every plan, so it counts only once.
    let sets_outputs =
        earlier.rounds == 0 && plan.outputs.values().any(|it| it.action != Action::NoOp);
    !plan.waiting.is_empty() && !plan.changes.iter().any(advances) && !sets_outputs
}

/// A create in doubt has an error of its own.
fn no_progress(waiting: &Waiting) -> Option<Diagnostic> {
    let obstacles = waiting.groups.iter().map(|it| &it.obstacle);
    let obstacles = obstacles.filter(|it| it.kind != ObstacleKind::InDoubt);
    let subjects: String = obstacles.map(|it| format!("\n  {}", it.subject)).collect();
    let detail =
        format!("No change is left that could help, and these cannot be planned:{subjects}");
    let error = Diagnostic::error("The round makes no progress", detail);
    (!subjects.is_empty()).then(|| error.hint("Declare what they need, or make it by other means."))
}

/// The plan, less what is found once all changes are known.
fn assemble(sheet: Worksheet<'_>, pass: &Pass<'_>, waiting: Waiting) -> Plan {
    let Request {
        goal,
        options,
        terms,
        ..
    } = sheet.request;
    let outputs = outputs::output_changes(&sheet, pass.graph);
    let given = terms.inputs.iter().map(|(name, it)| (name, it.value()));
    let ephemeral = EphemeralInputs::among(&pass.context.config.module, given);
    let inputs = (options.inputs.iter()).filter(|(name, _)| !ephemeral.contains(name));
    let decisions = sheet.decisions.into_inner();
    let bystanders = decisions.bystanders.into_iter();
    Plan {
        mode: goal.mode(),
        changes: decisions.changes.into_values().map(|it| *it).collect(),
        drift: decisions.drift.into_values().collect(),
        unread: sheet.spared.borrow().len(),
        relevant: Relevant::new(),
        outputs,
        prior_state: sheet.state.into_state(),
        targets: options.targets.clone(),
        excludes: options.excludes.clone(),
        variables: variables(pass, &ephemeral),
        inputs: inputs
            .map(|(name, it)| (name.clone(), it.value.clone()))
            .collect(),
        ephemeral,
        checks: pass.eval.check_results(&[], goal.destroys()),
        invocations: Vec::new(),
        timestamp: options.timestamp.clone(),
        module_instances: pass.eval.module_instances(),
        bystanders: bystanders
            .map(|(address, known)| (address, known.value))
            .collect(),
        claims: None,
        insight: Insight::default(),
        whereabouts: Vec::new(),
        waiting,
        owed: (decisions.owed.into_iter())
            .map(|(address, triggers)| Owed { address, triggers })
            .collect(),
    }
}

/// The values of the root module's variables that a plan may hold.
fn variables(pass: &Pass<'_>, ephemeral: &EphemeralInputs) -> BTreeMap<Arc<str>, Value> {
    let root = pass.eval.frame(&ModuleInstance::root());
    let module = pass.graph.module(ModuleId::ROOT);
    let stored = (module.module.variables.keys()).filter(|it| !ephemeral.contains(it));
    let values = stored.filter_map(|name| {
        let node = module.named(&Name::Variable(name.clone()))?;
        let value = root.as_ref()?.value(pass.graph, node)?;
        Some((name.clone(), value.without_marks(Marks::EPHEMERAL)))
    });
    values.collect()
}
