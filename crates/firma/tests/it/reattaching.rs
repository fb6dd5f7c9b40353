//! Providers that the user has started.

use std::net::{Shutdown, TcpListener};
use std::os::unix::net::UnixStream;
use std::process::{Command, Stdio};
use std::{fs, io, thread};

use serde_json::{Value as Json, json};

use crate::project::{Project, Running};

const VARIABLE: &str = "TF_REATTACH_PROVIDERS";

/// Starts a provider of the lab as its author would, and gives the value that it prints.
fn debug(project: &Project, release: &str) -> (Running, Json) {
    let lab = std::env::var("FIRMA_LAB").unwrap();
    let program = format!("{lab}/mirror/registry.terraform.io/hashicorp/{release}/*/terraform-*");
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", &format!("exec {program} -debug >printed")]);
    shell
        .current_dir(project.path(""))
        .env_clear()
        .env("TMPDIR", project.path(""));
    let running = Running::start(shell.stdout(Stdio::piped()).stderr(Stdio::null()));
    let mut value = None;
    crate::project::eventually(|| {
        let printed = fs::read_to_string(project.path("printed")).unwrap_or_default();
        value = printed
            .split('\'')
            .nth(1)
            .and_then(|it| serde_json::from_str(it).ok());
        value.is_some()
    });
    (running, value.unwrap())
}

/// Passes connections from a port on loopback to `socket`.
fn bridge(socket: String) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    thread::spawn(move || {
        for mut near in listener.incoming().flatten() {
            let mut far = UnixStream::connect(&socket).unwrap();
            let (mut from, mut to) = (near.try_clone().unwrap(), far.try_clone().unwrap());
            thread::spawn(move || (io::copy(&mut from, &mut to), to.shutdown(Shutdown::Both)));
            thread::spawn(move || io::copy(&mut far, &mut near));
        }
    });
    address
}

#[test]
fn a_running_provider_is_neither_installed_nor_ended() {
    let mut project = Project::new(
        r#"
        provider "time" { alias = "alike" }
        resource "time_static" "a" {}
        resource "time_static" "b" { provider = time.alike }
        output "year" { value = provider::time::rfc3339_parse("2001-02-03T04:05:06Z").year }
        terraform {
          required_providers {
            time = { source = "hashicorp/time", version = "99.0.0" }
          }
        }"#,
    );
    let (provider, mut value) = debug(&project, "time/0.14.0");
    project.set(VARIABLE, &value.to_string());
    project.succeed("init");
    assert!(
        project
            .succeed("apply -auto-approve")
            .contains("year = 2001")
    );
    assert_eq!(project.saved(), ["a", "b"]);
    for absent in [
        ".terraform.lock.hcl",
        ".terraform/providers",
        ".cache/firma/schemas-v5",
    ] {
        assert!(!project.path(absent).exists(), "{absent}");
    }

    let address = &mut value["registry.terraform.io/hashicorp/time"]["Addr"];
    let socket = address["String"].as_str().unwrap().to_owned();
    *address = json!({ "Network": "tcp", "String": bridge(socket) });
    project.succeed(&format!("{VARIABLE}='{value}' plan -detailed-exitcode"));

    drop(provider);
    let ended = project.start("plan").wait();
    assert!(
        ended.stderr.contains("Failed to attach to provider"),
        "{ended:?}"
    );
    let ended = project.start(&format!("{VARIABLE}=nonsense init")).wait();
    assert!(
        ended.stderr.contains("Invalid TF_REATTACH_PROVIDERS"),
        "{ended:?}"
    );
}

#[test]
fn an_alias_cannot_take_the_process_from_another_and_the_lock_stays() {
    let mut project = Project::in_lab(
        r#"
        provider "tls" {}
        provider "tls" {
          alias = "other"
          proxy { from_env = true }
        }
        resource "tls_private_key" "a" { algorithm = "ED25519" }
        resource "tls_private_key" "b" {
          provider  = tls.other
          algorithm = "ED25519"
        }"#,
    );
    project.succeed("init");
    let locked = fs::read(project.path(".terraform.lock.hcl")).unwrap();
    let (_provider, value) = debug(&project, "tls/4.3.0");
    project.set(VARIABLE, &value.to_string());
    project.succeed("init -upgrade");
    assert_eq!(
        fs::read(project.path(".terraform.lock.hcl")).unwrap(),
        locked
    );
    let ended = project.start("apply -auto-approve").wait();
    assert!(
        ended.code == Some(1) && ended.stderr.contains("two configurations"),
        "{ended:?}"
    );
    for name in ["a", "b"] {
        project.succeed(&format!("plan -target=tls_private_key.{name}"));
    }
}
