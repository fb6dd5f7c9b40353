//! Holds the sources of the engine and of convergence to their layers.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

/// The folders and files of a `src`, from the bottom up. Each imports only from those before it.
type Layers = &'static [&'static str];

const ENGINE: Layers = &[
    "schedule",
    "providers",
    "graph",
    "moves",
    "eval",
    "plan",
    "events",
    "pass",
    "objects",
    "walk",
    "sharing",
    "applying",
    "planning",
    "engine",
];

const CONVERGE: Layers = &[
    "values",
    "recipe",
    "ownership",
    "final_plan",
    "unkept",
    "call",
    "intended",
    "answer",
    "complaints",
    "search",
    "refresh",
    "data_source",
    "write",
    "recovery",
    "wrapper",
];

/// What other layers than `sharing` may name of ownership, to hold it and pass it on.
const HELD_ELSEWHERE: [&str; 2] = ["Ledger", "Ownership"];

/// The texts of the files, by their paths within `src`.
type Sources = BTreeMap<String, String>;

fn sources(name: &str) -> Sources {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"))
        .with_file_name(name)
        .join("src");
    let (mut pending, mut sources) = (vec![root.clone()], Sources::new());
    while let Some(path) = pending.pop() {
        if path.is_dir() {
            pending.extend(fs::read_dir(path).unwrap().map(|it| it.unwrap().path()));
        } else {
            let name = path.strip_prefix(&root).unwrap().to_str().unwrap();
            sources.insert(name.into(), fs::read_to_string(&path).unwrap());
        }
    }
    sources.remove("lib.rs");
    sources
}

/// The words and signs of `text`, without its comments and literals.
fn tokens(mut text: &str) -> Vec<&str> {
    let is_word = |it: char| it.is_alphanumeric() || it == '_';
    let mut tokens = Vec::new();
    while let Some(first) = text.chars().next() {
        let length = ignored_length(text).unwrap_or_else(|| {
            let length = match first {
                _ if is_word(first) => text.find(|it| !is_word(it)).unwrap_or(text.len()),
                _ if text.starts_with("::") || text.starts_with("->") => 2,
                _ => first.len_utf8(),
            };
            tokens.extend((!first.is_whitespace()).then(|| &text[..length]));
            length
        });
        text = &text[length..];
    }
    tokens
}

/// The length of the comment or literal that `text` starts with.
fn ignored_length(text: &str) -> Option<usize> {
    let through = |end: &str, from: usize| Some(from + text[from..].find(end)? + end.len());
    match text.as_bytes() {
        [b'/', b'/', ..] => through("\n", 2),
        [b'/', b'*', ..] => through("*/", 2),
        [b'r', b'#', b'"', ..] => through("\"#", 3),
        [b'r', b'"', ..] => through("\"", 2),
        [b'\'', b'\\', ..] => through("'", 3),
        [b'\'', _, b'\'', ..] => Some(3),
        [b'"', rest @ ..] => {
            let mut at = 0;
            while *rest.get(at)? != b'"' {
                at += if rest[at] == b'\\' { 2 } else { 1 };
            }
            Some(at + 2)
        }
        _ => None,
    }
}

/// Takes a path, which may have groups, off the front of `tokens`, and gives all that it names.
fn take_paths<'a>(tokens: &mut &[&'a str]) -> Vec<Vec<&'a str>> {
    let mut paths = Vec::new();
    match *tokens.split_off_first().unwrap() {
        "{" => {
            while tokens[0] != "}" {
                paths.extend(take_paths(tokens));
                let end = tokens
                    .iter()
                    .position(|it| matches!(*it, "," | "}"))
                    .unwrap();
                *tokens = &tokens[end + usize::from(tokens[end] == ",")..];
            }
            tokens.split_off_first();
        }
        first if tokens.first() == Some(&"::") => {
            tokens.split_off_first();
            paths.extend(
                take_paths(tokens)
                    .iter()
                    .map(|rest| [&[first], &rest[..]].concat()),
            );
        }
        last => paths.push(vec![last]),
    }
    paths
}

/// Every path in a file that leaves its module, from the root of a crate.
fn paths<'a>(file: &'a str, mut tokens: &[&'a str]) -> Vec<Vec<&'a str>> {
    let folders = file
        .trim_end_matches(".rs")
        .split('/')
        .filter(|it| *it != "mod");
    // Each module and each open brace, with a name if it is a module.
    let mut nesting: Vec<_> = ["crate"].into_iter().chain(folders).map(Some).collect();
    let mut found = Vec::new();
    while !tokens.is_empty() {
        match *tokens {
            ["crate" | "super" | "self" | "firma_converge", "::", ..] => {
                for path in take_paths(&mut tokens) {
                    found.push(resolve(nesting.iter().flatten().copied().collect(), &path));
                }
                continue;
            }
            ["mod", name, "{", ..] => {
                nesting.push(Some(name));
                tokens = &tokens[2..];
            }
            ["{", ..] => nesting.push(None),
            ["}", ..] => drop(nesting.pop()),
            _ => {}
        }
        tokens = &tokens[1..];
    }
    found
}

fn resolve<'a>(mut module: Vec<&'a str>, path: &[&'a str]) -> Vec<&'a str> {
    if !matches!(path[0], "super" | "self") {
        module.clear();
    }
    for step in path {
        match *step {
            "super" => drop(module.pop()),
            "self" => {}
            name => module.push(name),
        }
    }
    module
}

/// The types that the `impl` blocks among `tokens` are for.
fn extended<'a>(tokens: &[&'a str]) -> Vec<&'a str> {
    let starts = (0..tokens.len()).filter(|at| {
        tokens[*at] == "impl" && (*at == 0 || matches!(tokens[at - 1], "}" | "{" | ";" | "]"))
    });
    let subject = |start: usize| {
        let mut depth = 0;
        let header = tokens[start..]
            .iter()
            .take_while(|it| !matches!(**it, "{" | "where"));
        let outside_generics = header.filter(|it| {
            depth += i32::from(**it == "<") - i32::from(**it == ">");
            depth == 0 && **it != ">"
        });
        outside_generics.last().copied()
    };
    starts.filter_map(subject).collect()
}

