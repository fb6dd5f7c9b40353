//! Reads any bytes as a state. What is accepted must survive being written and read again.

#![no_main]

use std::hint::black_box;

use firma_state::State;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let state = match State::parse(bytes) {
        Ok(Some(state)) => state,
        Ok(None) => return,
        Err(error) => return drop(black_box(error.to_string())),
    };
    for instance in state
        .resources
        .values()
        .flat_map(|it| it.instances.values())
    {
        instance
            .objects()
            .for_each(|(_, object)| drop(black_box(object.id())));
    }
    let text = state.to_text();
    let again = State::parse(text.as_bytes()).expect("a written state can be read");
    assert_eq!(again.expect("it is not empty").to_text(), text);
});
