//! A plugin's process, from its start to its end.

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::{FileTypeExt, PermissionsExt};
use std::os::unix::net::SocketAddr;
use std::path::Path;
use std::process::{ExitStatus, Stdio};
use std::sync::Arc;
use std::time::Duration;

use firma_environment::Environment;
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::net::UnixStream;
use tokio::process::{Child, ChildStdout, Command};
use tokio::sync::Mutex;
use tokio::task::JoinSet;
use tokio::time::timeout;

use super::error::LaunchError;
use super::executable;
use super::handshake::{self, Handshake};
use super::output::Output;
use super::spawn::{Lifeline, spawn};
use super::stderr::Stderr;
use super::wire::Protocol;
use crate::{LogTap, PluginSettings};

/// How long a process gets to exit, once it has been asked to or has hung up.
pub(crate) const EXIT_GRACE: Duration = Duration::from_secs(2);
const MAX_HANDSHAKE_BYTES: u64 = 8 * 1024;
/// A socket's path has at most 103 bytes on macOS. The private folder and the socket add 35.
const MAX_TEMP_PATH_BYTES: usize = 64;

/// The SDKs trace every call unless told not to, at a third of a small provider's CPU time.
const SDK_LOG_LEVELS: [&str; 6] = [
    "TF_LOG_SDK",
    "TF_LOG_SDK_FRAMEWORK",
    "TF_LOG_SDK_HELPER_RESOURCE",
    "TF_LOG_SDK_HELPER_SCHEMA",
    "TF_LOG_SDK_MUX",
    "TF_LOG_SDK_PROTO",
];

/// Settings for the plugins of some other program, which would change the handshake.
const FOREIGN_SETTINGS: [&str; 4] = [
    "PLUGIN_CLIENT_CERT",
    "PLUGIN_MULTIPLEX_GRPC",
    "PLUGIN_UNIX_SOCKET_DIR",
    "PLUGIN_UNIX_SOCKET_GROUP",
];

pub(crate) struct Process {
    child: Mutex<Child>,
    pub(crate) stderr: Arc<Stderr>,
    /// The private folder, if it needs one. That lasts as long as the plugin, whose programs inherit
    /// the variable that names it and may start plugins of their own.
    folder: Mutex<Option<TempDir>>,
    drains: JoinSet<()>,
    _lifeline: Lifeline,
}

/// Where a plugin keeps its temporary files.
#[derive(Clone, Copy, PartialEq)]
enum Scratch {
    /// In the user's `TMPDIR`, where the scripts that it runs expect theirs to outlast the run.
    Shared,
    /// In the private folder. Old plugins know no other place for their socket than `TMPDIR`.
    Private,
}

impl Process {
    /// Starts a plugin and connects to it. Its socket is then unlinked, so nobody else can
    /// connect, and it is not left behind if firma is killed.
    pub(crate) async fn launch(
        path: &Path,
        settings: &PluginSettings,
        tap: &LogTap,
    ) -> Result<(Self, Protocol, UnixStream), LaunchError> {
        executable::check(path)?;
        let (process, handshake) = Self::start_safely(path, settings, tap).await?;
        let stream = UnixStream::connect(&handshake.socket).await;
        unlink_socket(&handshake.socket);
        match stream {
            Ok(stream) => Ok((process, handshake.protocol, stream)),
            Err(error) => {
                process.kill().await;
                Err(LaunchError::Unreachable(error.to_string()))
            }
        }
    }

    /// Whether a plugin is too old to use the private folder shows only once it has run.
    async fn start_safely(
        path: &Path,
        settings: &PluginSettings,
        tap: &LogTap,
    ) -> Result<(Self, Handshake), LaunchError> {
        let usable_temp = temp_dir_for_sockets(&settings.environment);
        let temp = usable_temp.unwrap_or(Path::new("/tmp"));
        match Self::start(path, temp, Scratch::Shared, settings, tap).await {
            Ok((process, handshake)) if !is_fit(&handshake.socket) => {
                process.kill().await;
                unlink_socket(&handshake.socket);
            }
            Ok(started) => return Ok(started),
            Err(LaunchError::Exited { .. }) if usable_temp.is_none() => {}
            Err(error) => return Err(error),
        }
        Self::start(path, temp, Scratch::Private, settings, tap).await
    }

