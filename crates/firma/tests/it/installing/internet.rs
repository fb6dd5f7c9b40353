//! A proxy on loopback that answers for every host itself, so that no request can get past it.

use std::collections::{HashMap, VecDeque};
use std::io::{self, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex};
use std::{fs, thread};

use rcgen::{BasicConstraints, CertificateParams, DnType, IsCa, Issuer, KeyPair};
use rustls::pki_types::PrivatePkcs8KeyDer;
use rustls::{ServerConfig, ServerConnection, StreamOwned};
use tempfile::TempDir;

use crate::project::Project;

const HOSTS: [&str; 7] = [
    "reg.test",
    "api.reg.test",
    "cdn.test",
    "registry.opentofu.org",
    "registry.terraform.io",
    "s3.eu-west-1.amazonaws.com",
    "storage.googleapis.com",
];

#[derive(Clone, Default)]
pub(super) struct Reply {
    pub(super) status: u16,
    pub(super) headers: String,
    pub(super) body: Vec<u8>,
    /// Whether the connection ends before the body does.
    pub(super) is_cut: bool,
}

impl Reply {
    pub(super) fn status(status: u16) -> Self {
        Self {
            status,
            ..Self::default()
        }
    }

    pub(super) fn bytes(body: impl Into<Vec<u8>>) -> Self {
        Self {
            body: body.into(),
            ..Self::status(200)
        }
    }

    pub(super) fn json(value: &serde_json::Value) -> Self {
        Self::bytes(value.to_string()).header("Content-Type", "application/json")
    }

    pub(super) fn header(mut self, name: &str, value: &str) -> Self {
        self.headers += &format!("{name}: {value}\r\n");
        self
    }
}

#[derive(Clone, Debug)]
pub(super) struct Seen {
    /// `HOST/PATH?QUERY`.
    pub(super) url: String,
    pub(super) authorization: Option<String>,
    pub(super) user_agent: String,
    pub(super) body: String,
}

#[derive(Default)]
struct Shared {
    /// By URL, with or without its query. The last reply for each is repeated.
    replies: HashMap<String, VecDeque<Reply>>,
    seen: Vec<Seen>,
}

pub(super) struct Internet {
    shared: Arc<Mutex<Shared>>,
    proxy: String,
    /// The home folder of all its projects.
    home: TempDir,
}

impl Internet {
    pub(super) fn new() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let internet = Self {
            shared: Arc::default(),
            proxy: format!("http://{}", listener.local_addr().unwrap()),
            home: tempfile::tempdir().unwrap(),
        };
        let (tls, shared) = (certify(&internet.home("ca.pem")), internet.shared.clone());
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let (tls, shared) = (tls.clone(), shared.clone());
                thread::spawn(move || tunnel(stream, tls, &shared));
            }
        });
        internet
    }

    pub(super) fn home(&self, path: &str) -> PathBuf {
        self.home.path().join(path)
    }

    pub(super) fn write_home(&self, path: &str, text: &str) {
        fs::create_dir_all(self.home(path).parent().unwrap()).unwrap();
        fs::write(self.home(path), text).unwrap();
    }

    pub(super) fn serve(&self, url: &str, reply: Reply) {
        let replies = &mut self.shared.lock().unwrap().replies;
        replies.insert(url.to_owned(), [reply].into());
    }

    /// Answers the next request for `url` with `reply`, and later ones as before.
    pub(super) fn serve_once(&self, url: &str, reply: Reply) {
        let replies = &mut self.shared.lock().unwrap().replies;
        replies.get_mut(url).unwrap().push_front(reply);
    }

    pub(super) fn reply(&self, url: &str) -> Reply {
        self.shared.lock().unwrap().replies[url][0].clone()
    }

    /// The requests since this was last called.
    pub(super) fn seen(&self) -> Vec<Seen> {
        std::mem::take(&mut self.shared.lock().unwrap().seen)
    }

    /// How many of those were for a URL that holds `part`.
    pub(super) fn count(&self, part: &str) -> usize {
        self.seen()
            .iter()
            .filter(|it| it.url.contains(part))
            .count()
    }

    fn environment(&self) -> Vec<(&str, String)> {
        let home = |path| self.home(path).display().to_string();
        vec![
            ("HTTPS_PROXY", self.proxy.clone()),
            ("HTTP_PROXY", self.proxy.clone()),
            ("SSL_CERT_FILE", home("ca.pem")),
            ("HOME", home("")),
            ("XDG_CACHE_HOME", home("cache")),
            ("XDG_DATA_DIRS", home("data")),
            ("FIRMA_OFFLINE", "0".into()),
            ("AWS_EC2_METADATA_DISABLED", "true".into()),
            ("GCE_METADATA_HOST", self.proxy.replace("http://", "")),
            ("CHECKPOINT_DISABLE", "1".into()),
            ("TF_IN_AUTOMATION", "1".into()),
            ("GIT_CONFIG_NOSYSTEM", "1".into()),
            ("GIT_ALLOW_PROTOCOL", "file".into()),
            (
                "PATH",
                format!("{}:{}", home("bin"), std::env::var("PATH").unwrap()),
            ),
        ]
    }

    pub(super) fn project(&self, main: &str) -> Project {
        let mut project = Project::new(main);
        for (name, value) in self.environment() {
            project.set(name, &value);
        }
        project
    }

    /// Runs the real Terraform, which must succeed, and gives its output.
    pub(super) fn terraform(&self, project: &Project, line: &str) -> String {
        let lab = std::env::var_os("FIRMA_LAB").expect("FIRMA_LAB is not set: run ./test rust");
        let mut command = Command::new(Path::new(&lab).join("bin/terraform"));
        command.args(line.split(' ')).env_clear();
        command
            .envs(self.environment())
            .env("TF_CLI_ARGS", "-no-color");
        succeed(command.current_dir(project.path("")))
    }
}

