//! What of the environment a provider's schema may rest on.
//!
//! Nothing tells which variables a provider reads, so each counts with its value unless it is known
//! to be of a kind that shapes no schema. A variable that is missing here only costs time.

use std::os::unix::ffi::OsStrExt;

use firma_environment::Environment;
use sha2::{Digest, Sha256};

use crate::names::{CREDENTIALS, is_among, is_switch};

/// Names with `*` for any start or end, of the variables that are not meant for providers.
const UNRELATED: &str = "TF_VAR_* TF_CLI_* TF_LOG* FIRMA_* OLDPWD";

/// Those that differ between machines, shells, folders and jobs.
const CIRCUMSTANCES: &str = "_ PWD SHLVL HOSTNAME HOME PATH USER LOGNAME SHELL ImageOS ImageVersion
    TF_PLUGIN_CACHE_DIR TMPDIR TERM* COLORTERM COLUMNS LINES WINDOWID
    STY TMUX* SSH_* GPG_TTY XDG_* DBUS_* DIRENV_* VSCODE_* ITERM_* INVOCATION_ID JOURNAL_STREAM
    SYSTEMD_* TRACEPARENT TRACESTATE TF_DATA_DIR TF_WORKSPACE CI_* RUNNER_* ACTIONS_* GITHUB_RUN_*
    GITHUB_ACT* GITHUB_EVENT_* GITHUB_REF* GITHUB_WORK* GITHUB_SHA GITHUB_JOB GITHUB_HEAD_REF
    GITHUB_BASE_REF GITHUB_TRIGGERING_ACTOR GITHUB_ENV GITHUB_PATH GITHUB_OUTPUT GITHUB_STATE
    GITHUB_STEP_SUMMARY GITLAB_USER_* BUILD_* BUILDKITE_* CIRCLE_* CODEBUILD_* JENKINS_* JOB_* GIT_*
    PULL_* HEAD_* SYSTEM_* AGENT_* PIPELINE_* RELEASE_* TASK_* COMMON_TESTRESULTSDIRECTORY VSTS_*
    BITBUCKET_* TRAVIS_* DRONE_* SEMAPHORE_* TEAMCITY_* bamboo_* DIR WORKSPACE ATLANTIS_*
    *_EXPIRATION";

/// A digest that differs between any two environments in which a provider's schema may.
///
/// That a variable is set always counts: the legacy SDK reports a required argument as optional
/// while the variable that gives its default is, as with `region` and `AWS_REGION`.
pub(super) fn fingerprint(environment: &Environment) -> [u8; 32] {
    let mut digest = Sha256::new();
    for (name, value) in environment.variables() {
        let (name, value) = (name.as_bytes(), value.as_bytes());
        if is_among(UNRELATED, name) {
            continue;
        }
        let is_left_out =
            is_among(CIRCUMSTANCES, name) || (is_among(CREDENTIALS, name) && !is_switch(value));
        let value = match is_left_out && !value.is_empty() {
            true => b"set",
            false => value,
        };
        digest.update([name, b"=", value, b"\0"].concat());
    }
    digest.finalize().into()
}
