use std::fs;
use std::path::Path;

use serde_json::json;

use super::internet::{Internet, Reply};
use super::publishing::{platforms, sign, zip};
use crate::project::Project;

const LOCK_FILE: &str = ".terraform.lock.hcl";
pub(super) const DEMO: &str = "reg.test/acme/demo";

pub(super) fn requiring(source: &str, version: &str) -> String {
    let name = source.rsplit('/').next().unwrap();
    let entry = format!("{name} = {{ source = {source:?}, version = {version:?} }}");
    format!("terraform {{\n  required_providers {{\n    {entry}\n  }}\n}}\n")
}

pub(super) fn with_demo() -> Internet {
    let internet = Internet::new();
    internet.publish_provider(DEMO, &["1.0.0", "1.1.0", "2.0.0"], b"demo");
    internet
}

pub(super) fn read(project: &Project, path: &str) -> String {
    fs::read_to_string(project.path(path)).unwrap()
}

/// The lock file without the comment at its top.
fn entries(project: &Project) -> String {
    read(project, LOCK_FILE)
        .split_once("\n\n")
        .unwrap()
        .1
        .to_owned()
}

fn program(source: &str, version: &str) -> String {
    let (name, platform) = (source.rsplit('/').next().unwrap(), &platforms()[0]);
    format!(
        ".terraform/providers/{source}/{version}/{platform}/terraform-provider-{name}_v{version}"
    )
}

/// The errors of a line that must fail, on one line.
pub(super) fn failure(project: &Project, line: &str) -> String {
    let ended = project.start(line).wait();
    assert_eq!(ended.code, Some(1), "{ended:?}");
    ended
        .stderr
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ")
}

#[track_caller]
pub(super) fn assert_fails(project: &Project, line: &str, reason: &str) {
    let errors = failure(project, line);
    assert!(errors.contains(reason), "{errors}");
}

#[test]
fn a_real_provider_is_installed_and_locked_as_terraform_does() {
    let (lab, [platform, other]) = (std::env::var("FIRMA_LAB").unwrap(), platforms());
    let real = format!("mirror/registry.terraform.io/hashicorp/null/3.3.0/{platform}");
    let real = Path::new(&lab)
        .join(real)
        .join("terraform-provider-null_v3.3.0");
    let internet = Internet::new();
    internet.publish_provider("reg.test/acme/null", &["3.3.0"], &fs::read(real).unwrap());
    let main = requiring("reg.test/acme/null", "~> 3.1") + "resource \"null_resource\" \"a\" {}";
    let (mut ours, theirs) = (internet.project(&main), internet.project(&main));
    ours.run("init");
    internet.terraform(&theirs, "init");
    assert_eq!(entries(&ours), entries(&theirs));
    internet.terraform(&ours, "init -lockfile=readonly");
    internet.terraform(&ours, "apply -auto-approve");
    theirs.succeed("apply -auto-approve");
    assert_eq!(
        ours.succeed("providers"),
        internet.terraform(&ours, "providers")
    );

    let lock = format!("providers lock -platform={other}");
    ours.run(&lock);
    ours.run(&lock);
    internet.terraform(&theirs, &lock);
    assert_eq!(entries(&ours), entries(&theirs));
    assert_eq!(entries(&ours).matches("h1:").count(), 2);
    insta::assert_snapshot!(ours.transcript());
}

