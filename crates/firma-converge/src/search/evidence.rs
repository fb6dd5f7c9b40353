//! What a search has found, in words for a person who must settle the write.

use firma_provider::IdSource;
use firma_value::Secrets;

use super::leads::{Lead, Trust, Way};
use super::probe::Miss;
use super::{Search, Setback};
use crate::answer::wording;
use crate::call::wait::Wait;
use crate::complaints::rounded;
use crate::intended::secrets::{self, hide};

impl Search<'_> {
    /// Sentences on what the leads last gave. They hold no sensitive value.
    pub(crate) fn evidence(&self, wait: Option<&Wait>) -> Vec<String> {
        let secrets = secrets::of(self.call, &self.intended);
        let mut lines = vec![match wait.map(|it| (it.attempts(), it.waited())) {
            Some((0, _)) => "The wait was cut short before the first read.".to_owned(),
            None | Some((1, _)) => "firma looked once.".to_owned(),
            Some((times, waited)) => format!("firma looked {times} times in {}.", rounded(waited)),
        }];
        if self.is_for_create() && self.findings.before.is_none() && !self.findings.acknowledged {
            lines.push("No look before the create tells what was already there.".into());
        }
        for (lead, last) in &self.leads {
            let Some(last) = last else { continue };
            let line = format!(
                "By {}: {}.",
                name(lead, &secrets),
                describe(lead, last, &secrets)
            );
            if !lines.contains(&line) {
                lines.push(line);
            }
        }
        lines
    }
}

fn name(lead: &Lead, secrets: &Secrets) -> String {
    match (&lead.way, lead.source) {
        (Way::Id(_), IdSource::Read) | (Way::AsPlanned, IdSource::Read) => "its arguments".into(),
        (Way::Id(_), IdSource::Argument) => "an argument as its id".into(),
        (Way::Id(_), IdSource::Log) if lead.trust == Trust::Guess => {
            "a word from the provider's log as its id".into()
        }
        (Way::Id(id), IdSource::Answer) => {
            format!("the id in the cloud's answer, {}", hide(id, secrets))
        }
        (Way::Id(id), _) => format!("the id {}", hide(id, secrets)),
        (Way::AsPlanned, _) => "its id".into(),
        (Way::Import(id), _) => format!("importing {}", hide(id, secrets)),
        (Way::Identity(_), _) => "its identity".into(),
        (Way::DataSource { type_name, .. }, _) => format!("the data source {type_name}"),
        (Way::Listing(list), _) => match &list.data_source {
            Some(type_name) => format!("the listing {type_name}"),
            None => "the provider's listing".into(),
        },
    }
}

fn describe(lead: &Lead, setback: &Setback, secrets: &Secrets) -> String {
    match setback {
        Setback::Missed(Miss::Failed(complaints)) if lead.trust != Trust::Guess => {
            let error = complaints
                .errors()
                .map(wording::text)
                .next()
                .unwrap_or_default();
            let first_line = hide(&error, secrets).lines().next().unwrap_or_default();
            format!("the provider failed: {}", first_line.trim_end_matches('.'))
        }
        Setback::Missed(Miss::TooSlow) => "the provider did not answer in time".into(),
        Setback::Missed(_) if lead.trust == Trust::Guess => {
            "not found, which proves nothing, as that was a guess".into()
        }
        Setback::Missed(_) => "not found".into(),
        Setback::NothingNew if matches!(&lead.way, Way::Listing(it) if it.is_complete) => {
            "nothing is new since the create".into()
        }
        Setback::NothingNew => "nothing is new, but that listing may leave objects out".into(),
        Setback::Several => "more than one new object could be the one".into(),
        Setback::Unreadable => "a new object is listed, but no read finds it".into(),
        Setback::HeldBy(holder) => format!("found an object that belongs to {holder}"),
        Setback::Retired => "found an object that has been deleted".into(),
        Setback::SiblingUnderWay => "found an object that another create may still claim".into(),
        Setback::Older => "found an object that was there before the create".into(),
        Setback::MadeAtAnotherTime => "found an object that was made at another time".into(),
        Setback::MayBeOlder => "found an object, but nothing shows that it is new".into(),
        Setback::MayBeLater => {
            "found a new object, but one with no name or tags may be anyone's by now".into()
        }
        Setback::NotReady => "found the object, but the cloud does not show it as ready".into(),
        Setback::NoId => "it exists, but the read does not tell its id".into(),
        Setback::Differs(names) if names.is_empty() => {
            "found an object that differs from the plan".into()
        }
        Setback::Differs(names) => {
            format!(
                "found an object that differs from the plan in {}",
                names.join(", ")
            )
        }
        Setback::Discloses => {
            "found an object, but the read would put its write-only value into the state".into()
        }
        Setback::Echo => "the read returns whatever it is given, which proves nothing".into(),
    }
}
