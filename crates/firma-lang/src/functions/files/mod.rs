//! Functions on files and paths.

mod glob;
mod path;

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::PathBuf;

use firma_environment::Environment;
use firma_value::{Type, Value};

use super::call::{Call, Failure, failed};
use super::encoding::to_base64;
use super::room;
use super::signature::{Function, Outcome, string, textual};
use crate::MAX_TEXT_BYTES;

pub(super) fn functions() -> Vec<Function> {
    let of_path = |name, body| textual(name, &["path"], body);
    vec![
        of_path("abspath", abspath),
        of_path("basename", |call| Ok(path::base(call.text(0)).into())),
        of_path("dirname", |call| Ok(path::directory(call.text(0)).into())),
        of_path("file", |call| {
            Ok(read_text(call.environment(), call.text(0))?.into())
        }),
        of_path("filebase64", filebase64),
        of_path("pathexpand", |call| {
            Ok(expand_home(call.environment(), call.text(0))?.into())
        }),
        Function::new("fileexists", [string("path")], Type::Bool, fileexists),
        Function::new(
            "fileset",
            ["path", "pattern"].map(string),
            Type::set(Type::String),
            fileset,
        ),
    ]
}

fn expand_home(environment: &Environment, text: &str) -> Outcome<String> {
    let Some(rest) = text.strip_prefix('~') else {
        return Ok(text.into());
    };
    if !rest.is_empty() && !rest.starts_with('/') {
        return Err(failed(
            "~ stands only for your own home folder, so a slash must follow it",
        ));
    }
    let home = environment.home();
    let home = home.ok_or_else(|| failed("there is no home folder; set HOME"))?;
    Ok(path::clean(&format!("{}{rest}", home.display())))
}

fn locate(environment: &Environment, text: &str) -> Outcome<PathBuf> {
    Ok(environment.path(path::clean(&expand_home(environment, text)?)))
}

fn unreadable(error: &io::Error, path: &str) -> Failure {
    let message = match error.kind() {
        ErrorKind::NotFound => "there is no such file (functions cannot wait for one that a \
                                resource will write)"
            .into(),
        kind => format!("the file cannot be read ({kind})"),
    };
    failed(message).quoting(path)
}

/// Writes the content of the file that a configuration names to `sink`.
pub(super) fn copy(
    environment: &Environment,
    path: &str,
    sink: &mut impl io::Write,
) -> Outcome<()> {
    let file = File::open(locate(environment, path)?);
    let copied = file.and_then(|mut file| io::copy(&mut file, sink));
    copied.map(drop).map_err(|error| unreadable(&error, path))
}

fn read(environment: &Environment, path: &str) -> Outcome<Vec<u8>> {
    let mut bytes = Vec::new();
    let file = File::open(locate(environment, path).map_err(|it| it.blaming(0))?);
    file.and_then(|file| file.take(MAX_TEXT_BYTES as u64 + 1).read_to_end(&mut bytes))
        .map_err(|error| unreadable(&error, path).blaming(0))?;
    room::for_text(bytes.len()).map(|()| bytes)
}

pub(super) fn read_text(environment: &Environment, path: &str) -> Outcome<String> {
    String::from_utf8(read(environment, path)?)
        .map_err(|_| failed("the file is not UTF-8 text (filebase64 reads any file)").quoting(path))
}

fn filebase64(call: &Call) -> Outcome {
    Ok(to_base64(&read(call.environment(), call.text(0))?))
}

fn abspath(call: &Call) -> Outcome {
    let absolute = call.environment().path(call.text(0));
    Ok(path::clean(&absolute.to_string_lossy()).into())
}

fn fileexists(call: &Call) -> Outcome {
    let path = call.text(0);
    match locate(call.environment(), path)?.metadata() {
        Ok(found) if found.is_file() => Ok(true.into()),
        Ok(_) => Err(failed("the path names a folder or a device, not a file").quoting(path)),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(false.into()),
        Err(error) => Err(unreadable(&error, path)),
    }
}

/// As in Terraform, wildcards count in the folder's path too.
fn fileset(call: &Call) -> Outcome {
    let folder = path::clean(call.text(0));
    let pattern = path::clean(&format!("{folder}/{}", call.text(1)));
    let found = glob::find(&call.environment().path("."), &pattern).map_err(failed)?;
    Ok(Value::set(
        Type::String,
        found
            .iter()
            .map(|file| path::relative(&folder, file).into()),
    ))
}
