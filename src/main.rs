fn main() -> std::process::ExitCode {
    lagscope::cli::main()
}