    async fn start(
        path: &Path,
        temp: &Path,
        scratch: Scratch,
        settings: &PluginSettings,
        tap: &LogTap,
    ) -> Result<(Self, Handshake), LaunchError> {
        // A killed run would leave a folder behind, so there is none where `TMPDIR` will do.
        let suffices = |temp| scratch == Scratch::Shared && makes_private_files(temp);
        let folder = match temp_dir_for_sockets(&settings.environment).is_some_and(suffices) {
            true => None,
            false => Some(private_folder(temp)?),
        };
        let (stderr, stderr_end) = io::pipe()?;
        let mut command = command(&settings.environment, path, folder.as_ref(), scratch);
        let program = path.file_name().unwrap_or_default().to_string_lossy();
        let debug = (settings.debug_log.as_ref())
            .map(|it| it.inlet(&program, &settings.environment, &tap.environment));
        match &debug {
            Some(inlet) => command.envs(inlet.levels.variables()),
            None => command
                .envs(SDK_LOG_LEVELS.map(|name| (name, "off")))
                .envs(tap.environment.iter().cloned()),
        };
        command
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(stderr_end);
        let stderr = Stderr::new(stderr.into(), tap.log.clone(), debug)?;
        let (mut child, lifeline) = spawn(command).await?;
        let mut stdout = BufReader::new(child.stdout.take().expect("stdout is piped"));
        let mut process = Self {
            child: Mutex::new(child),
            stderr: stderr.clone(),
            folder: Mutex::new(folder),
            drains: JoinSet::new(),
            _lifeline: lifeline,
        };
        process.drains.spawn(stderr.drain());
        if let Some(log) = settings.debug_log.clone() {
            process.drains.spawn(log.keep_time());
        }
        match process
            .read_handshake(&mut stdout, settings.handshake_limit)
            .await
        {
            Ok(mut handshake) => {
                handshake.socket = settings.environment.path(handshake.socket);
                process.drains.spawn(async move {
                    let _ = tokio::io::copy_buf(&mut stdout, &mut tokio::io::sink()).await;
                });
                Ok((process, handshake))
            }
            Err(error) => {
                process.kill().await;
                Err(error)
            }
        }
    }

    async fn read_handshake(
        &self,
        stdout: &mut BufReader<ChildStdout>,
        limit: Duration,
    ) -> Result<Handshake, LaunchError> {
        let end_startup = || self.stderr.with_output(Output::end_startup);
        let mut line = Vec::new();
        let mut head = stdout.take(MAX_HANDSHAKE_BYTES);
        let Ok(length) = timeout(limit, head.read_until(b'\n', &mut line)).await else {
            return Err(LaunchError::Silent {
                limit,
                stderr: end_startup(),
            });
        };
        if length? == 0 {
            let status = self.exit_status().await;
            return Err(LaunchError::Exited {
                status,
                stderr: end_startup(),
            });
        }
        end_startup();
        Handshake::parse(&String::from_utf8_lossy(&line))
    }

    /// How the process ended, if it has or does within [`EXIT_GRACE`].
    pub(crate) async fn exit_status(&self) -> Option<ExitStatus> {
        let wait = async { self.child.lock().await.wait().await };
        timeout(EXIT_GRACE, wait).await.ok()?.ok()
    }

    /// Ends the process if it still runs, and waits for it.
    pub(crate) async fn kill(&self) {
        // This fails only for a process that is gone already.
        let _ = self.child.lock().await.kill().await;
        self.stderr.catch_up();
        self.folder.lock().await.take();
    }
}

fn command(
    environment: &Environment,
    path: &Path,
    folder: Option<&TempDir>,
    scratch: Scratch,
) -> Command {
    let mut command = Command::from(environment.command(path));
    command.envs(handshake::ENVIRONMENT);
    for name in FOREIGN_SETTINGS {
        command.env_remove(name);
    }
    if let Some(folder) = folder {
        command.env("PLUGIN_UNIX_SOCKET_DIR", folder.path());
        if scratch == Scratch::Private {
            command.env("TMPDIR", folder.path());
        }
    }
    command
}

fn private_folder(temp: &Path) -> io::Result<TempDir> {
    let mut builder = tempfile::Builder::new();
    builder
        .prefix("firma-")
        .permissions(Permissions::from_mode(0o700))
        .tempdir_in(temp)
}

/// Whether the umask keeps others from writing to a new file in `folder`, as connecting takes.
fn makes_private_files(folder: &Path) -> bool {
    let mut builder = tempfile::Builder::new();
    let probe = builder
        .permissions(Permissions::from_mode(0o622))
        .tempfile_in(folder);
    let about = probe.and_then(|it| it.as_file().metadata());
    about.is_ok_and(|it| it.permissions().mode() & 0o022 == 0)
}

/// `TMPDIR`, unless no socket can be made there.
fn temp_dir_for_sockets(environment: &Environment) -> Option<&Path> {
    let temp = environment
        .raw("TMPDIR")
        .map_or(Path::new("/tmp"), Path::new);
    (temp.is_absolute() && temp.as_os_str().len() <= MAX_TEMP_PATH_BYTES && temp.is_dir())
        .then_some(temp)
}

/// Whether firma, and nobody else, could connect.
fn is_fit(socket: &Path) -> bool {
    SocketAddr::from_pathname(socket).is_ok() && !is_open_to_others(socket)
}

/// Whether another user could connect, which takes entering the folder and writing to the socket.
fn is_open_to_others(socket: &Path) -> bool {
    let grants = |path: &Path, bits: u32| {
        fs::metadata(path).is_ok_and(|file| file.permissions().mode() & bits != 0)
    };
    grants(socket, 0o022) && socket.parent().is_some_and(|folder| grants(folder, 0o011))
}

/// The plugin chose the path, so only a socket is removed.
fn unlink_socket(path: &Path) {
    if fs::symlink_metadata(path).is_ok_and(|file| file.file_type().is_socket()) {
        let _ = fs::remove_file(path);
    }
}
