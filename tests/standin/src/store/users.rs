//! Passwords and privileges.

use super::TableName;
use std::collections::BTreeMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Privilege {
    /// LOAD in Doris, INSERT in StarRocks.
    Load,
    Select,
    /// Of a table, or at the level `db.*` of that database. StarRocks wants it at that level for a table too.
    Create,
    Drop,
    Alter,
    /// Everything.
    Admin,
}

#[derive(Default)]
struct User {
    password: String,
    uses_ldap: bool,
    grants: Vec<(Privilege, TableName)>,
}

pub(crate) struct Users(BTreeMap<String, User>);

impl Users {
    pub fn with_root() -> Users {
        let root = User { grants: vec![(Privilege::Admin, TableName::new("*", "*"))], ..User::default() };
        Users(BTreeMap::from([("root".to_owned(), root)]))
    }

    pub fn set_password(&mut self, user: &str, password: &str) {
        self.0.entry(user.to_owned()).or_default().password = password.to_owned();
    }

    pub fn set_ldap(&mut self, user: &str) {
        self.0.entry(user.to_owned()).or_default().uses_ldap = true;
    }

    pub fn uses_ldap(&self, user: &str) -> bool {
        self.0.get(user).is_some_and(|user| user.uses_ldap)
    }

    pub fn grant(&mut self, user: &str, privilege: Privilege, on: TableName) -> Result<(), String> {
        let account = self.0.get_mut(user).ok_or_else(|| format!("user {user} does not exist"))?;
        account.grants.push((privilege, on));
        Ok(())
    }

    /// Returns the user's name if the password is right.
    pub fn log_in(&self, credentials: Option<(String, String)>) -> Result<String, String> {
        let (name, password) = credentials.ok_or("Need auth information.")?;
        self.verify(&name, !password.is_empty(), |right| right == password).map(|()| name)
    }

    /// `matches` is given the right password, and says whether the client has proved it.
    pub fn verify(&self, name: &str, gave_password: bool, matches: impl Fn(&str) -> bool) -> Result<(), String> {
        if self.0.get(name).is_some_and(|user| matches(&user.password)) {
            return Ok(());
        }
        Err(format!(
            "Access denied for user '{name}@127.0.0.1' (using password: {})",
            if gave_password { "YES" } else { "NO" }
        ))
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
