//! Passwords and privileges.

use super::TableName;
use std::collections::BTreeMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Privilege {
    /// LOAD in Doris, INSERT in StarRocks.
    Load,
    Select,
    /// Everything, DDL included.
    Admin,
}

#[derive(Default)]
struct User {
    password: String,
    grants: Vec<(Privilege, TableName)>,
}

pub(crate) struct Users(BTreeMap<String, User>);

impl Users {
    pub fn with_root() -> Users {
        let root = User { password: String::new(), grants: vec![(Privilege::Admin, TableName::new("*", "*"))] };
        Users(BTreeMap::from([("root".to_owned(), root)]))
    }

    pub fn set_password(&mut self, user: &str, password: &str) {
        self.0.entry(user.to_owned()).or_default().password = password.to_owned();
    }

    pub fn grant(&mut self, user: &str, privilege: Privilege, on: TableName) -> Result<(), String> {
        let account = self.0.get_mut(user).ok_or_else(|| format!("user {user} does not exist"))?;
        account.grants.push((privilege, on));
        Ok(())
    }

    /// Returns the user's name if the password is right.
    pub fn log_in(&self, credentials: Option<(String, String)>) -> Result<String, String> {
        let (name, password) = credentials.ok_or("Need auth information.")?;
        match self.0.get(&name) {
            Some(user) if user.password == password => Ok(name),
            _ => Err(format!(
                "Access denied for user '{name}@127.0.0.1' (using password: {})",
                if password.is_empty() { "NO" } else { "YES" }
            )),
        }
    }

    /// A `*` in `on` asks for the privilege at that level.
    pub fn check(&self, user: &str, privilege: Privilege, on: &TableName) -> Result<(), String> {
        let covers = |granted: &str, asked: &str| granted == "*" || granted == asked;
        let mut grants = self.0.get(user).into_iter().flat_map(|user| &user.grants);
        if grants.any(|(held, scope)| {
            (*held == privilege || *held == Privilege::Admin)
                && covers(&scope.db, &on.db)
                && covers(&scope.table, &on.table)
        }) {
            return Ok(());
        }
        let name = format!("{privilege:?}").to_uppercase();
        Err(format!("Access denied; you need (at least one of) the ({name}) privilege(s) for this operation"))
    }
}
