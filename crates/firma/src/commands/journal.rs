//! `firma journal`: the writes that are in doubt, and settling one by hand.

use std::time::{Duration, SystemTime};

use firma_config::address::ResourceInstance;
use firma_converge::ways_out;
use firma_journal::{Intent, Timestamp, Write};
use firma_syntax::{Diagnostic, Diagnostics};

use crate::arguments::Journal;
use crate::context::Context;
use crate::keeper::{Keeper, Locking};

pub(super) async fn run(
    arguments: &Journal,
    context: &Context,
    diagnostics: &mut Diagnostics,
) -> Option<()> {
    let path = diagnostics.take(context.state_path(arguments.state.as_deref()))?;
    let settles = arguments.absent || arguments.id.is_some();
    let Some(address) = arguments.address.as_ref().filter(|_| settles) else {
        let keeper = diagnostics.take(Keeper::look(&path).await)?;
        diagnostics.extend(keeper.remarks());
        context
            .terminal
            .print(&list(&keeper, arguments.address.as_ref()));
        return Some(());
    };
    let locking = Locking {
        operation: "journal",
        patience: arguments.lock_timeout,
    };
    let keeper = diagnostics.take(Keeper::open(context, &path, Some(locking)).await)?;
    let told = diagnostics.take(settle(&keeper, address, arguments.id.as_deref()).await)?;
    keeper.finish(&keeper.state(), diagnostics).await;
    context.terminal.print(&told);
    Some(())
}

fn list(keeper: &Keeper, only: Option<&ResourceInstance>) -> String {
    let intents = keeper
        .journal()
        .unsettled()
        .into_iter()
        .map(|(_, intent)| intent);
    let intents = intents.filter(|intent| only.is_none_or(|address| *address == intent.address));
    let entries: Vec<String> = intents.map(|intent| describe(&intent)).collect();
    if entries.is_empty() {
        return "Nothing is in doubt.\n".into();
    }
    entries.join("\n")
}

fn describe(intent: &Intent) -> String {
    let age = Timestamp::from(SystemTime::now()).since(intent.sent_at);
    let age = humantime::format_duration(Duration::from_secs(age.as_secs()));
    let mut lines = vec![format!(
        "{}: {} sent {age} ago",
        intent.address,
        intent.write.name()
    )];
    let findings = &intent.findings;
    lines.extend(findings.evidence.iter().map(|line| format!("  - {line}")));
    if findings.evidence.is_empty() {
        lines.push(
            "  - No answer was recorded: the run that sent it has ended, or is under way.".into(),
        );
    }
    if findings.given_id.is_some() {
        lines.push("  - An id was given. The next run reads the object by it.".into());
    }
    lines.push(match intent.write {
        Write::Create if intent.values.is_some() => ways_out(&intent.address),
        _ => "  The next run settles it.".into(),
    });
    lines.join("\n") + "\n"
}

/// Gives the create in doubt at `address` its `id` or, with none, declares that it made nothing.
async fn settle(
    keeper: &Keeper,
    address: &ResourceInstance,
    id: Option<&str>,
) -> Result<String, Diagnostic> {
    let journal = keeper.journal();
    let mut intents = journal.unsettled_at(address).into_iter();
    let Some((create, intent)) = intents.find(|(_, intent)| intent.write == Write::Create) else {
        let detail = format!("No create of {address} is in doubt.");
        return Err(Diagnostic::error("Nothing to settle", detail)
            .hint("\"firma journal\" lists those that are."));
    };
    let Some(id) = id else {
        journal
            .dismiss(create)
            .await
            .map_err(|error| keeper.journal_failure(&error))?;
        return Ok(format!(
            "{address} counts as absent. The next apply may create it.\n"
        ));
    };
    if let Some(holder) = journal.holder(address, &intent.provider, id) {
        let detail = format!("The object with this id belongs to {holder}.");
        return Err(Diagnostic::error("Object already in the state", detail));
    }
    let amended = journal
        .amend(create, |intent| intent.findings.given_id = Some(id.into()))
        .await;
    amended.map_err(|error| keeper.journal_failure(&error))?;
    Ok(format!(
        "The next run reads {address} by this id, and takes it into the state if it is there.\n"
    ))
}
