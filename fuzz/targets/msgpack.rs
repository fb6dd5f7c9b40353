//! Decodes any bytes as a dynamic value, which carries its own type and so reaches every other.
//! What is accepted must survive being encoded and decoded again.

#![no_main]

use std::hint::black_box;

use firma_value::{Type, msgpack};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let value = match msgpack::decode(bytes, &Type::Dynamic) {
        Ok(value) => value,
        Err(error) => return drop(black_box(error.to_string())),
    };
    let encoded = msgpack::encode(&value, &Type::Dynamic).expect("a decoded value can be encoded");
    let again = msgpack::decode(&encoded, &Type::Dynamic).expect("an encoded value can be decoded");
    assert_eq!(again.ty(), value.ty());
    assert_eq!(again.is_wholly_known(), value.is_wholly_known());
});
