//! The product and version that a cluster imitates.

/// The product and era that the stand-in imitates.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Flavour {
    /// Doris 4.x, as of 2026.
    Doris,
    /// Doris 2.0: the old quote rules and casts, no group commit, no compressed JSON.
    Doris2023,
    /// StarRocks's main branch of 2026, unless [`Config::version`](crate::Config::version) says otherwise.
    StarRocks,
}

/// Major, minor and patch number.
pub type Version = (u32, u32, u32);

impl Flavour {
    pub const ALL: [Flavour; 3] = [Flavour::Doris, Flavour::Doris2023, Flavour::StarRocks];

    pub fn is_doris(self) -> bool {
        self != Flavour::StarRocks
    }

    /// Chooses what this flavour says: current Doris, 2023 Doris, StarRocks.
    pub(crate) fn pick<T>(self, doris: T, doris_2023: T, starrocks: T) -> T {
        match self {
            Flavour::Doris => doris,
            Flavour::Doris2023 => doris_2023,
            Flavour::StarRocks => starrocks,
        }
    }

    /// Words an error raised by a backend. Only Doris puts a code in front.
    pub(crate) fn error(self, code: &str, text: &str) -> String {
        if self.is_doris() { format!("[{code}]{text}") } else { text.to_owned() }
    }

    /// Words an error that a backend relays from the frontend.
    pub(crate) fn frontend_error(self, code: &str, text: &str) -> String {
        if self.is_doris() { format!("[{code}]TStatus: errCode = 2, detailMessage = {text}") } else { text.to_owned() }
    }
}

/// A product at one version. Each test is false for the other product.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Release {
    pub flavour: Flavour,
    pub version: Version,
}

impl Release {
    pub fn is_doris(self) -> bool {
        self.flavour.is_doris()
    }

    pub fn doris_since(self, major: u32, minor: u32) -> bool {
        self.is_doris() && self.version >= (major, minor, 0)
    }

    pub fn doris_before(self, major: u32, minor: u32) -> bool {
        self.is_doris() && !self.doris_since(major, minor)
    }

    pub fn starrocks_since(self, major: u32, minor: u32) -> bool {
        !self.is_doris() && self.version >= (major, minor, 0)
    }

    pub fn starrocks_before(self, major: u32, minor: u32) -> bool {
        !self.is_doris() && !self.starrocks_since(major, minor)
    }
}
