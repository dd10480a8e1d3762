//! MySQL's framing, and the encodings inside a packet.

use crate::Tls;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ServerConfig, ServerConnection, StreamOwned};
use std::io::{self, Read, Write};
use std::net::TcpStream;
use std::sync::Arc;

/// A frame of this size is followed by another of the same packet, even if that one is empty.
const FRAME_BYTES_MAX: usize = 0xff_ffff;

trait Stream: Read + Write {}

impl<T: Read + Write> Stream for T {}

pub(super) struct Channel<'a> {
    /// Not buffered, so that no byte of a TLS handshake is read before it is due.
    stream: Box<dyn Stream + 'a>,
    sequence: u8,
}

impl<'a> Channel<'a> {
    pub fn new(socket: &'a TcpStream) -> Self {
        Channel { stream: Box::new(socket), sequence: 0 }
    }

    #[allow(deprecated, reason = "ring lacks only post-quantum key exchange, and the loader builds it anyway")]
    pub fn start_tls(&mut self, socket: &'a TcpStream, tls: &Tls) -> io::Result<()> {
        let chain = CertificateDer::pem_slice_iter(tls.certificate_pem.as_bytes()).collect::<Result<_, _>>();
        let key = PrivateKeyDer::from_pem_slice(tls.key_pem.as_bytes()).expect("`key_pem` holds a key");
        let config = ServerConfig::builder_with_provider(Arc::new(rustls::crypto::ring::default_provider()))
            .with_safe_default_protocol_versions()
            .and_then(|builder| {
                builder.with_no_client_auth().with_single_cert(chain.expect("`certificate_pem` is PEM"), key)
            })
            .expect("the key is the certificate's");
        let connection = ServerConnection::new(Arc::new(config)).map_err(io::Error::other)?;
        self.stream = Box::new(StreamOwned::new(connection, socket));
        Ok(())
    }

    pub fn read(&mut self) -> io::Result<Vec<u8>> {
        let mut packet = Vec::new();
        loop {
            let mut header = [0; 4];
            self.stream.read_exact(&mut header)?;
            self.sequence = std::mem::take(&mut header[3]).wrapping_add(1);
            let (start, length) = (packet.len(), u32::from_le_bytes(header) as usize);
            packet.resize(start + length, 0);
            self.stream.read_exact(&mut packet[start..])?;
            if length < FRAME_BYTES_MAX {
                return Ok(packet);
            }
        }
    }

    pub fn write(&mut self, packets: &[Vec<u8>]) -> io::Result<()> {
        let mut wire = Vec::new();
        for packet in packets {
            let empty_end = packet.len().is_multiple_of(FRAME_BYTES_MAX).then_some(&[][..]);
            for frame in packet.chunks(FRAME_BYTES_MAX).chain(empty_end) {
                wire.extend(&(frame.len() as u32).to_le_bytes()[..3]);
                wire.push(self.sequence);
                wire.extend(frame);
                self.sequence = self.sequence.wrapping_add(1);
            }
        }
        self.write_raw(&wire)
    }

    pub fn write_raw(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.stream.write_all(bytes).and_then(|()| self.stream.flush())
    }
}

/// A length-encoded integer.
pub(super) fn integer(value: u64) -> Vec<u8> {
    let (marker, width): (&[u8], _) = match value {
        ..251 => (&[], 1),
        251..0x1_0000 => (&[0xfc], 2),
        0x1_0000..0x100_0000 => (&[0xfd], 3),
        _ => (&[0xfe], 8),
    };
    [marker, &value.to_le_bytes()[..width]].concat()
}

/// A string with its length in front.
pub(super) fn string(text: &str) -> Vec<u8> {
    [&integer(text.len() as u64), text.as_bytes()].concat()
}

/// Takes the bytes up to a NUL, or to the end, off `rest`.
pub(super) fn take_terminated(rest: &mut &[u8]) -> String {
    let text = rest.split(|byte| *byte == 0).next().unwrap_or_default();
    *rest = rest.get(text.len() + 1..).unwrap_or_default();
    String::from_utf8_lossy(text).into_owned()
}
