//! `firma login` and `firma logout`.

use std::process::{Command, Stdio};

use clap::Args;
use firma_install::{Account, Login as Method};
use firma_syntax::{Diagnostic, Diagnostics};
use firma_view::Paint;

use super::{Execute, Outcome};
use crate::arguments::{environment_allows_input, variable};
use crate::context::Context;
use crate::prompt;

const DEFAULT_HOST: &str = "app.terraform.io";
const OPENER: &str = if cfg!(target_os = "macos") {
    "open"
} else {
    "xdg-open"
};

#[derive(Debug, Args)]
pub(crate) struct Login {
    /// The registry or service
    #[arg(value_name = "HOST", default_value = DEFAULT_HOST)]
    host: String,
}

#[derive(Debug, Args)]
pub(crate) struct Logout {
    /// The registry or service
    #[arg(value_name = "HOST", default_value = DEFAULT_HOST)]
    host: String,
}

impl Execute for Login {
    async fn execute(self, context: &Context, diagnostics: &mut Diagnostics) -> Option<Outcome> {
        let account = diagnostics.take(Account::new(&context.folder.locations, &self.host))?;
        diagnostics.take(log_in(context, &account).await)?;
        diagnostics.extend(account.shadowed());
        Some(Outcome::Done)
    }
}

async fn log_in(context: &Context, account: &Account<'_>) -> Result<(), Diagnostic> {
    let (terminal, host, store) = (&context.terminal, account.host(), account.store()?);
    let cancelled = |detail| Diagnostic::error("Login cancelled", detail);
    if !environment_allows_input() {
        return Err(
            cancelled("Logging in takes answers, which TF_INPUT forbids.")
                .hint("Where nobody can answer, give the token in a TF_TOKEN_ variable."),
        );
    }
    let method = account.begin()?;
    let explanation = format!(
        "firma will get a token for {host} through your browser, and keep it in\n{store}.\n\
         Only 'yes' will be accepted to confirm."
    );
    let answer = prompt::ask(context, "Do you want to proceed?", &explanation).await?;
    if answer.as_deref() != Some("yes") {
        return Err(cancelled("Nothing was changed."));
    }
    let token = match method {
        Method::Browser(authorization) => {
            browse(context, authorization.url.as_str());
            account.authorize(&authorization)?
        }
        Method::Paste(page) => {
            browse(context, page.url.as_str());
            let question = format!("Token for {host}:");
            let token =
                prompt::ask_secret(context, &question, "Make one there, and paste it.").await?;
            let token = token.as_deref().map(str::trim).filter(|it| !it.is_empty());
            let token = token.ok_or_else(|| cancelled("No token was given."))?;
            terminal.print(&format!(
                "The token belongs to {}.\n",
                account.owner(&page, token)?
            ));
            token.to_owned()
        }
    };
    account.save(&token)?;
    let success = terminal.style.paint(Paint::Green, "Success!");
    terminal.print(&format!("{success} firma has a token for {host}.\n"));
    Ok(())
}

fn browse(context: &Context, url: &str) {
    let text = format!("If no browser opens, go to:\n    {url}\n\n");
    context.terminal.print(&text);
    context.terminal.flush();
    let mut opener = Command::new(variable("BROWSER").as_deref().unwrap_or(OPENER));
    opener.arg(url).stdin(Stdio::null());
    opener.stdout(Stdio::null()).stderr(Stdio::null());
    // The address has been shown, so a machine with no browser is no error.
    std::thread::spawn(move || opener.status());
}

impl Execute for Logout {
    async fn execute(self, context: &Context, diagnostics: &mut Diagnostics) -> Option<Outcome> {
        let account = diagnostics.take(Account::new(&context.folder.locations, &self.host))?;
        let (terminal, host) = (&context.terminal, account.host());
        let success = terminal.style.paint(Paint::Green, "Success!");
        terminal.print(&match diagnostics.take(account.forget())? {
            true => format!(
                "{success} firma has forgotten the token for {host}, which stays valid there.\n"
            ),
            false => format!("No credentials for {host} are stored.\n"),
        });
        Some(Outcome::Done)
    }
}