#[test]
fn a_package_that_nothing_vouches_for_is_never_installed() {
    let platform = &platforms()[0];
    let files = "cdn.test/reg.test/demo/2.0.0";
    let download = format!(
        "reg.test/p/acme/demo/2.0.0/download/{}",
        platform.replace('_', "/")
    );
    let forged = zip(&[("terraform-provider-demo", b"forged")]);
    let set = |field: &'static str, value| {
        let download = download.clone();
        move |it: &Internet| it.edit_json(&download, |it| it[field] = Clone::clone(&value))
    };
    let archive = format!("{files}/{platform}.zip");
    let (sums, signature) = (format!("{files}/sums"), format!("{files}/sums.sig"));
    type Fault<'a> = &'a dyn Fn(&Internet);
    let faults: [(Fault<'_>, &str); 11] = [
        (
            &|it| it.serve(&archive, Reply::bytes(forged.clone())),
            "does not have the checksum",
        ),
        (
            &|it| it.serve(&archive, Reply::status(403)),
            ".zip answered 403 Forbidden",
        ),
        (
            &|it| it.serve(&sums, Reply::bytes("changed")),
            "signed by none of the keys",
        ),
        (
            &|it| it.serve(&signature, Reply::bytes(sign(2, &it.reply(&sums).body))),
            "signed by none of the keys",
        ),
        (
            &|it| it.serve(&signature, Reply::bytes("<html>")),
            "cannot be read",
        ),
        (
            &set("shasum", json!("0".repeat(64))),
            "not in the publisher's list",
        ),
        (
            &set("signing_keys", json!({})),
            "no signature or no signing key",
        ),
        (
            &set("protocols", json!(["4.0"])),
            "speaks plugin protocol 4.0",
        ),
        (&set("arch", json!("mips")), "a package that is not for"),
        (
            &|it| it.serve(&download, Reply::bytes("<html>")),
            "is not the JSON",
        ),
        (
            &|it| it.serve(&download, Reply::status(404)),
            "2.0.0, but not for",
        ),
    ];
    for (fault, reason) in faults {
        let internet = with_demo();
        fault(&internet);
        let project = internet.project(&requiring(DEMO, ">= 1"));
        let errors = failure(&project, "init");
        assert!(
            errors.contains(reason) && !errors.contains("s3cret"),
            "{errors}"
        );
        assert!(!project.path(LOCK_FILE).exists());
        assert!(!project.path(".terraform/providers").exists());
    }
}

#[test]
fn a_release_that_was_replaced_fails_the_lock_file() {
    let internet = with_demo();
    let project = internet.project(&requiring(DEMO, "1.0.0"));
    project.succeed("init");
    internet.publish_provider(DEMO, &["1.0.0"], b"replaced");
    fs::remove_dir_all(project.path(".terraform")).unwrap();
    fs::remove_dir_all(internet.home("cache")).unwrap();
    assert_fails(
        &project,
        "init",
        "is not among those in .terraform.lock.hcl",
    );
}

#[test]
fn a_download_is_tried_again() {
    let internet = with_demo();
    let archive = format!("cdn.test/reg.test/demo/1.1.0/{}.zip", platforms()[0]);
    let cut = Reply {
        is_cut: true,
        ..Reply::bytes("PK")
    };
    internet.serve_once(&archive, cut);
    internet.serve_once(&archive, Reply::status(503));
    let busy = Reply::status(429).header("Retry-After", "0");
    internet.serve_once("reg.test/p/acme/demo/versions", busy);
    let project = internet.project(&requiring(DEMO, "~> 1.0"));
    project.succeed("init");
    assert_eq!(read(&project, &program(DEMO, "1.1.0")), "demo");
    assert_eq!(internet.count(".zip"), 3);
}

#[test]
fn projects_share_one_download_and_a_damaged_cache_heals() {
    let internet = with_demo();
    let projects = [(); 5].map(|()| internet.project(&requiring(DEMO, "1.0.0")));
    let runs = projects.each_ref().map(|project| project.start("init"));
    for run in runs {
        assert_eq!(run.wait().code, Some(0));
    }
    assert_eq!(internet.count(".zip"), 1);
    let [first, second, third, ..] = &projects;
    assert_eq!(entries(first), entries(second));

    fs::remove_dir_all(first.path(".terraform")).unwrap();
    assert!(first.succeed("init").contains("from the shared cache"));
    assert_eq!(internet.count(""), 0);

    let cached = program(DEMO, "1.0.0").replace(".terraform/providers", "cache/firma/providers-v1");
    fs::remove_file(internet.home(&cached)).unwrap();
    internet.write_home(&cached, "damaged");
    fs::remove_file(second.path(LOCK_FILE)).unwrap();
    second.succeed("init");
    assert_eq!(entries(first), entries(second));
    assert_eq!(fs::read_to_string(internet.home(&cached)).unwrap(), "demo");

    fs::remove_dir_all(internet.home("cache")).unwrap();
    assert!(third.succeed("init").contains("previously-installed"));
}

