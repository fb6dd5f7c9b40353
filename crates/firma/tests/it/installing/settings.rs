//! The variables and the settings of the CLI configuration that bear on installing.

use std::fs;
use std::path::Path;

use serde_json::json;

use super::internet::{Internet, Reply};
use super::modules::call;
use super::providers::{DEMO, assert_fails, read, requiring, with_demo};
use super::publishing::{platforms, zip};

const LOCK_FILE: &str = ".terraform.lock.hcl";

#[test]
fn each_setting_for_retries_counts_the_attempts_of_its_own_requests() {
    let archive = format!("cdn.test/reg.test/demo/1.0.0/{}.zip", platforms()[0]);
    let listing = "reg.test/p/acme/demo/versions";
    let method = "provider_installation {\ndirect { download_retry_count = 2 }\n}";
    let protocols = "registry_protocols {\nretry_count = 1\n}";
    for (variable, settings, url, attempts) in [
        ("TF_PROVIDER_DOWNLOAD_RETRY=1", "", &*archive, 2),
        ("TF_PROVIDER_DOWNLOAD_RETRY=1", method, &archive, 3),
        ("TF_PROVIDER_DOWNLOAD_RETRY=0", protocols, listing, 2),
        ("TF_REGISTRY_DISCOVERY_RETRY=0", protocols, listing, 1),
    ] {
        let internet = with_demo();
        internet.write_home(".tofurc", settings);
        internet.serve(url, Reply::status(503).header("Retry-After", "0"));
        let project = internet.project(&requiring(DEMO, "1.0.0"));
        assert_fails(&project, &format!("{variable} init"), "503");
        assert_eq!(internet.count(url), attempts, "{variable} {settings}");
    }
}

#[test]
fn a_silent_registry_is_given_up_after_the_time_that_is_set() {
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let address = silent.local_addr().unwrap();
    let host = format!(
        "host \"reg.test\" {{\nservices = {{ \"providers.v1\" = \"http://{address}/\" }}\n}}"
    );
    for (variable, more) in [
        ("TF_REGISTRY_CLIENT_TIMEOUT=1", ""),
        ("", "request_timeout_seconds = 1"),
    ] {
        let internet = Internet::new();
        let protocols = format!("registry_protocols {{\nretry_count = 0\n{more}\n}}");
        internet.write_home(".tofurc", &format!("{host}\n{protocols}"));
        let project = internet.project(&requiring(DEMO, "1.0.0"));
        assert_fails(&project, &format!("{variable} init"), "stopped answering");
    }
}

#[test]
fn a_cache_is_trusted_for_what_nothing_locks_only_on_request() {
    let setting = "plugin_cache_may_break_dependency_lock_file = true";
    for (variable, settings, downloads) in [
        ("", "", 1),
        ("TF_PLUGIN_CACHE_MAY_BREAK_DEPENDENCY_LOCK_FILE=0", "", 1),
        ("TF_PLUGIN_CACHE_MAY_BREAK_DEPENDENCY_LOCK_FILE=1", "", 0),
        ("", setting, 0),
    ] {
        let internet = with_demo();
        internet.write_home(".terraformrc", settings);
        let cached = format!(
            "plugins/{DEMO}/1.0.0/{}/terraform-provider-demo",
            platforms()[0]
        );
        internet.write_home(&cached, "cached");
        let mut project = internet.project(&requiring(DEMO, "1.0.0"));
        project.set(
            "TF_PLUGIN_CACHE_DIR",
            &internet.home("plugins").to_string_lossy(),
        );
        project.succeed(&format!("{variable} init"));
        assert_eq!(internet.count(".zip"), downloads, "{variable} {settings}");
        let locked = read(&project, LOCK_FILE);
        assert_eq!(locked.contains("zh:"), downloads == 1);

        fs::remove_dir_all(project.path(".terraform")).unwrap();
        internet.write_home(&cached, "replaced");
        project.start(&format!("{variable} init -upgrade")).wait();
        assert_eq!(read(&project, LOCK_FILE), locked);
    }
}

#[test]
fn locking_and_mirroring_heed_the_cache_and_the_lock_file_as_they_are_told() {
    let internet = with_demo();
    let project = internet.project(&requiring(DEMO, "1.0.0"));
    project.succeed("init");
    internet.seen();
    for (option, downloads) in [("-enable-plugin-cache", 0), ("", 1)] {
        project.succeed(&format!("providers lock {option}"));
        assert_eq!(internet.count(".zip"), downloads);
    }
    project.write("main.tf", &requiring(DEMO, ">= 1"));
    for (option, version) in [("", "1.0.0"), ("-lock-file=false", "2.0.0")] {
        project.succeed(&format!("providers mirror {option} mirror"));
        assert!(
            project
                .path(&format!("mirror/{DEMO}/{version}.json"))
                .exists()
        );
    }
}

#[test]
fn a_mirrors_checksums_for_other_platforms_are_locked_only_on_request() {
    let (internet, [own, other]) = (Internet::new(), platforms());
    let base = format!("cdn.test/mirror/{DEMO}");
    let index = json!({ "versions": { "1.0.0": {} } });
    let theirs = json!({ "url": "b.zip", "hashes": ["h1:Elsewhere=", "h1:${x}"] });
    let archives = json!({ "archives": { own: { "url": "a.zip" }, other: theirs } });
    internet.serve(&format!("{base}/index.json"), Reply::json(&index));
    internet.serve(&format!("{base}/1.0.0.json"), Reply::json(&archives));
    let archive = zip(&[("terraform-provider-demo", b"demo")]);
    internet.serve(&format!("{base}/a.zip"), Reply::bytes(archive));
    for (trust, checksums) in [(false, 1), (true, 2)] {
        let mirror = format!("url = \"https://cdn.test/mirror/\"\ntrust_all_hashes = {trust}");
        let settings = format!("provider_installation {{\nnetwork_mirror {{\n{mirror}\n}}\n}}");
        internet.write_home(".tofurc", &settings);
        let project = internet.project(&requiring(DEMO, "1.0.0"));
        project.succeed("init");
        assert_eq!(read(&project, LOCK_FILE).matches("h1:").count(), checksums);
    }
}

