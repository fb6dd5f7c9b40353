//! Addresses on the command line that name nothing, and what they may have been meant to be.

use std::collections::BTreeSet;
use std::fmt::Display;

use firma_config::Config;
use firma_config::address::Target;
use firma_run::{Goal, Request, Run};
use firma_state::State;
use firma_syntax::{Diagnostic, suggest};

/// Each is compared with every address, so a generated list is not looked at to its end.
const MOST_EXAMINED: usize = 20;

/// The hint for an `address` at which `state` has nothing.
pub(super) fn hint(address: &impl Display, state: &State) -> String {
    match closest(address, &stored(state)) {
        Some(meant) => format!("Did you mean {meant}?"),
        None => "\"firma state list\" shows all that it has.".into(),
    }
}

/// Warnings for the addresses of a plan that name nothing, but are close to some that do. The plan
/// would leave out what the user has asked for, or do what they have excluded.
pub(super) fn of_request(request: &Request, run: &Run) -> Vec<Diagnostic> {
    let config = run.config();
    let replaced = match &request.goal {
        Goal::Converge { replace, .. } => &replace[..],
        _ => &[],
    };
    let replaced = (replaced.iter()).map(|it| ("-replace", Target::Resource(it.abs_resource())));
    let targets = request.targets.iter().map(|it| ("-target", it.clone()));
    let excluded = request.excludes.iter().map(|it| ("-exclude", it.clone()));
    let all = replaced.chain(targets).chain(excluded);
    let undeclared = all.filter(|(_, it)| !is_declared(it, config));
    let undeclared: Vec<_> = undeclared.take(MOST_EXAMINED).collect();
    if undeclared.is_empty() {
        return Vec::new();
    }
    let state = run.state();
    let mut known = stored(&state);
    for module in config.modules() {
        known.insert(module.path.to_string());
        known.extend(module.resources.values().map(|it| it.address.to_string()));
    }
    let warning = |(option, target): (&str, Target)| {
        if state
            .instances()
            .any(|(address, ..)| target.contains(&address))
        {
            return None;
        }
        let meant = closest(&target, &known)?;
        let detail =
            format!("{option} names {target}, which neither the configuration nor the state has.");
        let warning = Diagnostic::warning("An address names nothing", detail);
        Some(warning.hint(format!("Did you mean {meant}?")))
    };
    undeclared.into_iter().filter_map(warning).collect()
}

/// Another number is another object, and no slip in spelling.
fn closest(address: &impl Display, known: &BTreeSet<String>) -> Option<String> {
    let address = address.to_string();
    let letters = |text: &str| text.replace(|c: char| c.is_ascii_digit(), "");
    suggest(
        &address,
        known.iter().filter(|it| letters(it) != letters(&address)),
    )
}

fn is_declared(target: &Target, config: &Config) -> bool {
    match target {
        Target::Module(module) => config.descendant(&module.path()).is_some(),
        Target::Resource(resource) => config.resource(&resource.config()).is_some(),
        Target::Instance(instance) => config.resource(&instance.config()).is_some(),
    }
}

/// The addresses of the instances in `state`, and of their resources and modules.
fn stored(state: &State) -> BTreeSet<String> {
    let addresses = state.instances().map(|(address, ..)| address);
    let forms = addresses.flat_map(|it| {
        [
            it.module.to_string(),
            it.abs_resource().to_string(),
            it.to_string(),
        ]
    });
    forms.collect()
}
