//! Checks the built-in recipes against the schemas of the real providers in `lab/providers.txt`.

use std::path::PathBuf;
use std::sync::Arc;

use firma_config::Version;
use firma_config::address::{Mode, ProviderSource};
use firma_converge::recipe::{
    Argument, Arguments, IdRecipe, Listing, RecipeFile, Recipes, Scope, Template,
};
use firma_environment::Environment;
use firma_provider::{Factory, PluginFactory, PluginSettings, ProviderSchema};
use firma_value::Type;
use firma_value::schema::Block;

const LAB_PROVIDERS: &str = include_str!("../../../../lab/providers.txt");

/// One release of a provider.
pub(crate) struct Build {
    pub(crate) source: ProviderSource,
    pub(crate) version: Version,
    pub(crate) schema: Arc<ProviderSchema>,
}

impl Build {
    pub(crate) async fn start(name: &str, version: &str) -> Self {
        let lab = std::env::var_os("FIRMA_LAB").expect("FIRMA_LAB is not set: run ./test rust");
        let source = ProviderSource::implied(name);
        let folder = PathBuf::from(lab).join(format!("mirror/{source}/{version}"));
        let platform = folder.read_dir().expect("run ./test rust").next().unwrap();
        let executable = format!("terraform-provider-{name}_v{version}");
        let installed = [(source.clone(), platform.unwrap().path().join(executable))];
        let factory = PluginFactory::new(
            installed,
            &PluginSettings::new(Environment::new("/", std::env::vars_os())),
        );
        let provider = factory.start(&source).await.unwrap();
        let schema = provider.schema().await.unwrap();
        provider.close().await;
        Self {
            source,
            version: version.parse().unwrap(),
            schema,
        }
    }

    /// The resource types of this release that `scope` covers.
    fn types<'a>(&'a self, scope: &'a Scope) -> impl Iterator<Item = &'a str> {
        let names = self.schema.type_names(Mode::Managed);
        names.filter(|name| scope.covers(Some(&self.version), name))
    }

    pub(crate) fn block(&self, mode: Mode, type_name: &str) -> Result<&Block, String> {
        match self.schema.resource(mode, type_name) {
            Ok(schema) => Ok(&schema.block),
            Err(_) => Err(format!("there is no data source {type_name}")),
        }
    }
}

/// The lab's releases of the providers that `files` are about.
async fn builds(files: &[RecipeFile]) -> Vec<Build> {
    let mut builds = Vec::new();
    for (name, version) in LAB_PROVIDERS.lines().filter_map(|pin| pin.split_once('=')) {
        let source = ProviderSource::implied(name);
        if files.iter().any(|file| file.providers.contains(&source)) {
            builds.push(Build::start(name, version).await);
        }
    }
    builds
}

/// Each type that a file lists must be in some release in the entry's range, and each attribute in
/// every such release that has the type.
fn mistakes(file: &RecipeFile, builds: &[Build]) -> Vec<String> {
    let builds: Vec<_> = builds.iter().filter(|b| file.covers(&b.source)).collect();
    let mut found = Vec::new();
    let errors = file.errors.iter().map(|error| &error.scope);
    let creates = file.creates.iter().map(|it| &it.scope);
    for scope in file
        .ids
        .iter()
        .map(|id| &id.scope)
        .chain(errors)
        .chain(creates)
    {
        let in_range = || builds.iter().flat_map(|build| build.types(scope));
        let missing = (scope.types.iter()).filter(|listed| !in_range().any(|t| names(listed, t)));
        found.extend(missing.map(|listed| (scope.line, format!("no release has {listed}"))));
    }
    for error in &file.errors {
        let own = |listed: &&String| builds.iter().any(|b| is_of(listed, &b.source));
        let all = || {
            builds
                .iter()
                .flat_map(|b| b.schema.type_names(Mode::Managed))
        };
        let unknown = (error.after.iter().filter(own)).filter(|l| !all().any(|t| names(l, t)));
        found.extend(unknown.map(|listed| (error.scope.line, format!("no release has {listed}"))));
    }
    for (recipe, build) in (file.ids.iter()).flat_map(|id| builds.iter().map(move |b| (id, b))) {
        for type_name in build.types(&recipe.scope) {
            if let Err(mistake) = check_id(recipe, type_name, build) {
                let place = format!("{type_name} in {}", build.version);
                found.push((recipe.scope.line, format!("{place}: {mistake}")));
            }
        }
    }
    for recipe in &file.creates {
        let conditions = recipe
            .when
            .iter()
            .chain(&recipe.unless)
            .chain(&recipe.key)
            .map(|it| it.argument());
        let named = recipe
            .empties
            .iter()
            .chain(&recipe.may_lack)
            .chain(&recipe.later_arguments)
            .map(String::as_str);
        for name in conditions.chain(named) {
            let has_it = |build: &&Build| {
                let mut blocks = build
                    .types(&recipe.scope)
                    .flat_map(|it| build.block(Mode::Managed, it));
                blocks.any(|block| block.member(name).is_some())
            };
            if !builds.iter().any(has_it) {
                found.push((recipe.scope.line, format!("no release has {name}")));
            }
        }
    }
    found.extend(crate::overlap_schemas::mistakes(file, &builds));
    found.sort();
    let located = |(line, mistake)| format!("{}:{line}: {mistake}", file.name);
    found.into_iter().map(located).collect()
}

