//! The client against a server on loopback that gives scripted answers.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use firma_environment::Environment;
use firma_http::{Client, ErrorKind, Options, Request, Url};

/// Answers one connection with each of `answers`, and gives back the heads of the requests.
fn serve(answers: &[&str]) -> (Url, JoinHandle<Vec<String>>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/", listener.local_addr().unwrap());
    let answers: Vec<String> = answers.iter().map(|answer| answer.to_string()).collect();
    let answer = move |answer: String| {
        let (mut stream, _) = listener.accept().unwrap();
        let lines = BufReader::new(&stream).lines().map(Result::unwrap);
        let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
        let (status, rest) = answer.split_once('\n').unwrap_or((&answer, "\n"));
        let text = format!("HTTP/1.1 {status} X\nConnection: close\n{rest}");
        let text = text.replace('\n', "\r\n");
        stream.write_all(text.as_bytes()).unwrap();
        head.join("\n")
    };
    let server = thread::spawn(move || answers.into_iter().map(answer).collect());
    (url.parse().unwrap(), server)
}

fn client() -> Client {
    let mut options = Options::default();
    options.retry.min_wait = Duration::ZERO;
    Client::new(options, &Environment::default()).unwrap()
}

#[test]
fn a_read_is_tried_again_after_a_failure_or_half_an_answer() {
    let (url, _) = serve(&["503", "200\nContent-Length: 9\n\nhalf", "200\n\nok"]);
    assert_eq!(client().send(&Request::get(url)).unwrap().text(), "ok");
}

#[test]
fn a_write_is_tried_again_only_if_it_cannot_have_happened() {
    let (url, _) = serve(&["429", "503", "200"]);
    let response = client().send(&Request::new("LOCK", url)).unwrap();
    assert_eq!(response.status_line(), "503 Service Unavailable");
}

#[test]
fn a_redirect_does_not_turn_a_write_into_a_read() {
    let (url, _) = serve(&["302\nLocation: /other\n\n", "200"]);
    let response = client().send(&Request::new("POST", url)).unwrap();
    assert_eq!(response.status, 302);
}

#[test]
fn credentials_follow_a_redirect_only_within_their_origin() {
    let (elsewhere, other) = serve(&["200"]);
    let away = format!("307\nLocation: {elsewhere}\n\n");
    let (mut url, own) = serve(&["302\nLocation: /next\n\n", &away]);
    url.set_username("me").unwrap();
    let request = Request::get(url).header("X-Token", "secret");
    assert_eq!(client().send(&request).unwrap().url, elsewhere);
    let second = &own.join().unwrap()[1];
    assert!(second.contains("secret") && second.contains("Basic bWU6"));
    let third = &other.join().unwrap()[0];
    assert!(!third.contains("secret") && !third.contains("Basic"));
}

#[test]
fn an_error_names_the_url_without_its_secrets() {
    let (base, _) = serve(&["200\n\ntoo long"]);
    let mut url = base.join("file?token=secret").unwrap();
    url.set_username("secret").unwrap();
    let error = client().send(&Request::get(url).limit(3)).err().unwrap();
    assert_eq!(error.kind, ErrorKind::Permanent);
    let expected = format!("{base}file: the answer is longer than 3 bytes");
    assert_eq!(error.to_string(), expected);
}

#[test]
fn a_socks_proxy_is_used_and_finds_the_host_itself() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let options = Options {
        http_proxy: Some(format!("socks5://{}", listener.local_addr().unwrap())),
        no_proxy: Some(String::new()),
        ..Options::default()
    };
    let exchanges: [(&[u8], &[u8]); 2] = [
        (b"\x05\x01\0", b"\x05\0"),
        (
            b"\x05\x01\0\x03\x06a.test\0\x50",
            b"\x05\0\0\x01\0\0\0\0\0\0",
        ),
    ];
    let proxy = thread::spawn(move || {
        let (mut stream, _) = listener.accept().unwrap();
        for (expected, answer) in exchanges {
            let mut heard = vec![0; expected.len()];
            stream.read_exact(&mut heard).unwrap();
            assert_eq!(heard, expected);
            stream.write_all(answer).unwrap();
        }
        let mut lines = BufReader::new(&stream).lines().map(Result::unwrap);
        lines.find(String::is_empty).unwrap();
        stream.write_all(b"HTTP/1.1 204 X\r\n\r\n").unwrap();
    });
    let request = Request::get("http://a.test/".parse().unwrap());
    let response = Client::new(options, &Environment::default())
        .unwrap()
        .send(&request)
        .unwrap();
    assert_eq!(response.status, 204);
    proxy.join().unwrap();
}
