//! Journalling the cloud's answer to a create as it arrives.
//!
//! A real create spends nearly all its time after that answer, while the provider waits. A kill
//! there would lose the id.

use std::pin::pin;
use std::time::Duration;

use firma_journal::{Findings, IntentId, Write};
use firma_provider::{Applied, ApplyRequest, LogWatch};
use tokio::sync::OwnedMutexGuard;
use tokio::time::timeout;

use super::kind;
use crate::answer::body::Body;
use crate::answer::live::Listener;
use crate::answer::record::ObjectNames;
use crate::call::Call;
use crate::intended::{Intended, secrets};
use crate::recipe::Repeat;
use crate::search::{MOST_IDS, is_known_by_log, logged_ids};
use crate::values::parts::{strings, text_at};

/// How long a provider may take to log that it has begun a write.
const START_LIMIT: Duration = Duration::from_secs(10);

/// Makes the write, and adds what the cloud answers to `known` and to its intent. The watch has
/// the provider's log since it was sent.
pub(super) async fn apply(
    call: &Call<'_>,
    request: ApplyRequest<'_>,
    intent: IntentId,
    known: &mut Findings,
) -> (Applied, LogWatch) {
    let turn = match call.recipes.log.is_some_and(|it| it.begins.is_some()) {
        true => call.shared.sending.turn(call.operation).await,
        false => None,
    };
    let watch = call.log.watch();
    let mut applying = call.provider.apply(call.operation, request);
    let Some(turn) = turn else {
        let intended = || Intended::of(call, request);
        if kind(request) != Write::Create || !is_known_by_log(call, intended) {
            return (applying.await, watch);
        }
        let intended = intended();
        let noting = with_logged_ids(call, applying, (&intended, intent), &watch, known);
        return (Box::pin(noting).await, watch);
    };
    let applied = Box::pin(async {
        let before = known.clone();
        let mut listening = pin!(listen(call, request, turn, &watch, before));
        let (applied, heard) = tokio::select! {
            biased;
            applied = &mut applying => (Some(applied), None),
            heard = &mut listening => (None, heard),
        };
        let Some(applied) = applied else {
            let Some(heard) = heard else {
                return applying.await;
            };
            known.clone_from(&heard);
            // If this fails, so does the outcome, and the intent stays as it was.
            let noting = call.shared.journal.amend(intent, |it| it.findings = heard);
            return tokio::join!(applying, noting).0;
        };
        // The last lines come with the answer.
        if let Ok(Some(heard)) = timeout(Duration::ZERO, listening).await {
            *known = heard;
        }
        applied
    });
    (applied.await, watch)
}

/// For a log whose lines do not say whose they are, and so may have the ids of siblings too.
async fn with_logged_ids(
    call: &Call<'_>,
    mut applying: impl Future<Output = Applied> + Unpin,
    (intended, intent): (&Intended, IntentId),
    watch: &LogWatch,
    known: &mut Findings,
) -> Applied {
    let mut seen = 0;
    while known.logged_ids.len() < MOST_IDS {
        let lines = tokio::select! {
            biased;
            applied = &mut applying => return applied,
            lines = watch.more(&mut seen) => lines,
        };
        let Some(lines) = lines else { break };
        let (mut ids, _) = logged_ids(call, intended, &lines);
        ids.retain(|it| !known.logged_ids.contains(it));
        if !ids.is_empty() {
            known.logged_ids.extend(ids);
            let journal = &call.shared.journal;
            // If this fails, so does the outcome, and the intent stays as it was.
            let _ = journal
                .amend(intent, |it| it.findings = known.clone())
                .await;
        }
    }
    applying.await
}

/// `known`, once the cloud has accepted a create and told what it is going to.
async fn listen(
    call: &Call<'_>,
    request: ApplyRequest<'_>,
    turn: OwnedMutexGuard<()>,
    watch: &LogWatch,
    mut known: Findings,
) -> Option<Findings> {
    let (recipe, planned) = (call.recipes.log?, &request.planned.value);
    let mut listener = Listener::new(recipe, watch);
    let begun = listener.call(recipe.begins.as_ref()?, call.type_name);
    let Ok(Some(own)) = timeout(START_LIMIT, begun).await else {
        call.shared.sending.note_silence(call.operation);
        return None;
    };
    drop(turn);
    if kind(request) != Write::Create || call.recipes.repeat(planned) == Some(Repeat::Overwrites) {
        return None;
    }
    let names = ObjectNames::of(&[planned], call.habits);
    let (exchange, body) = listener.accepted(&own, &names).await?;
    // A first write may only prepare a create that is then refused, as its name is taken.
    let is_free = known.before.as_ref().is_none_or(|it| it.found.is_none());
    known.acknowledged |= is_free && (exchange.is_own || names.is_empty());
    known.evidence = vec![format!(
        "The cloud accepted {}, and the run ended before the provider had answered.",
        exchange.operation
    )];
    note_ids(call, request, &body, &mut known);
    Some(known)
}

fn note_ids(call: &Call, request: ApplyRequest, body: &Body, known: &mut Findings) {
    let mut templates = call.recipes.ids.iter().flat_map(|it| &it.answer);
    known.answered_id = templates.find_map(|template| {
        template.render(|path| match path.split_first() {
            Some((first, rest)) if first == "answer" => body.at(rest),
            _ => text_at(&request.planned.value, path),
        })
    });
    if known.answered_id.is_some() {
        let attributes = call.block().attributes().iter();
        let told = attributes.filter(|(_, it)| !it.optional && !it.required);
        let told = told.filter_map(|(name, _)| Some((name.to_string(), body.only(name)?.into())));
        known.answered_values = told.collect();
    } else {
        let secrets = secrets::of(call, &Intended::of(call, request));
        let configured = strings(request.config);
        let mut ids = body.likely_ids(call.type_name);
        ids.retain(|id| !configured.contains(id) && !secrets.named_in(id));
        known.logged_guesses = ids.into_iter().map(String::from).collect();
    }
}
