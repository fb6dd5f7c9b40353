use std::fs;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::internet::{Internet, Reply};
use super::providers::{assert_fails, failure};
use super::publishing::{module, zip};
use crate::project::Project;

const MANIFEST: &str = ".terraform/modules/modules.json";

pub(super) fn call(name: &str, source: &str, more: &str) -> String {
    format!(
        "module {name:?} {{\n  source = {source:?}\n  {more}\n}}\n\
         output {name:?} {{ value = module.{name}.v }}\n"
    )
}

pub(super) fn package(value: &str) -> Reply {
    Reply::bytes(zip(&[("main.tf", module(value).as_bytes())]))
}

/// Each entry is a name, a type, and the contents or the target.
fn tar(entries: &[(&str, tar::EntryType, &str)]) -> Vec<u8> {
    let mut archive = tar::Builder::new(Vec::new());
    for &(name, kind, text) in entries {
        let mut header = tar::Header::new_old();
        // The setters would refuse the names that the tests need.
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        let contents = if kind.is_file() { text } else { "" };
        if !kind.is_file() {
            header.set_link_name_literal(text).unwrap();
        }
        header.set_entry_type(kind);
        header.set_mode(0o644);
        header.set_size(contents.len() as u64);
        header.set_cksum();
        archive.append(&header, contents.as_bytes()).unwrap();
    }
    archive.into_inner().unwrap()
}

pub(super) fn value(project: &Project, name: &str) -> String {
    project.succeed("apply -auto-approve");
    project.succeed(&format!("output -raw {name}"))
}

