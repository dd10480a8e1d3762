//! Sending one range: its body, the reply, and the retries.

mod attempt;
mod body;
pub mod diagnosis;
mod encoded;
mod gate;
mod lz4;
pub mod outcome;
mod response;
pub mod uploader;
