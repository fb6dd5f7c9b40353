//! Decides what cannot be planned yet. Nothing waits unless a change of this plan may help it.

use std::collections::BTreeSet;
use std::rc::Rc;

use firma_config::Repetition;
use firma_config::address::{Mode, ModuleInstance};
use firma_provider::Deferral;
use firma_syntax::{Diagnostic, Diagnostics};
use firma_value::Value;

use super::estimates::label;
use crate::eval::{BlockInstance, Flaw, Frame};
use crate::graph::{Graph, Kind, NodeId, ResourceId};
use crate::objects::{DeclaredProvider, Instance};
use crate::plan::{Obstacle, ObstacleKind};
use crate::planning::worksheet::Worksheet;
use crate::walk::{Phase, Walk};

/// The endings of the settings that say nothing of where a provider goes, such as `default_tags`.
const LABELS: [&str; 3] = ["tags", "labels", "annotations"];

/// Holds a node whose `repetition` is unknown, if a pending change is behind that.
pub(in crate::planning) fn unknown_keys(
    sheet: &Worksheet<'_>,
    walk: &Walk<'_, impl Phase>,
    (frame, node): (&Frame, NodeId),
    repetition: &Repetition,
    errors: Diagnostics,
) -> Result<(), Diagnostics> {
    let graph = walk.pass.graph;
    if walk.obstacle(frame, node).is_some() {
        return Ok(());
    }
    let (keyword, expr) = match repetition {
        Repetition::Single => return Err(errors),
        Repetition::Enabled(expr) => ("enabled", expr),
        Repetition::Count(expr) => ("count", expr),
        Repetition::ForEach(expr) => ("for_each", expr),
    };
    let subject = match &graph.node(node).kind {
        Kind::ResourceStart(id) => label(graph, frame, &graph.resource(*id).address.resource),
        Kind::CallStart(child) => {
            let name = graph.module(*child).path.names().last();
            let name = name.map_or("", |it| it);
            label(graph, frame, &format_args!("module.{name}"))
        }
        Kind::Provider(server, _) => server.address.to_string(),
        _ => return Err(errors),
    };
    let awaited = pending_sources(sheet, graph, frame, &graph.named_by(frame.module, expr));
    let kind = ObstacleKind::UnknownKeys(keyword.into());
    walk.hold(
        frame,
        node,
        &raise(sheet, graph, (subject, kind), awaited, errors)?,
    );
    Ok(())
}

/// Holds a block if an import into it is unknown.
pub(in crate::planning) fn admit(
    sheet: &Worksheet<'_>,
    walk: &Walk<'_, impl Phase>,
    block: &BlockInstance,
) -> Result<(), Diagnostics> {
    let (pass, frame) = (walk.pass, &*block.frame);
    let (graph, resource) = (pass.graph, pass.graph.resource(block.resource));
    if walk.obstacle(frame, resource.start).is_some() {
        return Ok(());
    }
    match (sheet.imports).wanted(pass, (&resource.address, &frame.address), &resource.server) {
        Ok(_) => {}
        Err(Flaw::Invalid(errors)) => return Err(errors),
        Err(Flaw::Unknown(errors)) => {
            let imports = sheet.imports.blocks.get(&resource.address);
            let home = imports.and_then(|it| frame.enclosing(graph.module_at(it.home)?));
            let home = home.unwrap_or(frame);
            let blocks = imports.into_iter().flat_map(|it| &it.blocks);
            let exprs = blocks.flat_map(|it| it.expressions());
            let nodes = exprs.flat_map(|it| graph.named_by(home.module, it));
            let awaited = pending_sources(sheet, graph, home, &Vec::from_iter(nodes));
            let subject = label(graph, frame, &resource.address.resource);
            let what = (subject, ObstacleKind::UnknownImport);
            walk.hold(
                frame,
                resource.start,
                &raise(sheet, graph, what, awaited, errors)?,
            );
        }
    }
    Ok(())
}