fn names(listed: &str, type_name: &str) -> bool {
    let prefix = listed.strip_suffix('*');
    prefix.map_or(listed == type_name, |prefix| type_name.starts_with(prefix))
}

/// `after` can also name the types of another provider.
fn is_of(type_name: &str, source: &ProviderSource) -> bool {
    type_name.split('_').next() == Some(&source.name)
}

fn check_id(recipe: &IdRecipe, type_name: &str, build: &Build) -> Result<(), String> {
    let resource = build.block(Mode::Managed, type_name)?;
    let templates = (recipe.template.iter().chain(&recipe.import)).chain(&recipe.answer);
    for path in templates.flat_map(Template::attributes) {
        if path[0] != "answer" || recipe.answer.is_none() {
            check_argument(resource, path)?;
        }
    }
    let data_source =
        |name: &Option<String>| build.block(Mode::Data, name.as_deref().unwrap_or(type_name));
    for name in recipe.listing.iter().flat_map(|it| &it.attached_by) {
        resource.member(name).ok_or(format!("there is no {name}"))?;
    }
    if let Some(listing) = recipe.listing.as_ref().filter(|it| !it.list_resource) {
        check_listing(listing, resource, data_source(&listing.type_name)?)?;
    }
    let Some(lookup) = &recipe.data_source else {
        return Ok(());
    };
    let data_source = data_source(&lookup.type_name)?;
    check_arguments(&lookup.arguments, resource, data_source)?;
    lookup.id.attributes().try_for_each(|path| match path {
        [first, rest @ ..] if first == "self" => check_argument(resource, rest),
        _ => check_text(data_source, path),
    })
}

fn check_listing(listing: &Listing, resource: &Block, data_source: &Block) -> Result<(), String> {
    check_arguments(&listing.arguments, resource, data_source)?;
    let members = (listing.members.iter()).flat_map(|it| it.split('.').chain(["0"]));
    let member = Vec::from_iter(members.map(String::from));
    let Some(id) = &listing.id else {
        let with_id = [&member[..], &["id".into()]].concat();
        return check_text(data_source, &member).or_else(|_| check_text(data_source, &with_id));
    };
    id.attributes().try_for_each(|path| match path {
        [first, rest @ ..] if first == "self" => check_argument(resource, rest),
        [first, rest @ ..] if first == "member" => {
            check_text(data_source, &[&member[..], rest].concat())
        }
        _ => Err(format!("{} is neither `self` nor `member`", path[0])),
    })
}

fn check_arguments(given: &Arguments, resource: &Block, data_source: &Block) -> Result<(), String> {
    for (name, argument) in &given.0 {
        let checked = match argument {
            Argument::Text(_) => check_argument(data_source, std::slice::from_ref(name)),
            _ => (data_source.member(name).map(drop)).ok_or(format!("there is no {name}")),
        };
        checked.map_err(|mistake| format!("in the data source, {mistake}"))?;
    }
    for path in given.templates().into_iter().flat_map(Template::attributes) {
        check_argument(resource, path)?;
    }
    for (name, attribute) in data_source.attributes() {
        if attribute.required && !given.0.contains_key(&**name) {
            return Err(format!("the data source requires {name}"));
        }
    }
    Ok(())
}

/// What only the provider can set is not known before the apply.
fn check_argument(block: &Block, path: &[String]) -> Result<(), String> {
    check_text(block, path)?;
    match block.attributes().get(path[0].as_str()) {
        Some(found) if !found.required && !found.optional => {
            Err(format!("{} is not an argument", path[0]))
        }
        _ => Ok(()),
    }
}

