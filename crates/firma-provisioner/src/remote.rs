//! `remote-exec` and `file`.

use firma_environment::{Environment, Saved};

use crate::Request;
use crate::arguments::{Arguments, Text};
use crate::connection::Connection;
use crate::output::Output;
use crate::source::Source;
use crate::ssh::{Client, Upload};

/// Scripts may hold secrets, and lie in a folder that all users share.
const SCRIPT_MODE: &str = "0700";
const FILE_MODE: &str = "0644";

/// Uploads and runs each script in turn, until one fails.
pub(crate) async fn execute(
    request: Request<'_>,
    environment: &Environment,
    output: &Output<'_>,
) -> Result<(), String> {
    let connection = Connection::read(request.connection, environment)?;
    let scripts = scripts(Arguments(request.config), environment).await?;
    let announce = |news: &str| output.say(news);
    let mut client = Client::connect(&connection, output.watcher, &announce).await?;
    let mut result = Ok(());
    for script in scripts {
        result = run_script(&mut client, &connection, script, output).await;
        if result.is_err() {
            break;
        }
    }
    client.close().await;
    result
}

async fn scripts(
    arguments: Arguments<'_>,
    environment: &Environment,
) -> Result<Vec<Vec<u8>>, String> {
    let filled = |name: &str, item: Option<Text>| {
        let item = item.filter(|it| !it.text.is_empty());
        item.ok_or_else(|| format!("{name:?} holds a null or an empty string."))
    };
    if let Some(lines) = arguments.texts("inline") {
        let lines = lines
            .into_iter()
            .map(|it| Ok(filled("inline", it)?.text + "\n"));
        return Ok(vec![lines.collect::<Result<String, String>>()?.into()]);
    }
    let (name, paths) = match arguments.texts("scripts") {
        Some(paths) => ("scripts", paths),
        None => ("script", vec![arguments.text("script")]),
    };
    let mut scripts = Vec::new();
    for path in paths {
        let path = filled(name, path)?;
        let read = tokio::fs::read(environment.path(&path.text)).await;
        scripts.push(read.map_err(|error| format!("Cannot read the script {path}: {error}."))?);
    }
    Ok(scripts)
}

async fn run_script(
    client: &mut Client<'_>,
    connection: &Connection,
    script: Vec<u8>,
    output: &Output<'_>,
) -> Result<(), String> {
    let (pattern, number) = (&connection.script_path, fastrand::u32(..1 << 31));
    let path = pattern.derived(pattern.text.replace("%RAND%", &number.to_string()));
    let script = match connection.is_windows {
        true => script,
        false => for_unix(script),
    };
    let sent = client.put(&path, SCRIPT_MODE, Upload::Bytes(&script)).await;
    sent.map_err(|cause| format!("Cannot upload the script to {path}: {cause}."))?;

    let ended = client.run_script(&path.text, output).await;
    // One that failed is left for its author to look at, unless it holds a secret. The script may
    // have taken the connection down, as a reboot does, and that is no failure.
    if (ended.is_ok() || output.is_suppressed()) && client.is_connected() {
        let _ = client.put(&path, SCRIPT_MODE, Upload::Bytes(b"")).await;
    }
    ended.map_err(|cause| format!("The script {path} {cause}.{}", output.recall()))
}

/// A script as `exec` takes it, however an editor has saved it.
fn for_unix(script: Vec<u8>) -> Vec<u8> {
    let script = script.without_bom();
    let shebang: &[u8] = if script.starts_with(b"#!") {
        b""
    } else {
        b"#!/bin/sh\n"
    };
    let lines = || script.split_inclusive(|byte| *byte == b'\n');
    // A single bare line feed shows that the carriage returns are meant, as in an archive.
    if lines().any(|line| line.ends_with(b"\n") && !line.ends_with(b"\r\n")) {
        return [shebang, script].concat();
    }
    let unended = lines().map(|line| line.strip_suffix(b"\r\n").unwrap_or(line));
    let ended = unended.flat_map(|line| line.iter().chain(b"\n"));
    shebang.iter().chain(ended).copied().collect()
}

/// Uploads a text, a file or a folder.
pub(crate) async fn copy(
    request: Request<'_>,
    environment: &Environment,
    output: &Output<'_>,
) -> Result<(), String> {
    let arguments = Arguments(request.config);
    let connection = Connection::read(request.connection, environment)?;
    let destination = arguments.filled("destination");
    let destination = destination.ok_or("The destination is null or empty.")?;
    let source = match arguments.text("source") {
        Some(written) => {
            let source = Source::new(&written, environment);
            let found = tokio::fs::metadata(&source.path).await;
            let found = found.map_err(|error| format!("Cannot read {written}: {error}."))?;
            Some((source, found.is_dir()))
        }
        None => None,
    };

    let mut client = Client::connect(&connection, output.watcher, &|_| {}).await?;
    let sent = match &source {
        Some((source, true)) => client.put_folder(&destination, source).await,
        Some((source, false)) => {
            client
                .put(&destination, FILE_MODE, Upload::File(source))
                .await
        }
        None => {
            let content = arguments
                .text("content")
                .map(|it| it.text)
                .unwrap_or_default();
            let upload = Upload::Bytes(content.as_bytes());
            client.put(&destination, FILE_MODE, upload).await
        }
    };
    client.close().await;
    sent.map_err(|cause| format!("Cannot upload to {destination}: {cause}."))
}
