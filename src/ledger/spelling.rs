//! Options as the text that a ledger holds and compares.

pub fn spell_bytes(bytes: &[u8]) -> String {
    bytes.escape_ascii().to_string()
}

/// `None` for an empty list.
pub fn spell_list(values: &[String]) -> Option<String> {
    (!values.is_empty()).then(|| serde_json::Value::from(values).to_string())
}
