//! Whether an object whose write was cut short is what the provider would have left.
//!
//! An empty plan does not show that. It sees no failed state, no step that only undoes a default,
//! and no value that only the create returns.

use firma_journal::Progress;
use firma_provider::{IdSource, Object};
use firma_value::{Path, Type, Value, convert, json};

use super::later_steps::unseen_step;
use super::{Found, Search, Setback};
use crate::answer::record::{NoTranscript, ObjectNames, Transcript};
use crate::intended::write_only;
use crate::recipe::{CreateRecipe, Pattern};
use crate::values::id::id_of;
use crate::values::likeness::is_zero;

/// Put where a read may or may not write, to see whether it does.
const MARKER: &str = "firma-marker";

enum Readiness {
    Failed,
    /// Not shown to be at rest.
    Pending,
    Settled,
}

impl Search<'_> {
    /// Why no update can make the object whole, as a sentence. `Err` while it is too early to say.
    pub(super) async fn flaw(&self, found: &mut Found) -> Result<Option<String>, Setback> {
        let (progress, object) = (self.progress_of(found).await, &found.object);
        if progress == Progress::Contested {
            let flaw = "It may come from another create than the one whose values were stored.";
            return Ok(Some(flaw.into()));
        }
        if progress.may_be_early() {
            match self.readiness(&object.value) {
                Readiness::Failed => {
                    return Ok(Some("The cloud shows it in a failed state.".into()));
                }
                Readiness::Pending if found.source != IdSource::User => {
                    return Err(Setback::NotReady);
                }
                Readiness::Pending | Readiness::Settled => {}
            }
        }
        if let Some(change) = self.change_of_state(&object.value) {
            return Ok(Some(change));
        }
        let planned = &self.intended.object.value;
        if let Some(step) = unseen_step(self.call, self.write, progress, planned) {
            return Ok(Some(step));
        }
        if !self.is_for_create() || progress == Progress::Stored {
            return Ok(None);
        }
        let lost = self.lost_values(object).await?;
        if let Some(whole) = self.with_answered(&object.value, &lost) {
            found.object.value = whole;
            return Ok(None);
        }
        let names = Vec::from_iter(lost.iter().map(ToString::to_string)).join(", ");
        Ok(Some(format!(
            "No read returns what its create may have: {names}."
        )))
    }

    /// `object` with the `lost` values, if the cloud's answer to its create had them all.
    fn with_answered(&self, object: &Value, lost: &[Path]) -> Option<Value> {
        let is_answered = self.findings.answered_id.as_deref() == id_of(object);
        lost.iter().try_fold(object.clone(), |object, path| {
            let mut values = self.findings.answered_values.iter().filter(|_| is_answered);
            let (_, text) = values.find(|(name, _)| *path == Path::attribute(name.as_str()))?;
            object.replace_at(path, Value::string(text.as_str()))
        })
    }

    /// An update may stop an object, change it and start it again, and end between these steps.
    fn change_of_state(&self, object: &Value) -> Option<String> {
        let applies = !self.is_for_create() && self.findings.progress.may_be_early();
        self.state_names().filter(|_| applies).find_map(|name| {
            let [old, new] = [&self.intended.object.value, object].map(|it| it.get(name));
            let (old, new) = (old?.as_str()?, new?.as_str()?);
            (!old.is_empty() && old != new).then(|| {
                format!("Its {name} is not what it was, so a step of the update may be missing.")
            })
        })
    }

    /// The attributes in which the cloud tells the object's state.
    fn state_names(&self) -> impl Iterator<Item = &String> {
        self.recipes().flat_map(|it| &it.states).filter(|name| {
            let attribute = self.call.block().attributes().get(name.as_str());
            attribute.is_some_and(|it| !it.optional && !it.required)
        })
    }

    /// The configuration that empties what the cloud has put into the object by default, if a
    /// whole create would have done so, with the name of one such collection.
    pub(super) fn emptying(&self, object: &Value) -> Option<(Value, &str)> {
        let applies = self.is_for_create() && self.findings.progress != Progress::Stored;
        let names = self
            .recipes()
            .flat_map(|it| &it.empties)
            .filter(|_| applies);
        let (mut config, mut first) = (self.intended.config.clone(), None);
        for name in names {
            let is_left = config.get(name).is_some_and(is_zero);
            if let Some(filled) = object.get(name).filter(|it| is_left && !is_zero(it)) {
                let empty = convert(&Value::tuple([]), filled.ty()).ok()?;
                config = config.with_attribute(name, empty)?;
                first.get_or_insert(name.as_str());
            }
        }
        Some((config, first?))
    }

    fn recipes(&self) -> impl Iterator<Item = &CreateRecipe> {
        self.call.recipes.creates.iter().copied()
    }

    fn readiness(&self, object: &Value) -> Readiness {
        let (mut shown, is_all_shown) = match Transcript::of(self.call, &self.watch) {
            Ok(log) => (
                log.answers(&ObjectNames::of(&[object], self.call.habits)),
                true,
            ),
            Err(NoTranscript::NoRecipe) => (Vec::new(), true),
            Err(NoTranscript::Incomplete) => (Vec::new(), false),
        };
        shown.extend(self.computed_as_json(object));
        let is_shown = |pattern: &Pattern| shown.iter().any(|text| pattern.is_match(text));
        let mut words = (self.state_names()).filter_map(|name| object.get(name)?.as_str());
        let is_settled = |word: &str| {
            let mut patterns = self.recipes().flat_map(|it| &it.settled);
            word.is_empty() || patterns.any(|it| it.is_match(word))
        };
        if self.recipes().flat_map(|it| &it.failed).any(is_shown) {
            Readiness::Failed
        } else if is_all_shown
            && words.all(is_settled)
            && self.recipes().flat_map(|it| &it.ready).all(is_shown)
            && !self.recipes().flat_map(|it| &it.pending).any(is_shown)
        {
            Readiness::Settled
        } else {
            Readiness::Pending
        }
    }

    fn computed_as_json(&self, object: &Value) -> Option<String> {
        let attributes = self.call.block().attributes().iter();
        let computed = attributes.filter(|(_, it)| it.computed && !it.optional);
        let computed =
            computed.filter_map(|(name, _)| Some((name.clone(), object.get(name)?.clone())));
        json::encode_plain(&Value::object(computed)).ok()
    }

    /// The computed strings that are empty, and that a read leaves alone. If the provider answered
    /// with an object, it has kept what it was told by then, and only secrets are in question.
    async fn lost_values(&self, object: &Object) -> Result<Vec<Path>, Setback> {
        let block = self.call.block();
        let had_answer = self.findings.id.is_some() && !self.findings.id_is_found;
        let has_write_only = !write_only::set_in(block, &self.intended.config).is_empty();
        let may_lack = |path: &Path| {
            (self.recipes().flat_map(|it| &it.may_lack)).any(|it| *path == Path::attribute(&**it))
        };
        let mut open = Vec::new();
        object.value.walk(&mut |path, part| {
            let is_open = block
                .attribute_at(path)
                .is_some_and(|it| match it.sensitive {
                    // A write-only argument leaves its plain twin null.
                    true => it.computed && !(it.optional && has_write_only),
                    false => it.computed && !it.optional && !had_answer,
                });
            // Some reads write an empty text back where they keep a value that they were not given.
            let is_lacking = part.is_null() || (!had_answer && part.as_str() == Some(""));
            if is_open && is_lacking && *part.ty() == Type::String && !may_lack(path) {
                open.push(path.clone());
            }
            true
        });
        if open.is_empty() {
            return Ok(open);
        }
        let (mut marked, marker) = (object.clone(), Value::string(MARKER));
        for path in &open {
            marked.value = (marked.value.replace_at(path, marker.clone())).unwrap_or(marked.value);
        }
        let read = self.probe().read(true, &marked).await?;
        open.retain(|path| read.value.at(path).is_none_or(|it| it == marker));
        Ok(open)
    }
}
