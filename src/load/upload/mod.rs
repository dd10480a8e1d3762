//! Sending one range: its body, the reply, and the retries.

pub mod body;
pub mod diagnosis;
pub mod outcome;
mod response;
pub mod uploader;
