//! `CREATE USER` and `GRANT`.

use super::{Parser, Session};
use crate::Privilege;
use crate::store::TableName;

impl Session<'_> {
    pub(super) fn create_user(&mut self, parser: &mut Parser) -> Result<(), String> {
        parser.eat("IF NOT EXISTS");
        let user = account(parser)?;
        let password = if parser.eat("IDENTIFIED BY") { parser.literal()? } else { String::new() };
        parser.end()?;
        self.require(Privilege::Admin, &TableName::new("*", "*"))?;
        self.state.users.set_password(&user, &password);
        Ok(())
    }

    pub(super) fn grant(&mut self, parser: &mut Parser) -> Result<(), String> {
        let privileges = parser.list(privilege)?;
        parser.expect("ON")?;
        let _ = parser.eat("TABLE") || parser.eat("DATABASE") || parser.eat("ALL TABLES IN DATABASE");
        let mut parts = Vec::new();
        while parts.is_empty() || parser.eat(".") {
            parts.push(if parser.eat("*") { "*".to_owned() } else { parser.name()? });
        }
        let on = match &parts[..] {
            [.., db, table] => TableName::new(db, table),
            _ => TableName::new(&parts[0], "*"),
        };
        parser.expect("TO")?;
        parser.eat("USER");
        let user = account(parser)?;
        parser.end()?;
        self.require(Privilege::Admin, &on)?;
        privileges.into_iter().try_for_each(|privilege| self.state.users.grant(&user, privilege, on.clone()))
    }
}

fn privilege(parser: &mut Parser) -> Result<Privilege, String> {
    if parser.eat("CREATE TABLE") {
        return Ok(Privilege::Create);
    }
    match parser.word()?.to_ascii_uppercase().trim_end_matches("_PRIV") {
        "LOAD" | "INSERT" => Ok(Privilege::Load),
        "SELECT" => Ok(Privilege::Select),
        "CREATE" => Ok(Privilege::Create),
        "DROP" => Ok(Privilege::Drop),
        "ALTER" => Ok(Privilege::Alter),
        "ALL" | "ADMIN" => Ok(Privilege::Admin),
        other => Err(format!("Unknown privilege type {other}")),
    }
}

/// Reads `user` or `'user'@'host'`, and drops the host.
fn account(parser: &mut Parser) -> Result<String, String> {
    let user = parser.name().or_else(|_| parser.literal())?;
    if parser.eat("@") {
        parser.literal()?;
    }
    Ok(user)
}
