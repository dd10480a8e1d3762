//! Why an attempt did not get its range in.

use crate::problem::Problem;
use crate::server::ServerError;

pub enum DeliveryError {
    /// The request was dropped by us, and begins again at once. That does not count as a retry.
    StartOver,
    /// A running load holds the label, and has to end first.
    LabelBusy,
    /// The server failed it. The retry policy decides what follows.
    Server(ServerError),
    /// The load is over.
    Fatal(Problem),
}

impl From<Problem> for DeliveryError {
    fn from(problem: Problem) -> DeliveryError {
        DeliveryError::Fatal(problem)
    }
}
