//! Finding sources, and getting at their bytes: mapped where they lie, or decoded as a stream.

mod codec;
mod doubles;
mod encoding;
mod find;
mod flow;
mod gzip;
mod head;
mod lz4;
mod pattern;
mod pipe;
mod search;
mod source;
mod stream;
mod view;

pub use codec::Codec;
pub use doubles::{COMPRESSED_ENDINGS, twin_problem, without_codec_ending};
pub use encoding::{Encoding, encode_back, encoding_named};
pub use find::find;
pub use flow::{Fill, Flow, Malformed, Pace};
pub use head::Head;
pub use pattern::is_pattern;
pub use pipe::Interrupt;
pub use search::{Search, is_passed_over};
pub use source::{Origin, Source, Stamp, inode};
pub use stream::{Decoding, Stream};
pub use view::View;

#[cfg(test)]
mod tests;
