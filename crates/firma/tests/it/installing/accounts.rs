use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::os::unix::fs::PermissionsExt;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use firma_http::Url;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::internet::{Internet, Reply};
use super::providers::{assert_fails, requiring};
use crate::project::eventually;

const FILE: &str = ".terraform.d/credentials.tfrc.json";
const HELPER: &str = r#"#!/bin/sh
case $2 in
  get) cat "$HOME/$1-$3" 2>/dev/null || echo '{}' ;;
  store) cat > "$HOME/$1-$3" ;;
  forget) rm "$HOME/$1-$3" ;;
esac
"#;

fn install(internet: &Internet, path: &str, script: &str) {
    internet.write_home(path, script);
    fs::set_permissions(internet.home(path), fs::Permissions::from_mode(0o755)).unwrap();
}

/// An internet whose browser only writes down where it was sent.
fn with_browser() -> Internet {
    let internet = Internet::new();
    let script = "#!/bin/sh\necho \"$1\" > \"$HOME/tmp\" && mv \"$HOME/tmp\" \"$HOME/opened\"\n";
    install(&internet, "bin/xdg-open", script);
    internet
}

fn use_helper(internet: &Internet) {
    install(
        internet,
        ".terraform.d/plugins/terraform-credentials-vault_v1.0.0",
        HELPER,
    );
    internet.write_home(
        ".terraformrc",
        "credentials_helper \"vault\" { args = [\"kept\"] }",
    );
}

/// `HOST CREDENTIALS` for each host that was given any.
fn credentials_seen(internet: &Internet) -> Vec<String> {
    let pairs = internet.seen().into_iter().filter_map(|it| {
        Some(format!(
            "{} {}",
            it.url.split('/').next()?,
            it.authorization?
        ))
    });
    pairs.collect::<BTreeSet<_>>().into_iter().collect()
}

#[test]
fn a_token_is_found_in_each_place_and_goes_only_to_its_host() {
    let internet = Internet::new();
    internet.publish_provider("reg.test/acme/demo", &["1.0.0"], b"demo");
    let versions = "reg.test/p/acme/demo/versions";
    internet.serve("cdn.test/versions", internet.reply(versions));
    internet.serve(
        versions,
        Reply::status(302).header("Location", "https://cdn.test/versions"),
    );
    let project = internet.project(&requiring("reg.test/acme/demo", "1.0.0"));
    let sent = |variables: &str| {
        project.succeed(&format!("{variables} providers lock"));
        credentials_seen(&internet).join(", ")
    };
    assert_eq!(sent("TF_TOKEN_other_test=x TF_TOKEN_test=x"), "");
    use_helper(&internet);
    internet.write_home("kept-reg.test", r#"{"token": "helper"}"#);
    assert_eq!(sent(""), "reg.test Bearer helper");
    internet.write_home(
        FILE,
        "\u{feff}{\"credentials\": {\r\n\"REG.test\": {\"token\": \"file\"}}}",
    );
    assert_eq!(sent(""), "reg.test Bearer file");
    assert_eq!(
        sent("TF_TOKEN_reg_test='variable\n'"),
        "reg.test Bearer variable"
    );
    internet.write_home(
        ".netrc",
        "machine cdn.test login me password pw\ndefault login a password b",
    );
    assert_eq!(sent(""), "cdn.test Basic bWU6cHc=, reg.test Bearer file");
    fs::rename(internet.home(".netrc"), internet.home("logins")).unwrap();
    let named = format!("NETRC={}", internet.home("logins").display());
    assert_eq!(
        sent(&named),
        "cdn.test Basic bWU6cHc=, reg.test Bearer file"
    );

    let refused = |host: &str| {
        internet.offer_services(
            "reg.test",
            &json!({"providers.v1": format!("https://{host}/p/")}),
        );
        internet.serve(&format!("{host}/p/acme/demo/versions"), Reply::status(401));
        assert_fails(&project, "init", "401 Unauthorized");
        credentials_seen(&internet).join(", ")
    };
    assert_eq!(
        refused("api.reg.test"),
        "api.reg.test Bearer file, reg.test Bearer file"
    );
    assert_eq!(refused("cdn.test"), "reg.test Bearer file");
    assert_fails(
        &project,
        "init",
        "run \"firma login cdn.test\", or set TF_TOKEN_cdn_test",
    );
    internet.seen();
    let host = "host \"reg.test\" { services = { \"providers.v1\" = \"https://cdn.test/p/\" } }";
    internet.write_home(".terraformrc", host);
    assert_eq!(refused("cdn.test"), "cdn.test Bearer file");
}

#[test]
fn login_takes_a_code_from_the_browser_and_logout_forgets_the_token() {
    let internet = with_browser();
    let login = json!({"client": "cli", "authz": "/authorize", "token": "/token"});
    internet.offer_services("reg.test", &json!({"login.v1": login}));
    internet.serve(
        "reg.test/token",
        Reply::json(&json!({"access_token": "t0ken"})),
    );
    let others = json!({"credentials": {"cdn.test": {"token": "other", "note": 1}}});
    internet.write_home(FILE, &others.to_string());
    let project = internet.project("");
    let mut command = project.command("login reg.test");
    let mut child = command.spawn().unwrap();
    child.stdin.take().unwrap().write_all(b"yes\n").unwrap();

    eventually(|| internet.home("opened").exists());
    let fields = |url: &str| -> HashMap<String, String> {
        Url::parse(url)
            .unwrap()
            .query_pairs()
            .into_owned()
            .collect()
    };
    let asked = fields(&fs::read_to_string(internet.home("opened")).unwrap());
    let port = Url::parse(&asked["redirect_uri"]).unwrap().port().unwrap();
    for (state, code, status) in [("guess", "bad", "400"), (&asked["state"], "good", "200")] {
        let mut stream = TcpStream::connect(("127.0.0.1", port)).unwrap();
        write!(
            stream,
            "GET /login?state={state}&code={code} HTTP/1.1\r\n\r\n"
        )
        .unwrap();
        let mut answer = String::new();
        stream.read_to_string(&mut answer).unwrap();
        assert!(answer.starts_with(&format!("HTTP/1.1 {status}")));
    }
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success());
    assert!(!String::from_utf8_lossy(&output.stdout).contains("t0ken"));
    let sent = fields(&format!("x:?{}", internet.seen().pop().unwrap().body));
    let challenge = BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(&sent["code_verifier"]));
    assert_eq!(
        (&*sent["code"], &challenge),
        ("good", &asked["code_challenge"])
    );

    let stored =
        || -> Value { serde_json::from_slice(&fs::read(internet.home(FILE)).unwrap()).unwrap() };
    assert_eq!(
        stored()["credentials"]["reg.test"],
        json!({"token": "t0ken"})
    );
    assert_eq!(
        fs::metadata(internet.home(FILE))
            .unwrap()
            .permissions()
            .mode()
            & 0o777,
        0o600
    );
    assert!(project.succeed("logout reg.test").contains("forgotten"));
    assert_eq!(stored(), others);
    assert!(
        project
            .succeed("logout reg.test")
            .contains("No credentials")
    );
}

