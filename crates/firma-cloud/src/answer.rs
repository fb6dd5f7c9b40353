//! Reading what a cloud answers.

use std::io;

use firma_environment::Saved;
use firma_http::{Client, Request, Response, redact};
use serde_json::Value;

/// The texts of the elements with this name in an XML answer.
pub fn xml_texts(response: &Response, name: &str) -> io::Result<Vec<String>> {
    let text = response.text();
    let document = roxmltree::Document::parse(text.without_bom());
    let document = document.map_err(|_| malformed(response, "XML"))?;
    let elements = document.descendants().filter(|it| it.has_tag_name(name));
    Ok(elements
        .filter_map(|it| it.text().map(String::from))
        .collect())
}

/// The JSON of an answer. One that is not a success is an error.
pub fn json(response: &Response) -> io::Result<Value> {
    if !response.is_success() {
        return Err(refusal(response));
    }
    serde_json::from_slice(&response.body).map_err(|_| malformed(response, "JSON"))
}

fn malformed(response: &Response, format: &str) -> io::Error {
    io::Error::other(format!(
        "{} did not answer in {format}",
        redact(&response.url)
    ))
}

/// Sends `request`, whose answer must be a success in JSON.
pub fn call(client: &Client, request: &Request) -> io::Result<Value> {
    json(&client.send(request).map_err(io::Error::other)?)
}

/// The string at `name`, which `source` must give.
pub fn field(object: &Value, name: &str, source: &str) -> io::Result<String> {
    let text = object[name].as_str().filter(|text| !text.is_empty());
    let missing = || io::Error::other(format!("{source} has no {name:?}"));
    text.map(String::from).ok_or_else(missing)
}

/// The name that a service gives to an error, such as `NoSuchKey`.
pub fn error_code(response: &Response) -> Option<String> {
    let code = response.header("x-ms-error-code").map(String::from);
    let code = code.or_else(|| detail(response, "Code", &["/__type", "/error", "/error/code"]))?;
    code.rsplit('#').next().map(String::from)
}

/// The error for an answer that is not the one hoped for. The rest of its body is left out, since
/// it may repeat the request's credentials.
pub fn refusal(response: &Response) -> io::Error {
    let fields = [
        "/message",
        "/Message",
        "/error_description",
        "/error/message",
    ];
    let message = detail(response, "Message", &fields);
    let message = message.and_then(|text| text.lines().next().map(String::from));
    let mut text = format!(
        "{} answered {}",
        redact(&response.url),
        response.status_line()
    );
    for part in [error_code(response), message].into_iter().flatten() {
        text = format!("{text}: {}", part.replace(char::is_control, " "));
    }
    io::Error::other(text.trim_end_matches('.').to_owned())
}

fn detail(response: &Response, element: &str, pointers: &[&str]) -> Option<String> {
    let Ok(body) = serde_json::from_slice::<Value>(&response.body) else {
        return xml_texts(response, element).ok()?.into_iter().next();
    };
    let mut found = pointers.iter().filter_map(|it| body.pointer(it)?.as_str());
    found.next().map(String::from)
}
