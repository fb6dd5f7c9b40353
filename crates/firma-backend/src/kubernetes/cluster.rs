//! Calls to a cluster's API server, about the objects of one namespace.

use std::io;
use std::sync::{Arc, Mutex, PoisonError};

use firma_cloud::{encode, json, parse_url, read_text};
use firma_environment::Environment;
use firma_http::{Client, Identity, Options, Request, Response, Tls, Url};
use jiff::Timestamp;
use serde_json::Value;

use super::access::{Access, Token};
use super::plugin::Credential;
use crate::arguments::{Arguments, wrong};
use crate::remote;

const WHOLE: &str = "application/json";
const METADATA: &str =
    "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json";

/// A kind of object: the path of its group, and its name in the plural.
#[derive(Clone, Copy)]
pub(super) struct Resource(&'static str, &'static str);

pub(super) const SECRETS: Resource = Resource("api/v1", "secrets");
pub(super) const LEASES: Resource = Resource("apis/coordination.k8s.io/v1", "leases");

pub(super) struct Cluster {
    environment: Environment,
    access: Access,
    server: Url,
    namespace: String,
    /// `None` until the plugin has run.
    login: Mutex<Option<Arc<Login>>>,
}

struct Login {
    client: Client,
    /// What the plugin has given, if it is in use.
    credential: Option<Credential>,
}

impl Cluster {
    pub(super) fn new(arguments: Arguments<'_>) -> io::Result<Self> {
        let mut access = Access::find(arguments)?;
        let Some(server) = &access.server else {
            return Err(wrong(
                "no cluster is named; set config_path, KUBE_CONFIG_PATH, host or in_cluster_config",
            ));
        };
        let server = parse_url(server, "the cluster's address")?;
        if access.certificate.is_some() != access.key.is_some() {
            return Err(wrong("a client certificate and its key need each other"));
        }
        if access.token.is_some() && access.user.is_some() {
            return Err(wrong("a token and a username exclude each other"));
        }
        // As in kubectl, any other credentials come before the plugin.
        if access.token.is_some() || access.user.is_some() || access.key.is_some() {
            access.plugin = None;
        }
        let namespace = arguments.text_or("namespace", &["KUBE_NAMESPACE"]);
        Ok(Self {
            environment: arguments.environment.clone(),
            access,
            server,
            namespace: namespace.unwrap_or("default".into()),
            login: Mutex::default(),
        })
    }

    pub(super) fn url(&self, Resource(group, plural): Resource, name: Option<&str>) -> Url {
        let (prefix, namespace) = (self.server.path().trim_end_matches('/'), &self.namespace);
        let last = name
            .map(|it| format!("/{}", encode(it)))
            .unwrap_or_default();
        let mut url = self.server.clone();
        url.set_path(&format!(
            "{prefix}/{group}/namespaces/{}/{plural}{last}",
            encode(namespace)
        ));
        url
    }

    pub(super) fn get(&self, resource: Resource, name: &str) -> io::Result<Option<Value>> {
        let response = self.send(Request::get(self.url(resource, Some(name))), WHOLE)?;
        match is_missing(&response) {
            true => Ok(None),
            false => body(&response).map(Some),
        }
    }

    /// The secrets with these labels, as they were at one moment.
    pub(super) fn secrets(&self, selector: &str, with_data: bool) -> io::Result<Vec<Value>> {
        let (mut secrets, mut page) = (Vec::new(), String::new());
        loop {
            let mut url = self.url(SECRETS, None);
            let query = [
                ("labelSelector", selector),
                ("limit", "500"),
                ("continue", &page),
            ];
            url.query_pairs_mut().extend_pairs(query);
            let accept = if with_data { WHOLE } else { METADATA };
            let mut answer = body(&self.send(Request::get(url), accept)?)?;
            if let Some(items) = answer.get_mut("items").and_then(Value::as_array_mut) {
                secrets.append(items);
            }
            page = answer["metadata"]["continue"]
                .as_str()
                .unwrap_or_default()
                .into();
            if page.is_empty() {
                return Ok(secrets);
            }
        }
    }

