//! Runs `tests/cases/*.cases`. In those, `=== TITLE` starts a case with its `main.tf`, and
//! `--- PATH` starts another file. The snapshot has each case's messages and what was loaded.

use std::fmt::Write;

use firma_config::{Config, IgnoreChanges, Lifecycle, LoadOptions, Snapshot, load};
use firma_environment::Environment;
use firma_syntax::Diagnostics;

fn run(cases: &str) -> String {
    let mut report = String::new();
    for case in cases.split("=== ").skip(1) {
        let (title, files) = case.split_once('\n').unwrap();
        let files = format!("main.tf\n{files}");
        let snapshot: Snapshot = files
            .split("--- ")
            .map(|f| f.split_once('\n').unwrap())
            .collect();
        let mut diagnostics = Diagnostics::new();
        let loaded = load(&snapshot, &LoadOptions::default(), &mut diagnostics);
        assert_eq!(loaded.is_none(), diagnostics.has_errors(), "{title}");
        writeln!(report, "=== {title}").unwrap();
        diagnostics
            .iter()
            .for_each(|found| writeln!(report, "{found}").unwrap());
        if let Some(loaded) = loaded {
            outline(&loaded.config, &mut report).unwrap();
        }
        report.push('\n');
    }
    report
}

fn outline(root: &Config, out: &mut String) -> std::fmt::Result {
    for config in root.modules() {
        if !config.path.is_root() {
            writeln!(out, "{} in {}", config.path, config.module.dir)?;
        }
        for (name, variable) in &config.module.variables {
            writeln!(out, "var.{name} defaults to {:?}", variable.default)?;
        }
        for placed in config.resources.values() {
            let implied = root.provider_block(&placed.provider).is_none();
            let note = if implied { " (implied)" } else { "" };
            writeln!(out, "{} by {}{note}", placed.address, placed.provider)?;
            for reference in &placed.block.depends_on {
                writeln!(out, "  depends on {}", reference.subject)?;
            }
            outline_lifecycle(&placed.block.lifecycle, out)?;
        }
        for moved in &config.module.moved {
            use firma_config::Endpoints::{Call, Instance, Module, Resource};
            match &moved.endpoints {
                Call(from, to) => writeln!(out, "call {from} -> {to}")?,
                Module(from, to) => writeln!(out, "module instance {from} -> {to}")?,
                Resource(from, to) => writeln!(out, "resource {from} -> {to}")?,
                Instance(from, to) => writeln!(out, "instance {from} -> {to}")?,
            }
        }
    }
    for (source, constraints) in root.provider_requirements() {
        writeln!(out, "needs {} [{constraints}]", source.short())?;
    }
    Ok(())
}

fn outline_lifecycle(lifecycle: &Lifecycle, out: &mut String) -> std::fmt::Result {
    if lifecycle.create_before_destroy {
        writeln!(out, "  creates before destroying")?;
    }
    match &lifecycle.ignore_changes {
        IgnoreChanges::All => writeln!(out, "  ignores all")?,
        IgnoreChanges::Paths(paths) => {
            paths
                .iter()
                .try_for_each(|path| writeln!(out, "  ignores {path}"))?;
        }
    }
    for trigger in &lifecycle.replace_triggered_by {
        let key = trigger.key.as_ref().map(|key| key.span.text());
        let steps = trigger.path.len();
        writeln!(
            out,
            "  triggered by {}, key {key:?}, {steps} steps",
            trigger.resource
        )?;
    }
    Ok(())
}

#[test]
fn blocks() {
    insta::assert_snapshot!(run(include_str!("../cases/blocks.cases")));
}

#[test]
fn modules() {
    insta::assert_snapshot!(run(include_str!("../cases/modules.cases")));
}

#[test]
fn computed_sources() {
    insta::assert_snapshot!(run(include_str!("../cases/computed.cases")));
}

#[test]
fn a_snapshot_keeps_what_a_source_came_to() {
    let main = "variable \"v\" {}\nmodule \"m\" { source = \"./${var.v}\" }";
    let files = Snapshot::from_iter([("main.tf", main), ("a/main.tf", "")]);
    let options = LoadOptions {
        environment: Environment::new("/", [("TF_VAR_v", "a")]),
        ..Default::default()
    };
    let loaded = load(&files, &options, &mut Diagnostics::new());
    let again = loaded.unwrap().snapshot.load().unwrap();
    assert_eq!(&*again.children["m"].module.dir, "a");
}

#[test]
fn a_source_may_rest_on_a_long_chain_of_locals() {
    let chain = (0..20_000).map(|n| format!("l{n} = local.l{}\n", n + 1));
    let chain: String = chain.collect();
    let main =
        format!("module \"m\" {{ source = local.l0 }}\nlocals {{\n{chain}l20000 = \"./a\"\n}}");
    let files = Snapshot::from_iter([("main.tf", &*main), ("a/main.tf", "")]);
    assert_eq!(&*files.load().unwrap().children["m"].module.dir, "a");
}

#[test]
fn providers() {
    insta::assert_snapshot!(run(include_str!("../cases/providers.cases")));
}

#[test]
fn unsupported() {
    insta::assert_snapshot!(run(include_str!("../cases/unsupported.cases")));
}
