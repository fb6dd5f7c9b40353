//! Modules in S3 and Google Cloud Storage: one archive, or the objects below a prefix.

use std::path::{Component, Path};
use std::{fs, io};

use firma_cloud::{aws, encode, google, json, parse_url, refusal, xml_texts};
use firma_http::{Client, Request, Response, Url};
use percent_encoding::percent_decode_str;

use super::address::Address;
use super::fetch::Fetcher;
use super::s3_site::Site;
use crate::archive::{MAX_BYTES, MAX_ENTRIES};
use crate::remote;

/// An object, or a prefix, in a bucket.
pub(super) struct Stored<'a> {
    fetcher: &'a Fetcher<'a>,
    service: Service,
    /// The URL that the names of objects follow.
    base: Url,
    name: String,
    /// The object's version or generation.
    version: Option<String>,
}

enum Service {
    S3(Box<aws::Session>),
    /// An emulator gets no credentials.
    Google(Client, Option<Box<google::Credentials>>),
}

impl<'a> Stored<'a> {
    pub(super) fn new(fetcher: &'a Fetcher<'a>, address: Address<'_>) -> io::Result<Self> {
        // This also fails if the network is forbidden.
        let client = fetcher.remote.client().map_err(io::Error::other)?;
        let url = address.url().map_err(io::Error::other)?;
        match address.kind {
            "s3" => Self::in_s3(fetcher, &url, address),
            _ => Self::in_google(fetcher, &url, client),
        }
    }

    fn in_s3(fetcher: &'a Fetcher<'a>, url: &Url, mut address: Address<'_>) -> io::Result<Self> {
        let mut config = aws::Config {
            region: address.take("region"),
            profile: address.take("aws_profile"),
            keys: address.take("aws_access_key_id").map(|id| aws::Keys {
                id,
                secret: address.take("aws_access_key_secret").unwrap_or_default(),
                token: address.take("aws_access_token"),
            }),
            ..aws::Config::default()
        };
        let (site, path) = (Site::of(url).ok_or_else(|| form("s3"))?, path_of(url));
        config.region = site.region.or(config.region);
        config.endpoints.extend(site.endpoint.map(|it| ("s3", it)));
        config.region.get_or_insert_with(|| "us-east-1".into());
        let (bucket, name) = match &site.bucket {
            Some(bucket) => (bucket.as_str(), path.as_str()),
            None => path.split_once('/').ok_or_else(|| form("s3"))?,
        };
        let session = aws::Session::new(config, &fetcher.remote.locations.environment)?;
        Ok(Self {
            fetcher,
            base: session.bucket_url(bucket, true)?,
            service: Service::S3(Box::new(session)),
            name: name.to_owned(),
            version: address.take("version"),
        })
    }

    /// The token goes to Google's own endpoint, whatever host the source names.
    fn in_google(fetcher: &'a Fetcher<'a>, url: &Url, client: &Client) -> io::Result<Self> {
        let path = path_of(url);
        let is_google = (url.host_str()).is_some_and(|it| it.ends_with(".googleapis.com"));
        let (true, ["storage", _, bucket, name]) =
            (is_google, &path.splitn(4, '/').collect::<Vec<_>>()[..])
        else {
            return Err(form("gcs"));
        };
        let environment = &fetcher.remote.locations.environment;
        let (root, credentials) = match environment.variable("STORAGE_EMULATOR_HOST") {
            Some(host) if host.contains("://") => (host.trim_end_matches('/').to_owned(), None),
            Some(host) => (format!("http://{host}"), None),
            None => {
                let config = google::Config {
                    access_token: environment
                        .variable("GOOGLE_OAUTH_ACCESS_TOKEN")
                        .map(Into::into),
                    ..google::Config::default()
                };
                let credentials = google::Credentials::find(config, environment)?;
                ("storage.googleapis.com".into(), Some(Box::new(credentials)))
            }
        };
        let base = format!("{root}/storage/v1/b/{}/o", encode(bucket));
        Ok(Self {
            fetcher,
            base: parse_url(&base, "STORAGE_EMULATOR_HOST")?,
            service: Service::Google(client.clone(), credentials),
            name: (*name).to_owned(),
            version: url.fragment().map(Into::into),
        })
    }

    /// Saves the object at `path`.
    pub(super) fn save(&self, path: &Path) -> io::Result<()> {
        self.download(&self.name, self.version.as_deref(), path)
    }