#[test]
fn a_missing_or_expired_signing_key_stops_an_init_only_on_request() {
    let (internet, host) = (Internet::new(), "registry.opentofu.org");
    internet.publish_provider(&format!("{host}/acme/demo"), &["1.0.0"], b"demo");
    let platform = platforms()[0].replace('_', "/");
    let download = format!("{host}/p/acme/demo/1.0.0/download/{platform}");
    let project = || internet.project(&requiring("acme/demo", "1.0.0"));
    let (validation, expiry) = (
        "OPENTOFU_ENFORCE_GPG_VALIDATION",
        "OPENTOFU_ENFORCE_GPG_EXPIRATION",
    );
    project().succeed(&format!("{validation}=true {expiry}=true init"));

    internet.edit_json(&download, |it| it["signing_keys"] = json!({}));
    project().succeed(&format!("{validation}=false init"));
    assert_fails(
        &project(),
        &format!("{validation}=true init"),
        "no signing key",
    );

    let made = Path::new(env!("CARGO_MANIFEST_DIR")).join("../firma-install/tests/signatures");
    let key = fs::read_to_string(made.join("expired.asc")).unwrap();
    let keys = json!({ "gpg_public_keys": [{ "ascii_armor": key }] });
    internet.edit_json(&download, |it| it["signing_keys"] = keys);
    for name in ["sums", "sums.sig"] {
        let file = Reply::bytes(fs::read(made.join(name)).unwrap());
        internet.serve(&format!("cdn.test/{host}/demo/1.0.0/{name}"), file);
    }
    // The signature passes, and what it is on lists no package.
    assert_fails(&project(), "init", "not in the publisher's list");
    assert_fails(&project(), &format!("{expiry}=true init"), "has expired");
}

#[test]
fn opentofus_folders_are_read_where_the_home_folder_has_nothing() {
    let internet = with_demo();
    let token = |it| json!({ "credentials": { "reg.test": { "token": it } } }).to_string();
    let sent = || {
        let mut project = internet.project(&requiring(DEMO, "1.0.0"));
        project.set("XDG_CONFIG_HOME", &internet.home("xdg").to_string_lossy());
        project.set("XDG_DATA_HOME", &internet.home("share").to_string_lossy());
        project.succeed("init");
        internet.seen().into_iter().find_map(|it| it.authorization)
    };
    for file in [
        "xdg/opentofu/tofurc",
        ".tofurc",
        "xdg/opentofu/a.tfrc.json",
        ".terraform.d/a.tfrc.json",
    ] {
        internet.write_home(file, &token(file));
        assert_eq!(sent(), Some(format!("Bearer {file}")));
    }
    let mirrored = format!("share/opentofu/plugins/{DEMO}/1.0.0/{}", platforms()[0]);
    internet.write_home(&format!("{mirrored}/terraform-provider-demo"), "local");
    assert_eq!(sent(), None);
}

#[test]
fn requests_carry_the_words_that_are_added_to_the_user_agent() {
    let internet = with_demo();
    let project = internet.project(&requiring(DEMO, "1.0.0"));
    project.succeed("TF_APPEND_USER_AGENT=' job/7\n' init");
    let agents = Vec::from_iter(internet.seen().into_iter().map(|it| it.user_agent));
    let expected = concat!("firma/", env!("CARGO_PKG_VERSION"), " job/7");
    assert!(
        !agents.is_empty() && agents.iter().all(|it| it == expected),
        "{agents:?}"
    );
}

#[test]
fn the_deprecations_of_downloaded_modules_can_be_left_out() {
    let old = |of: &str| {
        format!(
            "variable \"old\" {{ deprecated = \"{of} variable\" }}\n\
             output \"v\" {{\nvalue = 1\ndeprecated = \"{of} output\"\n}}\n"
        )
    };
    let outer = old("fetched") + &call("inner", "./inner", "old = 1");
    let inner = old("nested");
    let package = zip(&[
        ("main.tf", outer.as_bytes()),
        ("inner/main.tf", inner.as_bytes()),
    ]);
    let internet = Internet::new();
    internet.serve("cdn.test/m.zip", Reply::bytes(package));
    let main = call("a", "https://cdn.test/m.zip", "old = 1") + &call("b", "./own", "old = 1");
    let project = internet.project(&main);
    project.write("own/main.tf", &old("own"));
    for (level, warned) in [
        ("all", &["fetched", "nested", "own"][..]),
        ("local", &["own"]),
        ("none", &[]),
    ] {
        let line = format!("plan -consolidate-warnings=false -deprecation=module:{level}");
        let said = project.succeed(&line);
        for of in ["fetched", "nested", "own"] {
            let found = ["variable", "output"].map(|it| said.contains(&format!("\n{of} {it}\n")));
            assert_eq!(found, [warned.contains(&of); 2], "{level}, {of}: {said}");
        }
    }
}
