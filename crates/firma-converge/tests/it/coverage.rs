//! Keeps `docs/recipe-coverage.md` true. `FIRMA_UPDATE_DOCS=1` rewrites its tables.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use firma_converge::recipe::{Basis, ErrorKind, RecipeFile, Recipes, Scope};

const PAGE: &str = "docs/recipe-coverage.md";
const TABLES: &str =
    "<!-- Generated from recipes/ by a test: FIRMA_UPDATE_DOCS=1 ./test rust -->\n";

pub(crate) fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../..")
        .join(path)
}

/// Every entry of a file, with what it does.
fn entries(file: &RecipeFile) -> impl Iterator<Item = (&'static str, &Scope)> {
    let errors = file.errors.iter().map(|error| {
        let kind = match error.kind {
            ErrorKind::ReadBack => "read-back",
            ErrorKind::Dependency => "dependency",
            ErrorKind::DeleteBlocked => "delete-blocked",
            ErrorKind::Conflict => "conflict",
            ErrorKind::Unconfirmed => "unconfirmed",
            ErrorKind::NoEffect => "no-effect",
            ErrorKind::Unreachable => "unreachable",
            ErrorKind::Failed => "failed",
            ErrorKind::Waiting => "waiting",
            ErrorKind::Absent => "absent",
            ErrorKind::Taken => "taken",
        };
        (kind, &error.scope)
    });
    let creates = file.creates.iter().map(|it| ("create", &it.scope));
    let logs = file.logs.iter().map(|it| ("log", &it.scope));
    let ids = file.ids.iter().map(|id| ("id", &id.scope));
    let paces = file.paces.iter().map(|it| ("pace", &it.scope));
    ids.chain(errors).chain(creates).chain(logs).chain(paces)
}

/// The files that are about one provider or a few, by the name of the first.
fn by_provider(recipes: &Recipes) -> BTreeMap<&str, Vec<&RecipeFile>> {
    let mut files = BTreeMap::<_, Vec<_>>::new();
    for file in recipes.files().iter().filter(|file| !file.local) {
        if let Some(provider) = file.providers.first() {
            files.entry(&*provider.name).or_default().push(file);
        }
    }
    files
}

fn table(provider: &str, files: &[&RecipeFile]) -> String {
    let mut rows = BTreeMap::<_, BTreeSet<_>>::new();
    for (kind, scope) in files.iter().flat_map(|file| entries(file)) {
        let basis = match scope.basis {
            Basis::Mock => "**mock**",
            Basis::Report => "source only",
            Basis::Generated => "generated",
        };
        let every_type = scope.types.is_empty().then(|| format!("{provider}_*"));
        for type_name in scope.types.iter().cloned().chain(every_type) {
            let sources = rows.entry((type_name, kind, basis)).or_default();
            sources.extend(scope.source.as_deref().map(link));
        }
    }
    let named = rows.keys().map(|(type_name, ..)| type_name);
    let named: BTreeSet<_> = named.filter(|name| !name.ends_with('*')).collect();
    let mut text = format!("\n## {provider}: {} types by name\n\n", named.len());
    text += "| Type | Recipe | Basis | Source |\n| --- | --- | --- | --- |\n";
    for ((type_name, kind, basis), sources) in rows {
        let sources = Vec::from_iter(sources).join(", ");
        text += &format!("| `{type_name}` | {kind} | {basis} | {sources} |\n");
    }
    text
}

fn link(url: &str) -> String {
    let kind = match url.rsplit('.').next() {
        Some("go") => "code",
        Some("md" | "markdown") => "docs",
        _ => "report",
    };
    format!("[{kind}]({url})")
}

/// The configurations that the scenarios and the sweep run against mock clouds.
fn tested_configurations() -> String {
    let mut folders = ["tests/trust", "sweep"].map(project).to_vec();
    for entry in project("scenarios").read_dir().unwrap().map(Result::unwrap) {
        if entry.path().join("scenario.toml").exists() {
            folders.push(entry.path());
        }
    }
    let mut text = String::new();
    while let Some(folder) = folders.pop() {
        for path in folder
            .read_dir()
            .unwrap()
            .map(|entry| entry.unwrap().path())
        {
            if path.is_dir() {
                folders.push(path);
            } else if path
                .extension()
                .is_some_and(|end| end == "tf" || end == "py")
            {
                text += &fs::read_to_string(path).unwrap();
            }
        }
    }
    text
}

#[test]
fn every_entry_rests_on_a_scenario_or_a_source() {
    let (recipes, tested) = (Recipes::built_in().unwrap(), tested_configurations());
    let is_tested = |type_name: &String| tested.contains(&format!("resource {type_name:?}"));
    let mut unfounded = Vec::new();
    for file in by_provider(&recipes).into_values().flatten() {
        for (_, scope) in entries(file) {
            let lack = match scope.basis {
                Basis::Mock if !scope.types.iter().all(is_tested) => "a type is in no scenario",
                Basis::Report if scope.source.is_none() => "it has no source",
                _ => continue,
            };
            unfounded.push(format!("{}:{}: {lack}", file.name, scope.line));
        }
    }
    assert!(unfounded.is_empty(), "\n{}", unfounded.join("\n"));
}

#[test]
fn the_page_lists_every_entry() {
    let recipes = Recipes::built_in().unwrap();
    let providers = by_provider(&recipes);
    let tables: String = providers
        .iter()
        .map(|(name, files)| table(name, files))
        .collect();
    let page = fs::read_to_string(project(PAGE)).unwrap();
    let (introduction, written) = page.split_once(TABLES).unwrap();
    if std::env::var_os("FIRMA_UPDATE_DOCS").is_some() {
        fs::write(project(PAGE), [introduction, TABLES, &tables].concat()).unwrap();
    } else {
        assert!(
            written == tables,
            "{PAGE} is out of date: run this test with FIRMA_UPDATE_DOCS=1"
        );
    }
}
