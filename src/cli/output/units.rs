//! Counts, sizes and times as people read them.

pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// A count in at most six characters, such as `12.3M`.
pub fn rounded(count: u64) -> String {
    let unit = [(1e9, "G"), (1e6, "M"), (1e3, "k")].into_iter().find(|(scale, _)| count as f64 >= scale * 0.99995);
    unit.map_or(count.to_string(), |(scale, name)| format!("{:.1}{name}", count as f64 / scale))
}

pub fn size(bytes: u64) -> String {
    let units = [(1e12, "TB"), (1e9, "GB"), (1e6, "MB"), (1e3, "kB")];
    let unit = units.iter().find(|(scale, _)| bytes as f64 >= scale * 0.99995);
    unit.map_or(format!("{bytes} B"), |(scale, name)| format!("{:.1} {name}", bytes as f64 / scale))
}

pub fn clock(seconds: u64) -> String {
    match seconds / 3600 {
        0 => format!("{}:{:02}", seconds / 60, seconds % 60),
        hours => format!("{hours}:{:02}:{:02}", seconds / 60 % 60, seconds % 60),
    }
}