#[test]
fn terraforms_plugin_cache_serves_both_tools() {
    let internet = with_demo();
    internet.write_home(".terraformrc", "plugin_cache_dir = \"$HOME/plugins\"");
    let project = internet.project(&requiring(DEMO, "1.0.0"));
    project.succeed("init");
    fs::remove_dir_all(project.path(".terraform")).unwrap();
    assert!(
        internet
            .terraform(&project, "init")
            .contains("shared cache")
    );
    assert_eq!(internet.count(".zip"), 1);

    project.write("main.tf", &requiring(DEMO, "2.0.0"));
    internet.terraform(&project, "init -upgrade");
    fs::remove_dir_all(project.path(".terraform")).unwrap();
    assert!(project.succeed("init").contains("shared cache"));
    assert_eq!(internet.count(".zip"), 1);
}

#[test]
fn public_names_go_to_opentofu_and_its_own_builds_get_their_own_entry() {
    let internet = Internet::new();
    let (terraform, opentofu) = ("registry.terraform.io", "registry.opentofu.org");
    for host in [terraform, opentofu] {
        let versions = ["1.0.0", "2.0.0"];
        internet.publish_provider(&format!("{host}/hashicorp/a"), &versions, host.as_bytes());
        internet.publish_provider(&format!("{host}/acme/b"), &versions, b"b");
    }
    let main = |version| requiring("hashicorp/a", version);
    let mut project = internet.project(&main("1.0.0"));
    project.write("m.tf", "module \"m\" { source = \"./m\" }");
    project.write("m/main.tf", &requiring("acme/b", "1.0.0"));
    internet.terraform(&project, "init");
    project.write("main.tf", &main(">= 1"));
    let (locked, _) = (entries(&project), internet.seen());
    fs::remove_dir_all(project.path(".terraform")).unwrap();

    // A plan's own init does not admit another build.
    assert_fails(&project, "plan", "has no entry for the build");
    assert_eq!(entries(&project), locked);
    fs::remove_dir_all(project.path(".terraform")).unwrap();

    project.run("init -lockfile=readonly");
    project.run("init");
    assert_eq!(internet.count(terraform), 0);
    let installed = program(&format!("{opentofu}/hashicorp/a"), "1.0.0");
    assert_eq!(read(&project, &installed), opentofu);
    assert_eq!(entries(&project), locked);
    assert_eq!(
        read(&project, ".firma.lock.hcl")
            .matches("provider ")
            .count(),
        1
    );
    project.run("init -lockfile=readonly");
    assert_eq!(internet.count(""), 0);

    project.run("init -upgrade");
    assert!(!entries(&project).contains(opentofu));
    insta::assert_snapshot!(project.transcript());

    project.write(LOCK_FILE, &locked);
    project.succeed("FIRMA_REGISTRY=registry.terraform.io init -lockfile=readonly");
    let installed = program(&format!("{terraform}/hashicorp/a"), "1.0.0");
    assert_eq!(read(&project, &installed), terraform);
}

#[test]
fn a_mirror_is_what_terraform_would_make_and_serves_over_the_network() {
    let internet = with_demo();
    let [own, other] = platforms();
    let project = internet.project(&requiring(DEMO, "< 2"));
    for flag in [&own, &other].map(|platform| format!("-platform={platform}")) {
        project.succeed(&format!("providers mirror {flag} ours"));
        internet.terraform(&project, &format!("providers mirror {flag} theirs"));
    }
    let files = |mirror: &str| {
        let entries = fs::read_dir(project.path(mirror).join(DEMO))
            .unwrap()
            .flatten();
        let file = |it: fs::DirEntry| (it.file_name(), fs::read(it.path()).unwrap());
        entries
            .map(file)
            .collect::<std::collections::BTreeMap<_, _>>()
    };
    assert_eq!(files("ours"), files("theirs"));
    assert_eq!(fs::read_dir(project.path("ours")).unwrap().count(), 1);
    for (name, bytes) in files("ours") {
        internet.serve(
            &format!("cdn.test/mirror/{DEMO}/{}", name.display()),
            Reply::bytes(bytes).header("Content-Type", "application/json"),
        );
    }
    let methods =
        "provider_installation {\nnetwork_mirror { url = \"https://cdn.test/mirror/\" }\n}";
    internet.write_home(".terraformrc", methods);
    let theirs = internet.project(&requiring(DEMO, "< 2"));
    internet.terraform(&theirs, "init");
    internet.seen();
    assert!(
        project
            .succeed("init")
            .contains("v1.1.0 (verified checksum)")
    );
    assert!(
        internet
            .seen()
            .iter()
            .all(|it| it.url.starts_with("cdn.test/mirror/"))
    );
    assert_eq!(entries(&project), entries(&theirs));

    project.succeed(&format!(
        "providers lock -fs-mirror=ours -platform={other} {DEMO}"
    ));
    assert_eq!(entries(&project).matches("h1:").count(), 2);
    let archive = format!("cdn.test/mirror/{DEMO}/terraform-provider-demo_1.1.0_{own}.zip");
    internet.serve(
        &archive,
        Reply::bytes(zip(&[("terraform-provider-demo", b"forged")])),
    );
    let lock = "providers lock -net-mirror=https://cdn.test/mirror";
    assert_fails(&project, lock, "does not have the checksum h1:");
}