/// Configures a provider, or holds its node.
///
/// A provider takes an unknown setting for one that is not set, and many then fall back to another
/// server. So it is not given one that a change would reveal.
pub(in crate::planning) async fn configure(
    sheet: &Worksheet<'_>,
    walk: &Walk<'_, impl Phase>,
    node: NodeId,
    provider: &DeclaredProvider<'_>,
) -> Result<(), Diagnostics> {
    let (graph, frame, server) = (walk.pass.graph, provider.scope.frame, provider.server);
    let (subject, config) = (server.address.to_string(), provider.decode()?);
    if unknown_settings(&config).is_empty() {
        // One that may defer would put off everything for an unknown tag.
        let Err(errors) = provider.configure(config.is_wholly_known()).await else {
            return Ok(());
        };
        provider.check().await?;
        let awaited = pending_among(sheet, graph, frame, graph.behind_provider(node));
        let obstacle = raise(sheet, graph, (subject, refused(&errors)), awaited, errors)?;
        server.note_refusal();
        walk.hold(frame, node, &obstacle);
        return Ok(());
    }
    provider.check().await?;
    let kind = ObstacleKind::UnknownProvider(server.address.with_key(None));
    let awaited = pending_sources(sheet, graph, frame, &[node]);
    let Ok(obstacle) = raise(sheet, graph, (subject, kind), awaited, Diagnostics::new()) else {
        // No round would make it known, as with `timestamp()` in the name of a session.
        return provider.configure(false).await;
    };
    walk.hold(frame, node, &obstacle);
    Ok(())
}

/// A destroy or a refresh has no later round. It stops before a provider looks for its objects with
/// a setting that comes from an object which does not exist.
pub(in crate::planning) fn refuse_unknown_settings(
    sheet: &Worksheet<'_>,
    node: NodeId,
    provider: &DeclaredProvider<'_>,
) -> Result<(), Diagnostics> {
    let (pass, address) = (provider.pass, &provider.server.address);
    let config = provider.decode()?;
    let unknown = unknown_settings(&config);
    let is_managed = |it| pass.graph.resource(it).address.resource.mode == Mode::Managed;
    let is_absent = |it: &ResourceId| {
        let (block, state) = (&pass.graph.resource(*it).address, sheet.state.view());
        let mut stored = state.resources.iter();
        !stored.any(|(it, held)| it.config() == *block && !held.instances.is_empty())
    };
    let has_objects = || {
        sheet.candidates().iter().any(|(instance, stored)| {
            instance.resource.mode == Mode::Managed
                && pass.graph.manager_of(instance, stored) == *address
                && sheet.coverage.covers(pass, instance)
        })
    };
    if unknown.is_empty() || !has_objects() {
        return Ok(());
    }
    let mut behind = pass.graph.behind_provider(node).into_iter();
    let Some(absent) = behind.find(|it| is_managed(*it) && is_absent(it)) else {
        return Ok(());
    };
    let detail = format!(
        "{address} has objects in the state, but no value for {}, since {} does not exist. \
         Without one it might look for them on another server.",
        unknown.join(", "),
        pass.graph.resource(absent).address,
    );
    let mut error = Diagnostic::error("A provider's configuration is not known", detail);
    error.span = provider.block.map(|it| it.span.clone());
    let hint = "If the objects went with it, let go of them with \"firma state rm\". \
                Otherwise apply first.";
    Err(error.hint(hint).into())
}

/// The settings of a provider that are not known, but for those that only label its objects.
fn unknown_settings(config: &Value) -> Vec<&str> {
    let only_labels = |name: &str| LABELS.iter().any(|it| name.ends_with(it));
    let settings = config.entries().into_iter().flatten();
    let unknown = settings.filter(|(name, it)| !it.is_wholly_known() && !only_labels(name));
    unknown.map(|(name, _)| &**name).collect()
}