fn layer_of(file: &str) -> &str {
    file.split(['/', '.']).next().unwrap()
}

/// What is wrong with `path` in `layer`.
fn fault(layers: Layers, layer: &str, path: &[&str]) -> Option<&'static str> {
    let height = |layer| layers.iter().position(|it| *it == layer);
    match *path {
        ["crate", target, ..] if height(target).is_some() => {
            (height(target) > height(layer)).then_some("from above")
        }
        ["crate", ..] => Some("through the root"),
        ["firma_converge", "ownership", name] if HELD_ELSEWHERE.contains(&name) => None,
        ["firma_converge", "ownership", ..] if layer != "sharing" => Some("past sharing"),
        _ => None,
    }
}

fn violations(layers: Layers, sources: &Sources) -> Vec<String> {
    let files = sources.iter().map(|(file, text)| (file, tokens(text)));
    let files: Vec<_> = files.collect();
    let mut homes = BTreeMap::<_, BTreeSet<_>>::new();
    for (file, tokens) in &files {
        for pair in tokens
            .windows(2)
            .filter(|it| matches!(it[0], "struct" | "enum" | "trait"))
        {
            homes.entry(pair[1]).or_default().insert(layer_of(file));
        }
    }
    let mut found = Vec::new();
    for (file, tokens) in &files {
        let layer = layer_of(file);
        if !layers.contains(&layer) {
            found.push(format!("{file} is in no layer"));
        }
        for path in paths(file, tokens) {
            let fault = fault(layers, layer, &path);
            found.extend(fault.map(|how| format!("{file} takes {} {how}", path.join("::"))));
        }
        let is_foreign = |name: &&str| homes.get(name).is_some_and(|it| !it.contains(layer));
        let foreign = extended(tokens).into_iter().filter(is_foreign);
        found.extend(foreign.map(|name| format!("{file} extends {name} of another layer")));
    }
    found
}

#[test]
fn each_layer_imports_only_from_those_below_it() {
    for (name, layers) in [("firma-engine", ENGINE), ("firma-converge", CONVERGE)] {
        let sources = sources(name);
        assert_eq!(violations(layers, &sources), Vec::<String>::new());
        let found: BTreeSet<_> = sources.keys().map(|it| layer_of(it)).collect();
        assert_eq!(found, layers.iter().copied().collect());
    }
}

#[test]
fn each_way_to_break_the_layers_is_found() {
    let cases = [
        (
            "use crate::plan::Plan;",
            "takes crate::plan::Plan from above",
        ),
        (
            "fn f() { crate::walk::g() }",
            "takes crate::walk::g from above",
        ),
        ("use crate::Plan;", "takes crate::Plan through the root"),
        ("use crate::*;", "takes crate::* through the root"),
        (
            "use super::super::engine::Engine;",
            "takes crate::engine::Engine from above",
        ),
        (
            "mod a { use super::super::super::Plan; }",
            "takes crate::Plan through the root",
        ),
        (
            "use crate::{graph::{Graph as G, Kind}, pass::{self}};",
            "takes crate::pass from above",
        ),
        (
            "use firma_converge::{ownership::{Ledger, Share}};",
            "takes firma_converge::ownership::Share past sharing",
        ),
        ("impl Graph {}", "extends Graph of another layer"),
        (
            "impl<T: Fn() -> u8> From<T> for graph::Graph {}",
            "extends Graph of another layer",
        ),
    ];
    let innocent = r#"
        // use crate::plan::Plan;
        use super::{Scope, super::graph::Graph};
        const TEXT: (char, &str) = ('"', "\" crate::Plan");
        fn f(_: impl Fn() -> Graph) {}
    "#;
    let graph = ("graph/mod.rs".to_owned(), "struct Graph;".to_owned());
    for (code, expected) in cases {
        let file = ("eval/new.rs".to_owned(), format!("{innocent}{code}"));
        let found = violations(ENGINE, &[graph.clone(), file].into());
        assert_eq!(found, [format!("eval/new.rs {expected}")]);
    }
    let stray = [("stray.rs".to_owned(), String::new())];
    assert_eq!(
        violations(ENGINE, &stray.into()),
        ["stray.rs is in no layer"]
    );
}
