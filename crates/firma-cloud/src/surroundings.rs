//! Variables, files and programs that hold credentials.

use std::fs;
use std::io;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Duration;

use firma_environment::{Environment, Saved};
use firma_http::{Client, Options, Request, Url};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;

/// `path`, with a leading `~` standing for the home folder.
pub fn expand(environment: &Environment, path: &str) -> PathBuf {
    match (path.strip_prefix("~/"), environment.home()) {
        (Some(rest), Some(home)) => home.join(rest),
        _ => path.into(),
    }
}

/// The text of a file, less a byte order mark and the white space around it.
pub fn read_text(environment: &Environment, path: &str) -> io::Result<String> {
    let path = expand(environment, path);
    let unreadable = |error| io::Error::other(format!("cannot read {}: {error}", path.display()));
    let text = fs::read_to_string(environment.path(&path)).map_err(unreadable)?;
    Ok(text.without_bom().trim().to_owned())
}

/// Like [`read_text`], for a file that need not exist.
pub(crate) fn read_optional(environment: &Environment, path: &str) -> io::Result<Option<String>> {
    let exists = environment.path(expand(environment, path)).exists();
    exists.then(|| read_text(environment, path)).transpose()
}

/// The text of the file that `setting` names, if there is one, and otherwise `setting` itself.
pub fn contents(environment: &Environment, setting: &str) -> io::Result<String> {
    Ok(read_optional(environment, setting)?.unwrap_or_else(|| setting.trim().to_owned()))
}

/// Runs a program that prints JSON. What it says on its standard error reaches the user.
pub fn run(what: &str, command: &mut Command) -> io::Result<Value> {
    let failed = |reason: String| io::Error::other(format!("{what} {reason}"));
    let output = command.stdin(Stdio::inherit()).stderr(Stdio::inherit());
    let output = (output.output()).map_err(|error| failed(format!("cannot be run: {error}")))?;
    if !output.status.success() {
        return Err(failed(format!("failed ({})", output.status)));
    }
    serde_json::from_slice(&output.stdout).map_err(|_| failed("did not print JSON".into()))
}

/// An HTTP or HTTPS URL, which `what` names in the error. With no scheme it is HTTPS.
pub fn parse_url(text: &str, what: &str) -> io::Result<Url> {
    let url = match text.contains("://") {
        true => Url::parse(text),
        false => Url::parse(&format!("https://{text}")),
    };
    let url = url
        .ok()
        .filter(|it| matches!(it.scheme(), "http" | "https"));
    url.ok_or_else(|| io::Error::other(format!("{what} is not an HTTP or HTTPS URL")))
}

/// `text` as one segment of a path, or one name or value of a query or a form.
pub fn encode(text: &str) -> String {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC
        .remove(b'-')
        .remove(b'_')
        .remove(b'.')
        .remove(b'~');
    utf8_percent_encode(text, RESERVED).to_string()
}

/// A `POST` of a form, which may be sent twice.
pub(crate) fn post_form(url: Url, fields: &[(&str, &str)]) -> Request {
    let pair = |(name, value): &(&str, &str)| format!("{}={}", encode(name), encode(value));
    Request::new("POST", url)
        .header("Content-Type", "application/x-www-form-urlencoded")
        .body(fields.iter().map(pair).collect::<Vec<_>>().join("&"))
        .repeatable(true)
}

/// A client for a machine's metadata service, which is near or else absent.
pub(crate) fn metadata_client(environment: &Environment) -> io::Result<Client> {
    let mut options = Options {
        connect_timeout: Duration::from_secs(1),
        idle_timeout: Duration::from_secs(5),
        use_proxies: false,
        ..Options::default()
    };
    options.retry.retries = 2;
    Client::new(options, environment).map_err(io::Error::other)
}