    /// Saves every object below the prefix in `folder`.
    pub(super) fn save_all(&self, folder: &Path) -> io::Result<()> {
        let prefix = match self.name.trim_end_matches('/') {
            "" => String::new(),
            name => format!("{name}/"),
        };
        let names = self.list(&prefix)?;
        if names.is_empty() {
            return Err(io::Error::other(format!(
                "no object's name starts with {prefix:?}"
            )));
        }
        let mut bytes = 0;
        for name in &names {
            let is_plain =
                |it: &&Path| it.components().all(|it| matches!(it, Component::Normal(_)));
            let Some(path) = name.strip_prefix(&prefix).map(Path::new).filter(is_plain) else {
                let reason = format!("its object {name:?} could lead outside the package");
                return Err(io::Error::other(reason));
            };
            let path = folder.join(path);
            fs::create_dir_all(path.parent().unwrap_or(folder))?;
            self.download(name, None, &path)?;
            bytes += fs::metadata(path)?.len();
            if bytes > MAX_BYTES {
                return Err(crate::archive::too_large());
            }
        }
        Ok(())
    }

    /// The names that start with `prefix`, but for those that only mark a folder.
    fn list(&self, prefix: &str) -> io::Result<Vec<String>> {
        let (mut names, mut next) = (Vec::new(), None);
        for _ in 0..MAX_ENTRIES {
            let page;
            (page, next) = self.page(prefix, next.as_deref())?;
            names.extend(page.into_iter().filter(|name| !name.ends_with('/')));
            match next {
                _ if names.len() > MAX_ENTRIES => break,
                Some(_) => {}
                None => return Ok(names),
            }
        }
        Err(io::Error::other(format!(
            "it has more than {MAX_ENTRIES} objects"
        )))
    }

    /// Some of the names, and the token for the rest.
    fn page(&self, prefix: &str, token: Option<&str>) -> io::Result<(Vec<String>, Option<String>)> {
        let prefix = ("prefix", Some(prefix));
        let send = |query: &[_]| {
            let send = |client: &Client, it: Request| client.send(&it).map_err(io::Error::other);
            self.send(self.request("", query), send)
        };
        if let Service::Google(..) = self.service {
            let page = json(&send(&[prefix, ("pageToken", token)])?)?;
            let items = page["items"].as_array().into_iter().flatten();
            let names = items.filter_map(|item| item["name"].as_str().map(Into::into));
            return Ok((
                names.collect(),
                page["nextPageToken"].as_str().map(Into::into),
            ));
        }
        let page = send(&[
            ("list-type", Some("2")),
            prefix,
            ("continuation-token", token),
        ])?;
        if !page.is_success() {
            return Err(refusal(&page));
        }
        let next = xml_texts(&page, "NextContinuationToken")?.pop();
        Ok((xml_texts(&page, "Key")?, next))
    }

    fn download(&self, name: &str, version: Option<&str>, path: &Path) -> io::Result<()> {
        let request = match self.service {
            Service::S3(_) => {
                let key: Vec<String> = name.split('/').map(encode).collect();
                self.request(&key.join("/"), &[("versionId", version)])
            }
            Service::Google(..) => {
                let query = [("alt", Some("media")), ("generation", version)];
                self.request(&format!("/{}", encode(name)), &query)
            }
        };
        let Fetcher { name, tell, .. } = self.fetcher;
        let save = |client: &Client, request: Request| {
            remote::save(client, request, path, name, *tell).map_err(io::Error::other)
        };
        match self.send(request, save)? {
            response if response.is_success() => Ok(()),
            response => Err(refusal(&response)),
        }
    }

    fn request(&self, path: &str, query: &[(&str, Option<&str>)]) -> Request {
        let pair =
            |(name, value): &(&str, Option<&str>)| Some(format!("{name}={}", encode((*value)?)));
        let query = query.iter().filter_map(pair).collect::<Vec<_>>().join("&");
        let mut url = self.base.clone();
        url.set_path(&format!("{}{path}", self.base.path()));
        url.set_query(Some(query.as_str()).filter(|it| !it.is_empty()));
        Request::get(url)
    }

    /// Adds the proof of who asks, and has `send` send the request.
    fn send(
        &self,
        request: Request,
        send: impl Fn(&Client, Request) -> io::Result<Response>,
    ) -> io::Result<Response> {
        match &self.service {
            Service::S3(session) => session.send_by("s3", request, send),
            Service::Google(client, Some(credentials)) => {
                send(client, credentials.authorize(request)?)
            }
            Service::Google(client, None) => send(client, request),
        }
    }
}

fn path_of(url: &Url) -> String {
    let path = percent_decode_str(url.path().trim_start_matches('/'));
    path.decode_utf8_lossy().into_owned()
}

fn form(kind: &str) -> io::Error {
    let url = match kind {
        "s3" => "s3.REGION.amazonaws.com/BUCKET/KEY",
        _ => "www.googleapis.com/storage/v1/BUCKET/OBJECT",
    };
    io::Error::other(format!("such a source has the form {kind}::https://{url}"))
}
