//! A sheet of a workbook as text: a line for each row, with tabs between its cells.

use std::io::Cursor;

use calamine::{Data, Range, Reader, SheetType, SheetVisible, open_workbook_auto_from_rs};

use crate::fault::{Fault, suggest};
use crate::input::File;
use crate::task::keys::Column;
use crate::text::counted;

/// A workbook is a zip archive or, before Excel 2007, a compound file.
const STARTS: [&[u8]; 2] = [b"PK\x03\x04", b"\xd0\xcf\x11\xe0"];
const EXTENSIONS: [&str; 5] = ["xlsx", "xlsm", "xlsb", "xls", "ods"];

/// `None` if the file is no workbook. Without a `sheet`, just one must have cells.
pub fn text(file: &File, sheet: Option<&Column>) -> Result<Option<String>, Fault> {
    let path = file.path.display();
    let unreadable = |error: calamine::Error| {
        Fault::new(format!("cannot read the workbook `{path}`: {error}"))
            .help("it may be damaged or have a password; open it, and save it again")
    };
    if !STARTS.iter().any(|start| file.bytes.starts_with(start)) {
        return Ok(None);
    }
    let is_named = file.path.extension().is_some_and(|own| EXTENSIONS.iter().any(|it| own.eq_ignore_ascii_case(it)));
    let mut book = match open_workbook_auto_from_rs(Cursor::new(&file.bytes[..])) {
        Ok(book) => book,
        Err(error) if is_named => return Err(unreadable(error)),
        Err(_) => return Ok(None),
    };
    let sheets = book.sheets_metadata().to_vec();
    let names = || sheets.iter().map(|sheet| sheet.name.as_str());
    let chosen: Vec<&str> = match sheet {
        Some(Column::Number(number)) => names().nth(number.saturating_sub(1)).into_iter().collect(),
        Some(Column::Name(name)) => names().filter(|own| own.to_lowercase() == name.to_lowercase()).collect(),
        None => {
            let shown =
                sheets.iter().filter(|it| it.visible == SheetVisible::Visible && it.typ == SheetType::WorkSheet);
            shown.map(|sheet| sheet.name.as_str()).collect()
        }
    };
    if let Some(sheet) = sheet.filter(|_| chosen.is_empty()) {
        let fault = Fault::new(format!("`{path}` has no sheet {sheet}"));
        return Err(fault.help(suggest(&sheet.to_string(), names())));
    }
    let mut filled = Vec::new();
    for name in chosen {
        let cells = book.worksheet_range(name).map_err(unreadable)?;
        filled.extend((!cells.is_empty()).then(|| (format!("`{name}`"), lines(&cells))));
    }
    if filled.len() > 1 {
        let names = Vec::from_iter(filled.into_iter().map(|(name, _)| name));
        let fault = Fault::new(format!("`{path}` has {}: {}", counted(names.len(), "sheet"), names.join(", ")));
        return Err(fault.help("name one with the key `sheet`, or give `translab new` the flag --sheet"));
    }
    Ok(Some(filled.pop().map(|(_, text)| text).unwrap_or_default()))
}

/// Empty rows and columns before the first cell are kept, so that lines and columns have the sheet's numbers.
fn lines(cells: &Range<Data>) -> String {
    let (top, left) = cells.start().unwrap_or_default();
    let line = |row: &[Data]| "\t".repeat(left as usize) + &Vec::from_iter(row.iter().map(spelled)).join("\t") + "\n";
    "\n".repeat(top as usize) + &String::from_iter(cells.rows().map(line))
}

fn spelled(cell: &Data) -> String {
    match cell {
        Data::Error(_) => String::new(),
        Data::Bool(value) => value.to_string().to_uppercase(),
        Data::DateTime(date) if date.is_datetime() => match date.to_ymd_hms_milli() {
            (year, month, day, 0, 0, 0, _) => format!("{year}-{month:02}-{day:02}"),
            (.., hour, minute, second, _) if date.as_f64() < 1.0 => format!("{hour:02}:{minute:02}:{second:02}"),
            (year, month, day, hour, minute, second, _) => {
                format!("{year}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}")
            }
        },
        cell => cell.to_string().replace("\r\n", " ").replace(['\t', '\r', '\n'], " "),
    }
}
