//! The backend `gcs`. Its lock is an object beside the state, whose generation is the lock's ID.

use std::io;
use std::sync::Arc;

use firma_cloud::google::{Config, Credentials};
use firma_cloud::{contents, encode, json, parse_url};
use firma_http::{Client, Options, Request, Response, Url};
use firma_state::LockInfo;
use firma_value::Type;

use crate::arguments::{Arguments, clean_path, either, wrong};
use crate::backend::Holder;
use crate::digest::{base64, customer_key, md5, sha256};
use crate::kind::{Kind, block, optional, required};
use crate::remote::{self, Attempt, Item, Service, Slot, Stored};

pub(crate) const KIND: Kind = Kind {
    name: "gcs",
    schema: || {
        let strings = "prefix credentials access_token impersonate_service_account encryption_key
            kms_encryption_key storage_custom_endpoint";
        block([
            required("bucket"),
            optional(Type::String, strings),
            optional(
                Type::list(Type::String),
                "impersonate_service_account_delegates",
            ),
        ])
    },
    names_state: "prefix",
    of_opentofu: &[],
    prepare: |arguments, _| Ok(Holder::Remote(Arc::new(Gcs::new(arguments)?))),
};

struct Gcs {
    client: Client,
    /// An emulator takes none.
    credentials: Option<Credentials>,
    endpoint: Url,
    bucket: String,
    prefix: String,
    customer_key: Option<Vec<u8>>,
    kms_key: Option<String>,
}

/// An object. The lock is not encrypted with the user's keys.
struct Object {
    name: String,
    content_type: &'static str,
    is_secret: bool,
}

/// Terraform's manual gives the endpoint as `/storage/v1/b`, with the first segment of each request.
fn api_root(endpoint: &str) -> io::Result<Url> {
    let mut url = parse_url(endpoint, "storage_custom_endpoint")?;
    let path = url.path().trim_end_matches('/').to_owned();
    url.set_path(path.strip_suffix("/b").unwrap_or(&path));
    Ok(url)
}

impl Gcs {
    fn new(arguments: Arguments<'_>) -> io::Result<Self> {
        let universes = [
            "GOOGLE_BACKEND_UNIVERSE_DOMAIN",
            "GOOGLE_CLOUD_UNIVERSE_DOMAIN",
        ];
        crate::arguments::refuse(arguments, &universes, "googleapis.com")?;
        let environment = arguments.environment;
        // Each of these has a variable for the backend alone, and one that the provider shares.
        let shared = |name: &str| {
            let variables =
                ["GOOGLE_BACKEND_", "GOOGLE_"].map(|it| it.to_owned() + &name.to_uppercase());
            arguments.text_or(name, &[&variables[0], &variables[1]])
        };
        let config = Config {
            access_token: arguments.text_or("access_token", &["GOOGLE_OAUTH_ACCESS_TOKEN"]),
            credentials: shared("credentials"),
            impersonate: shared("impersonate_service_account"),
            delegates: arguments.texts("impersonate_service_account_delegates"),
        };
        let emulator =
            arguments
                .variable("STORAGE_EMULATOR_HOST")
                .map(|host| match host.contains("://") {
                    true => format!("{}/storage/v1/", host.trim_end_matches('/')),
                    false => format!("http://{host}/storage/v1/"),
                });
        let endpoint = shared("storage_custom_endpoint").or(emulator.clone());
        let endpoint = endpoint.unwrap_or("storage.googleapis.com/storage/v1/".into());

        let own = arguments.text_or("encryption_key", &["GOOGLE_ENCRYPTION_KEY"]);
        let kms_key = arguments.text_or("kms_encryption_key", &["GOOGLE_KMS_ENCRYPTION_KEY"]);
        either(
            ("encryption_key", own.as_ref()),
            ("kms_encryption_key", kms_key.as_ref()),
        )?;
        let own = own.map(|it| customer_key("encryption_key", &contents(environment, &it)?));

        let mut options = Options::default();
        // One object takes one write a second, and the journal often needs more.
        options.retry.retries = 6;
        Ok(Self {
            client: Client::new(options, environment).map_err(io::Error::other)?,
            credentials: (emulator
                .is_none()
                .then(|| Credentials::find(config, environment)))
            .transpose()?,
            endpoint: api_root(&endpoint)?,
            bucket: arguments.required("bucket")?,
            prefix: clean_path(&[&arguments.text("prefix").unwrap_or_default()]),
            customer_key: own.transpose()?,
            kms_key,
        })
    }

