//! When a plugin's process starts and ends, and what it leaves behind.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use firma_config::address::ProviderSource;
use firma_environment::Environment;
use firma_provider::{Factory, PluginFactory, PluginSettings};
use futures_util::future::join_all;

use crate::lab::{Rig, eventually, executable, process_state, send_signal};
use crate::steps::{Resource, configure};

#[tokio::test]
async fn a_process_starts_once_when_needed_and_close_waits_for_it() {
    let rig = Rig::real("null", "3.3.0");
    let provider = rig.start().await;
    assert!(provider.stop().await.is_empty());
    assert!(rig.pids().is_empty());

    join_all((0..10).map(|_| configure(&*provider, "{}"))).await;
    let [pid] = rig.pids()[..] else {
        panic!("started {:?}", rig.pids())
    };
    provider.close().await;
    assert_eq!(process_state(pid), None);

    let resource = Resource::new(&*provider, "null_resource").await;
    assert!(resource.validate("{}").await.has_errors());
    assert_eq!(rig.pids().len(), 1);
}

#[tokio::test]
async fn close_ends_a_plugin_that_does_not_listen() {
    let rig = Rig::real("null", "3.3.0");
    let provider = rig.start().await;
    configure(&*provider, "{}").await;
    send_signal(rig.pids()[0], libc::SIGSTOP);
    provider.close().await;
    assert_eq!(process_state(rig.pids()[0]), None);
}

#[tokio::test]
async fn an_interrupt_does_not_end_a_plugin_even_before_it_is_up() {
    let null = executable("null", "3.3.0");
    let rig = Rig::script("null", &format!("kill -INT $$; exec '{}'", null.display()));
    let provider = rig.start().await;
    configure(&*provider, "{}").await;
    send_signal(rig.pids()[0], libc::SIGINT);
    assert!(
        !Resource::new(&*provider, "null_resource")
            .await
            .create("{}")
            .await
            .value
            .is_null()
    );
}

#[tokio::test]
async fn a_plugin_that_prints_a_lot_is_not_blocked() {
    let null = executable("null", "3.3.0");
    let rig = Rig::script(
        "null",
        &format!("head -c 5000000 /dev/zero >&2; exec '{}'", null.display()),
    );
    configure(&*rig.start().await, "{}").await;
}

fn set_umask(mask: libc::mode_t) -> libc::mode_t {
    // SAFETY: it touches no memory.
    unsafe { libc::umask(mask) }
}

/// A program that the plugin runs makes the sockets of its own plugins in the same place.
#[tokio::test]
async fn the_place_for_sockets_lasts_and_is_a_private_folder_under_a_loose_umask() {
    let null = executable("null", "3.3.0");
    let report = "printf %s \"$PLUGIN_UNIX_SOCKET_DIR\" >place";
    for (mask, has_folder) in [(0o022, false), (0o002, true)] {
        let usual = set_umask(mask);
        let rig = Rig::script("null", &format!("{report}; exec '{}'", null.display()));
        let provider = rig.start().await;
        configure(&*provider, "{}").await;
        set_umask(usual);
        let place = fs::read_to_string(rig.folder.path().join("place")).unwrap();
        assert_eq!((!place.is_empty(), rig.pids().len()), (has_folder, 1));
        if has_folder {
            let mode = fs::metadata(&place).unwrap().permissions().mode();
            assert_eq!(
                (mode & 0o777, fs::read_dir(&place).unwrap().count()),
                (0o700, 0)
            );
            provider.close().await;
            assert!(!Path::new(&place).exists());
        }
    }
}

#[tokio::test]
async fn an_old_plugin_whose_socket_others_could_reach_is_moved_to_the_private_folder() {
    // Without the variable, a plugin puts its socket in TMPDIR, as old ones do.
    let script = format!(
        "umask 0; export TMPDIR=${{TMPDIR:-/tmp}}; echo \"$TMPDIR\" >temp\n\
         [ \"$TMPDIR\" = \"$PLUGIN_UNIX_SOCKET_DIR\" ] || {{ mkdir -p open; TMPDIR=$PWD/open; }}\n\
         unset PLUGIN_UNIX_SOCKET_DIR; exec '{}'",
        executable("null", "3.3.0").display()
    );
    let rig = Rig::script("null", &script);
    let provider = rig.start().await;
    configure(&*provider, "{}").await;
    assert_eq!(rig.pids().len(), 2);
    assert_eq!(process_state(rig.pids()[0]), None);
    assert_eq!(
        fs::read_dir(rig.folder.path().join("open"))
            .unwrap()
            .count(),
        0
    );
    let private = fs::read_to_string(rig.folder.path().join("temp")).unwrap();
    assert!(Path::new(private.trim()).exists());
    provider.close().await;
    assert!(!Path::new(private.trim()).exists());
}

