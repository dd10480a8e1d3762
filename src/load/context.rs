//! What a caller hands to a load.

use std::io::Read;
use std::path::PathBuf;

use super::meter::ProgressHook;
use super::replacer::Replacer;
use super::settings::Settings;
use crate::input::{Interrupt, Source};
use crate::server::Pool;

/// What a client brings to each call.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub settings: &'a Settings,
    pub pool: &'a Pool,
    pub on_progress: Option<&'a ProgressHook>,
    pub cancel_when: Option<&'a Interrupt>,
    pub replacer: Option<&'a dyn Replacer>,
}

pub enum Input<'a> {
    Paths(Vec<PathBuf>),
    Bytes(&'a [u8]),
    Reader(Box<dyn Read + 'a>),
    /// What some paths stand for, once a pipe among them has been opened.
    Sources(Vec<Source<'a>>),
}