#[test]
fn mistakes_say_what_to_do() {
    let internet = with_demo();
    let mut project = internet.project(&requiring(DEMO, "> 5"));
    for line in [
        "init -json",
        "SSL_CERT_FILE=main.tf init",
        "FIRMA_OFFLINE=1 init",
        "providers lock acme/other",
        "providers lock -platform=linux",
        "providers lock -net-mirror=http://cdn.test/",
        "providers mirror",
    ] {
        project.run(line);
    }
    project.write("main.tf", &requiring("cdn.test/acme/demo", "1.0.0"));
    project.run("init");
    let timestamp = regex::Regex::new(r#""@timestamp":"[^"]*","#).unwrap();
    insta::assert_snapshot!(timestamp.replace_all(&project.transcript(), ""));
}

#[test]
fn opentofus_own_lock_entry_is_checked_and_needs_no_other() {
    let internet = Internet::new();
    let source = "registry.opentofu.org/acme/demo";
    internet.publish_provider(source, &["1.0.0"], b"demo");
    let download = format!(
        "registry.opentofu.org/p/acme/demo/1.0.0/download/{}",
        platforms()[0].replace('_', "/")
    );
    internet.edit_json(&download, |it| {
        it["signing_keys"] = json!({"gpg_public_keys": null})
    });
    let project = internet.project(&requiring(source, "1.0.0"));
    assert!(project.succeed("init").contains("Provider is not signed"));
    let locked = entries(&project);
    project.write("main.tf", &requiring("acme/demo", "1.0.0"));
    let start_over = || {
        fs::remove_dir_all(project.path(".terraform")).unwrap();
        fs::remove_dir_all(internet.home("cache")).unwrap();
    };
    start_over();
    project.succeed("init");
    assert_eq!(entries(&project), locked);
    start_over();
    internet.publish_provider(source, &["1.0.0"], b"replaced");
    assert_fails(&project, "init", "is not among those");
}

#[test]
fn a_local_mirror_keeps_a_provider_off_the_network_and_an_earlier_plugin_dir_does_not() {
    let internet = with_demo();
    let project = internet.project(&requiring(DEMO, ">= 1"));
    let vendored = program(DEMO, "1.0.0").replace(".terraform/providers", "vendor");
    project.write(&vendored, "vendored");
    project.succeed("init -plugin-dir=vendor");
    assert!(
        project
            .succeed("FIRMA_OFFLINE=1 init -upgrade")
            .contains("v1.0.0")
    );
    assert_eq!(internet.count(""), 0);
    assert!(project.succeed("init -upgrade").contains("v2.0.0"));

    project.write(&vendored.replace("vendor", "terraform.d/plugins"), "local");
    project.write("main.tf", &requiring(DEMO, "1.1.0"));
    internet.seen();
    assert_fails(&project, "init -upgrade", "Versions found: 1.0.0.");
    assert_eq!(internet.count(""), 0);
}

#[test]
fn an_overriding_build_runs_with_no_init_and_is_pointed_out() {
    let (lab, internet) = (std::env::var("FIRMA_LAB").unwrap(), Internet::new());
    let build = format!(
        "{lab}/mirror/registry.terraform.io/hashicorp/null/3.3.0/{}",
        platforms()[0]
    );
    let overrides = format!("dev_overrides {{ \"hashicorp/null\" = {build:?} }}");
    internet.write_home(
        ".terraformrc",
        &format!("provider_installation {{ {overrides} }}"),
    );
    let project = internet.project("resource \"null_resource\" \"a\" {}");
    for line in ["validate", "apply -auto-approve", "init"] {
        assert!(
            project.succeed(line).contains("overrides are in effect"),
            "{line}"
        );
    }
    assert_eq!(project.saved(), ["a"]);
    assert!(project.succeed("show -json").starts_with('{'));
}
