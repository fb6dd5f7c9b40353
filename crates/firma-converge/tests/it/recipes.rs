use std::fs;
use std::path::Path;

use firma_converge::recipe::{RecipeFile, Recipes, Template};
use firma_value::Value;

const HEAD: &str = "format = 1\nproviders = [\"acme/cloud\"]\n";

fn refusal(text: &str) -> String {
    let file = RecipeFile::parse("mine.toml", text).and_then(RecipeFile::compile);
    file.unwrap_err().to_string()
}

#[test]
fn every_built_in_pattern_compiles() {
    let recipes = Recipes::built_in().unwrap();
    assert!(recipes.files().len() >= 4);
    for file in recipes.files() {
        for (_, pattern) in file.patterns() {
            assert!(pattern.compiles(), "{}: {}", file.name, pattern.as_str());
        }
    }
}

#[test]
fn a_bad_file_is_refused_with_its_line() {
    let bodies = [
        "[[id]]\ntypes = ['a']\ntempalte = '{a}'",
        "[[id]]\ntypes = ['a']\ntemplate = '{a'",
        "[[id]]\ntypes = ['a']\nimport = '{a b}'",
        "[[id]]\ntypes = ['a']\nlog = 'made (.*)'",
        "[[id]]\ntypes = ['a']",
        "[[id]]\nplaceholder = true",
        "[[id]]\ntypes = ['a*b']\nplaceholder = true",
        "[[error]]\nkind = 'slow'\npattern = 'a'",
        "[[error]]\nkind = 'dependency'\npattern = '(a'",
        "[[error]]\nkind = 'dependency'\npattern = '\\p{Nothing}'",
        "[[error]]\nkind = 'dependency'\npattern = 'a'\nbudget = 'soon'",
        "[[error]]\nkind = 'unconfirmed'\npattern = 'a'\nnames_id = true",
        "[habits]\nwrite_only_suffixes = ['']",
        "[sleeps]\ncloud_nap = { update = 'a' }",
        "[[id]]\ntypes = ['a']\nlisting = { list_resource = true, members = 'ids' }",
        "[types]\na = { id = [{ types = ['b'], placeholder = true }] }",
    ];
    let mut messages: Vec<_> = bodies.map(|body| refusal(&format!("{HEAD}{body}"))).into();
    messages.push(refusal("format = 2\nnovelty = true"));
    messages.push(refusal("format = 1\nproviders = []"));
    insta::assert_snapshot!(messages.join("\n"));
}

#[test]
fn entries_are_selected_by_provider_version_and_type() {
    let text = format!(
        "\u{feff}{HEAD}[[id]]\r\ntypes = ['cloud_a*']\r\nversions = '< 2.0'\r\ntemplate = '{{name}}'"
    );
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("mine.toml"), text).unwrap();
    fs::write(folder.path().join("notes.txt"), "not a recipe").unwrap();
    let mut recipes = Recipes::default();
    recipes.add_files(folder.path(), Path::new(".")).unwrap();

    let count = |provider: &str, version: &str, type_name| {
        let (provider, version) = (provider.parse().unwrap(), version.parse().unwrap());
        recipes
            .select(&provider, Some(&version), type_name)
            .ids
            .len()
    };
    assert_eq!(count("acme/cloud", "1.9.0", "cloud_app"), 1);
    assert_eq!(
        count("registry.opentofu.org/acme/cloud", "1.9.0", "cloud_app"),
        1
    );
    assert_eq!(count("acme/cloud", "2.0.0", "cloud_app"), 0);
    assert_eq!(count("acme/cloud", "1.9.0", "cloud_box"), 0);
    assert_eq!(count("other/cloud", "1.9.0", "cloud_app"), 0);
}

#[test]
fn an_error_shows_the_path_as_it_was_given() {
    let base = tempfile::tempdir().unwrap();
    fs::create_dir(base.path().join("mine")).unwrap();
    fs::write(base.path().join("mine/bad.toml"), "format = 2").unwrap();
    let error = Recipes::default().add_files(base.path(), Path::new("mine"));
    assert_eq!(
        Path::new(&error.unwrap_err().file),
        Path::new("mine/bad.toml")
    );
}

#[test]
fn a_file_adds_to_the_habits_of_its_own_providers() {
    let mut recipes = Recipes::built_in().unwrap();
    let text = format!("{HEAD}[habits]\nfull_names = ['urn']\n[sleeps]\ncloud_nap = {{}}");
    recipes.add(RecipeFile::parse("mine.toml", &text).unwrap());

    let object = Value::object(["id", "arn", "urn", "name"].map(|it| (it, Value::string(it))));
    let references = |provider: &str| {
        let habits = recipes.habits(&provider.parse().unwrap());
        Vec::from_iter(habits.references(&object))
    };
    assert_eq!(references("acme/cloud"), ["id", "urn", "arn"]);
    assert_eq!(references("other/cloud"), ["id", "arn"]);

    let sleeps = recipes.sleeps();
    assert_eq!(Vec::from_iter(sleeps.keys()), ["cloud_nap", "time_sleep"]);
    assert_eq!(
        sleeps["time_sleep"].create.as_deref(),
        Some("create_duration")
    );
}

#[test]
fn a_template_needs_all_its_attributes() {
    let template: Template = "{{{a}}}/{b.0.c}".parse().unwrap();
    let text = template.render(|path| Some(path.join("+")));
    assert_eq!(text.as_deref(), Some("{a}/b+0+c"));
    assert_eq!(
        template.render(|path| (path.len() == 1).then(String::new)),
        None
    );
}
