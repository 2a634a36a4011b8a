use std::process::ExitCode;

use crate::recording::Error;

#[derive(Debug, clap::Args)]
pub struct Args {}

pub fn run(_args: Args) -> Result<ExitCode, Error> {
    todo!()
}