#[test]
fn login_opens_the_browser_that_the_user_has_chosen() {
    let internet = with_browser();
    install(&internet, "bin/chosen", "#!/bin/sh\n: > \"$HOME/chosen\"\n");
    let login = json!({"client": "cli", "authz": "/authorize", "token": "/token"});
    internet.offer_services("reg.test", &json!({"login.v1": login}));
    let project = internet.project("");
    let running = project.start("BROWSER=chosen login reg.test");
    running.say("yes\n");
    eventually(|| internet.home("chosen").exists());
    assert!(!internet.home("opened").exists());
}

#[test]
fn a_pasted_token_is_checked_and_given_to_the_helper() {
    let internet = with_browser();
    use_helper(&internet);
    internet.offer_services("reg.test", &json!({"tfe.v2": "/api/v2/"}));
    let details = "reg.test/api/v2/account/details";
    internet.serve(
        details,
        Reply::json(&json!({"data": {"attributes": {"username": "kim"}}})),
    );
    internet.serve_once(details, Reply::status(401));
    let mut project = internet.project("");
    for input in ["no\n", "yes\nwrong\n", "yes\n t0ken \n"] {
        assert!(!internet.home("kept-reg.test").exists());
        project.answer("login reg.test", input);
    }
    let kept = fs::read_to_string(internet.home("kept-reg.test")).unwrap();
    assert_eq!(kept, r#"{"token":"t0ken"}"#);
    project.run("logout reg.test");
    assert!(!internet.home("kept-reg.test").exists());

    internet.offer_services("cdn.test", &json!({}));
    for line in [
        "login cdn.test",
        "login https://reg.test",
        "TF_INPUT=0 login reg.test",
    ] {
        project.run(line);
    }
    insta::assert_snapshot!(project.transcript());
    internet.write_home(".terraformrc", "credentials \"reg.test\" { token = \"x\" }");
    assert_fails(&project, "logout reg.test", "manually configured");
}
