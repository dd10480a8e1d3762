//! HTTP, through ureq.

mod client;
mod proxy;
mod response;
mod transport;
mod upload;

pub use client::{Headers, Http, Payload, expect_continue, header};
pub use proxy::is_proxied;
pub use response::Response;
pub use upload::Upload;