#[test]
fn every_kind_of_source_is_installed_where_terraform_installs_it() {
    let internet = Internet::new();
    let commit = internet.publish_repository();
    let nested = call("v", "./inner", "");
    let inner = call("v", "reg.test/acme/net/aws", "version = \"1.0.0\"");
    let entries = [("top-1/main.tf", &nested), ("top-1/inner/main.tf", &inner)];
    let nested = zip(&entries.map(|(name, text)| (name, text.as_bytes())));
    let checksum = format!("sha256:{:x}", Sha256::digest(&nested));
    internet.serve("cdn.test/nested.zip", Reply::bytes(nested));
    internet.serve("reg.test/blobs/1", package("registry"));
    let page = "<html><head><meta name=\"terraform-get\" content=\"https://reg.test/blobs/1?archive=zip\"/>";
    internet.serve("cdn.test/page?terraform-get=1", Reply::bytes(page));
    let versions = [
        ("1.0.0", "/blobs/1?archive=zip"),
        ("1.1.0", "git::https://github.com/acme/net.git?ref=v1"),
        ("1.2.0-beta1", "/missing.zip"),
    ];
    internet.publish_module("reg.test/acme/net/aws", &versions);
    internet.write_home("shared/main.tf", &module("absolute"));
    let main = [
        call("a", "reg.test/acme/net/aws//sub", "version = \"~> 1.0\""),
        call("b", "github.com/acme/net/sub", ""),
        call("c", "github.com/acme/net//sub?ref=v1&depth=1", ""),
        call("d", "git@reg.test:net.git//sub?ref=fix/x", ""),
        call(
            "e",
            &format!("git::https://github.com/acme/net.git//sub?ref={commit}"),
            "",
        ),
        call(
            "f",
            &format!("https://cdn.test/nested.zip//top-*?checksum={checksum}"),
            "",
        ),
        call("g", "https://cdn.test/page", ""),
        call("h", internet.home("shared").to_str().unwrap(), ""),
    ];
    let (ours, theirs) = (
        internet.project(&main.concat()),
        internet.project(&main.concat()),
    );
    assert_fails(&ours, "validate", "Module not installed");
    ours.succeed("init");
    internet.terraform(&theirs, "init");
    let manifest = |project: &Project| -> Value {
        serde_json::from_slice(&fs::read(project.path(MANIFEST)).unwrap()).unwrap()
    };
    assert_eq!(manifest(&ours), manifest(&theirs));
    assert_eq!(
        ours.succeed("modules"),
        internet.terraform(&ours, "modules")
    );
    let listed = |text: String| {
        let mut document: Value = serde_json::from_str(&text).unwrap();
        (document["modules"].as_array_mut().unwrap()).sort_by_key(Value::to_string);
        document
    };
    let line = "modules -json";
    assert_eq!(
        listed(ours.succeed(line)),
        listed(internet.terraform(&ours, line))
    );

    internet.seen();
    assert_eq!(internet.terraform(&ours, "get"), "");
    assert_eq!(theirs.succeed("get"), "");
    assert_eq!(internet.count(""), 0);
    internet.terraform(&ours, "apply -auto-approve");
    theirs.succeed("plan -out=plan");
    fs::remove_file(theirs.path(MANIFEST)).unwrap();
    theirs.succeed("apply plan");
    assert_eq!(theirs.succeed("output"), ours.succeed("output"));
    insta::assert_snapshot!(ours.succeed("output"), @r#"
    a = "v1 .terraform/modules/a/sub"
    b = "head .terraform/modules/b/sub"
    c = "v1 .terraform/modules/c/sub"
    d = "fix .terraform/modules/d/sub"
    e = "v1 .terraform/modules/e/sub"
    f = "registry .terraform/modules/f.v.v"
    g = "registry .terraform/modules/g"
    h = "absolute .terraform/modules/h"
    "#);
}

#[test]
fn a_module_stays_until_its_call_changes_or_it_is_upgraded() {
    let internet = Internet::new();
    let source = "registry.opentofu.org/acme/net/aws";
    for version in ["1", "2", "3"] {
        internet.serve(&format!("cdn.test/{version}.zip"), package(version));
    }
    let first = ("1.0.0", "https://cdn.test/1.zip");
    internet.publish_module(source, &[first]);
    let calls = |version: &str| {
        ["a", "b"]
            .map(|it| call(it, "acme/net/aws", version))
            .concat()
    };
    let mut project = internet.project(&calls(""));
    project.run("init -get=false");
    project.run("init");
    assert_eq!(internet.count(".zip"), 1);

    internet.publish_module(
        source,
        &[first, ("2.0.0", ""), ("3.0.0", "https://cdn.test/gone.zip")],
    );
    let location = Reply::json(&json!({"location": "https://cdn.test/2.zip"}));
    internet.serve(
        "registry.opentofu.org/m/acme/net/aws/2.0.0/download",
        location,
    );
    project.run("get");
    project.run("get -update");
    assert_eq!(value(&project, "a"), "1 .terraform/modules/a");
    project.write(
        "main.tf",
        &call("a", "acme/net/aws", "version = \"~> 2.0\""),
    );
    project.run("validate");
    project.run("get");
    assert_eq!(value(&project, "a"), "2 .terraform/modules/a");
    project.write(
        "main.tf",
        &call("a", "https://me:s3cret@cdn.test/3.zip?key=s3cret", ""),
    );
    assert_fails(&project, "plan", "Module source has changed");
    project.run("get");
    assert_eq!(value(&project, "a"), "3 .terraform/modules/a");
    project.write(
        "main.tf",
        &(call("a", "acme/net/aws", "version = \"9\"") + &call("b", "x/y/z", "")),
    );
    project.run("get");
    insta::assert_snapshot!(project.transcript());
}

#[test]
fn an_archive_cannot_write_outside_its_folder() {
    use tar::EntryType::{Fifo, Link, Regular, Symlink};
    let internet = Internet::new();
    let project = internet.project(&call("a", "https://cdn.test/a?archive=tar", ""));
    let outside = project.path("outside");
    project.write("outside/kept", "kept");
    let absolute = format!("{}/escaped", outside.display());
    let up = "../../../../outside";
    for entries in [
        &[(&*format!("{up}/escaped"), Regular, "x")][..],
        &[(&*absolute, Regular, "x")],
        &[("link", Symlink, up), ("link/escaped", Regular, "x")],
        &[("link", Symlink, up), ("link/escaped", Symlink, ".")],
        &[("link", Symlink, outside.to_str().unwrap())],
        &[("here", Symlink, "."), ("link", Symlink, "here/..")],
        &[
            ("link", Link, &*format!("{up}/kept")),
            ("link", Regular, "x"),
        ],
        &[("pipe", Fifo, "")],
    ] {
        internet.serve("cdn.test/a", Reply::bytes(tar(entries)));
        assert_fails(&project, "get", "Failed to download module");
        assert_eq!(fs::read_dir(&outside).unwrap().count(), 1);
        assert_eq!(fs::read_to_string(outside.join("kept")).unwrap(), "kept");
        assert!(!project.path(".terraform/modules/a").exists());
    }
    let text = module("linked");
    let entries = [
        ("d/a", Regular, &*text),
        ("d/b", Link, "d/a"),
        ("main.tf", Symlink, "d/b"),
    ];
    internet.serve("cdn.test/a", Reply::bytes(tar(&entries)));
    project.succeed("get");
    assert_eq!(value(&project, "a"), "linked .terraform/modules/a");
}

#[test]
fn a_source_cannot_pass_options_to_git() {
    let internet = Internet::new();
    internet.publish_repository();
    let project = internet.project("");
    let marker = project.path("marker");
    let touch = format!("touch%20{}", marker.display());
    for (source, reason) in [
        (
            format!("github.com/acme/net?ref=--upload-pack={touch}&depth=1"),
            "start with a dash",
        ),
        (
            "github.com/acme/net?depth=--bare".into(),
            "not a whole number",
        ),
        (
            format!("git::--upload-pack={touch}"),
            "Invalid module source address",
        ),
        (
            "git::ssh://-oProxyCommand=x/net".into(),
            "start with a dash",
        ),
        ("git::ssh://%2Dv@reg.test/net".into(), "start with a dash"),
        (format!("git::ext::{touch}"), "runs commands"),
        (
            "github.com/acme/net?ref=v9".into(),
            "no tag, branch or commit \"v9\"",
        ),
        ("github.com/acme/net//none".into(), "it has no folder none"),
        (
            "github.com/acme/net//away".into(),
            "is a link that leads outside",
        ),
        ("github.com/acme/other".into(), "git failed: fatal:"),
        (
            "hg::https://reg.test/net".into(),
            "hg sources are not supported",
        ),
        (
            "https://cdn.test/loop".into(),
            "refers onward more than 10 times",
        ),
        ("https://cdn.test/self.zip".into(), "Module calls itself"),
        (
            "https://cdn.test/self.zip?checksum=md5:00".into(),
            "its checksum is",
        ),
    ] {
        internet.serve(
            "cdn.test/loop",
            Reply::status(200).header("X-Terraform-Get", "./loop"),
        );
        let itself = call("v", "https://cdn.test/self.zip", "");
        internet.serve(
            "cdn.test/self.zip",
            Reply::bytes(zip(&[("main.tf", itself.as_bytes())])),
        );
        project.write("main.tf", &call("a", &source, ""));
        let errors = failure(&project, "get");
        assert!(errors.contains(reason), "{source}: {errors}");
        assert!(!marker.exists());
    }
}

#[test]
fn a_clone_in_a_git_hook_leaves_the_users_repository_alone() {
    let internet = Internet::new();
    let commit = internet.publish_repository();
    let source = format!("github.com/acme/net//sub?ref={commit}&depth=1");
    let project = internet.project(&call("a", &source, ""));
    let (folder, index) = (project.path("own.git"), project.path("index"));
    project.succeed(&format!("GIT_DIR={folder:?} GIT_INDEX_FILE={index:?} get"));
    assert!(!folder.exists() && !index.exists());
    assert!(project.path(".terraform/modules/a/.git/shallow").exists());
    assert_eq!(value(&project, "a"), "v1 .terraform/modules/a/sub");
}

#[test]
fn a_configuration_can_start_as_a_copy_of_a_module() {
    let internet = Internet::new();
    internet.publish_repository();
    let mut project = internet.project("");
    project.write("new/.gitignore", "");
    let line = "-chdir=new init -from-module=github.com/acme/net//sub?ref=v1";
    project.run(line);
    project.run(line);
    assert_eq!(
        fs::read_to_string(project.path("new/main.tf")).unwrap(),
        module("v1")
    );
    project.write("second/.gitignore", "");
    project.run("-chdir=second init -from-module=../");
    project.run("-chdir=second init -from-module=../new");
    assert!(project.path("second/main.tf").exists());
    insta::assert_snapshot!(project.transcript());
}
