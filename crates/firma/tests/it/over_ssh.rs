//! `file` and `remote-exec`, against the OpenSSH server that `lab/sshd` starts on loopback.

use std::fs;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::os::unix::fs::symlink;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::thread::{self, JoinHandle};

use rustix::process::Signal;
use serde::Deserialize;

use crate::project::{Ended, Project, eventually};

#[derive(Deserialize)]
struct Facts {
    port: u16,
    password: String,
    folder: PathBuf,
}

struct Server {
    process: Child,
    facts: Facts,
}

impl Server {
    /// `options` are settings of sshd, in which `%` stands for the folder of keys.
    fn start(options: &[&str]) -> Self {
        let mut command = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../../lab/sshd"));
        command
            .args(options)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped());
        let (mut process, mut line) = (command.spawn().unwrap(), String::new());
        let mut stdout = BufReader::new(process.stdout.take().unwrap());
        stdout.read_line(&mut line).unwrap();
        let facts = serde_json::from_str(&line).expect("lab/sshd did not start: run ./test rust");
        Self { process, facts }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.facts.folder.join(name)
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path("home").join(name)).unwrap()
    }

    /// A project with one resource for each entry: its name, the arguments of its connection, and
    /// its provisioners. `local.key` has the texts of the server's keys.
    fn project(&self, resources: &[(&str, &str, &str)]) -> Project {
        let Facts { port, password, .. } = &self.facts;
        let keys = self.path("keys").display().to_string();
        let mut main = format!(
            r#"locals {{
  key      = {{ for name in fileset("{keys}", "*") : name => file("{keys}/${{name}}") }}
  password = "{password}"
  port     = {port}
}}
"#
        );
        for (name, own, provisioners) in resources {
            let defaults = [
                "host = \"127.0.0.1\"",
                "user = \"tester\"",
                "port = local.port",
            ];
            let own: Vec<_> = own.split("; ").collect();
            let is_set = |it: &&str| own.iter().any(|line| line.starts_with(&it[..5]));
            let lines = defaults
                .into_iter()
                .filter(|it| !is_set(it))
                .chain(own.clone());
            let connection = lines.collect::<Vec<_>>().join("\n");
            main += &format!(
                "resource \"terraform_data\" \"{name}\" {{\nconnection {{\n{connection}\n}}\n{provisioners}\n}}\n"
            );
        }
        Project::new(&main)
    }

    /// Applies a project in which each resource only logs in, and returns those that failed with
    /// the last part of their errors.
    fn log_in(&self, resources: &[(&str, &str)]) -> Vec<String> {
        let touch = |name| format!("provisioner \"remote-exec\" {{ inline = [\"touch {name}\"] }}");
        let scripts: Vec<_> = resources.iter().map(|(name, _)| touch(name)).collect();
        let entries = resources.iter().zip(&scripts);
        let entries: Vec<_> = entries
            .map(|(it, script)| (it.0, it.1, script.as_str()))
            .collect();
        let project = self.project(&entries);
        let failed = errors(&project.start("apply -auto-approve -json").wait());
        for (name, _) in resources {
            let has_failed = failed.iter().any(|it| it.starts_with(&format!("{name}: ")));
            assert_ne!(
                self.path("home").join(name).exists(),
                has_failed,
                "{name} {failed:?}"
            );
        }
        failed
    }
}

/// The details of the errors in a stream of events, each after the name of its resource.
fn errors(ended: &Ended) -> Vec<String> {
    let events = ended
        .stdout
        .lines()
        .map(|it| serde_json::from_str(it).unwrap());
    let varying = regex::Regex::new(r"after \d+s|127\.0\.0\.1:\d+|_\d+\.sh").unwrap();
    let told = events.filter_map(|event: serde_json::Value| {
        let said = event.get("diagnostic")?;
        let address = said["address"].as_str().unwrap_or_default();
        let name = address.trim_start_matches("terraform_data.");
        Some(format!(
            "{name}: {}",
            varying.replace_all(said["detail"].as_str()?, "_")
        ))
    });
    told.collect()
}

impl Drop for Server {
    fn drop(&mut self) {
        drop(self.process.stdin.take());
        self.process.wait().unwrap();
    }
}

const KEY: &str = "private_key = local.key.user";