    fn name(&self, workspace: &str, ending: &str) -> String {
        clean_path(&[&self.prefix, &format!("{workspace}{ending}")])
    }

    /// The URL of the bucket's objects, with `rest` after it.
    fn url(&self, base: &str, rest: &str, query: &[(&str, &str)]) -> Url {
        let mut url = self.endpoint.clone();
        let base = base.trim_end_matches('/');
        url.set_path(&format!("{base}/b/{}/o{rest}", encode(&self.bucket)));
        if !query.is_empty() {
            url.query_pairs_mut().extend_pairs(query);
        }
        url
    }

    fn about(&self, method: &str, object: &Object, query: &[(&str, &str)]) -> Request {
        let rest = format!("/{}", encode(&object.name));
        Request::new(method, self.url(self.endpoint.path(), &rest, query))
    }

    fn send(&self, mut request: Request, with_key: bool) -> io::Result<Response> {
        if let Some(key) = self.customer_key.as_ref().filter(|_| with_key) {
            request = request
                .header("x-goog-encryption-algorithm", "AES256")
                .header("x-goog-encryption-key", base64(key))
                .header("x-goog-encryption-key-sha256", base64(&sha256(key)));
        }
        if let Some(credentials) = &self.credentials {
            request = credentials.authorize(request)?;
        }
        (self.client.send(&request.repeatable(true))).map_err(io::Error::other)
    }

    fn get(&self, object: &Object) -> io::Result<Option<Stored>> {
        let mut answers = Vec::new();
        for query in [&[][..], &[("alt", "media")]] {
            let response = self.send(self.about("GET", object, query), object.is_secret)?;
            match response.status {
                200 => answers.push(response),
                404 => return Ok(None),
                _ => return Err(refusal(&response)),
            }
        }
        Ok(Some(Stored {
            version: generation(&answers[0])?,
            bytes: answers.swap_remove(1).body,
        }))
    }

    fn put(&self, object: &Object, bytes: &[u8], over: Option<&str>) -> io::Result<Option<String>> {
        let mut query = vec![
            ("uploadType", "multipart"),
            ("ifGenerationMatch", over.unwrap_or("0")),
        ];
        let kms_key = self.kms_key.as_deref().filter(|_| object.is_secret);
        query.extend(kms_key.map(|name| ("kmsKeyName", name)));
        // No content holds its own digest.
        let (boundary, kind) = (hex::encode(sha256(bytes)), object.content_type);
        let about = serde_json::json!({
            "name": object.name,
            "contentType": kind,
            "md5Hash": base64(&md5(bytes)),
        });
        let head = format!(
            "--{boundary}\r\nContent-Type: application/json\r\n\r\n{about}\r\n\
             --{boundary}\r\nContent-Type: {kind}\r\n\r\n"
        );
        let tail = format!("\r\n--{boundary}--\r\n");
        let request = Request::new("POST", self.url("/upload/storage/v1", "", &query))
            .header(
                "Content-Type",
                format!("multipart/related; boundary={boundary}"),
            )
            .body([head.as_bytes(), bytes, tail.as_bytes()].concat());
        let response = self.send(request, object.is_secret)?;
        match response.status {
            200 => generation(&response).map(Some),
            412 => Ok(None),
            _ => Err(refusal(&response)),
        }
    }

    /// Whether there was such an object.
    fn delete(&self, object: &Object, query: &[(&str, &str)]) -> io::Result<bool> {
        let response = self.send(self.about("DELETE", object, query), false)?;
        match response.status {
            200 | 204 => Ok(true),
            404 | 412 => Ok(false),
            _ => Err(refusal(&response)),
        }
    }
}

fn generation(response: &Response) -> io::Result<String> {
    let generation = json(response)?["generation"].as_str().map(String::from);
    generation.ok_or_else(|| wrong("the server's answer has no generation"))
}

fn refusal(response: &Response) -> io::Error {
    remote::refusal(response, response.status == 403)
}

impl Service for Gcs {
    fn reads_at_once(&self) -> bool {
        true
    }

