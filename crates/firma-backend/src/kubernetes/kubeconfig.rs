//! Reading kubeconfig files. Of several, the first that has a name decides what it stands for.

use std::io;
use std::path::{Path, PathBuf};

use firma_cloud::{encode, expand, read_text};
use firma_value::{Value, json};

use super::access::{Access, Token};
use super::plugin::Plugin;
use crate::arguments::{Arguments, wrong};
use crate::digest::from_base64;

struct File {
    folder: PathBuf,
    document: Value,
}

/// A cluster, a user or a context, with the folder from which its paths start.
#[derive(Clone, Copy)]
struct Entry<'a> {
    fields: Arguments<'a>,
    folder: &'a Path,
}

/// What the chosen context says. Where the arguments name a host, there need be none.
pub(super) fn load(
    arguments: Arguments<'_>,
    paths: &[String],
    has_host: bool,
) -> io::Result<Access> {
    let mut files = Vec::new();
    for path in paths {
        files.extend(read(arguments, path)?);
    }
    let lacking = |what: String| wrong(format!("there is no {what} in {}", paths.join(" or ")));
    if files.is_empty() && !has_host {
        return Err(lacking("kubeconfig".into()));
    }
    let find = |kind: &str, name: Option<String>| {
        let found = name.map(|name| {
            let found = (files.iter()).find_map(|file| file.entry(arguments, kind, &name));
            found.ok_or_else(|| lacking(format!("{kind} {name:?}")))
        });
        found.transpose()
    };
    let chosen = |name, variable| arguments.text_or(name, &[variable]);
    let current = |file: &File| arguments.of(&file.document).text("current-context");
    let context = chosen("config_context", "KUBE_CTX").or_else(|| files.iter().find_map(current));
    let context = find("context", context)?;
    let named = |kind| context?.fields.text(kind);
    let cluster = chosen("config_context_cluster", "KUBE_CTX_CLUSTER").or(named("cluster"));
    let user = chosen("config_context_auth_info", "KUBE_CTX_AUTH_INFO").or(named("user"));
    let access = match find("cluster", cluster)? {
        Some(cluster) => cluster.as_cluster()?,
        None if has_host => Access::default(),
        None => return Err(lacking("current context with a cluster".into())),
    };
    // As kubectl does, it keeps a kubeconfig's credentials off a connection without TLS.
    let is_plain = (access.server.as_ref()).is_some_and(|it| it.starts_with("http://"));
    match find("user", user)? {
        Some(user) if !is_plain => user.as_user(access),
        _ => Ok(access),
    }
}

/// `None` if the file is missing or empty.
fn read(arguments: Arguments<'_>, path: &str) -> io::Result<Option<File>> {
    let place = (arguments.environment).path(expand(arguments.environment, path));
    let text = match place.exists() {
        true => read_text(arguments.environment, path)?,
        false => String::new(),
    };
    if text.is_empty() {
        return Ok(None);
    }
    let document = firma_lang::functions::decode_yaml(&text);
    Ok(Some(File {
        document: document.map_err(|why| wrong(format!("{path} is not YAML: {why}")))?,
        folder: place.parent().unwrap_or(&place).into(),
    }))
}

/// The field `inner` of the element with this `name`, in the list that is called `inner` + "s".
fn listed<'a>(parent: Arguments<'a>, inner: &str, name: &str) -> Option<Arguments<'a>> {
    let mut elements = parent.each(&format!("{inner}s")).into_iter();
    let element = elements.find(|it| it.text("name").as_deref() == Some(name))?;
    Some(element.nested(inner).unwrap_or(element))
}

impl File {
    fn entry<'a>(&'a self, arguments: Arguments<'a>, kind: &str, name: &str) -> Option<Entry<'a>> {
        Some(Entry {
            fields: listed(arguments.of(&self.document), kind, name)?,
            folder: &self.folder,
        })
    }
}

impl Entry<'_> {
    fn path(self, name: &str) -> Option<String> {
        let path = self.folder.join(self.fields.text(name)?);
        Some(path.display().to_string())
    }

    /// What `NAME-data` holds, or the file that `NAME` gives.
    fn pem(self, name: &str) -> io::Result<Option<Vec<u8>>> {
        if let Some(data) = self.fields.text(&format!("{name}-data")) {
            let invalid = |_| wrong(format!("the kubeconfig's {name}-data is not Base64"));
            return from_base64(&data).map(Some).map_err(invalid);
        }
        let read = |path: String| read_text(self.fields.environment, &path).map(String::into_bytes);
        self.path(name).map(read).transpose()
    }

    fn as_cluster(self) -> io::Result<Access> {
        let fields = self.fields;
        let config = listed(fields, "extension", "client.authentication.k8s.io/exec");
        let config = config.and_then(|it| json::encode_plain(it.values).ok());
        Ok(Access {
            server: fields.text("server"),
            server_name: fields.text("tls-server-name"),
            proxy: fields.text("proxy-url"),
            authority: self.pem("certificate-authority")?,
            is_insecure: fields.is_on("insecure-skip-tls-verify"),
            plugin_config: serde_json::from_str(config.as_deref().unwrap_or("null"))?,
            ..Access::default()
        })
    }

    fn as_user(self, cluster: Access) -> io::Result<Access> {
        let fields = self.fields;
        if fields.nested("auth-provider").is_some() {
            return Err(wrong(
                "a kubeconfig's auth-provider is not supported; use an exec plugin in its place",
            ));
        }
        let plugin = fields.nested("exec");
        let plugin = plugin.map(|it| Plugin::of_kubeconfig(it, self.folder));
        let in_file = self.path("tokenFile").map(Token::InFile);
        Ok(Access {
            certificate: self.pem("client-certificate")?,
            key: self.pem("client-key")?,
            token: in_file.or(fields.text("token").map(Token::Given)),
            user: fields.text("username"),
            password: fields.text("password"),
            plugin: plugin.transpose()?,
            impersonation: impersonation(fields),
            ..cluster
        })
    }
}

fn impersonation(user: Arguments<'_>) -> Vec<(String, String)> {
    let mut fields = vec![
        ("User".to_owned(), Vec::from_iter(user.text("as"))),
        ("Uid".to_owned(), Vec::from_iter(user.text("as-uid"))),
        ("Group".to_owned(), user.texts("as-groups")),
    ];
    if let Some(extra) = user.nested("as-user-extra") {
        let entries = extra.values.entries().into_iter().flatten();
        fields.extend(entries.map(|(key, _)| (format!("Extra-{}", encode(key)), extra.texts(key))));
    }
    let headers = fields.into_iter().flat_map(|(name, values)| {
        (values.into_iter()).map(move |value| (format!("Impersonate-{name}"), value))
    });
    headers.collect()
}
