//! The handle through which programs load, and run statements.

mod finite;
mod labels;
mod rows;
mod sql;
mod table;

use std::fmt;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Serialize;

use self::rows::JsonLines;
pub use self::sql::Sql;
pub use self::table::create_table_statement;
use crate::input::Interrupt;
use crate::load::{
    self, Config, Context, Error, Input, Progress, ProgressHook, Report, Settings, Stop, UnfinishedLoad,
};
use crate::server::{Lent, Pool};

/// Loads into one table. Clones share their connections and what is known about the cluster, and
/// any number of threads may load at once.
#[derive(Clone)]
pub struct Client {
    settings: Arc<Settings>,
    pool: Arc<Pool>,
    on_progress: Option<ProgressHook>,
    cancel_when: Option<Interrupt>,
}

impl Client {
    /// Checks the settings. No connection is made yet.
    pub fn new(config: Config) -> Result<Client, Error> {
        let pool = Arc::new(Pool::new(load::cluster_of(&config).map_err(Error::Config)?));
        let settings = Arc::new(Settings::new(config).map_err(Error::Config)?);
        Ok(Client { settings, pool, on_progress: None, cancel_when: None })
    }

    /// A clone whose load has this label, and so happens only once.
    ///
    /// ```
    /// # let server = standin::StandIn::doris();
    /// # server.create_table("shop.orders", "id INT, item STRING");
    /// # let client = streamloader::Client::new(streamloader::Config::new([server.url()], "shop", "orders"))?;
    /// let monday = client.with_label("orders_monday")?;
    /// assert_eq!(monday.load_bytes(b"1\ttea\n")?.requests[0].label, "orders_monday_0");
    /// assert!(monday.load_bytes(b"1\ttea\n").is_err());
    /// # Ok::<(), streamloader::Error>(())
    /// ```
    pub fn with_label(&self, label: impl Into<String>) -> Result<Client, Error> {
        let settings = Settings::clone(&self.settings).with_label(Some(label.into())).map_err(Error::Config)?;
        Ok(Client { settings: Arc::new(settings), ..self.clone() })
    }

    /// Calls `hook` up to ten times a second during a load, from any of its threads, and once at the end.
    #[must_use]
    pub fn on_progress(self, hook: impl Fn(Progress) + Send + Sync + 'static) -> Client {
        Client { on_progress: Some(Arc::new(hook)), ..self }
    }

    /// Polls `hook` often, from any thread. Once it is true, open uploads are abandoned and those
    /// that were fully sent are settled, which takes up to eight seconds. A reader's own `read` is
    /// not interrupted.
    #[must_use]
    pub fn cancel_when(self, hook: impl Fn() -> bool + Send + Sync + 'static) -> Client {
        Client { cancel_when: Some(Arc::new(hook)), ..self }
    }

    /// Loads files, directories and patterns; `-` is standard input.
    ///
    /// With [`Config::feed`] only what is new in them is loaded, and the report covers this call alone.
    /// With [`Config::follow`] that goes on until the [cancellation hook](Client::cancel_when) is true.
    ///
    /// Files are memory-mapped. One that is truncated during the load is nearly always reported as
    /// an error, but can raise `SIGBUS`; use [`load_reader`](Client::load_reader) if that must not be.
    pub fn load_paths(&self, paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Report, Error> {
        crate::table::load(self.context(), Input::Paths(owned(paths)))
    }

    /// Loads records from memory, without copying them if they need no change.
    pub fn load_bytes(&self, bytes: &[u8]) -> Result<Report, Error> {
        crate::table::load(self.context(), Input::Bytes(bytes))
    }

    /// Loads all that `reader` yields. It is read on the calling thread.
    pub fn load_reader(&self, reader: impl Read) -> Result<Report, Error> {
        crate::table::load(self.context(), Input::Reader(Box::new(reader)))
    }

    /// Loads structs or maps as JSON objects whose keys name the columns, whatever the configured format.
    /// A row that is no object, or holds NaN or an infinity, ends the load.
    ///
    /// ```
    /// # let server = standin::StandIn::starrocks();
    /// # server.create_table("shop.orders", "id INT, item STRING");
    /// # let client = streamloader::Client::new(streamloader::Config::new([server.url()], "shop", "orders"))?;
    /// #[derive(serde::Serialize)]
    /// struct Order {
    ///     id: u32,
    ///     item: Option<&'static str>,
    /// }
    /// let report = client.load_rows((1..=100).map(|id| Order { id, item: None }))?;
    /// assert_eq!(report.loaded_rows, 100);
    /// # Ok::<(), streamloader::Error>(())
    /// ```
    pub fn load_rows(&self, rows: impl IntoIterator<Item = impl Serialize>) -> Result<Report, Error> {
        let context = Context { settings: &self.settings.for_json_lines(), ..self.context() };
        crate::table::load(context, Input::Reader(Box::new(JsonLines::new(rows.into_iter()))))
    }

    /// Writes the records that an unfinished load of these paths has not stored, with their header,
    /// or only those of the file `only`. The load cannot be resumed afterwards.
    pub fn write_unloaded(
        &self,
        paths: impl IntoIterator<Item = impl AsRef<Path>>,
        only: Option<&Path>,
        mut output: impl Write,
    ) -> Result<(), Error> {
        if self.settings.config.replace.is_some() {
            let why = "a load with --replace stores all its records or none; mend the input, and run it again";
            return Err(Error::Config(crate::Cause::Settings.says(why)));
        }
        load::write_unloaded(self.context(), &owned(paths), only, &mut output)
    }

    /// The loads that are running or stopped halfway, by their ledgers in a [state directory](Config::state_dir).
    pub fn unfinished_loads(state_dir: &Path) -> Vec<UnfinishedLoad> {
        load::unfinished_loads(state_dir)
    }

    fn context(&self) -> Context<'_> {
        let (on_progress, cancel_when) = (self.on_progress.as_ref(), self.cancel_when.as_ref());
        Context { settings: &self.settings, pool: &self.pool, on_progress, cancel_when, replacer: None }
    }

    fn session(&self) -> Lent<'_> {
        self.pool.lend(Stop::new(self.cancel_when.clone()).abandon())
    }
}

fn owned(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Vec<PathBuf> {
    paths.into_iter().map(|path| path.as_ref().to_owned()).collect()
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Client").field(&self.settings.config).finish()
    }
}
