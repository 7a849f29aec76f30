//! How a command that did its work exits.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Done {
    Well,
    /// A run ended in an error, or two machines differ.
    WithFinding,
    /// It saved and stopped on this signal.
    Signalled(i32),
}
