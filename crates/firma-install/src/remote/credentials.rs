//! Where a host's token is kept: the environment, the CLI configuration, or a helper program.

use std::io::Write;
use std::path::PathBuf;
use std::process::Stdio;

use serde::Deserialize;

use super::printable;
use crate::cli_config::{CliConfig, Helper, normal_host};
use crate::{Locations, files};

const PREFIX: &str = "TF_TOKEN_";

pub(super) fn token(
    locations: &Locations,
    config: &CliConfig,
    host: &str,
) -> Result<Option<String>, String> {
    let configured = || config.tokens.get(host).map(|stored| stored.token.as_str());
    let token = match (
        in_environment(locations, host).or_else(configured),
        &config.helper,
    ) {
        (Some(token), _) => Some(token.to_owned()),
        (None, Some(helper)) => {
            #[derive(Deserialize)]
            struct Answer {
                token: Option<String>,
            }
            let answer = serde_json::from_slice(&run(locations, helper, "get", host, "")?);
            let name = &helper.name;
            let Answer { token } =
                answer.map_err(|_| format!("the credentials helper {name} did not print JSON"))?;
            token
        }
        (None, None) => None,
    };
    // A token that was read from a file often ends with a line break.
    Ok(token.map(|token| token.trim().to_owned()))
}

/// In a variable's name `__` stands for a dash, and `_` for a dot.
pub(crate) fn in_environment<'a>(locations: &'a Locations, host: &str) -> Option<&'a str> {
    locations.environment.variables().find_map(|(name, _)| {
        let named = name
            .strip_prefix(PREFIX)?
            .replace("__", "-")
            .replace('_', ".");
        let token = locations.environment.variable(name);
        token.filter(|_| normal_host(&named).is_some_and(|it| Some(it) == normal_host(host)))
    })
}

pub(crate) fn variable_for(host: &str) -> String {
    format!("{PREFIX}{}", host.replace('-', "__").replace('.', "_"))
}

/// Has the helper `get`, `store` or `forget` the credentials of `host`, and gives its output.
pub(crate) fn run(
    locations: &Locations,
    helper: &Helper,
    verb: &str,
    host: &str,
    input: &str,
) -> Result<Vec<u8>, String> {
    let failed = |reason| format!("the credentials helper {} failed: {reason}", helper.name);
    let child = (locations.environment)
        .command(program(locations, &helper.name)?)
        .args(&helper.arguments)
        .args([verb, host])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn();
    let mut child = child.map_err(|error| failed(error.to_string()))?;
    if let Some(mut stdin) = child.stdin.take() {
        // A helper that stops reading explains itself by its exit.
        let _ = stdin.write_all(input.as_bytes());
    }
    let output = child.wait_with_output();
    let output = output.map_err(|error| failed(error.to_string()))?;
    if !output.status.success() {
        let complaint = printable(String::from_utf8_lossy(&output.stderr).trim());
        return Err(failed(format!("{complaint} ({})", output.status)));
    }
    Ok(output.stdout)
}

fn program(locations: &Locations, name: &str) -> Result<PathBuf, String> {
    let stem = format!("terraform-credentials-{name}");
    let plugins = (locations.home.iter()).map(|home| home.join(".terraform.d/plugins"));
    let mut folders = plugins.flat_map(|folder| [folder.join(&locations.platform), folder]);
    let found = folders.find_map(|folder| {
        let mut names = files::names_in(&folder).ok()?.into_iter();
        let is_it = |name: &String| name.split("_v").next() == Some(&stem) || *name == stem;
        Some(folder.join(names.rfind(is_it)?))
    });
    found.ok_or(format!(
        "the credentials helper {stem} is not in ~/.terraform.d/plugins"
    ))
}
