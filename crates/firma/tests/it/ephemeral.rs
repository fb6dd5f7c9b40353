//! A secret goes through the real AWS provider to a server on loopback, and nowhere else.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::thread;

use rustix::process::{Signal, kill_process};
use serde_json::{Value, json};

use crate::project::{Ended, Project, eventually};

const SECRET: &str = "hunter2-0b5c";

const MAIN: &str = r#"
terraform {
  required_providers {
    aws = { source = "hashicorp/aws", version = "6.46.0" }
  }
}
variable "url" {}
variable "revision" { default = 1 }
variable "token" {
  type      = string
  ephemeral = true
}
provider "aws" {
  region                      = "us-east-1"
  access_key                  = "test"
  secret_key                  = var.token
  skip_credentials_validation = true
  skip_metadata_api_check     = true
  skip_requesting_account_id  = true
  endpoints {
    ssm = var.url
    sts = var.url
    iam = var.url
  }
}
resource "aws_ssm_parameter" "a" {
  name             = "a"
  type             = "SecureString"
  value_wo         = var.token
  value_wo_version = var.revision
}
"#;

/// A parameter store with room for one parameter.
#[derive(Default)]
struct Store {
    /// The value of each write that was made.
    writes: Vec<String>,
    /// Makes writes, and never answers them.
    is_mute: bool,
    /// Refuses writes, in words that quote them.
    is_picky: bool,
}

impl Store {
    fn answer(&mut self, operation: &str, request: &Value) -> Option<(u16, Value)> {
        let error = |kind, text| (400, json!({"__type": kind, "message": text}));
        let parameter = json!({"Name": "a", "Type": "SecureString", "Value": self.writes.last(),
            "Version": self.writes.len(), "Tier": "Standard", "DataType": "text",
            "KeyId": "alias/aws/ssm", "ARN": "arn:aws:ssm:us-east-1:123456789012:parameter/a"});
        Some(match operation {
            "PutParameter" if self.is_picky => error(
                "ValidationException",
                format!("{} is weak", request["Value"]),
            ),
            "PutParameter" => {
                self.writes.push(request["Value"].as_str()?.to_owned());
                (!self.is_mute).then(|| (200, json!({})))?
            }
            _ if self.writes.is_empty() => error("ParameterNotFound", String::new()),
            _ => (
                200,
                json!({"Parameter": parameter, "Parameters": [parameter], "TagList": []}),
            ),
        })
    }
}

fn respond(stream: TcpStream, store: &Mutex<Store>) -> Option<()> {
    let (mut stream, mut head) = (BufReader::new(stream), String::new());
    while stream.read_line(&mut head).ok()? > "\r\n".len() {}
    let header = |name| head.lines().find_map(|line| line.strip_prefix(name));
    let mut body = vec![0; header("Content-Length: ")?.parse().ok()?];
    stream.read_exact(&mut body).ok()?;
    let request = serde_json::from_slice(&body).ok()?;
    let answer = (store.lock().unwrap()).answer(header("X-Amz-Target: AmazonSSM.")?, &request);
    let Some((status, body)) = answer else {
        return stream.read_to_end(&mut body).ok().map(drop);
    };
    let response = format!("HTTP/1.1 {status} \r\nConnection: close\r\n\r\n{body}");
    stream.get_mut().write_all(response.as_bytes()).ok()
}

/// Serves until the test ends, and gives its URL.
fn serve(store: Arc<Mutex<Store>>) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            respond(stream, &store);
        }
    });
    url
}

/// Searches every file below `folder`, but for the links to providers. Returns how many it read.
#[track_caller]
fn search(folder: &Path) -> usize {
    let mut count = 0;
    for entry in fs::read_dir(folder).unwrap().flatten() {
        let (path, kind) = (entry.path(), entry.file_type().unwrap());
        if kind.is_dir() && !path.ends_with("providers") {
            count += search(&path);
        } else if kind.is_file()
            && let Ok(bytes) = fs::read(&path)
        {
            assert!(
                !String::from_utf8_lossy(&bytes).contains(SECRET),
                "{path:?} has the secret"
            );
            count += 1;
        }
    }
    count
}

/// Runs a line, and searches what it printed and all files. Returns what it printed.
#[track_caller]
fn run(project: &Project, line: &str, wanted: i32) -> String {
    let Ended {
        code,
        stdout,
        stderr,
    } = project.start(line).wait();
    let printed = stdout + &stderr;
    assert_eq!(code, Some(wanted), "{line}\n{printed}");
    assert!(!printed.contains(SECRET), "{line}\n{printed}");
    assert!(search(&project.path("")) > 2);
    printed
}

#[test]
fn a_write_only_secret_reaches_the_cloud_and_no_file_or_output() {
    let store = Arc::new(Mutex::new(Store::default()));
    let project = Project::in_lab(MAIN);
    project.write(
        "terraform.tfvars",
        &format!("url = {:?}", serve(store.clone())),
    );
    project.succeed("init");

    let plan = run(
        &project,
        &format!("plan -out=saved -var token={SECRET}-planned"),
        0,
    );
    assert!(plan.contains("(write-only attribute)"), "{plan}");
    run(&project, "show -json saved", 0);
    assert!(run(&project, "apply saved", 1).contains("Set it again"));

    // The run dies with the write made and unanswered, so the journal holds all that it ever does.
    store.lock().unwrap().is_mute = true;
    let apply = project.start(&format!("TF_VAR_token={SECRET}-first apply saved"));
    eventually(|| !store.lock().unwrap().writes.is_empty());
    let journal = fs::read(project.path("terraform.tfstate.journal")).unwrap();
    assert!(String::from_utf8_lossy(&journal).contains(r#""value_wo_version":1"#));
    search(&project.path(""));
    kill_process(project.lock_holder(), Signal::KILL).unwrap();
    assert!(!format!("{:?}", apply.wait()).contains(SECRET));
    store.lock().unwrap().is_mute = false;

    let again = |options: &str, code| {
        let line = format!("apply -auto-approve -var token={SECRET}-second {options}");
        run(&project, &line, code)
    };
    let recovered = again("", 0);
    assert!(recovered.contains("0 added, 0 changed"), "{recovered}");
    assert!(
        recovered.contains("Write-only value not confirmed"),
        "{recovered}"
    );
    again("-json -var revision=2", 0);
    let written = [format!("{SECRET}-first"), format!("{SECRET}-second")];
    assert_eq!(store.lock().unwrap().writes, written);

    store.lock().unwrap().is_picky = true;
    let refused = again("-var revision=3", 1);
    assert!(refused.contains("(secret value)"), "{refused}");
}
