//! Reading what a server said. Only a recognised success is one.

mod phrases;

use std::borrow::Cow;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use self::phrases::{CHECK_LOGIN, SEND_LESS, classify};
use super::http::Response;
use crate::problem::{Cause, Problem, excerpt};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ServerErrorKind {
    /// No connection was made, so nothing was sent.
    Unreachable,
    /// Worth another try. A complete body may have committed all the same.
    Transient,
    /// The server rolled the load back for want of capacity.
    Overloaded,
    /// The server rolled the load back because of its rows.
    BadData,
    /// StarRocks rolled the load back because no row was left to store.
    NothingToStore,
    /// The server rolled the load back because it cannot decompress this body.
    CompressionUnsupported,
    /// The login is wrong or lacks a privilege.
    Denied,
    /// Another try would end the same way. A complete body may have committed all the same.
    Refused,
    /// We stopped waiting.
    Abandoned,
}

impl ServerErrorKind {
    pub fn says(self, message: impl Into<String>) -> ServerError {
        ServerError { kind: self, message: message.into() }
    }

    pub fn is_worth_retrying(self) -> bool {
        matches!(self, ServerErrorKind::Unreachable | ServerErrorKind::Transient | ServerErrorKind::Overloaded)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ServerError {
    pub kind: ServerErrorKind,
    pub message: String,
}

impl From<ServerError> for Problem {
    fn from(failure: ServerError) -> Problem {
        match failure.kind {
            ServerErrorKind::Abandoned => Problem::cancelled(),
            ServerErrorKind::BadData | ServerErrorKind::NothingToStore => Cause::Data.says(failure.message),
            _ => Cause::Server.says(failure.message),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    Committed,
    /// Written but invisible, until it is committed or aborted by a call of its own.
    Staged,
    /// An earlier load under this label has committed.
    LabelFinished,
    /// An earlier load under this label is open, or the server did not say.
    LabelBusy,
    Failed(ServerError),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counts {
    pub total: u64,
    pub loaded: u64,
    pub filtered: u64,
    pub unselected: u64,
}

/// Where the server says it spent its time on one request. What it leaves out is zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Timings {
    /// The whole request.
    pub load: Duration,
    /// Beginning the transaction.
    pub begin: Duration,
    /// Planning the load.
    pub plan: Duration,
    /// Reading the body.
    pub read: Duration,
    /// Writing the rows.
    pub write: Duration,
    /// Committing and publishing.
    pub commit: Duration,
}

/// Takes the password out of a server's text. It has to see the text before that is cut or escaped.
pub type Scrub<'a> = &'a dyn Fn(&str) -> String;

/// A backend's own answer to a load.
#[derive(Clone, Debug)]
pub struct Reply {
    pub verdict: Verdict,
    pub label: Option<String>,
    pub transaction: Option<u64>,
    pub counts: Option<Counts>,
    pub error_url: Option<String>,
    pub timings: Timings,
}

impl Reply {
    /// `in_transaction` is for StarRocks's transaction calls, which spell success as `OK`.
    pub fn parse(response: &Response, in_transaction: bool, scrub: Scrub<'_>) -> Result<Reply, ServerError> {
        let json = response.json();
        let Some(status) = json["Status"].as_str().filter(|_| response.status == 200) else {
            return Err(response.scrubbed_failure(scrub));
        };
        let verdict = match status {
            "OK" if in_transaction => Verdict::Staged,
            "Success" if json["TwoPhaseCommit"] == "true" => Verdict::Staged,
            "Success" | "Publish Timeout" => Verdict::Committed,
            "Label Already Exists" | "LABEL_ALREADY_EXISTS" if json["ExistingJobStatus"] == "FINISHED" => {
                Verdict::LabelFinished
            }
            "Label Already Exists" | "LABEL_ALREADY_EXISTS" => Verdict::LabelBusy,
            "Fail" => Verdict::Failed(response.scrubbed_failure(scrub)),
            _ if in_transaction => Verdict::Failed(response.scrubbed_failure(scrub)),
            _ => return Err(response.scrubbed_failure(scrub)),
        };
        let number = |key: &str| json[key].as_u64().unwrap_or(0);
        let time = |key: &str| Duration::from_millis(number(key));
        let text = |key: &str| json[key].as_str().filter(|text| !text.is_empty()).map(str::to_owned);
        Ok(Reply {
            verdict,
            label: text("Label"),
            transaction: json["TxnId"].as_u64(),
            counts: json["NumberTotalRows"].as_u64().map(|total| Counts {
                total,
                loaded: number("NumberLoadedRows"),
                filtered: number("NumberFilteredRows"),
                unselected: number("NumberUnselectedRows"),
            }),
            error_url: text("ErrorURL").map(|link| scrub(&link)),
            timings: Timings {
                load: time("LoadTimeMs"),
                begin: time("BeginTxnTimeMs"),
                plan: time("StreamLoadPutTimeMs") + time("StreamLoadPlanTimeMs"),
                read: time("ReadDataTimeMs"),
                write: time("WriteDataTimeMs"),
                commit: time("CommitAndPublishTimeMs"),
            },
        })
    }
}

impl Response {
    /// `Null` if the body is anything else.
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap_or(Value::Null)
    }

    /// The server's own words, wherever its reply shape keeps them.
    pub fn message(&self) -> Option<String> {
        self.scrubbed_message(&str::to_owned)
    }

    pub fn scrubbed_message(&self, scrub: Scrub<'_>) -> Option<String> {
        let json = self.json();
        let text = ["Message", "data", "exception", "msg", "message"].iter().find_map(|key| json[key].as_str())?;
        // Some backends append a C++ stack.
        let text = text.split("\n\n\t0#").next().unwrap_or(text).trim();
        let first_error = json["FirstErrorMsg"].as_str().map_or(String::new(), |first| format!(" ({first})"));
        Some(excerpt(scrub(&opening_of(format!("{text}{first_error}").as_bytes())).as_bytes(), 600))
    }

    pub fn is_unauthorized(&self) -> bool {
        self.status == 401 || self.json()["code"] == 401
    }

    /// This response as a refusal. Its message may hold the password.
    pub fn failure(&self) -> ServerError {
        self.scrubbed_failure(&str::to_owned)
    }

    pub fn scrubbed_failure(&self, scrub: Scrub<'_>) -> ServerError {
        // Doris answers an unknown path with 200.
        let status = if self.json()["code"] == 404 { 404 } else { self.status };
        let said = match self.scrubbed_message(scrub) {
            Some(message) => format!("the server said: {}", without_thrift_wrapping(&message)),
            None => match without_markup(&scrub(&opening_of(&self.body))) {
                text if text.is_empty() => format!("unexpected reply (HTTP {status})"),
                text => format!("unexpected reply (HTTP {status}): {}", excerpt(text.as_bytes(), 160)),
            },
        };
        let own_words = self.message();
        let known = own_words.as_deref().and_then(classify);
        let (kind, remedy) = match (status, known) {
            _ if self.is_unauthorized() => (ServerErrorKind::Denied, CHECK_LOGIN),
            (_, Some(known)) => known,
            (413, _) => (ServerErrorKind::Refused, SEND_LESS),
            (429 | 503, _) => (ServerErrorKind::Overloaded, ""),
            (404 | 405, _) => {
                (ServerErrorKind::Refused, "check that --url names the HTTP port of a frontend or backend")
            }
            (408 | 500.., _) => (ServerErrorKind::Transient, ""),
            (200..300, _) if own_words.is_none() => (ServerErrorKind::Transient, ""),
            _ => (ServerErrorKind::Refused, ""),
        };
        kind.says(if remedy.is_empty() { said } else { format!("{said}; {remedy}") })
    }
}

/// Far more than is ever quoted.
fn opening_of(text: &[u8]) -> Cow<'_, str> {
    String::from_utf8_lossy(&text[..text.len().min(8192)])
}

/// Doris puts this between the code and the text of every error that it relays from the frontend.
fn without_thrift_wrapping(message: &str) -> String {
    message.replace("TStatus: errCode = 2, detailMessage = ", " ")
}

fn without_markup(text: &str) -> String {
    let pieces = text.split('<').map(|piece| piece.split_once('>').map_or(piece, |(_, text)| text));
    pieces.flat_map(str::split_whitespace).collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(status: u16, body: &str) -> Result<Verdict, ServerErrorKind> {
        let response = Response { status, location: None, body: body.into(), upload_began: false };
        match Reply::parse(&response, false, &str::to_owned) {
            Ok(Reply { verdict: Verdict::Failed(failure), .. }) | Err(failure) => Err(failure.kind),
            Ok(reply) => Ok(reply.verdict),
        }
    }

    #[test]
    fn only_a_recognised_success_commits() {
        assert_eq!(read(200, r#"{"Status":"Success"}"#), Ok(Verdict::Committed));
        assert_eq!(read(200, r#"{"Status":"Publish Timeout"}"#), Ok(Verdict::Committed));
        assert_eq!(read(200, r#"{"Status":"Success","TwoPhaseCommit":"true"}"#), Ok(Verdict::Staged));
        for (status, body) in [(200, "<html>Success</html>"), (200, ""), (200, "{}"), (502, r#"{"Status":"Success"}"#)]
        {
            assert_eq!(read(status, body), Err(ServerErrorKind::Transient), "{body}");
        }
    }

    #[test]
    fn only_a_finished_label_counts_as_finished() {
        let clash =
            |state: &str| read(200, &format!(r#"{{"Status":"Label Already Exists","ExistingJobStatus":"{state}"}}"#));
        assert_eq!(clash("FINISHED"), Ok(Verdict::LabelFinished));
        for state in ["RUNNING", "PRECOMMITTED", ""] {
            assert_eq!(clash(state), Ok(Verdict::LabelBusy));
        }
    }

    #[test]
    fn every_spelling_of_failure_is_classified() {
        use ServerErrorKind::*;
        for (status, body, kind) in [
            (200, r#"{"msg":"Unauthorized","code":401,"data":"Access denied for x","count":0}"#, Denied),
            (200, r#"{"status":"FAILED","msg":"No backend load available."}"#, Transient),
            (200, r#"{"Status":"FAILED","Message":"class X: No backend alive."}"#, Transient),
            (200, r#"{"Status":"Fail","Message":"[E-235]failed to init rowset builder"}"#, Overloaded),
            (200, r#"{"Status":"Fail","Message":"too many filtered rows","FirstErrorMsg":"x -235"}"#, BadData),
            (200, r#"{"Status":"Fail","Message":"No rows were imported from upstream"}"#, NothingToStore),
            (200, r#"{"Status":"Fail","Message":"[ANALYSIS_ERROR]Duplicate column: a"}"#, Refused),
            (401, r#"{"status":"FAILED","code":"1","msg":"Need auth information."}"#, Denied),
            (413, "<html>too large</html>", Refused),
        ] {
            assert_eq!(read(status, body), Err(kind), "{body}");
        }
    }
}
