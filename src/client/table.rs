//! The statement that would create a table for some files.

use std::path::Path;

use crate::load::{self, Config, Error, Settings};
use crate::server::Pool;
use crate::table;

/// Reads these files, directories and patterns, and gives the SQL with which
/// [`Config::create_table`] would create their table. Nothing is run.
///
/// With endpoints it suits that cluster. Without any it is for [`Config::server`] or else Doris, and
/// one backend. If `config` names no table, the first path does.
///
/// ```
/// let config = streamloader::Config::new([""; 0], "shop", "orders");
/// let statement = streamloader::create_table_statement(config, ["fixtures/orders.csv"])?;
/// assert!(statement.starts_with("CREATE TABLE IF NOT EXISTS `shop`.`orders`"));
/// # Ok::<(), streamloader::Error>(())
/// ```
pub fn create_table_statement(
    config: Config,
    paths: impl IntoIterator<Item = impl AsRef<Path>>,
) -> Result<String, Error> {
    let cluster = (!config.endpoints.is_empty()).then(|| load::cluster_of(&config)).transpose();
    let pool = cluster.map_err(Error::Config)?.map(Pool::new);
    let settings = Settings::new(Config { create_table: true, ..config }).map_err(Error::Config)?;
    let paths = paths.into_iter().map(|path| path.as_ref().to_owned()).collect();
    table::create_statement(&settings, pool.as_ref(), paths).map_err(Error::before_loading)
}
