//! Running a program on one batch of lines, and telling how that went wrong.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, Write};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System};

use super::{Protocol, quoted};
use crate::fault::Fault;
use crate::text::{self, counted, printable};

/// The longest answer.
const MAX_LINE_BYTES: u64 = 100_000;
/// How much of the end of its standard error a failure shows.
const SHOWN_ERROR_BYTES: u64 = 280;

/// Is told each line with its answer, as soon as that comes.
pub type Listener<'a> = &'a mut dyn FnMut(&str, &str) -> Result<(), Fault>;

/// An answer for each line.
pub fn run(protocol: &Protocol, lines: &[String], listener: Listener<'_>) -> Result<Vec<String>, Fault> {
    let (mut child, mut errors) = start(&protocol.command, lines).map_err(cannot_run)?;
    let answers = listen(&mut child, protocol.timeout, lines, listener);
    answers.map_err(|mut fault| {
        end(&mut child);
        if let Some(said) = last_words(&mut errors).ok().filter(|said| !said.is_empty()) {
            fault.message += &format!("; it said: {said}");
        }
        fault
    })
}

fn cannot_run(error: io::Error) -> Fault {
    Fault::new(format!("cannot run the command: {error}"))
}

/// Its input and its errors are files, since pipes would have to be fed and drained during the wait.
fn start(command: &str, lines: &[String]) -> io::Result<(Child, File)> {
    let (mut input, errors) = (tempfile::tempfile()?, tempfile::tempfile()?);
    input.write_all((lines.join("\n") + "\n").as_bytes())?;
    input.rewind()?;
    let mut shell = Command::new("sh");
    Ok((shell.args(["-c", command]).stdin(input).stdout(Stdio::piped()).stderr(errors.try_clone()?).spawn()?, errors))
}

fn listen(
    child: &mut Child,
    timeout: Duration,
    lines: &[String],
    listener: Listener<'_>,
) -> Result<Vec<String>, Fault> {
    let (sender, printed) = mpsc::sync_channel(lines.len());
    if let Some(mut output) = child.stdout.take().map(BufReader::new) {
        std::thread::spawn(move || {
            let mut line = Vec::new();
            while output.by_ref().take(MAX_LINE_BYTES + 1).read_until(b'\n', &mut line).is_ok_and(|bytes| bytes > 0)
                && sender.send(std::mem::take(&mut line)).is_ok()
            {}
        });
    }
    let mut answers = Vec::new();
    let progress = |answered: usize| {
        let waiting = lines.get(answered).map(|line| format!(", and the next was {}", quoted(line)));
        format!("it had answered {answered} of {}{}", counted(lines.len(), "line"), waiting.unwrap_or_default())
    };
    let hung = |answered: usize| {
        let silence = text::duration(timeout.as_secs_f64());
        Fault::new(format!("the command hangs: it was silent for {silence}; {}", progress(answered)))
            .help("it must end when its input does; if it is only slow, raise --timeout")
    };
    loop {
        let bytes = match printed.recv_timeout(timeout) {
            Ok(bytes) => bytes,
            Err(RecvTimeoutError::Timeout) => return Err(hung(answers.len())),
            Err(RecvTimeoutError::Disconnected) => break,
        };
        let answer = text_of(bytes)?;
        let Some(line) = lines.get(answers.len()) else {
            let sent = counted(lines.len(), "line");
            return Err(Fault::new(format!(
                "the command answered too many lines: it was sent {sent}, and went on with {}",
                quoted(&answer)
            ))
            .help("it must print one line for each, and anything else on standard error"));
        };
        listener(line, &answer)?;
        answers.push(answer);
    }
    let status = wait(child, timeout).map_err(cannot_run)?.ok_or_else(|| hung(answers.len()))?;
    if !status.success() {
        return Err(Fault::new(format!("the command failed, with {status}; {}", progress(answers.len()))));
    }
    if answers.len() < lines.len() {
        let empty = if lines.iter().any(String::is_empty) { ", the empty one too" } else { "" };
        let sent = counted(lines.len(), "line");
        return Err(Fault::new(format!("the command answered too few lines: {} of {sent}", answers.len())).help(
            format!("it must print one line for each{empty}; --reject names the line that means no translation"),
        ));
    }
    Ok(answers)
}

fn text_of(bytes: Vec<u8>) -> Result<String, Fault> {
    if bytes.len() as u64 > MAX_LINE_BYTES {
        return Err(Fault::new(format!(
            "the command printed a line past the limit of {}",
            text::bytes(MAX_LINE_BYTES)
        )));
    }
    let line = String::from_utf8(bytes).map_err(|error| {
        let line = quoted(String::from_utf8_lossy(error.as_bytes()).trim_end());
        Fault::new(format!("the command printed {line}, which is not UTF-8"))
            .help("a program such as sed needs a UTF-8 locale, as with LC_ALL=C.UTF-8")
    })?;
    Ok(line.trim_end_matches(['\n', '\r']).to_owned())
}

/// `None` if it is still running.
fn wait(child: &mut Child, timeout: Duration) -> io::Result<Option<ExitStatus>> {
    let start = Instant::now();
    loop {
        let status = child.try_wait()?;
        if status.is_some() || start.elapsed() > timeout {
            return Ok(status);
        }
        std::thread::sleep((start.elapsed() / 4).max(Duration::from_micros(50)));
    }
}

/// Ends the shell and all that it has started. They share our process group, so that Ctrl-C reaches them.
fn end(child: &mut Child) {
    if let Ok(None) = child.try_wait()
        && let Ok(mut system) = System::new()
    {
        system.refresh_processes_specifics(
            ProcessesToUpdate::All,
            false,
            ProcessRefreshKind::nothing().without_tasks(),
        );
        let mut parents = vec![Pid::from_u32(child.id())];
        while let Some(parent) = parents.pop() {
            for process in system.processes().values().filter(|process| process.parent() == Some(parent)) {
                let _already_gone = process.kill();
                parents.push(process.pid());
            }
        }
    }
    let _already_gone = child.kill().and_then(|()| child.wait());
}

fn last_words(errors: &mut File) -> io::Result<String> {
    let mut bytes = Vec::new();
    errors.seek(io::SeekFrom::Start(errors.metadata()?.len().saturating_sub(SHOWN_ERROR_BYTES)))?;
    errors.read_to_end(&mut bytes)?;
    let said = String::from_utf8_lossy(&bytes);
    Ok(said.lines().map(|line| printable(line.trim())).collect::<Vec<_>>().join(" / "))
}
