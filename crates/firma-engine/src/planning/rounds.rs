//! The course of a plan: the moves, then one round of planning or a few, then the last checks.

use std::collections::BTreeMap;

use firma_config::address::{ResourceInstance, Target};
use firma_state::State;
use firma_syntax::Diagnostics;

use super::claims::Claims;
use super::importing::Imports;
use super::recovery::Recovery;
use super::removals::Removals;
use super::{Given, Planner, Request, conversion, observed};
use crate::engine::Engine;
use crate::eval::{Run, Stage};
use crate::graph::Graph;
use crate::moves::Moves;
use crate::{Plan, PlanMode};

/// How often a plan is made at most. A later round follows only when an owner of a shared
/// collection was planned before the blocks that bear on it were known.
const MAX_ROUNDS: usize = 3;

pub(crate) async fn plan(
    engine: &Engine,
    graph: &Graph,
    state: State,
    options: Request,
    recovery: &Recovery,
    diagnostics: &mut Diagnostics,
) -> Option<Plan> {
    let start = || {
        let mut run = Run::new(engine, graph, Stage::Plan, Some(options.timestamp.clone()));
        run.destroying = options.mode == PlanMode::Destroy;
        run.refreshing = options.mode == PlanMode::RefreshOnly;
        let inputs = options.inputs.iter();
        run.inputs = inputs.map(|(name, it)| (name.clone(), it.into())).collect();
        run
    };
    plan_in(start, state, options.clone(), recovery, diagnostics).await
}

/// Plans `targets` with the variables and the time of an `earlier` plan.
pub(crate) async fn plan_again(
    engine: &Engine,
    graph: &Graph,
    state: State,
    earlier: &Plan,
    targets: Vec<Target>,
    diagnostics: &mut Diagnostics,
) -> Option<Plan> {
    let options = Request {
        targets,
        refresh: true,
        timestamp: earlier.timestamp.clone(),
        ..Request::default()
    };
    let start = || Run::after(engine, graph, Stage::Plan, earlier);
    plan_in(start, state, options, &Recovery::default(), diagnostics).await
}

/// Each round, and the survey before them, has a run of its own from `start`.
async fn plan_in<'a>(
    start: impl Fn() -> Run<'a>,
    mut state: State,
    mut options: Request,
    recovery: &Recovery,
    diagnostics: &mut Diagnostics,
) -> Option<Plan> {
    let survey = start();
    let (engine, graph) = (survey.engine, survey.graph);
    let moves = diagnostics.take(Moves::new(&engine.config))?;
    let removals = diagnostics.take(Removals::new(&engine.config))?;
    state.prune();
    let origins = match options.import {
        None => relocate(&survey, &moves, &mut state, &options, diagnostics).await?,
        Some(_) => BTreeMap::new(),
    };
    let imports = Imports::new(&engine.config, &state, &options);
    let claims = Claims::open(survey, &state, &options).await;

    let (mut rounds, mut drift) = (0, Vec::new());
    let mut plan = loop {
        let mut run = start();
        let given = Given {
            options: &options,
            moves: &moves,
            origins: &origins,
            removals: &removals,
            imports: &imports,
            claims: claims.as_ref(),
            recovery,
        };
        let planner = Planner::new(graph, state, given);
        let mut plan = planner.run(&mut run, &start).await;
        if let Some(plan) = &mut plan {
            let invocations = match &options.invoke {
                Some(target) => crate::actions::requested(&run, target).await,
                None => crate::actions::plan(&run, &plan.changes).await,
            };
            plan.invocations = diagnostics.take(invocations).unwrap_or_default();
        }
        run.close_all().await;
        run.keep(Some(&options.timestamp));
        diagnostics.extend(run.take_diagnostics());
        plan.take_if(|_| diagnostics.has_errors());
        drift.extend(plan.iter_mut().flat_map(|it| it.drift.drain(..)));
        rounds += 1;
        match &claims {
            Some(claims) if rounds < MAX_ROUNDS && !claims.were_foreseen() => claims.start_again(),
            _ => break plan?,
        }
        // What this round has read and recovered serves the next.
        (state, options.refresh, options.unsettled) = (plan?.prior_state, false, Vec::new());
    };
    plan.drift = drift;
    if plan.mode == PlanMode::RefreshOnly {
        observed::reduce_to_drift(&mut plan);
    }
    diagnostics.extend(
        removals
            .warning(&plan)
            .into_iter()
            .chain(removals.doubts(&plan)),
    );
    diagnostics.extend(claims.into_iter().flat_map(|it| it.close(graph, &mut plan)));
    if plan.check_reviewed().is_ok() {
        diagnostics.take(crate::applying::rehearse(engine, graph, &plan))?;
    }
    (!diagnostics.has_errors()).then_some(plan)
}

/// Moves the objects of `state`, and returns the old address of each new one.
async fn relocate(
    run: &Run<'_>,
    moves: &Moves<'_>,
    state: &mut State,
    options: &Request,
    diagnostics: &mut Diagnostics,
) -> Option<BTreeMap<ResourceInstance, ResourceInstance>> {
    diagnostics.take(conversion::check_settled(moves, options))?;
    let stored = (!moves.is_empty()).then(|| state.clone());
    let origins = moves.apply(state, diagnostics);
    if let Some(stored) = stored {
        let converted = conversion::convert(run, &stored, &origins, state).await;
        diagnostics.extend(run.take_diagnostics());
        diagnostics.take(converted)?;
    }
    Some(origins)
}
