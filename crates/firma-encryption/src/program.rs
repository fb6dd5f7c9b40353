//! A program that the user has named as a key provider or a method.
//!
//! It prints a line that says what it is, reads JSON to the end of its input, and answers in JSON.

use std::io::{self, Read, Write};
use std::process::{Child, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::thread;
use std::time::Duration;

use firma_cloud::arguments::{Arguments, wrong};
use firma_environment::{Environment, Saved};
use serde_json::Value;

/// As in OpenTofu.
const TIME_LIMIT: Duration = Duration::from_secs(60);
/// How long a child of a failed program may hold its standard error open.
const LAST_WORDS: Duration = Duration::from_secs(1);

pub(crate) struct Program {
    environment: Environment,
    name: String,
    /// They may hold secrets.
    words: Vec<String>,
}

impl Program {
    /// The one in the list `argument`.
    pub(crate) fn of(arguments: Arguments<'_>, argument: &str) -> io::Result<Self> {
        let mut words = arguments.texts(argument).into_iter();
        let name = words.next().filter(|it| !it.is_empty());
        Ok(Self {
            environment: arguments.environment.clone(),
            name: name.ok_or_else(|| wrong(format!("{argument} names no program")))?,
            words: words.collect(),
        })
    }

    /// Its answer to `input`. Its first line must have this `magic`.
    pub(crate) fn run(&self, magic: &str, input: &Value) -> io::Result<Value> {
        let failed = |reason: String| io::Error::other(format!("{:?} {reason}", self.name));
        let mut command = self.environment.command(&self.name);
        command.args(&self.words).stdin(Stdio::piped());
        let child = command
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn();
        let child = child.map_err(|error| failed(format!("cannot be run: {error}")))?;
        let output = converse(child, input.to_string()).map_err(|it| failed(it.to_string()))?;
        let mut documents = serde_json::Deserializer::from_slice(output.without_bom()).into_iter();
        let mut next = || documents.next().and_then(Result::<Value, _>::ok);
        if !next().is_some_and(|it| it["magic"] == magic && it["version"] == 1) {
            return Err(failed(format!(
                "did not begin with the header of version 1 of {magic}"
            )));
        }
        next().ok_or_else(|| failed("did not answer in JSON".into()))
    }
}

/// The standard output of a child that succeeds.
fn converse(mut child: Child, input: String) -> io::Result<Vec<u8>> {
    let stdin = child.stdin.take();
    // A program need not read its input.
    thread::Builder::new().spawn(move || stdin.map(|mut it| it.write_all(input.as_bytes())))?;
    let (stdout, stderr) = (drain(child.stdout.take())?, drain(child.stderr.take())?);
    let Ok(output) = stdout.recv_timeout(TIME_LIMIT) else {
        _ = child.kill().and_then(|()| child.wait());
        return Err(io::Error::other("did not answer within a minute"));
    };
    let status = child.wait()?;
    if status.success() {
        return output;
    }
    let said = stderr
        .recv_timeout(LAST_WORDS)
        .ok()
        .and_then(Result::ok)
        .unwrap_or_default();
    let said = String::from_utf8_lossy(&said);
    let last = said
        .trim()
        .lines()
        .last()
        .map(|it| it.replace(char::is_control, " "));
    let last = last
        .map(|it| format!(": {}", it.trim_end_matches('.')))
        .unwrap_or_default();
    Err(io::Error::other(format!("failed ({status}){last}")))
}

fn drain(pipe: Option<impl Read + Send + 'static>) -> io::Result<Receiver<io::Result<Vec<u8>>>> {
    let (sender, receiver) = channel();
    thread::Builder::new().spawn(move || {
        let mut bytes = Vec::new();
        let read = pipe.map_or(Ok(0), |mut it| it.read_to_end(&mut bytes));
        sender.send(read.map(|_| bytes))
    })?;
    Ok(receiver)
}
