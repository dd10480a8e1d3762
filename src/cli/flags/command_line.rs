//! The command as typed, to be printed again: quoted for any POSIX shell, and without secrets.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use streamloader::{is_secret_header, without_password};

use super::values::{Value, split_urls};

pub struct CommandLine {
    pub program: String,
    flags: Vec<String>,
    lacks_password: bool,
    /// The shell variables that stand for the values of secret headers, each with its header.
    variables: Vec<(String, String)>,
}

impl CommandLine {
    pub fn new(program: &str) -> CommandLine {
        CommandLine { program: program.to_owned(), flags: Vec::new(), lacks_password: false, variables: Vec::new() }
    }

    /// Whether the program was started under the Go tool's name.
    pub fn has_go_name(&self) -> bool {
        Path::new(&self.program)
            .file_stem()
            .is_some_and(|name| name == "doris-streamloader" || name == "doris_streamloader")
    }

    /// `name` is the flag's name in the table, and `short` its letter.
    pub fn add_flag(&mut self, name: &str, short: Option<char>, is_switch: bool, value: &OsStr) {
        let spelled = short.map_or(format!("--{name}"), |letter| format!("-{letter}"));
        let quoted = match name {
            // These speak of one run, and the next run is another.
            "resume" | "restart" | "auto-retry" | "in-doubt" | "only" => return,
            "password" => return self.lacks_password |= !value.is_empty(),
            "url" => {
                let urls = split_urls(&value.to_string_lossy());
                let bare: Vec<String> = urls.iter().map(|url| without_password(url)).collect();
                self.lacks_password |= bare != urls;
                quote(bare.join(",").as_ref())
            }
            "set-header" => self.quote_headers(Value(value.into()).pair(':', "").into_iter().collect(), value),
            "header" => self.quote_headers(Value(value.into()).headers().unwrap_or_default(), value),
            _ if is_switch && value == "true" => return self.flags.push(spelled),
            _ => quote(value),
        };
        let is_joined = is_switch || value.as_encoded_bytes().starts_with(b"-");
        self.flags.push(format!("{spelled}{}{quoted}", if is_joined { "=" } else { " " }));
    }

    /// `x-api-key:SECRET` becomes `x-api-key:"${HEADER_X_API_KEY:?}"`, which a shell refuses to run until that is set.
    fn quote_headers(&mut self, headers: Vec<(String, String)>, typed: &OsStr) -> String {
        let is_secret = |(name, value): &(String, String)| is_secret_header(name) && !value.trim().is_empty();
        if !headers.iter().any(is_secret) {
            return quote(typed);
        }
        let quote_one = |header: &(String, String)| {
            let (name, value) = header;
            if !is_secret(header) {
                return quote(format!("{name}:{value}").as_ref());
            }
            let name = name.trim();
            let spelled = name.to_ascii_uppercase().replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
            let variable = (format!("HEADER_{spelled}"), name.to_owned());
            let quoted = format!("{}\"${{{}:?}}\"", quote(format!("{name}:").as_ref()), variable.0);
            if !self.variables.contains(&variable) {
                self.variables.push(variable);
            }
            quoted
        };
        headers.iter().map(quote_one).collect::<Vec<_>>().join(r"\?")
    }

    /// What was left out and must be supplied, as a remark in brackets. Empty if nothing was.
    pub fn what_to_put_back(&self) -> String {
        let password = self.lacks_password.then(|| "with -p, or STREAMLOADER_PASSWORD set".to_owned());
        let headers =
            self.variables.iter().map(|(variable, name)| format!("with {variable} set to the value of {name}"));
        let remarks: Vec<String> = password.into_iter().chain(headers).collect();
        if remarks.is_empty() { String::new() } else { format!(" ({})", remarks.join("; ")) }
    }

    /// The same command, with `first` before its flags.
    pub fn with(&self, first: &str, operands: &[OsString]) -> String {
        let has_dash = operands.iter().any(|operand| operand.as_encoded_bytes().starts_with(b"-"));
        let mut words = vec![quote(self.program.as_ref()), first.to_owned()];
        words.extend(self.flags.iter().cloned().chain(has_dash.then(|| "--".to_owned())));
        words.extend(operands.iter().map(|operand| quote(operand)));
        words.join(" ")
    }
}

fn quote(word: &OsStr) -> String {
    let bytes = word.as_encoded_bytes();
    if !bytes.is_empty() && bytes.iter().all(|byte| byte.is_ascii_alphanumeric() || b"_-./:,@+".contains(byte)) {
        return word.to_string_lossy().into_owned();
    }
    // What a terminal must not see is spelled out. A substitution would drop a line feed.
    let spelled = |bytes: &[u8]| bytes.iter().map(|byte| format!(r#"'"$(printf '\{byte:03o}')"'"#)).collect::<String>();
    let mut quoted = String::from("'");
    for chunk in bytes.utf8_chunks() {
        for character in chunk.valid().chars() {
            match character {
                '\'' => quoted += r"'\''",
                _ if character.is_control() && character != '\n' => {
                    quoted += &spelled(character.to_string().as_bytes())
                }
                _ => quoted.push(character),
            }
        }
        quoted += &spelled(chunk.invalid());
    }
    quoted + "'"
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::ffi::OsStrExt;
    use std::process::Command;

    use super::*;

    #[test]
    fn a_shell_reads_back_what_was_quoted() {
        for word in [
            &b""[..],
            b"a b",
            b"*.csv",
            b"it's \"$HOME\" `x` \\",
            b"\x1b[2J\t\r",
            b"a\n",
            b"\xff\xc3\xa9",
            b"~",
            b"a=b",
        ] {
            let quoted = quote(OsStr::from_bytes(word));
            assert!(!quoted.contains(|character: char| character.is_control() && character != '\n'), "{quoted}");
            assert_eq!(Command::new("sh").arg("-c").arg(format!("printf %s {quoted}")).output().unwrap().stdout, word);
        }
    }
}