/// The obstacle behind the `errors` of planning `instance`, unless they are to stand.
pub(in crate::planning) fn behind_errors(
    sheet: &Worksheet<'_>,
    instance: &Instance<'_>,
    errors: Diagnostics,
) -> Result<Rc<Obstacle>, Diagnostics> {
    let (pass, graph) = (instance.pass, instance.pass.graph);
    let deferral = errors.iter().find_map(Deferral::told_by);
    let is_stopped = pass.settings.interrupt.is_raised();
    if !sheet.request.defers || is_stopped || (deferral.is_none() && !instance.is_refused.get()) {
        return Err(errors);
    }
    let frames = [&instance.address.module, &ModuleInstance::root()].map(|it| pass.eval.frame(it));
    let Some(frame) = frames.into_iter().flatten().next() else {
        return Err(errors);
    };
    let provider = graph.provider(&instance.server.address);
    let behind_provider = provider.iter().flat_map(|it| graph.behind_provider(it.0));
    let mut awaited = pending_among(sheet, graph, &frame, behind_provider);
    if deferral.is_some() || instance.address.resource.mode == Mode::Data {
        let decisions = sheet.decisions.borrow();
        let upstream = instance
            .resource
            .iter()
            .flat_map(|it| graph.upstream_of(it.id));
        awaited.extend(upstream.filter(|it| decisions.is_created(graph, *it, &frame)));
    }
    let subject = instance.address.to_string();
    let obstacle = match deferral {
        // Only the provider knows what it waits for, so no reference need lead to that.
        Some(deferral) => note(
            sheet,
            graph,
            (subject, ObstacleKind::Deferred(deferral)),
            awaited,
            errors,
        ),
        None => raise(sheet, graph, (subject, refused(&errors)), awaited, errors)?,
    };
    instance.server.note_refusal();
    Ok(obstacle)
}

fn refused(errors: &Diagnostics) -> ObstacleKind {
    let words = errors.first().map(|it| match it.detail.lines().next() {
        Some(line) => format!("{}: {line}", it.summary),
        None => it.summary.clone(),
    });
    ObstacleKind::Refused(words.unwrap_or_default())
}

fn pending_sources(
    sheet: &Worksheet<'_>,
    graph: &Graph,
    frame: &Frame,
    nodes: &[NodeId],
) -> BTreeSet<ResourceId> {
    let decisions = sheet.decisions.borrow();
    graph.sources(nodes, |it| decisions.is_pending(graph, it, frame))
}

fn pending_among(
    sheet: &Worksheet<'_>,
    graph: &Graph,
    frame: &Frame,
    resources: impl IntoIterator<Item = ResourceId>,
) -> BTreeSet<ResourceId> {
    let (decisions, resources) = (sheet.decisions.borrow(), resources.into_iter());
    (resources.filter(|it| decisions.is_pending(graph, *it, frame))).collect()
}

/// Like [`note`], but fails with the `errors` if there is nothing to wait for.
fn raise(
    sheet: &Worksheet<'_>,
    graph: &Graph,
    what: (String, ObstacleKind),
    awaited: BTreeSet<ResourceId>,
    errors: Diagnostics,
) -> Result<Rc<Obstacle>, Diagnostics> {
    match sheet.request.defers && !awaited.is_empty() {
        true => Ok(note(sheet, graph, what, awaited, errors)),
        false => Err(errors),
    }
}

fn note(
    sheet: &Worksheet<'_>,
    graph: &Graph,
    (subject, kind): (String, ObstacleKind),
    awaited: BTreeSet<ResourceId>,
    errors: Diagnostics,
) -> Rc<Obstacle> {
    let names = awaited
        .iter()
        .map(|it| graph.resource(*it).address.to_string());
    let awaited = BTreeSet::from_iter(names).into_iter().collect();
    let obstacle = Rc::new(Obstacle {
        subject,
        kind,
        awaited,
    });
    (sheet.backlog.borrow_mut().errors).insert(obstacle.clone(), errors);
    obstacle
}
