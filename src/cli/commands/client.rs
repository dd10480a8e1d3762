//! The library's client, as every command sets it up.

use streamloader::Client;

use crate::cli::error::CommandError;
use crate::cli::flags::Arguments;
use crate::cli::signals;

/// From here on a signal cancels the client's work instead of ending the process.
pub fn client(arguments: &Arguments) -> Result<Client, CommandError> {
    let client = Client::new(arguments.config.clone())?;
    signals::catch();
    Ok(client.cancel_when(signals::must_stop))
}
