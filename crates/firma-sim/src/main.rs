//! Runs a range of seeds, or tells the story of one.

use std::env;
use std::process::ExitCode;

use firma_sim::{CrashPoint, Landing, Report, Simulation};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const USAGE: &str = "\
usage: firma-sim seeds FROM TO      run each seed from FROM up to, but not, TO
       firma-sim crashes FROM TO    run each with a crash in every disk operation in turn
       firma-sim story SEED [OPERATION Nothing|Torn|Whole]
";

fn main() -> ExitCode {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let words: Vec<&str> = arguments.iter().map(String::as_str).collect();
    command(&words).unwrap_or_else(|| {
        eprint!("{USAGE}");
        ExitCode::from(2)
    })
}

/// `None` if the words make no sense.
fn command(words: &[&str]) -> Option<ExitCode> {
    let seeds = |from: &str, to: &str| {
        let range = from.parse::<u64>().ok()?..to.parse().ok()?;
        Some(range.map(Simulation::of))
    };
    Some(match *words {
        ["seeds", from, to] => report(seeds(from, to)?),
        ["crashes", from, to] => report(seeds(from, to)?.flat_map(Simulation::with_each_crash)),
        ["story", seed] => tell(Simulation::of(seed.parse().ok()?)),
        ["story", seed, operation, landing] => {
            let mut landings = Landing::ALL.into_iter();
            let crash = Some(CrashPoint {
                operation: operation.parse().ok()?,
                landing: landings.find(|it| format!("{it:?}") == landing)?,
            });
            let plain = Simulation::of(seed.parse().ok()?);
            tell(Simulation { crash, ..plain })
        }
        _ => return None,
    })
}

fn report(simulations: impl Iterator<Item = Simulation>) -> ExitCode {
    let mut report = Report::default();
    for simulation in simulations {
        let Some(violation) = report.add(simulation) else {
            continue;
        };
        let crash = simulation.crash;
        let crash = crash.map(|it| format!(" {} {:?}", it.operation, it.landing));
        let (seed, crash) = (simulation.seed, crash.unwrap_or_default());
        println!("firma-sim story {seed}{crash}: {violation}");
    }
    print!("{report}");
    ExitCode::from(u8::from(!report.failures.is_empty()))
}

fn tell(simulation: Simulation) -> ExitCode {
    print!("{}", simulation.story());
    ExitCode::from(u8::from(simulation.run().violation.is_some()))
}
