use std::time::SystemTime;

use firma_config::address::{ProviderConfig, ProviderSource, ResourceInstance};
use firma_journal::{Findings, Intent, Journal, JournalError, MemoryStorage, Storage, Write};
use firma_state::{Attributes, InstanceState, JsonText, State, StoredObject};

pub(crate) fn address(name: &str) -> ResourceInstance {
    format!("cloud_box.{name}").parse().unwrap()
}

pub(crate) fn provider() -> ProviderConfig {
    ProviderConfig::root_default(ProviderSource::implied("cloud"))
}

pub(crate) fn intent(name: &str, write: Write) -> Intent {
    Intent {
        address: address(name),
        provider: provider(),
        write,
        sent_at: SystemTime::UNIX_EPOCH.into(),
        dependencies: Vec::new(),
        values: None,
        findings: Findings::default(),
    }
}

pub(crate) fn holding(id: &str) -> InstanceState {
    holding_json(&format!("{{\n  \"id\": \"{id}\"\n}}"))
}

pub(crate) fn holding_json(attributes: &str) -> InstanceState {
    let json = JsonText::parse(attributes).unwrap();
    InstanceState {
        current: Some(StoredObject::new(0, Attributes::Json(json)).into()),
        ..InstanceState::default()
    }
}

pub(crate) fn state(serial: u64, objects: &[(&str, &str)]) -> State {
    let mut state = State {
        lineage: "ours".into(),
        serial,
        ..State::default()
    };
    for (name, id) in objects {
        state.set_instance(&address(name), &provider(), holding(id));
    }
    state
}

/// Each object of the state as `NAME=ID`, or `NAME~ID` if it is deposed.
pub(crate) fn listing(state: &State) -> Vec<String> {
    let mut lines = Vec::new();
    for (address, _, instance) in state.instances() {
        for (deposed, object) in instance.objects() {
            let Attributes::Json(json) = &object.attributes else {
                panic!("a flatmap")
            };
            let value: serde_json::Value = serde_json::from_str(json.as_str()).unwrap();
            let sign = if deposed.is_some() { '~' } else { '=' };
            lines.push(format!(
                "{}{sign}{}",
                address.resource.name,
                value["id"].as_str().unwrap()
            ));
        }
    }
    lines
}

pub(crate) async fn load(storage: Box<dyn Storage>, state: State) -> Result<Journal, JournalError> {
    Journal::load(storage, state, &|_| vec!["arn".into()]).await
}

pub(crate) async fn open(storage: &MemoryStorage, state: State) -> Journal {
    load(Box::new(storage.clone()), state).await.unwrap()
}

/// A whole create: its intent, then its outcome.
pub(crate) async fn create(journal: &Journal, name: &str, id: &str) {
    let intent = journal.intend(intent(name, Write::Create)).await.unwrap();
    journal.answer(intent);
    journal
        .record(&address(name), &provider(), &holding(id))
        .await
        .unwrap();
}

pub(crate) async fn finish(journal: &Journal, saved: State) {
    journal
        .finish(async || Ok::<_, JournalError>(saved))
        .await
        .unwrap();
}

pub(crate) fn unsettled(journal: &Journal) -> Vec<String> {
    let intents = journal.unsettled().into_iter();
    intents
        .map(|(_, intent)| intent.address.resource.name.to_string())
        .collect()
}
