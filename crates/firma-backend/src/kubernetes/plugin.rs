//! Programs that print credentials for a cluster, such as `aws eks get-token`.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use firma_environment::Environment;
use firma_http::Identity;
use jiff::Timestamp;
use serde_json::json;

use super::access::Access;
use crate::arguments::{Arguments, wrong};
use crate::digest::base64;

const VERSIONS: [&str; 2] = [
    "client.authentication.k8s.io/v1",
    "client.authentication.k8s.io/v1beta1",
];

#[derive(Clone)]
pub(super) struct Plugin {
    api_version: String,
    command: PathBuf,
    arguments: Vec<String>,
    variables: Vec<(String, String)>,
    /// `Never`, `IfAvailable` or `Always`: whether it may ask questions.
    mode: Option<String>,
    wants_cluster: bool,
    install_hint: Option<String>,
}

/// What it has printed.
#[derive(Default)]
pub(super) struct Credential {
    pub(super) token: Option<String>,
    pub(super) identity: Option<Identity>,
    pub(super) until: Option<Timestamp>,
}

impl Plugin {
    pub(super) fn of_block(exec: Arguments<'_>) -> io::Result<Self> {
        Self::new(exec, "api_version", exec.pairs("env"))
    }

    /// A command with a slash starts from the kubeconfig's `folder`.
    pub(super) fn of_kubeconfig(exec: Arguments<'_>, folder: &Path) -> io::Result<Self> {
        let pair =
            |it: Arguments<'_>| Some((it.text("name")?, it.text("value").unwrap_or_default()));
        let variables = exec.each("env").into_iter().filter_map(pair);
        let mut plugin = Self::new(exec, "apiVersion", variables.collect())?;
        if plugin.command.components().count() > 1 {
            plugin.command = folder.join(plugin.command);
        }
        Ok(plugin)
    }

    fn new(
        exec: Arguments<'_>,
        version: &str,
        variables: Vec<(String, String)>,
    ) -> io::Result<Self> {
        let api_version = exec.text(version).filter(|it| VERSIONS.contains(&&**it));
        let unknown = || {
            wrong(format!(
                "exec's {version} must be {}",
                VERSIONS.join(" or ")
            ))
        };
        Ok(Self {
            api_version: api_version.ok_or_else(unknown)?,
            command: exec.required("command")?.into(),
            arguments: exec.texts("args"),
            variables,
            mode: exec.text("interactiveMode"),
            wants_cluster: exec.is_on("provideClusterInfo"),
            install_hint: exec.text("installHint"),
        })
    }

    pub(super) fn run(&self, access: &Access, environment: &Environment) -> io::Result<Credential> {
        let what = format!("the exec plugin {}", self.command.display());
        let is_interactive = match (self.mode.as_deref(), io::stdin().is_terminal()) {
            (Some("Always"), false) => return Err(wrong(format!("{what} needs a terminal"))),
            (mode, has_terminal) => has_terminal && mode != Some("Never"),
        };
        let mut spec = json!({"interactive": is_interactive});
        if self.wants_cluster {
            spec["cluster"] = json!({
                "server": access.server,
                "tls-server-name": access.server_name,
                "insecure-skip-tls-verify": access.is_insecure,
                "certificate-authority-data": access.authority.as_deref().map(base64),
                "proxy-url": access.proxy,
                "config": access.plugin_config,
            });
        }
        let info = json!({"apiVersion": self.api_version, "kind": "ExecCredential", "spec": spec});
        let mut command = environment.command(&self.command);
        command.args(&self.arguments).envs(self.variables.clone());
        command.env("KUBERNETES_EXEC_INFO", info.to_string());
        let answer =
            firma_cloud::run(&what, &mut command).map_err(|error| match &self.install_hint {
                Some(hint) => wrong(format!("{error} (to install it: {})", hint.trim())),
                None => error,
            })?;
        if answer["apiVersion"] != *self.api_version {
            return Err(wrong(format!(
                "{what} did not answer in {}",
                self.api_version
            )));
        }
        let text = |name: &str| answer["status"][name].as_str().filter(|it| !it.is_empty());
        let pair = text("clientCertificateData").zip(text("clientKeyData"));
        let until = text("expirationTimestamp").map(str::parse).transpose();
        if text("token").is_none() && pair.is_none() {
            return Err(wrong(format!(
                "{what} gave neither a token nor a certificate"
            )));
        }
        Ok(Credential {
            token: text("token").map(String::from),
            identity: pair.map(|(certificates, key)| Identity {
                certificates: certificates.into(),
                key: key.into(),
            }),
            until: until.map_err(|_| wrong(format!("{what} gave no valid expirationTimestamp")))?,
        })
    }
}
