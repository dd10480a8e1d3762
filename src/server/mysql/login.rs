//! The server's greeting, and our answers to it.

use std::io::{self, Read, Write};

use ring::digest::{SHA1_FOR_LEGACY_USE_ONLY, digest};

use super::packets::{Fields, Packets, garbled};
use super::reply::{END, ERROR, OK, Refusal};

const LONG_PASSWORD: u32 = 1;
const PROTOCOL_41: u32 = 1 << 9;
const SSL: u32 = 1 << 11;
const SECURE_CONNECTION: u32 = 1 << 15;
const PLUGIN_AUTH: u32 = 1 << 19;
const UTF8MB4: u8 = 45;

const NATIVE: &[u8] = b"mysql_native_password";
const CLEAR: &[u8] = b"mysql_clear_password";
const SALT_BYTES: usize = 20;
/// StarRocks may ask again for each entry of its chain of logins.
const SWITCHES_MAX: usize = 4;

pub struct Greeting {
    salt: Vec<u8>,
    pub offers_tls: bool,
}

impl Greeting {
    pub fn read(packet: &[u8]) -> io::Result<Result<Greeting, Refusal>> {
        let mut fields = Fields(packet);
        match fields.integer(1)? as u8 {
            10 => {}
            ERROR => return Refusal::read(packet).map(Err),
            _ => return Err(garbled()),
        }
        // The version and the connection's id.
        fields.terminated().and_then(|_| fields.bytes(4))?;
        let salt_start = fields.bytes(8)?;
        let abilities = fields.bytes(1).and_then(|_| fields.integer(2))? as u32;
        // The character set, the status, more abilities, the salt's length and a reserve.
        fields.bytes(1 + 2 + 2 + 1 + 10)?;
        let salt = [salt_start, fields.bytes(SALT_BYTES - 8)?].concat();
        Ok(Ok(Greeting { salt, offers_tls: abilities & SSL != 0 }))
    }
}

/// The start of our answer. Sent alone, it asks for TLS.
pub fn abilities(uses_tls: bool) -> Vec<u8> {
    let flags = LONG_PASSWORD | PROTOCOL_41 | SECURE_CONNECTION | PLUGIN_AUTH | if uses_tls { SSL } else { 0 };
    let packet_bytes_max = 1_u32 << 30;
    [&flags.to_le_bytes()[..], &packet_bytes_max.to_le_bytes(), &[UTF8MB4], &[0; 23]].concat()
}

/// Names no database, since a missing one would fail the login.
pub fn log_in(
    packets: &mut Packets<impl Read + Write>,
    greeting: &Greeting,
    uses_tls: bool,
    (user, password): (&str, &str),
) -> io::Result<Result<(), Refusal>> {
    let proof = native_proof(password, &greeting.salt);
    packets.send(&[&abilities(uses_tls), user.as_bytes(), &[0, proof.len() as u8], &proof, NATIVE, &[0]].concat())?;
    for _ in 0..=SWITCHES_MAX {
        let packet = packets.receive()?;
        let mut fields = Fields(&packet);
        match fields.integer(1)? as u8 {
            OK => return Ok(Ok(())),
            ERROR => return Refusal::read(&packet).map(Err),
            END => match fields.terminated()? {
                NATIVE => packets.send(&native_proof(password, fields.bytes(SALT_BYTES)?))?,
                // For LDAP. Like the password in an HTTP request, it is as safe as the connection.
                CLEAR => packets.send(&[password.as_bytes(), &[0]].concat())?,
                other => {
                    let other = String::from_utf8_lossy(other);
                    let message = format!("this user logs in by {other}; only native passwords and LDAP are supported");
                    return Ok(Err(Refusal { code: 0, message }));
                }
            },
            _ => break,
        }
    }
    Err(garbled())
}

/// `SHA1(password) XOR SHA1(salt + SHA1(SHA1(password)))`, or nothing for an empty password.
fn native_proof(password: &str, salt: &[u8]) -> Vec<u8> {
    let sha1 = |bytes: &[u8]| digest(&SHA1_FOR_LEGACY_USE_ONLY, bytes).as_ref().to_vec();
    if password.is_empty() {
        return Vec::new();
    }
    let hash = sha1(password.as_bytes());
    let pad = sha1(&[salt, &sha1(&hash)].concat());
    hash.iter().zip(pad).map(|(byte, pad)| byte ^ pad).collect()
}
