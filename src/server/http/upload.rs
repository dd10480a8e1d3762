//! Sending a request body whose last bytes commit it.

use std::io::{self, IoSlice, Read};

use super::transport::Sockets;
use crate::server::net::{Socket, Stage};

/// The body of a load. An error from any of its methods drops the socket, which rolls the load back.
pub trait Upload {
    /// `None` sends it in chunks.
    fn length(&self) -> Option<u64>;

    /// Runs once the server is ready for the body, before its first byte.
    fn before_start(&mut self) -> io::Result<()>;

    /// The next bytes to send, or none at the end.
    fn pending(&mut self) -> io::Result<&[u8]>;

    /// So many of the pending bytes have been sent.
    fn consume(&mut self, amount: usize);

    /// Runs just before the bytes that complete the request.
    fn before_end(&mut self) -> io::Result<()>;
}

/// Feeds an upload to ureq, which writes the request's head and its final chunk.
pub struct UploadReader<'a> {
    upload: &'a mut dyn Upload,
    sockets: &'a Sockets,
    /// Encrypted bytes have to pass through ureq.
    is_encrypted: bool,
    /// What is still owed of a declared length.
    left: Option<u64>,
    pub has_begun: bool,
}

impl<'a> UploadReader<'a> {
    pub fn new(upload: &'a mut dyn Upload, sockets: &'a Sockets, is_encrypted: bool) -> UploadReader<'a> {
        UploadReader { left: upload.length(), upload, sockets, is_encrypted, has_begun: false }
    }

    /// Writes whole blocks as chunks, from where they lie.
    fn send_chunks(&mut self, socket: &Socket) -> io::Result<()> {
        while !socket.is_broken() {
            let block = self.upload.pending()?;
            let length = block.len();
            if length == 0 {
                break;
            }
            let size = format!("{length:x}\r\n");
            socket.send(&mut [IoSlice::new(size.as_bytes()), IoSlice::new(block), IoSlice::new(b"\r\n")])?;
            self.upload.consume(length);
        }
        Ok(())
    }

    /// Counts bytes against the declared length, and says whether the body ends with them.
    fn ends_with(&mut self, amount: usize) -> bool {
        self.left = self.left.map(|left| left.saturating_sub(amount as u64));
        self.left.map_or(amount == 0, |left| left == 0)
    }
}

impl Read for UploadReader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let is_first = !std::mem::replace(&mut self.has_begun, true);
        let socket = self.sockets.in_use().ok_or(io::ErrorKind::NotConnected)?;
        if is_first && !socket.is_broken() {
            self.upload.before_start()?;
        }
        if self.left.is_none() && !self.is_encrypted {
            self.send_chunks(&socket)?;
        }
        if socket.is_broken() {
            // Nothing reaches the server any more. Pretend to finish, so that ureq goes on to the reply.
            let amount = self.left.unwrap_or(0).min(buffer.len() as u64) as usize;
            self.ends_with(amount);
            return Ok(amount);
        }
        let amount = self.upload.pending()?.read(buffer)?;
        self.upload.consume(amount);
        if self.ends_with(amount) {
            self.upload.before_end()?;
            self.sockets.watchdog.enter(Stage::AwaitingReply);
        }
        Ok(amount)
    }
}
