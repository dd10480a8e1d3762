//! The command as typed, to be printed again: quoted for any POSIX shell, and without the password.

use std::ffi::{OsStr, OsString};

use super::flags::Flag;
use super::values::split_urls;

pub struct CommandLine {
    pub program: String,
    flags: Vec<String>,
    /// Whether a password was left out.
    pub lacks_password: bool,
}

impl CommandLine {
    pub fn new(program: &str) -> CommandLine {
        CommandLine { program: program.to_owned(), flags: Vec::new(), lacks_password: false }
    }

    pub fn add_flag(&mut self, flag: &Flag, value: &OsStr) {
        let name = flag.short.map_or(format!("--{}", flag.name), |letter| format!("-{letter}"));
        match flag.name {
            "resume" | "restart" | "auto_retry" | "in-doubt" | "only" => {}
            "password" => self.lacks_password |= !value.is_empty(),
            "url" => {
                let urls = split_urls(&value.to_string_lossy());
                let bare: Vec<String> = urls.iter().map(|url| without_password(url)).collect();
                self.lacks_password |= bare != urls;
                self.flags.push(format!("{name} {}", quote(bare.join(",").as_ref())));
            }
            _ if flag.is_switch() && value == "true" => self.flags.push(name),
            _ => {
                let is_joined = flag.is_switch() || value.as_encoded_bytes().starts_with(b"-");
                self.flags.push(format!("{name}{}{}", if is_joined { "=" } else { " " }, quote(value)));
            }
        }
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

/// Keeps the user.
pub fn without_password(url: &str) -> String {
    let Some((front, host)) = url.rsplit_once('@') else { return url.to_owned() };
    let login_start = front.find("://").map_or(0, |at| at + 3);
    let user_end = front[login_start..].find(':').map_or(front.len(), |at| login_start + at);
    format!("{}@{host}", &front[..user_end])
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
