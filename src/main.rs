//! The `translab` program.

fn main() -> std::process::ExitCode {
    translab::main()
}
