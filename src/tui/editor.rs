//! The user's editor.

use std::path::Path;
use std::process::Command;

/// Opens `path` at `line` in `$VISUAL` or `$EDITOR`, which may hold arguments of their own.
pub fn command(path: &Path, line: usize) -> Command {
    let chosen = ["VISUAL", "EDITOR"].into_iter().filter_map(|name| std::env::var(name).ok());
    let editor = chosen.into_iter().find(|editor| !editor.trim().is_empty()).unwrap_or_else(|| "vi".to_owned());
    let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let mut with_line = path.clone().into_os_string();
    with_line.push(format!(":{line}"));
    let mut command = Command::new("sh");
    command.arg("-c").arg(format!("{editor} \"$@\"")).arg("sh");
    match editor.split_whitespace().next().and_then(|program| program.rsplit('/').next()) {
        Some("code" | "codium") => command.arg("--goto").arg(with_line),
        Some("subl" | "zed") => command.arg(with_line),
        _ => command.arg(format!("+{line}")).arg(path),
    };
    command
}
