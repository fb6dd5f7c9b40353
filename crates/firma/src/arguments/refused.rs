//! The commands and options of Terraform that firma does not have yet.

use firma_syntax::Diagnostic;

/// The commands that are left out for good, each with the way round.
const LEFT_OUT: &[(&str, &str)] = &[(
    "stacks",
    "Stacks run only in HCP Terraform. Make each component a root module, and link them with \
     terraform_remote_state or Terragrunt.",
)];

/// Commands, and the options that each of them lacks.
const OPTIONS: &[(&[&str], &[&str])] = &[(&["test"], &["cloud-run"])];

/// The error for the command `name`, if it is one of Terraform's.
pub(super) fn command(name: &str) -> Option<Diagnostic> {
    let (_, way_round) = LEFT_OUT.iter().find(|(command, _)| *command == name)?;
    let detail = format!("firma does not have the command {name:?}.");
    Some(Diagnostic::error("Not supported", detail).hint(*way_round))
}

/// The error for an option of `command`, if it is one of Terraform's.
pub(super) fn option(command: &str, name: &str) -> Option<Diagnostic> {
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
