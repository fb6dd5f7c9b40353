//! `firma journal`: the writes that are in doubt, and settling them by hand.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use firma_config::address::ResourceInstance;
use firma_converge::ways_out;
use firma_journal::{Duplicate, Intent, Timestamp, Write};
use firma_run::{Locking, OpenState};
use firma_syntax::{Diagnostic, Diagnostics};

use super::{Execute, Outcome};
use crate::arguments::unused;
use crate::arguments::values::{duration, managed_instance};
use crate::context::Context;

#[derive(Debug, clap::Args)]
#[command(group = clap::ArgGroup::new("verdict").requires("addresses"))]
pub(crate) struct Journal {
    /// The instances to show or to settle
    #[arg(value_name = "ADDRESS", value_parser = managed_instance)]
    addresses: Vec<ResourceInstance>,
    /// The object exists, and has this id or import id
    #[arg(long, value_name = "ID", group = "verdict")]
    #[arg(value_parser = clap::builder::NonEmptyStringValueParser::new())]
    id: Option<String>,
    /// The object does not exist, and may be created again
    #[arg(long, group = "verdict")]
    absent: bool,
    /// The journal's object is a second one, which the next apply is to delete
    #[arg(long, group = "verdict")]
    depose: bool,
    /// The state file, in place of the backend's
    #[arg(long, value_name = "FILE")]
    state: Option<PathBuf>,
    #[command(flatten)]
    _variables: unused::Variables,
    /// How long to wait for the state's lock
    #[arg(long, value_name = "DURATION", default_value = "0s", value_parser = duration)]
    lock_timeout: Duration,
}

async fn run(arguments: &Journal, context: &Context, diagnostics: &mut Diagnostics) -> Option<()> {
    let path = diagnostics.take(context.place_to_read(arguments.state.as_deref()).await)?;
    let settles = arguments.absent || arguments.depose || arguments.id.is_some();
    // An address that is given twice must not settle two doubts.
    let addresses = BTreeSet::from_iter(&arguments.addresses);
    if !settles {
        let open = diagnostics.take(context.reader().observe(&path, None).await)?;
        diagnostics.extend(open.remarks());
        if !open.is_in_use() {
            (context.terminal).print(&list(&open, &addresses));
        }
        return Some(());
    }
    if arguments.id.is_some() && addresses.len() > 1 {
        let detail = "An id belongs to one object, so -id takes one address.";
        diagnostics.push(Diagnostic::error("Invalid command line", detail));
        return None;
    }
    let locking = Locking {
        operation: "journal",
        patience: arguments.lock_timeout,
    };
    let writer = diagnostics.take(context.writer())?;
    let open = diagnostics.take(writer.write(&path, Some(locking)).await)?;
    for address in addresses {
        let result = diagnostics.take(settle(&open, address, arguments).await);
        context.terminal.print(&result.unwrap_or_default());
    }
    Some(())
}

/// Takes the user's word, and says what follows from it.
async fn settle(
    open: &OpenState,
    address: &ResourceInstance,
    arguments: &Journal,
) -> Result<String, Diagnostic> {
    if arguments.depose {
        open.depose_duplicate(address).await?;
        return Ok(format!(
            "The next apply deletes the second object of {address}.\n"
        ));
    }
    let is_in_doubt = (open.journal().unsettled_at(address).iter()).any(|(_, it)| it.bars_create());
    if let Some(duplicate) = open
        .duplicate_at(address)
        .filter(|_| arguments.absent && !is_in_doubt)
    {
        open.forget_duplicate(&duplicate).await?;
        return Ok(format!("{address} counts as having no second object.\n"));
    }
    open.resolve(address, arguments.id.as_deref()).await?;
    Ok(match arguments.id {
        Some(_) => {
            format!("The next run reads {address} by this id, and keeps it if it is there.\n")
        }
        None => format!("{address} counts as absent. The next apply may create it.\n"),
    })
}

fn list(open: &OpenState, only: &BTreeSet<&ResourceInstance>) -> String {
    let is_asked_for = |address: &ResourceInstance| only.is_empty() || only.contains(address);
    let intents = open
        .journal()
        .unsettled()
        .into_iter()
        .map(|(_, intent)| intent);
    let intents = intents.filter(|intent| is_asked_for(&intent.address));
    let mut entries: Vec<String> = intents.map(|intent| describe(&intent)).collect();
    let duplicates = open.journal().duplicates().into_iter();
    let duplicates = duplicates.filter(|it| is_asked_for(&it.address));
    entries.extend(duplicates.map(|it| describe_duplicate(&it)));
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
    if intent.write == Write::Create && !intent.bars_create() {
        return format!(
            "{}: an object counts as gone\n  It may only be late, so each run looks again until \
             ten minutes have passed.\n",
            intent.address
        );
    }
    if findings.id.is_some() && findings.evidence.is_empty() {
        return format!(
            "{}: found by a later run\n  The next apply puts it in the state.\n",
            intent.address
        );
    }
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
        Write::Create if intent.values.is_some() => format!(
            "  Each plan or apply looks for the object. If that does not settle it:\n{}",
            ways_out(&intent.address)
        ),
        _ => "  The next run settles it.".into(),
    });
    lines.join("\n") + "\n"
}

fn describe_duplicate(duplicate: &Duplicate) -> String {
    let address = duplicate.address.to_string();
    let argument = shlex::try_quote(&address).unwrap_or_else(|_| address.as_str().into());
    let Some(object) = &duplicate.object else {
        return format!(
            "{address}: may have a second object\n  - A create was never answered, and the state \
             has since got an object from elsewhere.\n  Unless that is the one which the create \
             made, look for another and delete it.\n  when there is none:   firma journal -absent \
             {argument}\n"
        );
    };
    let id = object.id().map(|id| format!(" with the id {id:?}"));
    format!(
        "{address}: may have a second object\n  - A run made one{}, and the state has since got \
         another.\n  if they are two, to delete the run's:   firma journal -depose {argument}\n  \
         if they are one, or it is gone:         firma journal -absent {argument}\n",
        id.unwrap_or_default()
    )
}

impl Execute for Journal {
    async fn execute(self, context: &Context, diagnostics: &mut Diagnostics) -> Option<Outcome> {
        run(&self, context, diagnostics).await?;
        Some(Outcome::Done)
    }
}
