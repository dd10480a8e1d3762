//! From the greeting to a login.

use super::packets::take_terminated;
use super::{Connection, closed};
use crate::sql::{Login, Outcome, Session, mysql_version};
use crate::{Config, Node, Point};
use ring::digest::{SHA1_FOR_LEGACY_USE_ONLY, digest};
use std::io;

const LONG_FLAG: u32 = 1 << 2;
const CONNECT_WITH_DB: u32 = 1 << 3;
const LOCAL_FILES: u32 = 1 << 7;
const PROTOCOL_41: u32 = 1 << 9;
const SSL: u32 = 1 << 11;
const SECURE_CONNECTION: u32 = 1 << 15;
pub(super) const MULTI_STATEMENTS: u32 = 1 << 16;
const MULTI_RESULTS: u32 = 1 << 17 | 1 << 18;
const PLUGIN_AUTH: u32 = 1 << 19;
const CONNECT_ATTRS: u32 = 1 << 20;
const PLUGIN_AUTH_LENENC: u32 = 1 << 21;
pub(super) const DEPRECATE_EOF: u32 = 1 << 24;

pub(super) const UTF8: u8 = 33;
const NATIVE: &str = "mysql_native_password";
const CLEAR: &str = "mysql_clear_password";
/// The flags, the packet limit, the character set and the filler, which are all that a request for TLS has.
const FIXED_PART_BYTES: usize = 32;

/// An attempt to log in on a MySQL port, successful or not.
#[derive(Clone, Debug, PartialEq)]
pub struct MysqlLogin {
    pub node: Node,
    pub user: String,
    pub uses_tls: bool,
    /// Whether the client sent the password itself, as an LDAP login must.
    pub sent_password: bool,
}

/// The client's answer to the greeting.
struct Answer {
    flags: u32,
    user: String,
    proof: Vec<u8>,
    db: String,
    plugin: String,
}

impl Answer {
    fn parse(packet: &[u8]) -> Option<Answer> {
        let (flags, mut rest) = (u32::from_le_bytes(*packet.first_chunk()?), packet.get(FIXED_PART_BYTES..)?);
        let user = take_terminated(&mut rest);
        // No proof is long enough for the two encodings of its length to differ.
        let (proof, mut rest) = rest.get(1..)?.split_at_checked(rest[0].into())?;
        let mut optional = |flag| if flags & flag != 0 { take_terminated(&mut rest) } else { String::new() };
        Some(Answer {
            flags,
            user,
            proof: proof.to_vec(),
            db: optional(CONNECT_WITH_DB),
            plugin: optional(PLUGIN_AUTH),
        })
    }
}

fn offered_flags(config: &Config) -> u32 {
    let common = LONG_FLAG | CONNECT_WITH_DB | PROTOCOL_41 | SECURE_CONNECTION | PLUGIN_AUTH | CONNECT_ATTRS;
    let optional = [
        (LOCAL_FILES, config.flavour.is_doris()),
        (DEPRECATE_EOF | MULTI_STATEMENTS | MULTI_RESULTS, config.release().doris_since(4, 0)),
        (SSL, config.mysql_tls.is_some()),
    ];
    optional.iter().filter(|(_, is_offered)| *is_offered).fold(common | PLUGIN_AUTH_LENENC, |all, (flag, _)| all | flag)
}

fn greeting(config: &Config, id: u32, salt: &[u8]) -> Vec<u8> {
    let flags = offered_flags(config).to_le_bytes();
    let version = mysql_version(config.release()).as_bytes();
    let first = [&[10], version, &[0], &id.to_le_bytes(), &salt[..8], &[0], &flags[..2], &[UTF8, 0, 0], &flags[2..]];
    let second = [&[salt.len() as u8 + 1][..], &[0; 10], &salt[8..], &[0], NATIVE.as_bytes(), &[0]];
    [first.concat(), second.concat()].concat()
}

/// `SHA1(password) XOR SHA1(salt + SHA1(SHA1(password)))`, or nothing for an empty password.
fn native_proof(password: &str, salt: &[u8]) -> Vec<u8> {
    let sha1 = |bytes: &[u8]| digest(&SHA1_FOR_LEGACY_USE_ONLY, bytes).as_ref().to_vec();
    let hash = if password.is_empty() { Vec::new() } else { sha1(password.as_bytes()) };
    hash.iter().zip(sha1(&[salt, &sha1(&hash)].concat())).map(|(a, b)| a ^ b).collect()
}

impl Connection<'_> {
    pub(super) fn log_in(&mut self) -> io::Result<Login> {
        let admitted = match self.failure_at(Point::MysqlConnect, "")? {
            Some(message) => Err(message),
            None => self.negotiate()?,
        };
        self.reply(&admitted.as_ref().map(|_| Outcome::default()).map_err(String::clone), false)?;
        admitted.map_err(|_| closed())
    }

    fn negotiate(&mut self) -> io::Result<Result<Login, String>> {
        let Connection { cluster, node, socket, .. } = *self;
        let id = cluster.state().next_id();
        let (config, salt) = (cluster.state().config.clone(), format!("{id:s>20}").into_bytes());
        self.channel.write(&[greeting(&config, id as u32, &salt)])?;
        let mut packet = self.channel.read()?;
        let tls = config.mysql_tls.as_ref().filter(|_| packet.len() == FIXED_PART_BYTES);
        if let Some(tls) = tls {
            self.channel.start_tls(socket, tls)?;
            packet = self.channel.read()?;
        }
        let Some(Answer { flags, mut user, mut proof, db, plugin }) = Answer::parse(&packet) else {
            return Ok(Err("Bad handshake".to_owned()));
        };
        self.flags = flags;
        let mut db = db.as_str();
        if config.flavour.is_doris() {
            user.truncate(user.find('#').unwrap_or(user.len()));
            db = db.strip_prefix("internal.").unwrap_or(db);
        }
        let uses_ldap = cluster.state().users.uses_ldap(&user);
        let position = cluster.state().record_login(MysqlLogin {
            node,
            user: user.clone(),
            uses_tls: tls.is_some(),
            sent_password: false,
        });
        if uses_ldap {
            // The trap: it is asked for whether or not the connection is encrypted.
            proof = self.switch_plugin(CLEAR, &[])?;
            cluster.state().mysql_logins[position].sent_password = true;
        } else if !plugin.is_empty() && plugin != NATIVE {
            proof = self.switch_plugin(NATIVE, &[&salt[..], &[0]].concat())?;
        }
        let is_right = |password: &str| match uses_ldap {
            true => proof == [password.as_bytes(), &[0]].concat(),
            false => proof == native_proof(password, &salt),
        };
        let (state, mut login) = (&mut *cluster.state(), Login::new(&user, None));
        let admitted = state.users.verify(&user, !proof.is_empty(), is_right).and_then(|()| match db {
            "" => Ok(()),
            db => Session { cluster, state, login: &mut login, is_setup: false }.enter(db),
        });
        Ok(admitted.map(|()| login))
    }

    fn switch_plugin(&mut self, plugin: &str, data: &[u8]) -> io::Result<Vec<u8>> {
        self.channel.write(&[[&[0xfe], plugin.as_bytes(), &[0], data].concat()])?;
        self.channel.read()
    }
}