pub(super) fn succeed(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let complaint = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{command:?}\n{complaint}");
    String::from_utf8(output.stdout).unwrap()
}

/// Makes a private authority, writes its certificate to `file`, and has it certify the server.
fn certify(file: &Path) -> Arc<ServerConfig> {
    let mut authority = CertificateParams::default();
    authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    (authority.distinguished_name).push(DnType::CommonName, "Test authority");
    let (authority_key, key) = (KeyPair::generate().unwrap(), KeyPair::generate().unwrap());
    fs::write(file, authority.self_signed(&authority_key).unwrap().pem()).unwrap();
    let server = CertificateParams::new(HOSTS.map(String::from)).unwrap();
    let certificate = server.signed_by(&key, &Issuer::new(authority, authority_key));
    let key = PrivatePkcs8KeyDer::from(key.serialize_der());
    #[allow(deprecated)]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let config = ServerConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth()
        .with_single_cert(vec![certificate.unwrap().der().clone()], key.into());
    Arc::new(config.unwrap())
}

fn tunnel(mut stream: TcpStream, tls: Arc<ServerConfig>, shared: &Mutex<Shared>) -> io::Result<()> {
    read_head(&mut stream)?;
    stream.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
    let mut stream = StreamOwned::new(ServerConnection::new(tls).unwrap(), stream);
    let head = read_head(&mut stream)?;
    let header = |name: &str| {
        let mut fields = head.lines().filter_map(|line| line.split_once(": "));
        let (_, value) = fields.find(|field| field.0.eq_ignore_ascii_case(name))?;
        Some(value.to_owned())
    };
    let mut body = vec![0; header("content-length").map_or(0, |it| it.parse().unwrap())];
    stream.read_exact(&mut body)?;
    let reply = shared.lock().unwrap().answer(Seen {
        url: header("host").unwrap() + head.split(' ').nth(1).unwrap(),
        authorization: header("authorization"),
        user_agent: header("user-agent").unwrap_or_default(),
        body: String::from_utf8(body).unwrap(),
    });
    let (status, headers) = (reply.status, reply.headers);
    let length = reply.body.len() + usize::from(reply.is_cut);
    let ending = format!("Content-Length: {length}\r\nConnection: close\r\n\r\n");
    stream.write_all(format!("HTTP/1.1 {status} X\r\n{headers}{ending}").as_bytes())?;
    stream.write_all(&reply.body)?;
    stream.conn.send_close_notify();
    stream.flush()
}

impl Shared {
    fn answer(&mut self, request: Seen) -> Reply {
        let urls = [&request.url, request.url.split('?').next().unwrap()];
        let url = urls.into_iter().find(|url| self.replies.contains_key(*url));
        let reply = match url.and_then(|url| self.replies.get_mut(url)) {
            Some(replies) if replies.len() > 1 => replies.pop_front().unwrap(),
            Some(replies) => replies[0].clone(),
            None => Reply::status(404),
        };
        self.seen.push(request);
        reply
    }
}

fn read_head(stream: &mut impl Read) -> io::Result<String> {
    let (mut head, mut byte) = (String::new(), [0]);
    while !head.ends_with("\r\n\r\n") {
        stream.read_exact(&mut byte)?;
        head.push(byte[0].into());
    }
    Ok(head)
}
