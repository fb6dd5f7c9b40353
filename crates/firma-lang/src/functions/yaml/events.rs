//! A safe face on libyaml's parser.
//!
//! Terraform's parser descends from libyaml, and takes documents that are common but not valid
//! YAML 1.2, such as a bracketed list whose lines are not indented. The parsers written in safe
//! Rust either refuse those (`saphyr-parser`) or panic on other input (`libyaml-safer`).

use std::ffi::CStr;
use std::marker::PhantomData;
use std::mem::MaybeUninit;

use libyaml_rs as sys;

/// The anchor and the tag that may stand before a node.
pub(super) struct Properties {
    pub(super) anchor: Option<String>,
    pub(super) tag: Option<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Style {
    Plain,
    Quoted,
    Block,
}

pub(super) enum Event {
    DocumentStart,
    Scalar(Properties, String, Style),
    Alias(String),
    SequenceStart(Properties),
    SequenceEnd,
    MappingStart(Properties),
    MappingEnd,
    StreamEnd,
    /// The start of the stream, or the end of a document.
    Other,
}

pub(super) struct Parser<'a> {
    /// On the heap because it points to itself, and so must not move.
    raw: *mut sys::yaml_parser_t,
    text: PhantomData<&'a str>,
}

impl<'a> Parser<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        let raw = Box::into_raw(Box::<sys::yaml_parser_t>::new_uninit()).cast();
        // SAFETY: `raw` is allocated for a parser, and the lifetime keeps `text` alive as long.
        unsafe {
            // It could fail only for lack of memory, and Rust's allocator aborts first.
            assert!(sys::yaml_parser_initialize(raw).ok);
            sys::yaml_parser_set_input_string(raw, text.as_ptr(), text.len() as u64);
        }
        Self {
            raw,
            text: PhantomData,
        }
    }

    /// The next event and its line, from one.
    pub(super) fn next_event(&mut self) -> Result<(Event, u64), String> {
        let mut event = MaybeUninit::<sys::yaml_event_t>::uninit();
        // SAFETY: the parser is initialised. After a failure its problem is null or a C string.
        // After a success the event is initialised, and is copied before it is freed, once.
        unsafe {
            if !sys::yaml_parser_parse(self.raw, event.as_mut_ptr()).ok {
                let parser = &*self.raw;
                let problem = owned(parser.problem.cast()).unwrap_or_default();
                return Err(match parser.error {
                    sys::YAML_READER_ERROR => format!("byte {}: {problem}", parser.problem_offset),
                    _ => format!("line {}: {problem}", parser.problem_mark.line + 1),
                });
            }
            let event = event.assume_init_mut();
            let copied = (copy(event), event.start_mark.line + 1);
            sys::yaml_event_delete(event);
            Ok(copied)
        }
    }
}

impl Drop for Parser<'_> {
    fn drop(&mut self) {
        // SAFETY: `new` allocated `raw` as a box and initialised it, and nothing else frees it.
        unsafe {
            sys::yaml_parser_delete(self.raw);
            drop(Box::from_raw(self.raw));
        }
    }
}

/// # Safety
/// The event must come from the parser and not have been freed.
unsafe fn copy(event: &sys::yaml_event_t) -> Event {
    // SAFETY: the type says which member of the union is set. Its anchors and tags are null or C
    // strings, and a scalar's value is an allocation of at least its length.
    unsafe {
        let properties = |anchor, tag| Properties {
            anchor: owned(anchor),
            tag: owned(tag),
        };
        match event.type_ {
            sys::YAML_DOCUMENT_START_EVENT => Event::DocumentStart,
            sys::YAML_SCALAR_EVENT => {
                let scalar = event.data.scalar;
                let bytes = std::slice::from_raw_parts(scalar.value, scalar.length as usize);
                let style = match scalar.style {
                    sys::YAML_PLAIN_SCALAR_STYLE => Style::Plain,
                    sys::YAML_LITERAL_SCALAR_STYLE | sys::YAML_FOLDED_SCALAR_STYLE => Style::Block,
                    _ => Style::Quoted,
                };
                let text = String::from_utf8_lossy(bytes).into_owned();
                Event::Scalar(properties(scalar.anchor, scalar.tag), text, style)
            }
            sys::YAML_ALIAS_EVENT => {
                Event::Alias(owned(event.data.alias.anchor).unwrap_or_default())
            }
            sys::YAML_SEQUENCE_START_EVENT => {
                let start = event.data.sequence_start;
                Event::SequenceStart(properties(start.anchor, start.tag))
            }
            sys::YAML_MAPPING_START_EVENT => {
                let start = event.data.mapping_start;
                Event::MappingStart(properties(start.anchor, start.tag))
            }
            sys::YAML_SEQUENCE_END_EVENT => Event::SequenceEnd,
            sys::YAML_MAPPING_END_EVENT => Event::MappingEnd,
            sys::YAML_STREAM_END_EVENT | sys::YAML_NO_EVENT => Event::StreamEnd,
            _ => Event::Other,
        }
    }
}

/// # Safety
/// `text` must be null or a C string.
unsafe fn owned(text: *const u8) -> Option<String> {
    // SAFETY: the caller's promise.
    let text = (!text.is_null()).then(|| unsafe { CStr::from_ptr(text.cast()) })?;
    Some(text.to_string_lossy().into_owned())
}