fn check_text(block: &Block, path: &[String]) -> Result<(), String> {
    let reached = (path.iter()).try_fold(block.implied_type(), |ty, step| match ty {
        Type::Object(object) => object.get(step),
        Type::Map(element) => Some(&**element),
        Type::List(element) | Type::Set(element) => step.parse::<usize>().and(Ok(&**element)).ok(),
        Type::Dynamic => Some(ty),
        _ => None,
    });
    match reached {
        Some(Type::String | Type::Number | Type::Bool | Type::Dynamic) => Ok(()),
        Some(_) => Err(format!("{} is not text", path.join("."))),
        None => Err(format!("there is no {}", path.join("."))),
    }
}

#[tokio::test]
async fn built_in_recipes_agree_with_real_schemas() {
    let recipes = Recipes::built_in().unwrap();
    let builds = builds(recipes.files()).await;
    let specific = recipes.files().iter().filter(|f| !f.providers.is_empty());
    let found: Vec<_> = specific.flat_map(|file| mistakes(file, &builds)).collect();
    assert!(found.is_empty(), "\n{}", found.join("\n"));
}

#[tokio::test]
async fn generated_facts_agree_with_the_schemas_of_the_newest_releases() {
    for facts in Recipes::built_in().unwrap().facts() {
        let file = facts.whole().unwrap();
        let source = &file.providers[0];
        let mut pins = LAB_PROVIDERS.lines().filter_map(|pin| pin.split_once('='));
        let (name, version) = pins.rfind(|(name, _)| **name == *source.name).unwrap();
        let found = mistakes(&file, &[Build::start(name, version).await]);
        assert!(found.is_empty(), "\n{}", found.join("\n"));

        let ids = file.ids.iter().map(|it| &it.scope);
        for scope in ids.chain(file.creates.iter().map(|it| &it.scope)) {
            let type_name = &scope.types[0];
            assert!(facts.of(source, type_name).is_some(), "{type_name}");
        }
    }
}

#[tokio::test]
async fn each_kind_of_mistake_is_found() {
    let text = r#"format = 1
        providers = ["hashicorp/random"]
        id = [
          { types = ["random_pet"], template = "{prefix}{length}{keepers.any}" },
          { types = ["random_pet", "random_pets", "other_*"], placeholder = true },
          { types = ["random_pet"], versions = "< 3", placeholder = true },
          { types = ["random_pet"], template = "{prefixes}" },
          { types = ["random_pet"], import = "{keepers}" },
          { types = ["random_pet"], import = "{id}" },
          { types = ["random_pet"], data_source = { arguments = {} } },
        ]
        error = [
          { types = ["random_typo"], kind = "read-back", pattern = "a" },
          { after = ["random_pe*", "random_x", "other_y"], kind = "dependency", pattern = "a" },
        ]"#;
    let file = RecipeFile::parse("random.toml", text).unwrap();
    let found = mistakes(&file, &[Build::start("random", "3.9.0").await]);
    insta::assert_snapshot!(found.join("\n"), @r"
    random.toml:5: no release has other_*
    random.toml:5: no release has random_pets
    random.toml:6: no release has random_pet
    random.toml:7: random_pet in 3.9.0: there is no prefixes
    random.toml:8: random_pet in 3.9.0: keepers is not text
    random.toml:9: random_pet in 3.9.0: id is not an argument
    random.toml:10: random_pet in 3.9.0: there is no data source random_pet
    random.toml:13: no release has random_typo
    random.toml:14: no release has random_x
    ");

    let text = r#"format = 1
        providers = ["hashicorp/local"]
        id = [
          { types = ["local_file"], data_source.arguments = { filename = "{filename}" } },
          { types = ["local_file"], data_source.arguments = {} },
          { types = ["local_file"], data_source.arguments = { content = "{content}" } },
          { types = ["local_file"], data_source.arguments = { filename = "{path}" } },
          { types = ["local_file"], data_source = { arguments.filename = "a", id = "{source}" } },
          { types = ["local_file"], data_source = { arguments.filename = "a", id = "{self.x}" } },
        ]"#;
    let file = RecipeFile::parse("local.toml", text).unwrap();
    let found = mistakes(&file, &[Build::start("local", "2.9.0").await]);
    insta::assert_snapshot!(found.join("\n"), @r"
    local.toml:5: local_file in 2.9.0: the data source requires filename
    local.toml:6: local_file in 2.9.0: in the data source, content is not an argument
    local.toml:7: local_file in 2.9.0: there is no path
    local.toml:8: local_file in 2.9.0: there is no source
    local.toml:9: local_file in 2.9.0: there is no x
    ");
}
