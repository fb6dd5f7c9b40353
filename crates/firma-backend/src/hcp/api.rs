//! Calls to HCP Terraform, Terraform Enterprise, and servers with their API.

use std::io;
use std::sync::OnceLock;

use firma_cloud::json;
use firma_environment::Environment;
use firma_http::{Client, Options, Request, Response, Url, redact};
use firma_install::Locations;
use firma_state::TERRAFORM_VERSION;
use serde_json::Value;

use crate::arguments::wrong;

const MEDIA_TYPE: &str = "application/vnd.api+json";

pub(super) struct Api {
    client: Client,
    locations: Locations,
    pub(super) host: String,
    given_token: Option<String>,
    /// The names under which the host may offer it, the best first.
    services: &'static [&'static str],
    /// Its base and its token, once the host has been asked.
    found: OnceLock<Result<(Url, String), String>>,
}

impl Api {
    pub(super) fn new(
        locations: &Locations,
        host: String,
        given_token: Option<String>,
        services: &'static [&'static str],
    ) -> io::Result<Self> {
        let mut options = Options::default();
        // It takes thirty requests a second from a user, and answers 429 to more.
        options.retry.retries = 6;
        Ok(Self {
            client: Client::new(options, &locations.environment).map_err(io::Error::other)?,
            locations: locations.clone(),
            host,
            given_token,
            services,
            found: OnceLock::new(),
        })
    }

    pub(super) fn environment(&self) -> &Environment {
        &self.locations.environment
    }

    fn found(&self) -> io::Result<&(Url, String)> {
        let token = self.given_token.as_deref();
        let find =
            || firma_install::find_service(&self.locations, &self.host, self.services, token);
        self.found.get_or_init(find).as_ref().map_err(wrong)
    }

    /// A request with the token. `link` is a path below the base, or a URL that the server gave.
    pub(super) fn request(&self, method: &str, link: &str) -> io::Result<Request> {
        let request = Request::new(method, self.resolve(link)?);
        Ok(request
            .header("Authorization", format!("Bearer {}", self.found()?.1))
            .header("Terraform-Version", TERRAFORM_VERSION))
    }

    pub(super) fn resolve(&self, link: &str) -> io::Result<Url> {
        let (base, _) = self.found()?;
        let url = base.join(link).ok();
        let url = url.filter(|it| it.scheme() == "https" || base.scheme() != "https");
        url.ok_or_else(|| wrong(format!("{} gave a link that is no HTTPS URL", self.host)))
    }

    pub(super) fn send(&self, request: &Request) -> io::Result<Response> {
        self.client.send(request).map_err(io::Error::other)
    }

    /// A request with a document, unless that is null. It is not repeated if its answer is lost.
    pub(super) fn writing(&self, method: &str, path: &str, body: &Value) -> io::Result<Request> {
        let request = self.request(method, path)?.header("Accept", MEDIA_TYPE);
        let request = request.header("Content-Type", MEDIA_TYPE);
        Ok(match body {
            Value::Null => request,
            _ => request.body(body.to_string()),
        })
    }

    /// A write that does no harm if it is sent twice.
    pub(super) fn write(&self, method: &str, path: &str, body: &Value) -> io::Result<Response> {
        self.send(&self.writing(method, path, body)?.repeatable(true))
    }

    /// `None` if there is no such thing, or if the token may not see it.
    pub(super) fn read(&self, path: &str, query: &[(String, String)]) -> io::Result<Option<Value>> {
        let mut request = self.request("GET", path)?.header("Accept", MEDIA_TYPE);
        if !query.is_empty() {
            request.url.query_pairs_mut().extend_pairs(query);
        }
        let response = self.send(&request)?;
        match response.status {
            404 => Ok(None),
            _ => document(&response).map(Some),
        }
    }

    /// The `data` of the answer.
    pub(super) fn object(&self, path: &str) -> io::Result<Option<Value>> {
        Ok(self.read(path, &[])?.map(|mut it| it["data"].take()))
    }

    /// The objects of every page.
    pub(super) fn list(
        &self,
        path: &str,
        query: &[(String, String)],
    ) -> io::Result<Option<Vec<Value>>> {
        let (mut objects, mut page) = (Vec::new(), 1);
        loop {
            let paging = [("page[size]", 100), ("page[number]", page)];
            let paging = paging.map(|(name, it)| (name.to_owned(), it.to_string()));
            let Some(mut answer) = self.read(path, &[query, &paging].concat())? else {
                return Ok(None);
            };
            objects.append(answer["data"].as_array_mut().unwrap_or(&mut Vec::new()));
            match answer["meta"]["pagination"]["next-page"].as_u64() {
                Some(next) if next > page => page = next,
                _ => return Ok(Some(objects)),
            }
        }
    }
}

/// The document of an answer that must be a success.
pub(super) fn document(response: &Response) -> io::Result<Value> {
    let document = Some(json(successful(response)?)?).filter(|it| it.get("data").is_some());
    document.ok_or_else(|| wrong(format!("{} gave no data", redact(&response.url))))
}

pub(super) fn successful(response: &Response) -> io::Result<&Response> {
    match response.is_success() {
        true => Ok(response),
        false => Err(refusal(&redact(&response.url), response)),
    }
}

/// `who` stands for the URL, since those for a state's content have a secret in their paths.
pub(super) fn refusal(who: &str, response: &Response) -> io::Error {
    let body: Value = serde_json::from_slice(&response.body).unwrap_or_default();
    let first = &body["errors"][0];
    let said = [&first["detail"], &first["title"], first]
        .into_iter()
        .find_map(Value::as_str);
    let reason = match response.status {
        401 => Some("the token is not valid"),
        404 => Some("it does not exist, or the token lacks a permission"),
        _ => said,
    };
    let reason = reason.map(|it| format!(": {}", it.trim_end_matches('.')));
    let reason = reason.unwrap_or_default().replace(char::is_control, " ");
    wrong(format!("{who} answered {}{reason}", response.status_line()))
}

pub(super) fn text<'a>(object: &'a Value, attribute: &str) -> Option<&'a str> {
    object["attributes"][attribute]
        .as_str()
        .filter(|it| !it.is_empty())
}

pub(super) fn id(object: &Value) -> io::Result<&str> {
    let id = object["id"].as_str();
    id.ok_or_else(|| wrong("the server's answer has no id"))
}
