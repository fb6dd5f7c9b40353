//! Makes a plan: the moves, then one attempt or a few, then the last checks.
//!
//! Another attempt follows only when the owner of a shared collection was planned before the blocks
//! that bear on it were known, or when a planned instance turns out to have to wait.

mod arguments;
mod attempt;
mod causes;
mod census;
mod coverage;
mod data;
mod decisions;
mod declared;
mod dormancy;
mod drafts;
mod early_reads;
mod generation;
mod guarding;
mod imported;
mod invocations;
mod leftovers;
mod minimal;
mod observed;
mod omissions;
mod outputs;
mod planner;
mod prior;
mod protection;
mod query;
mod reading_ahead;
mod recovery;
mod relevance;
mod relocation;
mod removals;
mod request;
mod rounds;
mod triggers;
mod whereabouts;
mod work;
mod worksheet;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use firma_state::State;
use firma_syntax::Diagnostics;

use crate::applying;
use crate::graph::{Graph, Selection, Targets};
use crate::moves::Moves;
use crate::pass::{Context, Pass};
use crate::plan::{Plan, PlanMode, Refresh};
use crate::sharing::Claims;
pub use attempt::Planned;
use coverage::Coverage;
use imported::Imports;
use prior::PriorState;
pub use recovery::Found;
use recovery::Recovery;
use removals::Removals;
pub(crate) use request::Request;
use rounds::shields::Shields;
use whereabouts::Survey;
use worksheet::Worksheet;

/// `None` if it fails before the first attempt.
pub(crate) async fn plan(
    context: &Context,
    graph: &Rc<Graph>,
    mut state: State,
    request: &Request,
    diagnostics: &mut Diagnostics,
) -> Option<Planned> {
    let Request {
        goal,
        options,
        terms,
        ..
    } = request;
    let moves = diagnostics.take(Moves::new(&context.config))?;
    let removals = diagnostics.take(Removals::new(&context.config))?;
    if !request.is_partial() && !goal.destroys() {
        diagnostics.take(census::check(context, graph, terms).await)?;
    }
    state.prune();
    let mut origins = BTreeMap::new();
    let pass = Pass::new(context, graph, terms.clone(), Selection::none(graph));
    if goal.takes_blocks_as_written() {
        origins = relocation::relocate(&pass, &moves, &mut state, options, diagnostics).await?;
    }
    let imports = Imports::new(&context.config, &state, goal);
    let skips_some = request.is_partial() || !options.earlier.settled.is_empty();
    let stored = state.clone();
    let open_claims =
        async |state: &State| Claims::open(context, graph, state, terms, goal, skips_some).await;
    let mut claims = open_claims(&stored).await;
    let owed = options
        .owed
        .iter()
        .map(|it| moves.destination(it))
        .collect();
    let recovery = Recovery::new(request, &moves);

    let asks_for_refresh = options.refresh != Refresh::Nothing;
    let (mut refreshes, mut drift, mut generated) = (asks_for_refresh, Vec::new(), None);
    let (spared, early_reads) = Default::default();
    let (mut unread, mut shields, survey) = (Vec::new(), Shields::default(), Survey::default());
    let mut planned = loop {
        let sheet = Worksheet {
            request,
            refreshes,
            unread: Targets::new(&unread),
            spared: &spared,
            early_reads: &early_reads,
            owed: &owed,
            shields: &shields,
            survey: &survey,
            backlog: RefCell::default(),
            coverage: Coverage::new(graph, &state, request),
            moves: &moves,
            origins: &origins,
            removals: &removals,
            imports: &imports,
            recovery: &recovery,
            claims: claims.as_ref(),
            state: PriorState::new(state),
            decisions: RefCell::default(),
        };
        let mut planned = attempt::attempt(context, graph, sheet, diagnostics).await;
        generated = planned.generated_config.take().or(generated);
        drift.extend(planned.plan.iter_mut().flat_map(|it| it.drift.drain(..)));
        let holds_more = request.defers
            && planned.plan.as_mut().is_some_and(|plan| {
                let doubts = recovery.doubts(plan, &stored);
                shields.extend(&pass, plan, &doubts)
            });
        if let Some(plan) = planned.plan.as_ref().filter(|_| holds_more) {
            claims = open_claims(&without_the_gone(&stored, &plan.prior_state)).await;
        }
        let starts_again =
            |_: &mut Plan| holds_more || claims.as_ref().is_some_and(Claims::start_again);
        let Some(plan) = planned.plan.take_if(starts_again) else {
            break planned;
        };
        // What this attempt has read and recovered serves the next.
        (state, refreshes, unread) = (plan.prior_state, false, plan.waiting.held);
        recovery.stop_looking();
    };
    planned.generated_config = generated;
    if let Some(plan) = &mut planned.plan {
        plan.drift = drift;
        plan.whereabouts = survey.worth_keeping(plan, asks_for_refresh && plan.unread == 0);
        if plan.mode == PlanMode::Normal && plan.changes.iter().any(|it| it.action.deletes()) {
            plan.insight = applying::foresee(&pass, plan);
            plan.insight.causes = causes::root_causes(&pass, plan);
        }
        diagnostics.extend(applying::endangered(&pass, plan));
        diagnostics.extend(complete(
            context,
            graph,
            plan,
            &removals,
            claims.map(|it| (it, &stored)),
        ));
    }
    planned.plan.take_if(|_| diagnostics.has_errors());
    let journal = context.settings.journal.as_deref();
    recovery.conclude(journal, &mut planned, diagnostics).await;
    Some(planned)
}

/// `stored`, less the objects that a refresh has not found. No later attempt meets those.
fn without_the_gone(stored: &State, refreshed: &State) -> State {
    let mut left = stored.clone();
    for (address, ..) in stored.instances() {
        if refreshed.current(&address).is_none() {
            left.remove_object(&address, None);
        }
    }
    left
}

/// Gives `plan` its last form, and returns what there is to say of it as a whole.
fn complete(
    context: &Context,
    graph: &Rc<Graph>,
    plan: &mut Plan,
    removals: &Removals,
    claims: Option<(Claims<'_>, &State)>,
) -> Diagnostics {
    if plan.mode == PlanMode::RefreshOnly {
        observed::reduce_to_drift(plan);
    }
    let mut found = removals.warnings(plan);
    found.extend(removals.doubts(plan));
    found.extend(
        claims
            .into_iter()
            .flat_map(|(it, stored)| it.close(graph, plan, stored)),
    );
    if plan.check_reviewed().is_ok() {
        found.take(applying::rehearse(context, graph, plan));
    }
    found
}