#[test]
fn every_kind_of_credential_logs_in() {
    let failed = Server::start(&[]).log_in(
        &[
            ("ed25519", KEY),
            ("rsa", "private_key = local.key.user-rsa"),
            ("pkcs8", "private_key = local.key.user-ecdsa"),
            ("sec1", "private_key = local.key.user-sec1"),
            ("pasted", r#"private_key = "\ufeff  ${replace(local.key.user, "\n", "\r\n  ")}""#),
            ("password", "password = local.password"),
            ("second_means", "private_key = local.key.stranger; password = local.password"),
            (
                "certificate",
                r#"private_key = local.key.certified; certificate = local.key["certified-cert.pub"]"#,
            ),
            (
                "other_host_key",
                r#"host = "127.0.0.1"; password = local.password; host_key = local.key["host-ecdsa.pub"]"#,
            ),
        ],
    );
    assert_eq!(failed, [""; 0]);
}

#[test]
fn each_failure_to_log_in_names_its_cause() {
    let server = Server::start(&["HostCertificate=%/host-cert.pub"]);
    let signed_by = |host: &str, key: &str, timeout: &str| {
        format!(
            r#"{KEY}; timeout = "{timeout}"; host = "{host}"; host_key = local.key["{key}.pub"]"#
        )
    };
    let failed = server.log_in(&[
        ("signed", &signed_by("127.0.0.1", "authority", "5m")),
        ("pinned", &signed_by("127.0.0.1", "host", "5m")),
        ("impostor", &signed_by("127.0.0.1", "stranger", "9s")),
        (
            "signed_for_another",
            &signed_by("localhost", "authority", "9s"),
        ),
        (
            "unknown_key",
            r#"private_key = local.key.stranger; timeout = "9s""#,
        ),
        (
            "secret_user",
            r#"user = sensitive("bob"); password = "wrong"; timeout = "9s""#,
        ),
        ("locked", "private_key = local.key.locked"),
        ("path_for_key", r#"private_key = "~/.ssh/id_rsa""#),
        ("no_agent", "agent = true"),
        ("no_port", "port = 70000"),
    ]);
    let port = format!(":{}", server.facts.port);
    insta::assert_snapshot!(failed.join("\n").replace(&port, ""));
}

#[test]
fn the_agent_logs_in_and_is_forwarded() {
    let server = Server::start(&["MaxAuthTries=2"]);
    let project = server.project(&[(
        "a",
        r#"agent_identity = "user""#,
        r#"provisioner "remote-exec" { inline = ["ssh-add -l > forwarded"] }"#,
    )]);
    let socket = project.path("agent");
    let mut agent = Command::new(server.path("root/usr/bin/ssh-agent"));
    agent.arg("-Da").arg(&socket).stdout(Stdio::null());
    let mut agent = agent.spawn().unwrap();
    eventually(|| socket.exists());
    for name in ["stranger", "certified", "authority", "user"] {
        let mut add = Command::new(server.path("root/usr/bin/ssh-add"));
        add.args(["-q", "-"]).env("SSH_AUTH_SOCK", &socket);
        let key = fs::File::open(server.path("keys").join(name)).unwrap();
        assert!(add.stdin(key).status().unwrap().success());
    }
    let line = format!("SSH_AUTH_SOCK={} apply -auto-approve", socket.display());
    let ended = project.start(&line).wait();
    agent.kill().unwrap();
    agent.wait().unwrap();
    assert_eq!(ended.code, Some(0), "{ended:?}");
    assert_eq!(server.read("forwarded").lines().count(), 4);
}

/// Passes bytes both ways between `client` and the server at `port`.
fn join(client: &TcpStream, port: u16) {
    let server = TcpStream::connect(("127.0.0.1", port)).unwrap();
    for (from, to) in [(client, &server), (&server, client)] {
        let (mut from, mut to) = (from.try_clone().unwrap(), to.try_clone().unwrap());
        thread::spawn(move || io::copy(&mut from, &mut to));
    }
}

/// Serves one connection: `greet` speaks the proxy's protocol, and then `port` takes over.
fn relay<T: Send + 'static>(port: u16, greet: fn(&mut TcpStream) -> T) -> (u16, JoinHandle<T>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let own_port = listener.local_addr().unwrap().port();
    let serve = move || {
        let mut client = listener.accept().unwrap().0;
        let heard = greet(&mut client);
        join(&client, port);
        heard
    };
    (own_port, thread::spawn(serve))
}

fn take<const N: usize>(stream: &mut TcpStream) -> [u8; N] {
    let mut bytes = [0; N];
    stream.read_exact(&mut bytes).unwrap();
    bytes
}

#[test]
fn a_bastion_or_a_proxy_carries_the_connection() {
    let (server, bastion) = (Server::start(&[]), Server::start(&[]));
    let port = server.facts.port;
    let (http_port, http) = relay(port, |client| {
        let mut head = String::new();
        while !head.ends_with("\r\n\r\n") {
            head.push(take::<1>(client)[0].into());
        }
        client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").unwrap();
        head
    });
    let (socks_port, socks) = relay(port, |client| {
        assert_eq!(take(client), [5, 1, 0]);
        client.write_all(&[5, 0]).unwrap();
        let request = take::<10>(client);
        client.write_all(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0]).unwrap();
        request
    });
    let proxy = format!(r#"{KEY}; proxy_host = "127.0.0.1""#);
    let login = r#"proxy_user_name = "me"; proxy_user_password = "pw""#;
    let jump = format!(
        r#"{KEY}; bastion_host = "127.0.0.1"; bastion_port = {}; bastion_password = "{}""#,
        bastion.facts.port, bastion.facts.password
    );
    let failed = server.log_in(&[
        (
            "http",
            &format!("{proxy}; proxy_port = {http_port}; {login}"),
        ),
        (
            "socks",
            &format!(r#"{proxy}; proxy_port = {socks_port}; proxy_scheme = "socks5""#),
        ),
        ("bastion", &jump),
    ]);
    assert_eq!(failed, [""; 0]);
    let head = http.join().unwrap();
    assert!(
        head.starts_with(&format!("CONNECT 127.0.0.1:{port} HTTP/1.1\r\n")),
        "{head}"
    );
    assert!(
        head.contains("Proxy-Authorization: Basic bWU6cHc=\r\n"),
        "{head}"
    );
    let [high, low] = port.to_be_bytes();
    assert_eq!(socks.join().unwrap(), [5, 1, 0, 1, 127, 0, 0, 1, high, low]);
    let log = fs::read_to_string(bastion.path("log")).unwrap();
    assert!(log.contains("Accepted password for tester"), "{log}");
}

#[test]
fn files_and_folders_arrive_whole_and_names_stay_text() {
    let server = Server::start(&[]);
    let project = server.project(&[(
        "a",
        KEY,
        r#"
provisioner "remote-exec" { inline = ["mkdir into \"it's \\$(touch oops) -x\""] }
provisioner "file" {
  content     = "tëxt"
  destination = "it's $(touch oops) -x/a b;c"
}
provisioner "file" {
  source      = "large"
  destination = "~/large"
}
provisioner "file" {
  source      = "my site"
  destination = "into"
}
provisioner "file" {
  source      = "my site/"
  destination = "into"
}
"#,
    )]);
    let large: String = (0..1_000_000).map(|it| format!("{it}\n")).collect();
    project.write("large", &large);
    project.write("my site/deep/ü.txt", "deep");
    project.write("my site/empty", "");
    symlink("deep", project.path("my site/linked")).unwrap();
    project.succeed("apply -auto-approve");
    assert_eq!(server.read("it's $(touch oops) -x/a b;c"), "tëxt");
    assert!(server.read("large") == large);
    assert_eq!(server.read("into/my site/deep/ü.txt"), "deep");
    assert_eq!(server.read("into/linked/ü.txt"), "deep");
    assert_eq!(server.read("into/empty"), "");
    assert!(!server.path("home/oops").exists());
}

#[test]
fn scripts_run_once_each_and_their_failures_are_told() {
    let server = Server::start(&[]);
    let at = |name: &str| format!(r#"{KEY}; script_path = "{name}""#);
    let inline = |line: &str| format!("provisioner \"remote-exec\" {{ inline = [{line}] }}");
    let copy = |from: &str, to: &str| {
        format!("provisioner \"file\" {{\nsource = \"{from}\"\ndestination = {to}\n}}")
    };
    let scripts =
        r#"provisioner "remote-exec" { scripts = ["windows.sh", "hang-up.sh", "windows.sh"] }"#;
    let project = server.project(&[
        ("several", &at("several_%RAND%.sh"), scripts),
        (
            "failing",
            &at("failing"),
            &inline(r#""echo why", "exit 7""#),
        ),
        (
            "secret",
            &at("secret"),
            &inline(r#"sensitive("echo hunter${1 + 1}; false")"#),
        ),
        ("no_source", KEY, &copy("absent", r#""x""#)),
        ("no_folder", KEY, &copy("main.tf", r#""absent/x""#)),
        (
            "secret_folder",
            KEY,
            &copy("main.tf", r#"sensitive("hunter${1 + 1}/x")"#),
        ),
    ]);
    project.write(
        "windows.sh",
        "\u{feff}#!/bin/sh\r\ntest -t 1 && echo windows >> log\r\n",
    );
    project.write("hang-up.sh", "echo hang-up >> log\nkill -KILL $PPID\n");
    let ended = project.start("apply -auto-approve -json").wait();
    insta::assert_snapshot!(errors(&ended).join("\n"));
    assert!(!ended.stdout.contains("hunter2"), "{ended:?}");
    assert_eq!(server.read("log"), "windows\nhang-up\n");
    assert_eq!(server.read("failing"), "#!/bin/sh\necho why\nexit 7\n");
    assert_eq!(server.read("secret"), "");
}

#[test]
fn a_server_is_waited_for_until_it_answers_or_the_run_is_interrupted() {
    let server = Server::start(&[]);
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let connection = format!("{KEY}; port = {}", listener.local_addr().unwrap().port());
    let script = r#"provisioner "remote-exec" {
  inline     = ["touch up"]
  on_failure = continue
}"#;
    let project = server.project(&[("a", &connection, script)]);

    let apply = project.start("apply -auto-approve");
    drop(listener.accept().unwrap());
    apply.signal(Signal::INT);
    let ended = apply.wait();
    assert!(ended.stderr.contains("Interrupted after"), "{ended:?}");
    assert!(project.succeed("plan").contains("is tainted"));

    let apply = project.start("apply -auto-approve");
    drop(listener.accept().unwrap());
    let port = server.facts.port;
    thread::spawn(move || {
        for client in listener.incoming().flatten() {
            join(&client, port);
        }
    });
    assert_eq!(apply.wait().code, Some(0));
    assert_eq!(server.read("up"), "");
}
