//! Types, values, conversion, codecs and schemas. Never does I/O.
