//! Finding sources, and getting at their bytes: mapped where they lie, or decoded as a stream.

mod codec;
mod encoding;
mod find;
mod pipe;
mod source;
mod stream;
mod view;

pub use codec::Codec;
pub use encoding::encoding_named;
pub use find::find;
pub use pipe::Interrupt;
pub use source::{Origin, Source, Stamp, inode};
pub use stream::{Decoding, Stream};
pub use view::View;

#[cfg(test)]
mod tests;
