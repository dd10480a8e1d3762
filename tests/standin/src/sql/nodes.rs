//! `SHOW FRONTENDS` and `SHOW BACKENDS`.

use super::result::texts;
use super::{Parser, ResultSet, Session};
use crate::store::TableName;
use crate::{Node, Privilege};

impl Session<'_> {
    /// From 3.1 Doris asks only for a privilege that every user has.
    fn may_see_nodes(&self) -> Result<(), String> {
        if self.release().doris_since(3, 1) {
            Ok(())
        } else {
            self.require(Privilege::Admin, &TableName::new("*", "*"))
        }
    }

    pub(super) fn show_frontends(&mut self, _: &mut Parser) -> Result<ResultSet, String> {
        self.may_see_nodes()?;
        let (cluster, is_doris) = (self.cluster, self.release().is_doris());
        let rows = (0..=self.state.config.followers).map(|number| {
            let node = Node::Frontend(number);
            let (http, is_leader) = (cluster.address_of(node), node == Node::LEADER);
            let mut row = texts([
                &format!("fe_{number}"),
                &http.ip().to_string(),
                &http.port().to_string(),
                &cluster.mysql_address_of(node).port().to_string(),
                if is_leader && !is_doris { "LEADER" } else { "FOLLOWER" },
            ]);
            row.extend(is_doris.then(|| Some(is_leader.to_string())));
            row.push(Some(cluster.listener(node).is_up().to_string()));
            row
        });
        let names = match is_doris {
            true => "Name Host HttpPort QueryPort Role IsMaster Alive",
            false => "Name IP HttpPort QueryPort Role Alive",
        };
        Ok(ResultSet::of_text(names, rows))
    }

    pub(super) fn show_backends(&mut self, _: &mut Parser) -> Result<ResultSet, String> {
        self.may_see_nodes()?;
        let config = &self.state.config;
        let rows = self.cluster.backends().zip(10_001..).map(|(backend, id): (_, u32)| {
            let (host, port) = config.advertised(backend.address);
            texts([&id.to_string(), &host, &port.to_string(), &backend.is_up().to_string(), "false"])
        });
        let host = if config.flavour.is_doris() { "Host" } else { "IP" };
        Ok(ResultSet::of_text(&format!("BackendId {host} HttpPort Alive SystemDecommissioned"), rows))
    }
}