    fn workspaces(&self) -> io::Result<Vec<String>> {
        let (prefix, mut names, mut page) = (self.name("x", ""), Vec::new(), None::<String>);
        let prefix = prefix.strip_suffix('x').unwrap_or_default();
        loop {
            let mut query = vec![("prefix", prefix), ("delimiter", "/")];
            query.extend(page.as_deref().map(|token| ("pageToken", token)));
            let request = Request::get(self.url(self.endpoint.path(), "", &query));
            let answer = json(&self.send(request, false)?)?;
            let items = answer["items"].as_array().into_iter().flatten();
            let files = items.filter_map(|it| it["name"].as_str()?.strip_prefix(prefix));
            names.extend(files.filter_map(|it| it.strip_suffix(".tfstate").map(String::from)));
            page = answer["nextPageToken"].as_str().map(String::from);
            if page.is_none() {
                return Ok(names);
            }
        }
    }

    fn location(&self, workspace: &str) -> String {
        format!("gs://{}/{}", self.bucket, self.name(workspace, ".tfstate"))
    }

    fn journal_location(&self, workspace: &str) -> Option<String> {
        Some(self.location(workspace) + Item::LOG.suffix())
    }

    fn slot(self: Arc<Self>, workspace: &str) -> Box<dyn Slot> {
        Box::new(GcsSlot {
            state: self.name(workspace, ".tfstate"),
            lock: Object {
                name: self.name(workspace, ".tflock"),
                content_type: "application/json",
                is_secret: false,
            },
            gcs: self,
        })
    }
}

struct GcsSlot {
    gcs: Arc<Gcs>,
    state: String,
    lock: Object,
}

impl GcsSlot {
    fn object(&self, item: Item) -> Object {
        Object {
            name: self.state.clone() + item.suffix(),
            content_type: item.content_type(),
            is_secret: true,
        }
    }
}

impl Slot for GcsSlot {
    fn get(&mut self, item: Item) -> io::Result<Option<Stored>> {
        let found = self.gcs.get(&self.object(item))?;
        if found.is_none() && item == Item::State {
            // A missing bucket gives the same answer, and must not pass for an empty state.
            let query = [("prefix", &*self.state), ("maxResults", "1")];
            let url = self.gcs.url(self.gcs.endpoint.path(), "", &query);
            let response = self.gcs.send(Request::get(url), false)?;
            if response.status == 404 {
                return Err(refusal(&response));
            }
        }
        Ok(found)
    }

    fn has(&mut self, item: Item, _: io::Error) -> io::Result<bool> {
        let name = self.object(item).name;
        let url = (self.gcs).url(self.gcs.endpoint.path(), "", &[("prefix", &name)]);
        let response = self.gcs.send(Request::get(url), false)?;
        if !response.is_success() {
            return Err(refusal(&response));
        }
        let answer = json(&response)?;
        let mut items = answer["items"].as_array().into_iter().flatten();
        Ok(items.any(|it| it["name"] == *name && it["size"] != "0"))
    }

    fn put(&mut self, item: Item, bytes: &[u8], over: Option<&str>) -> io::Result<Option<String>> {
        self.gcs.put(&self.object(item), bytes, over)
    }

    fn delete(&mut self, item: Item) -> io::Result<()> {
        self.gcs.delete(&self.object(item), &[]).map(drop)
    }

    fn lock(&mut self, info: &LockInfo) -> io::Result<Attempt> {
        let mut info = info.clone();
        info.path = format!("gs://{}/{}", self.gcs.bucket, self.lock.name);
        if let Some(generation) = self
            .gcs
            .put(&self.lock, &serde_json::to_vec(&info)?, None)?
        {
            return Ok(Attempt::Taken(generation));
        }
        let Some(Stored { bytes, version }) = self.gcs.get(&self.lock)? else {
            return Ok(Attempt::Held(None));
        };
        let mut holder: LockInfo = serde_json::from_slice(&bytes).unwrap_or_default();
        if holder.id == info.id {
            return Ok(Attempt::Taken(version));
        }
        holder.id = version;
        Ok(Attempt::Held(Some(Box::new(holder))))
    }

    fn unlock(&mut self, holder: &LockInfo) -> io::Result<bool> {
        match holder.id.parse::<u64>() {
            Ok(1..) => (self.gcs).delete(&self.lock, &[("ifGenerationMatch", &holder.id)]),
            _ => Ok(false),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_endpoint_may_end_before_or_after_the_segment_for_buckets() {
        for ending in ["", "/", "/b", "/b/"] {
            let url = api_root(&format!("http://127.0.0.1/storage/v1{ending}")).unwrap();
            assert_eq!(url.path(), "/storage/v1", "{ending}");
        }
    }
}