    /// Creates an object that has no version, and otherwise replaces that version. It gives what is
    /// now stored, or `None` if another has come first.
    pub(super) fn save(&self, resource: Resource, object: &Value) -> io::Result<Option<Value>> {
        let is_new = version(object).is_none();
        let request = match is_new {
            true => Request::new("POST", self.url(resource, None)),
            false => Request::new("PUT", self.url(resource, Some(name(object)))),
        };
        let request = request.header("Content-Type", WHOLE);
        let response = self.send(request.body(object.to_string()), WHOLE)?;
        match response.status == 409 || (!is_new && is_missing(&response)) {
            true => Ok(None),
            false => body(&response).map(Some),
        }
    }

    pub(super) fn delete(&self, resource: Resource, name: &str) -> io::Result<()> {
        let request = Request::new("DELETE", self.url(resource, Some(name)));
        let response = self.send(request, WHOLE)?;
        match is_missing(&response) {
            true => Ok(()),
            false => body(&response).map(drop),
        }
    }

    fn send(&self, request: Request, accept: &str) -> io::Result<Response> {
        let mut request = request.header("Accept", accept).repeatable(true);
        request.headers.extend(self.access.impersonation.clone());
        let login = self.login(false)?;
        let response = self.send_as(&login, request.clone())?;
        match response.status == 401 && login.credential.is_some() {
            true => self.send_as(&*self.login(true)?, request),
            false => Ok(response),
        }
    }

    fn send_as(&self, login: &Login, mut request: Request) -> io::Result<Response> {
        let token = match &self.access.token {
            Some(Token::Given(token)) => Some(token.clone()),
            Some(Token::InFile(path)) => Some(read_text(&self.environment, path)?),
            None => login.credential.as_ref().and_then(|it| it.token.clone()),
        };
        if let Some(token) = token {
            request = request.header("Authorization", format!("Bearer {token}"));
        }
        if let Some(user) = &self.access.user {
            request = request.basic_auth(user, self.access.password.as_deref().unwrap_or_default());
        }
        login.client.send(&request).map_err(io::Error::other)
    }

    /// The plugin runs again when its credential has expired, or has been refused.
    fn login(&self, is_refused: bool) -> io::Result<Arc<Login>> {
        let mut kept = self.login.lock().unwrap_or_else(PoisonError::into_inner);
        let until = (kept.as_ref()).and_then(|it| it.credential.as_ref()?.until);
        let is_spent = is_refused || until.is_some_and(|it| it <= Timestamp::now());
        if let Some(login) = kept.as_ref().filter(|_| !is_spent) {
            return Ok(login.clone());
        }
        let access = &self.access;
        let credential = (access.plugin.as_ref()).map(|it| it.run(access, &self.environment));
        let credential = credential.transpose()?;
        let own = access.certificate.clone().zip(access.key.clone());
        let own = own.map(|(certificates, key)| Identity { certificates, key });
        let options = Options {
            tls: Tls {
                authorities: access.authority.clone(),
                identity: own.or(credential.as_ref().and_then(|it| it.identity.clone())),
                skip_verification: access.is_insecure,
            },
            server_name: access.server_name.clone(),
            only_proxy: access.proxy.clone(),
            ..Options::default()
        };
        let client = Client::new(options, &self.environment).map_err(io::Error::other)?;
        Ok(kept.insert(Arc::new(Login { client, credential })).clone())
    }
}

pub(super) fn name(object: &Value) -> &str {
    object["metadata"]["name"].as_str().unwrap_or_default()
}

pub(super) fn version(object: &Value) -> Option<&str> {
    object["metadata"]["resourceVersion"].as_str()
}

pub(super) fn label<'a>(object: &'a Value, name: &str) -> Option<&'a str> {
    object["metadata"]["labels"][name].as_str()
}

pub(super) fn annotation<'a>(object: &'a Value, name: &str) -> Option<&'a str> {
    object["metadata"]["annotations"][name].as_str()
}

/// A 404 that names no object is about the path, and must not pass for an empty state.
fn is_missing(response: &Response) -> bool {
    let status = || serde_json::from_slice::<Value>(&response.body).unwrap_or_default();
    response.status == 404 && status()["details"]["name"].is_string()
}

fn body(response: &Response) -> io::Result<Value> {
    if !response.is_success() {
        return Err(remote::refusal(response, response.status == 403));
    }
    let foreign = || wrong("the server's answer is not an object of Kubernetes");
    let object = Some(json(response)?).filter(|it| it["metadata"].is_object());
    object.ok_or_else(foreign)
}
