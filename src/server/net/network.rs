//! How servers are reached and trusted.

use std::path::Path;
use std::sync::{Arc, Once};
use std::time::Duration;

use super::tls::Trust;
use crate::problem::Problem;

pub struct Network {
    pub(in crate::server) trust: Trust,
    pub(in crate::server) silence_max: Duration,
    /// Shared by all sessions, so that the advice about nginx is given once.
    pub(in crate::server) nginx_warning: Arc<Once>,
}

impl Network {
    pub fn new(ca_file: Option<&Path>, silence_max: Duration) -> Result<Network, Problem> {
        Ok(Network { trust: Trust::new(ca_file)?, silence_max, nginx_warning: Arc::new(Once::new()) })
    }
}
