//! Connection strings, in both of PostgreSQL's forms. No error quotes one.

use std::collections::BTreeMap;
use std::io;

use percent_encoding::percent_decode_str;

use crate::arguments::wrong;

pub(super) type Parameters = BTreeMap<String, String>;

pub(super) fn parse(text: &str) -> io::Result<Parameters> {
    let text = text.trim();
    let parameters = match text.split_once("://") {
        Some(("postgres" | "postgresql", rest)) => Some(of_url(rest)?),
        _ => of_pairs(text),
    };
    let mut parameters = parameters
        .ok_or_else(|| wrong("conn_str is neither a postgres:// URL nor a list of name=value"))?;
    parameters.retain(|_, value| !value.is_empty());
    Ok(parameters)
}

fn of_url(text: &str) -> io::Result<Parameters> {
    let (text, query) = text.split_once('?').unwrap_or((text, ""));
    let (authority, database) = text.split_once('/').unwrap_or((text, ""));
    // The parts of such a password would be taken for the host, the port and the database.
    let mut names = query.split('&').filter_map(|it| it.split('=').next());
    if database.contains('@') || names.any(|it| it.contains('@')) {
        return Err(wrong(
            "conn_str has an @ after its host. Write / and ? in a password as %2F and %3F, \
             and @ in a database's name as %40",
        ));
    }
    let (login, server) = authority.rsplit_once('@').unwrap_or(("", authority));
    let (user, password) = login.split_once(':').unwrap_or((login, ""));
    let port = server.rsplit_once(':').filter(|_| !server.ends_with(']'));
    let (host, port) = port.unwrap_or((server, ""));
    let parts = [
        ("user", user),
        ("password", password),
        ("host", host.trim_matches(['[', ']'])),
        ("port", port),
        ("dbname", database),
    ];
    let decode = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
    let query = firma_http::url::form_urlencoded::parse(query.as_bytes()).into_owned();
    let parts = parts
        .into_iter()
        .map(|(name, it)| (name.into(), decode(it)));
    Ok(parts.chain(query).collect())
}

fn of_pairs(mut text: &str) -> Option<Parameters> {
    let mut parameters = Parameters::new();
    while !text.is_empty() {
        let (name, rest) = text.split_once('=')?;
        let is_plain = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '.');
        name.trim().chars().all(is_plain).then_some(())?;
        let quoted = rest.trim_start().strip_prefix('\'');
        let mut rest = quoted.unwrap_or(rest.trim_start()).chars();
        let mut value = String::new();
        loop {
            match (rest.next(), quoted.is_some()) {
                (None, true) => return None,
                (None, false) | (Some('\''), true) => break,
                (Some(c), false) if c.is_whitespace() => break,
                (Some('\\'), _) => value.push(rest.next()?),
                (Some(c), _) => value.push(c),
            }
        }
        parameters.insert(name.trim().into(), value);
        text = rest.as_str().trim_start();
    }
    Some(parameters)
}

/// The password that a `.pgpass` has for a host, a port, a database and a user.
pub(super) fn password(file: &str, wanted: [&str; 4]) -> Option<String> {
    let lines = file.lines().filter(|line| !line.starts_with('#'));
    lines.map(fields).find_map(|mut fields| {
        let fits = (fields.iter().zip(wanted)).all(|(field, it)| field == "*" || field == it);
        fields.pop().filter(|_| fits && fields.len() == 4)
    })
}

fn fields(line: &str) -> Vec<String> {
    let (mut fields, mut field, mut rest) = (Vec::new(), String::new(), line.chars());
    while let Some(c) = rest.next() {
        match c {
            '\\' => field.extend(rest.next()),
            ':' => fields.push(std::mem::take(&mut field)),
            _ => field.push(c),
        }
    }
    fields.push(field);
    fields
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_forms_say_the_same() {
        let url = parse("postgres://m%C3%A9:a%27@b%20c@[::1]:7/db?sslmode=disable\n").unwrap();
        let pairs = r"user = mé password='a\'@b c' host=::1  port=7 dbname=db sslmode=disable";
        assert_eq!(url, parse(pairs).unwrap());
        assert_eq!(url["password"], "a'@b c");
        assert_eq!(
            parse("postgresql://me@/db?host=/run").unwrap()["host"],
            "/run"
        );
        for broken in ["password='secret", "secret", "mysql://secret@a/b?c=d"] {
            assert!(!parse(broken).unwrap_err().to_string().contains("secret"));
        }
    }

    #[test]
    fn a_password_that_would_be_read_as_the_server_is_refused() {
        for password in ["1234/secret", "1234?secret", "a@secret/b"] {
            let error = parse(&format!("postgres://me:{password}@db/app")).unwrap_err();
            let error = error.to_string();
            assert!(
                error.contains("%2F") && !error.contains("secret"),
                "{error}"
            );
        }
        assert_eq!(parse("postgres://db/app?user=a@b").unwrap()["user"], "a@b");
    }

    #[test]
    fn the_first_fitting_line_has_the_password() {
        let file = "#*:*:*:*:no\r\nother:*:*:*:no\r\nh:*:db\r\nh:*:db:me:a\\:b\r\n*:*:*:*:late";
        assert_eq!(password(file, ["h", "5432", "db", "me"]).unwrap(), "a:b");
    }
}
