//! Which cluster is meant, and how to sign in: from the arguments, over a kubeconfig or the pod.

use std::env::split_paths;
use std::io;

use firma_cloud::read_text;

use super::kubeconfig;
use super::plugin::Plugin;
use crate::arguments::{Arguments, wrong};

/// Where Kubernetes puts the token and the authority of a pod.
const ACCOUNT: &str = "/var/run/secrets/kubernetes.io/serviceaccount";

/// It has no `Debug`, because it holds credentials.
#[derive(Clone, Default)]
pub(super) struct Access {
    pub(super) server: Option<String>,
    pub(super) server_name: Option<String>,
    pub(super) proxy: Option<String>,
    /// These three are in PEM.
    pub(super) authority: Option<Vec<u8>>,
    pub(super) certificate: Option<Vec<u8>>,
    pub(super) key: Option<Vec<u8>>,
    pub(super) is_insecure: bool,
    pub(super) token: Option<Token>,
    pub(super) user: Option<String>,
    pub(super) password: Option<String>,
    pub(super) plugin: Option<Plugin>,
    /// What the kubeconfig has for the plugin, beside the cluster.
    pub(super) plugin_config: serde_json::Value,
    /// The headers by which to act as another user.
    pub(super) impersonation: Vec<(String, String)>,
}

#[derive(Clone)]
pub(super) enum Token {
    Given(String),
    /// It is replaced from time to time.
    InFile(String),
}

impl Access {
    pub(super) fn find(arguments: Arguments<'_>) -> io::Result<Self> {
        let text = |name, variable| arguments.text_or(name, &[variable]);
        let (host, paths) = (text("host", "KUBE_HOST"), config_paths(arguments));
        let in_cluster = arguments.switch_or("in_cluster_config", "KUBE_IN_CLUSTER_CONFIG")?;
        let found = match (in_cluster, &paths[..]) {
            (Some(true), _) => Self::of_pod(arguments)?,
            (_, []) => Self::of_pod(arguments).unwrap_or_default(),
            _ => kubeconfig::load(arguments, &paths, host.is_some())?,
        };
        let pem = |name, variable| text(name, variable).map(String::into_bytes);
        let authority = pem("cluster_ca_certificate", "KUBE_CLUSTER_CA_CERT_DATA");
        let is_insecure = arguments.switch_or("insecure", "KUBE_INSECURE")?;
        let plugin = arguments.nested("exec").map(Plugin::of_block).transpose()?;
        let token = text("token", "KUBE_TOKEN").map(|it| Token::Given(it.trim().into()));
        Ok(Self {
            server: host.or(found.server),
            proxy: text("proxy_url", "KUBE_PROXY_URL").or(found.proxy),
            is_insecure: is_insecure.unwrap_or(found.is_insecure && authority.is_none()),
            authority: authority.or(found.authority),
            certificate: pem("client_certificate", "KUBE_CLIENT_CERT_DATA").or(found.certificate),
            key: pem("client_key", "KUBE_CLIENT_KEY_DATA").or(found.key),
            token: token.or(found.token),
            user: text("username", "KUBE_USER").or(found.user),
            password: text("password", "KUBE_PASSWORD").or(found.password),
            plugin: plugin.or(found.plugin),
            ..found
        })
    }

    fn of_pod(arguments: Arguments<'_>) -> io::Result<Self> {
        let variable = |name| {
            let unset = || wrong(format!("in_cluster_config needs {name}, which a pod has"));
            arguments.variable(name).ok_or_else(unset)
        };
        let host = variable("KUBERNETES_SERVICE_HOST")?;
        let port = variable("KUBERNETES_SERVICE_PORT")?;
        let token = format!("{ACCOUNT}/token");
        read_text(arguments.environment, &token)?;
        let authority = read_text(arguments.environment, &format!("{ACCOUNT}/ca.crt"));
        Ok(Self {
            server: Some(match host.contains(':') {
                true => format!("https://[{host}]:{port}"),
                false => format!("https://{host}:{port}"),
            }),
            authority: authority.ok().map(String::into_bytes),
            token: Some(Token::InFile(token)),
            ..Self::default()
        })
    }
}

/// Terraform reads neither `KUBECONFIG` nor `~/.kube/config`, whose context may be any cluster.
fn config_paths(arguments: Arguments<'_>) -> Vec<String> {
    if let Some(path) = arguments.text_or("config_path", &["KUBE_CONFIG_PATH"]) {
        return vec![path];
    }
    let paths = match arguments.variable("KUBE_CONFIG_PATHS") {
        Some(list) if arguments.nested("config_paths").is_none() => split_paths(&list)
            .map(|it| it.display().to_string())
            .collect(),
        _ => arguments.texts("config_paths"),
    };
    paths.into_iter().filter(|it| !it.is_empty()).collect()
}
