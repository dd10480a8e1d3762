//! Putting lists, maps and structs together from their leaves, as JSON.

use super::error::{Result, damaged, unsupported};
use super::leaf::{Leaf, too_few_rows};
use super::scalar::Scalar;
use super::tree::{Node, NodeKind};
use crate::bits::append;
use crate::format::error::RECORD_BYTES_MAX;
use crate::value::json;

/// Appends a value as JSON. Bytes that are not UTF-8 stay as they are, for the caller to find.
pub fn write_scalar(scalar: Scalar, value: &[u8], output: &mut Vec<u8>) {
    let is_bare = match scalar {
        Scalar::Boolean => true,
        Scalar::Json => json::skip_value(value.trim_ascii()) == Some(&[]),
        // JSON has no NaN and no infinities.
        _ => scalar.is_number() && value.last().is_some_and(u8::is_ascii_digit),
    };
    if is_bare { append(output, value.trim_ascii()) } else { json::write_string(value, output) }
}

pub struct Assembler<'a, 'f> {
    leaves: &'a mut [Leaf<'f>],
    /// The place of the first among all of the file's leaves.
    first_leaf: usize,
    output: &'a mut Vec<u8>,
    row_start: usize,
}

impl<'a, 'f> Assembler<'a, 'f> {
    /// Appends the next row's value of a top-level column, unless that is NULL. Says whether it did.
    pub fn write_row(column: &Node, leaves: &'a mut [Leaf<'f>], output: &'a mut Vec<u8>) -> Result<bool> {
        let row_start = output.len();
        let mut assembler = Assembler { leaves, first_leaf: column.leaves.start, output, row_start };
        assembler.write_unless_null(column, 0)
    }

    fn leaves_of(&mut self, node: &Node) -> &mut [Leaf<'f>] {
        &mut self.leaves[node.leaves.start - self.first_leaf..node.leaves.end - self.first_leaf]
    }

    /// A NULL or an empty list has one entry in each leaf below it, and all say the same.
    fn take_absent(&mut self, node: &Node, levels: (i16, i16)) -> Result<()> {
        for leaf in self.leaves_of(node) {
            if leaf.peek()? != Some(levels) {
                return Err(damaged("its parts disagree"));
            }
            leaf.take();
        }
        Ok(())
    }

    fn write(&mut self, node: &Node, repetition: i16) -> Result<()> {
        if !self.write_unless_null(node, repetition)? {
            self.output.extend_from_slice(b"null");
        }
        Ok(())
    }

    /// `repetition` is the level at which this value's first entry has to stand.
    fn write_unless_null(&mut self, node: &Node, repetition: i16) -> Result<bool> {
        let levels @ (found, definition) = self.leaves_of(node)[0].peek()?.ok_or_else(too_few_rows)?;
        if found != repetition {
            return Err(damaged("its parts disagree"));
        }
        if definition < node.definition {
            return self.take_absent(node, levels).map(|()| false);
        }
        match &node.kind {
            NodeKind::Scalar(scalar) => {
                let value = self.leaves[node.leaves.start - self.first_leaf].take();
                write_scalar(*scalar, value.unwrap_or_default(), self.output);
            }
            NodeKind::List { repetition, item } => {
                self.write_items(node, levels, *repetition, *b"[]", |this, level| this.write(item, level))?;
            }
            NodeKind::Map { repetition, key, value } => {
                self.write_items(node, levels, *repetition, *b"{}", |this, level| {
                    this.write_key(key, level)?;
                    this.write(value, level)
                })?;
            }
            NodeKind::Struct(members) => {
                for (place, (name, member)) in members.iter().enumerate() {
                    self.output.push(if place == 0 { b'{' } else { b',' });
                    json::write_string(name.as_bytes(), self.output);
                    self.output.push(b':');
                    self.write(member, repetition)?;
                }
                self.output.push(b'}');
            }
            NodeKind::Unsupported(what) => return Err(unsupported(*what)),
        }
        Ok(true)
    }

    fn write_key(&mut self, key: &Node, repetition: i16) -> Result<()> {
        let leaf = &mut self.leaves[key.leaves.start - self.first_leaf];
        if leaf.peek()?.is_none_or(|(found, _)| found != repetition) {
            return Err(damaged("its parts disagree"));
        }
        json::write_string(leaf.take().ok_or_else(|| unsupported("a map with a NULL key"))?, self.output);
        self.output.push(b':');
        Ok(())
    }

    /// `first` are the levels of the first entry. Each further item begins at the level `repetition`.
    fn write_items(
        &mut self,
        node: &Node,
        first: (i16, i16),
        repetition: i16,
        [opening, closing]: [u8; 2],
        write_item: impl Fn(&mut Self, i16) -> Result<()>,
    ) -> Result<()> {
        self.output.push(opening);
        if first.1 == node.definition {
            self.take_absent(node, first)?;
        } else {
            write_item(self, first.0)?;
            while self.leaves_of(node)[0].peek()?.is_some_and(|(next, _)| next == repetition) {
                if self.output.len() - self.row_start > RECORD_BYTES_MAX {
                    return Err(unsupported(format!("a value of over {} MiB", RECORD_BYTES_MAX >> 20)));
                }
                self.output.push(b',');
                write_item(self, repetition)?;
            }
        }
        self.output.push(closing);
        Ok(())
    }
}
