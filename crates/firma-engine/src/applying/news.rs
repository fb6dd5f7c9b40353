//! How the instances of this apply came out, found by the references that lead to them.

use std::sync::Arc;

use firma_config::address::{ConfigResource, InstanceKey, ModuleStep, ResourceInstance};
use rustc_hash::{FxHashMap, FxHashSet};

/// How an instance came out, by the names of its attributes.
pub(super) struct News {
    pub(super) address: ResourceInstance,
    /// Those that it has not kept as planned.
    pub(super) surprises: Vec<Arc<str>>,
    pub(super) differs_only_in_nulls: bool,
    /// Those that were unknown in the plan.
    pub(super) revealed: Vec<Arc<str>>,
}

/// An attribute that the plan could not show, the likeliest to matter first.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Item {
    Surprise(ResourceInstance, Arc<str>),
    Revealed(ResourceInstance, Arc<str>),
}

/// The instances of a resource inside the instances of its first few modules, with one key or any.
type Group = (ConfigResource, Vec<ModuleStep>, Option<InstanceKey>);

/// Each of many instances may ask about each of many others, so no question reads news twice.
#[derive(Default)]
pub(super) struct Archive {
    all: Vec<News>,
    beyond_nulls: FxHashSet<ConfigResource>,
    /// Positions in `all`, up to `grouped`. Most applies ask nothing, and so group nothing.
    groups: FxHashMap<Group, Vec<usize>>,
    grouped: usize,
    /// For a group and an attribute, how many of its members have been read, and what they gave.
    answers: FxHashMap<(Group, Option<String>), (usize, Option<Item>)>,
}

impl Archive {
    pub(super) fn add(&mut self, news: News) {
        if !news.differs_only_in_nulls {
            self.beyond_nulls.insert(news.address.config());
        }
        self.all.push(news);
    }

    /// Whether no instance of the resource differs from its plan in more than null against zero.
    pub(super) fn differs_only_in_nulls(&self, resource: &ConfigResource) -> bool {
        !self.beyond_nulls.contains(resource)
    }

    /// The likeliest item that a reference in `user` can mean. With no key or no attribute, it may
    /// mean any.
    pub(super) fn likeliest(
        &mut self,
        user: &ResourceInstance,
        resource: &ConfigResource,
        key: Option<&InstanceKey>,
        attribute: Option<&str>,
    ) -> Option<Item> {
        self.group_the_latest();
        // Inside a module that both are in, a reference stays in the user's instance of it.
        let modules = user.module.steps().iter().zip(resource.module.names());
        let shared = modules.take_while(|(ours, theirs)| ours.name == **theirs);
        let shared = shared.map(|(ours, _)| ours.clone()).collect();
        let group = (resource.clone(), shared, key.cloned());
        let members = self.groups.get(&group)?;
        let question = (group, attribute.map(String::from));
        let (read, best) = self.answers.entry(question).or_default();
        let unread = members[*read..].iter();
        let items = unread.filter_map(|at| self.all[*at].about(attribute));
        (*read, *best) = (members.len(), items.chain(best.take()).min());
        best.clone()
    }

    fn group_the_latest(&mut self) {
        for (at, News { address, .. }) in self.all.iter().enumerate().skip(self.grouped) {
            let steps = address.module.steps();
            for depth in 0..=steps.len() {
                for key in [None].into_iter().chain(address.key.clone().map(Some)) {
                    let group = (address.config(), steps[..depth].to_vec(), key);
                    self.groups.entry(group).or_default().push(at);
                }
            }
        }
        self.grouped = self.all.len();
    }
}

impl News {
    fn about(&self, attribute: Option<&str>) -> Option<Item> {
        let named = |names: &[Arc<str>]| {
            let mut names = names.iter().cloned();
            names.find(|name| attribute.is_none_or(|it| it == &**name))
        };
        let surprise = named(&self.surprises).map(|it| Item::Surprise(self.address.clone(), it));
        surprise.or_else(|| Some(Item::Revealed(self.address.clone(), named(&self.revealed)?)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn address(text: &str) -> ResourceInstance {
        text.parse().unwrap()
    }

    fn news(text: &str, surprises: &[&str]) -> News {
        News {
            address: address(text),
            surprises: surprises.iter().map(|it| (*it).into()).collect(),
            differs_only_in_nulls: true,
            revealed: vec!["id".into()],
        }
    }

    #[test]
    fn a_reference_means_its_own_module_instance_and_hears_later_news() {
        let mut archive = Archive::default();
        let (first, second) = ("module.m[0].a.b[0]", "module.m[1].a.b[0]");
        let ask = |archive: &mut Archive, user, key: Option<&str>, attribute| {
            let key = key.and_then(|it| address(it).key);
            archive.likeliest(
                &address(user),
                &address(first).config(),
                key.as_ref(),
                attribute,
            )
        };
        let surprise = |at| Some(Item::Surprise(address(at), "size".into()));
        let revealed = |at| Some(Item::Revealed(address(at), "id".into()));
        archive.add(news(first, &[]));
        assert_eq!(ask(&mut archive, "c.d", None, None), revealed(first));
        assert_eq!(ask(&mut archive, "module.m[1].c.d", None, None), None);

        archive.add(news(second, &["size"]));
        for (user, key, attribute, wanted) in [
            ("c.d", None, None, surprise(second)),
            ("module.n[0].c.d", Some(first), None, surprise(second)),
            ("module.m[0].c.d", None, None, revealed(first)),
            ("module.m[1].c.d", None, Some("id"), revealed(second)),
            ("module.m[1].c.d", None, Some("name"), None),
            ("c.d", Some("a.b[1]"), None, None),
        ] {
            assert_eq!(ask(&mut archive, user, key, attribute), wanted, "{user}");
        }
    }
}