#[tokio::test]
async fn a_plugin_has_the_folder_and_the_variables_of_the_environment_alone() {
    let report = "echo $GIVEN $CARGO_PKG_NAME $GOGC $TMPDIR >seen";
    let null = executable("null", "3.3.0");
    let mut rig = Rig::script("null", &format!("{report}\nexec '{}'", null.display()));
    let temp = tempfile::tempdir_in("/tmp").unwrap();
    let temp = temp.path().to_str().unwrap();
    let variables = [
        ("GIVEN", "yes"),
        ("GOGC", "50"),
        ("TMPDIR", temp),
        ("HOME", temp),
    ];
    rig.settings = PluginSettings::new(Environment::new(rig.folder.path(), variables));
    let provider = rig.start().await;
    provider.schema().await.unwrap();
    provider.close().await;
    let seen = fs::read_to_string(rig.folder.path().join("seen")).unwrap();
    assert_eq!(seen, format!("yes 50 {temp}\n"));
    assert!(Path::new(temp).join(".cache/firma").is_dir());
}

#[tokio::test]
async fn the_configurations_of_a_provider_share_the_growth_of_their_heaps() {
    let (null, source) = (executable("null", "3.3.0"), ProviderSource::implied("null"));
    for (configurations, growth) in [(1, "400\n"), (2, "200\n"), (9, "70\n")] {
        let rig = Rig::script(
            "null",
            &format!("echo $GOGC >seen\nexec '{}'", null.display()),
        );
        let factory = PluginFactory::new([(source.clone(), rig.plugin())], &rig.settings);
        let providers = join_all((0..configurations).map(|_| factory.start(&source))).await;
        let first = providers[0].as_ref().unwrap();
        first.schema().await.unwrap();
        first.close().await;
        assert_eq!(
            fs::read_to_string(rig.folder.path().join("seen")).unwrap(),
            growth
        );
    }
}

/// Starts the rig's plugin in a run of its own, which ends when its input does.
async fn start_run(rig: &Rig, temp: &Path) -> Child {
    fs::create_dir(temp).unwrap();
    let run = Command::new(std::env::current_exe().unwrap())
        .args(["--ignored", "--exact", "lifetime::run"])
        .env("RIG", rig.folder.path())
        .env("TMPDIR", temp)
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .spawn();
    eventually("the plugin started", || {
        rig.folder.path().join("started").exists()
    })
    .await;
    run.unwrap()
}

#[tokio::test]
#[ignore = "not a test, but the process that `start_run` starts"]
async fn run() {
    let folder = PathBuf::from(std::env::var("RIG").expect("only `start_run` starts this"));
    let source = ProviderSource::implied("any");
    let settings = PluginSettings {
        cache_dir: None,
        ..PluginSettings::new(Environment::new(&folder, std::env::vars_os()))
    };
    let factory = PluginFactory::new([(source.clone(), folder.join("plugin"))], &settings);
    let provider = factory.start(&source).await.unwrap();
    provider.schema().await.unwrap();
    fs::write(folder.join("started"), "").unwrap();
    std::io::read_to_string(std::io::stdin()).unwrap();
    provider.close().await;
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_killed_run_leaves_no_plugin_and_no_file() {
    set_umask(0o022);
    let rig = Rig::real("null", "3.3.0");
    let temp = rig.folder.path().join("temp");
    let mut run = start_run(&rig, &temp).await;
    let is_running = || process_state(rig.pids()[0]).is_some_and(|state| state != 'Z');
    assert!(is_running());
    run.kill().unwrap();
    run.wait().unwrap();
    eventually("the plugin ended", || !is_running()).await;
    assert_eq!(fs::read_dir(temp).unwrap().count(), 0);
}

#[tokio::test]
async fn plugins_start_when_tmpdir_is_too_long_for_a_socket() {
    for rig in [Rig::real("null", "3.3.0"), Rig::real("aws", "2.70.0")] {
        let mut run = start_run(&rig, &rig.folder.path().join("t".repeat(120))).await;
        assert!(run.wait().unwrap().success());
    }
}
