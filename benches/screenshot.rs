//! Makes the README's picture from the program's own output: `cargo bench --bench screenshot`.
#![allow(clippy::unwrap_used, reason = "a tool for maintainers")]

#[path = "../tests/support/mod.rs"]
mod support;

use std::fmt::Write;

use support::Desk;
use support::terminal::Terminal;
use vt100::{Cell, Color};

const COLUMNS: u16 = 120;
const ROWS: u16 = 36;
/// A cell's size in pixels.
const WIDTH: f32 = 8.4;
const HEIGHT: f32 = 17.0;
const BACKGROUND: &str = "#14161a";

fn colour(colour: Color) -> Option<String> {
    let level = |step: u8| if step == 0 { 0 } else { 55 + 40 * step };
    let [r, g, b] = match colour {
        Color::Idx(grey @ 232..) => [8 + 10 * (grey - 232); 3],
        Color::Idx(index @ 16..) => [(index - 16) / 36, (index - 16) / 6 % 6, (index - 16) % 6].map(level),
        _ => return None,
    };
    Some(format!("#{r:02x}{g:02x}{b:02x}"))
}

/// Lines, bars and dots are drawn as shapes, since the reader's font may not join them up.
fn shape(glyph: char, x: f32, y: f32) -> Option<String> {
    let bar = |left: f32, top: f32, w: f32, h: f32| format!("M{:.1} {:.1}h{w:.1}v{h:.1}h{:.1}z", x + left, y + top, -w);
    let across = WIDTH / 2.0 - 0.5;
    let down = HEIGHT / 2.0 - 0.5;
    let arms = [bar(0.0, down, across + 1.0, 1.0), bar(across, down, across + 1.0, 1.0)];
    let legs = [bar(across, 0.0, 1.0, down + 1.0), bar(across, down, 1.0, down + 1.0)];
    let [left, right] = arms;
    let [up, under] = legs;
    Some(match glyph {
        '─' => bar(0.0, down, WIDTH, 1.0),
        '│' => bar(across, 0.0, 1.0, HEIGHT),
        '┃' => bar(across - 1.0, 0.0, 3.0, HEIGHT),
        '┤' => up + &under + &left,
        '╭' => under + &right,
        '╮' => under + &left,
        '╰' | '└' => up + &right,
        '╯' => up + &left,
        '━' => bar(0.0, down - 1.0, WIDTH, 3.0),
        '╸' => bar(0.0, down - 1.0, WIDTH / 2.0, 3.0),
        '▁'..='█' => {
            let height = (glyph as u32 - 0x2580) as f32 * (HEIGHT - 2.0) / 8.0;
            bar(0.0, HEIGHT - 1.0 - height, WIDTH, height)
        }
        '\u{2800}'..='\u{28ff}' => {
            let places = [(0, 0), (0, 1), (0, 2), (1, 0), (1, 1), (1, 2), (0, 3), (1, 3)].into_iter().enumerate();
            let raised = places.filter(|(bit, _)| glyph as u32 >> bit & 1 == 1);
            raised
                .map(|(_, (x, y))| bar(1.0 + x as f32 * WIDTH / 2.0, 1.0 + y as f32 * HEIGHT / 4.0, 2.2, 2.2))
                .collect()
        }
        _ => return None,
    })
}

/// Cells of one style, side by side.
fn stretch(svg: &mut String, cells: &[(f32, &Cell)], y: f32) {
    let (start, style) = cells[0];
    let mut ink = colour(style.fgcolor()).unwrap_or("#dfe3e8".to_owned());
    let mut paper = colour(style.bgcolor());
    if style.inverse() {
        paper = Some(std::mem::replace(&mut ink, BACKGROUND.to_owned()));
    }
    if let Some(paper) = paper {
        let width = cells.len() as f32 * WIDTH;
        write!(svg, r#"<rect x="{start:.1}" y="{y}" width="{width:.1}" height="{HEIGHT}" fill="{paper}"/>"#).unwrap();
    }
    let mut path = String::new();
    let mut text = String::new();
    for &(x, cell) in cells.iter().filter(|(_, cell)| !cell.contents().trim().is_empty()) {
        match cell.contents().chars().next().and_then(|glyph| shape(glyph, x, y)) {
            Some(drawn) => path += &drawn,
            None => write!(
                text,
                r#"<tspan x="{x:.1}">{}</tspan>"#,
                cell.contents().replace('&', "&amp;").replace('<', "&lt;")
            )
            .unwrap(),
        }
    }
    let weight = if style.bold() { r#" font-weight="bold""# } else { "" };
    if !path.is_empty() {
        writeln!(svg, r#"<path fill="{ink}" d="{path}"/>"#).unwrap();
    }
    if !text.is_empty() {
        writeln!(svg, r#"<text y="{}" fill="{ink}"{weight}>{text}</text>"#, y + 13.0).unwrap();
    }
}

fn picture(screen: &vt100::Screen) -> String {
    let width = f32::from(COLUMNS + 2) * WIDTH;
    let height = f32::from(ROWS + 1) * HEIGHT;
    let mut svg = format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width:.0} {height}" font-size="14" font-family="DejaVu Sans Mono,Menlo,Consolas,monospace"><rect width="100%" height="100%" rx="6" fill="{BACKGROUND}"/>"#
    );
    let style = |cell: &Cell| (cell.fgcolor(), cell.bgcolor(), cell.bold(), cell.inverse());
    for row in 0..ROWS {
        let cells: Vec<_> = (0..COLUMNS).map(|at| (f32::from(at + 1) * WIDTH, screen.cell(row, at).unwrap())).collect();
        for cells in cells.chunk_by(|a, b| style(a.1) == style(b.1)) {
            stretch(&mut svg, cells, f32::from(row) * HEIGHT + 8.0);
        }
    }
    svg + "</svg>\n"
}

fn main() {
    let desk = Desk::new();
    let mut lab = Terminal::open(&desk.command(&["tour", "--jobs", "2"]), COLUMNS, ROWS);
    lab.keys("gj");
    lab.until("the DTRNN's end", |screen| {
        screen.contents().lines().any(|line| line.contains("▸  dtrnn") && line.contains("done"))
    });
    std::thread::sleep(std::time::Duration::from_millis(50));
    let svg = picture(lab.seen().parser.screen());
    lab.keys("qs");
    lab.wait();
    std::fs::write(concat!(env!("CARGO_MANIFEST_DIR"), "/docs/lab.svg"), svg).unwrap();
}
