//! The commands, options and variables of Terraform and OpenTofu that firma does not have.

use firma_syntax::Diagnostic;

/// The commands that are left out for good, each with the way round.
const LEFT_OUT: &[(&str, &str)] = &[(
    "stacks",
    "Stacks run only in HCP Terraform. Make each component a root module, and link them with \
     terraform_remote_state or Terragrunt.",
)];

/// Commands, and the options that each of them lacks.
const OPTIONS: &[(&[&str], &[&str])] = &[(&["test"], &["cloud-run"])];

/// The options that only the experimental builds of Terraform take.
const EXPERIMENTS: &[&str] = &[
    "allow-deferral",
    "create-default-workspace",
    "enable-pluggable-state-storage-experiment",
    "policies",
    "state-provider-lock-file",
];

/// Environment variables, each with the reason.
const VARIABLES: &[(&str, &str)] = &[
    (
        "TF_TEMPLATE_RECURSION_DEPTH",
        "In firma, as in Terraform, a template cannot render another.",
    ),
    (
        "TOFU_CPU_PROFILE",
        "\"firma apply -report=FILE\" shows where the time of a run goes.",
    ),
];

/// Fails if a variable is set that would have no effect.
pub(super) fn check_variables() -> Result<(), Diagnostic> {
    let mut set = VARIABLES
        .iter()
        .filter(|(name, _)| super::variable(name).is_some());
    set.next().map_or(Ok(()), |(name, reason)| {
        let detail = format!("firma does not support {name}. {reason}");
        Err(Diagnostic::error("Not supported", detail).hint("Unset that variable."))
    })
}

/// The error for the command `name`, if it is one of Terraform's.
pub(super) fn command(name: &str) -> Option<Diagnostic> {
    let (_, way_round) = LEFT_OUT.iter().find(|(command, _)| *command == name)?;
    let detail = format!("firma does not have the command {name:?}.");
    Some(Diagnostic::error("Not supported", detail).hint(*way_round))
}

/// The error for an option of `command`, if it is one of Terraform's.
pub(super) fn option(command: &str, name: &str) -> Option<Diagnostic> {
    if EXPERIMENTS.contains(&name) {
        let detail = format!("-{name} belongs to an experiment of Terraform's, which firma lacks.");
        return Some(Diagnostic::error("Not supported", detail));
    }
    let lacks = |(commands, names): &(&[&str], &[&str])| {
        commands.contains(&command) && names.contains(&name)
    };
    OPTIONS.iter().any(lacks).then(|| {
        let detail =
            format!("The option \"{command} -{name}\" is not supported by this version of firma.");
        Diagnostic::error("Not supported yet", detail)
            .hint("Use Terraform or OpenTofu for this; they share firma's state.")
    })
}
