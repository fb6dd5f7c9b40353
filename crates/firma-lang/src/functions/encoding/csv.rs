//! Reads RFC 4180. The `csv` crate guesses at a misplaced quote, where `csvdecode` must refuse it.

/// A row, with the line that it starts on.
pub(super) struct Row {
    pub(super) line: usize,
    pub(super) fields: Vec<String>,
}

/// Splits text into rows, leaving out empty lines.
pub(super) fn rows(text: &str) -> Result<Vec<Row>, String> {
    let text = text.replace("\r\n", "\n");
    let mut rest = text.strip_suffix('\r').unwrap_or(&text);
    let mut rows = Vec::new();
    let mut line = 1;
    while !rest.is_empty() {
        let start = rest;
        if !rest.starts_with('\n') {
            let fields = row(&mut rest).map_err(|problem| format!("line {line}: {problem}"))?;
            rows.push(Row { line, fields });
        }
        rest = rest.strip_prefix('\n').unwrap_or(rest);
        line += start[..start.len() - rest.len()].matches('\n').count();
    }
    Ok(rows)
}

fn row(rest: &mut &str) -> Result<Vec<String>, &'static str> {
    let mut fields = vec![field(rest)?];
    while let Some(after_comma) = rest.strip_prefix(',') {
        *rest = after_comma;
        fields.push(field(rest)?);
    }
    if rest.is_empty() || rest.starts_with('\n') {
        Ok(fields)
    } else {
        Err("a field with a quote in it must be quoted as a whole, with the inner quote doubled")
    }
}

fn field(rest: &mut &str) -> Result<String, &'static str> {
    if !rest.starts_with('"') {
        let (field, after) = rest.split_at(rest.find([',', '\n', '"']).unwrap_or(rest.len()));
        *rest = after;
        return Ok(field.into());
    }
    // A doubled quote reads as the end of one quoted piece and the start of the next.
    let mut pieces = Vec::new();
    while let Some(inside) = rest.strip_prefix('"') {
        let (piece, after) = inside.split_once('"').ok_or("a quote is never closed")?;
        pieces.push(piece);
        *rest = after;
    }
    Ok(pieces.join("\""))
}
