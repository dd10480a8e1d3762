//! Reading a run of rows. Each column is decoded in batches of its own, and the others are never touched.

use std::ops::Range;
use std::sync::Arc;

use super::cells::{Cells, Screen, Span};
use super::error::{ParquetError, Result, catching_panics, damaged, unsupported};
use super::file::SharedBytes;
use super::footer::Footer;
use super::leaf::{BATCH_BYTES, BATCH_ROWS, Leaf, too_few_rows};
use super::nested::Assembler;
use super::pages::Pages;
use super::scalar::{Scalar, Style};
use super::tree::Node;
use crate::value::Input;

/// A top-level column that is to be read, and how.
#[derive(Clone, Debug)]
pub struct Wanted {
    pub column: usize,
    pub style: Style,
    pub screen: Screen,
}

/// One column's values for the rows that are ready.
#[derive(Clone, Copy)]
pub struct Values<'a> {
    pub text: &'a [u8],
    pub spans: &'a [Span],
    /// `None` for a list, map or struct.
    pub scalar: Option<Scalar>,
}

impl<'a> Values<'a> {
    /// A JSON column gives text, as nothing says that it is well-formed. Nor is any text known to be UTF-8.
    #[inline]
    pub fn get(&self, row: usize) -> Input<'a> {
        match (self.spans[row].value(self.text), self.scalar) {
            (None, _) => Input::Null,
            (Some(value), None) => Input::Json(value),
            (Some(value), Some(Scalar::Binary)) => Input::Bytes(value),
            (Some(value), Some(_)) => Input::Text(value),
        }
    }
}

/// A top-level column within one row group.
struct OpenColumn<'a> {
    leaves: Vec<Leaf<'a>>,
    /// For a column that has parts.
    assembled: Option<Cells>,
}

impl<'a> OpenColumn<'a> {
    fn new(footer: &Footer, file: &SharedBytes<'a>, wanted: &Wanted, row: u64) -> Result<OpenColumn<'a>> {
        let (node, group) = (footer.node(wanted.column), footer.group_of(row));
        let assembled = node.scalar().is_none().then(|| Cells::new(wanted.screen.clone()));
        let open = |(leaf, scalar)| {
            let screen = if assembled.is_some() { Screen::default() } else { wanted.screen.clone() };
            let chunk = footer.chunk(group, leaf);
            let pages = Pages::new(file.clone(), chunk, footer.large_pages.clone());
            let mut leaf = Leaf::new(pages, chunk, scalar, wanted.style.clone(), screen);
            leaf.skip(row - footer.group_rows(group).start).map(|()| leaf)
        };
        let leaves = node.leaves.clone().zip(node.scalars().map_err(unsupported)?).map(open).collect::<Result<_>>()?;
        Ok(OpenColumn { leaves, assembled })
    }

    fn cells(&self) -> &Cells {
        self.assembled.as_ref().unwrap_or(&self.leaves[0].cells)
    }

    /// Gives the number of rows that are ready, at least one.
    fn fill(&mut self, node: &Node, first_row: u64, rows_left: usize) -> Result<usize> {
        match &mut self.assembled {
            None if !self.leaves[0].has_entry()? => return Err(too_few_rows()),
            Some(cells) if cells.unused().is_empty() => {
                cells.clear();
                while cells.spans.len() < rows_left && cells.batch_bytes() < BATCH_BYTES {
                    let row = Some(first_row + cells.spans.len() as u64);
                    let written = cells.push(|text| Assembler::write_row(node, &mut self.leaves, text));
                    if !written.map_err(|error| ParquetError { row, ..error })? {
                        cells.spans.pop();
                        cells.push_null();
                    }
                }
                cells.screen()?;
            }
            _ => {}
        }
        Ok(self.cells().unused().len())
    }

    fn check_used_up(&mut self) -> Result<()> {
        self.leaves.iter_mut().try_for_each(|leaf| match leaf.has_entry()? {
            true => Err(damaged("it holds more rows than the footer says")),
            false => Ok(()),
        })
    }
}

pub struct RowReader<'a> {
    footer: Arc<Footer>,
    file: SharedBytes<'a>,
    wanted: Vec<Wanted>,
    /// Those that are still to be read.
    rows: Range<u64>,
    /// Where the row group ends that `open` is for.
    group_end: u64,
    open: Vec<OpenColumn<'a>>,
}

impl<'a> RowReader<'a> {
    /// `rows` lie within the file's.
    pub fn new(footer: Arc<Footer>, file: SharedBytes<'a>, wanted: Vec<Wanted>, rows: Range<u64>) -> RowReader<'a> {
        RowReader { footer, file, wanted, group_end: rows.start, rows, open: Vec::new() }
    }

    /// The first row that has not been used.
    pub fn row(&self) -> u64 {
        self.rows.start
    }

    pub fn is_done(&self) -> bool {
        self.rows.is_empty()
    }

    /// Decodes until some rows are ready, and gives their number: 0 at the end. After an error the reader is of no use.
    pub fn fill(&mut self) -> Result<usize> {
        if self.is_done() {
            return Ok(0);
        }
        let row = self.row();
        if row == self.group_end {
            self.group_end = self.footer.group_rows(self.footer.group_of(row)).end;
            self.open.clear();
            for wanted in &self.wanted {
                let open = || OpenColumn::new(&self.footer, &self.file, wanted, row);
                self.open.push(catching_panics(open).map_err(|error| place(error, &self.footer, wanted, row))?);
            }
        }
        let rows_left = (self.group_end.min(self.rows.end) - row).min(BATCH_ROWS as u64) as usize;
        let mut ready = rows_left;
        for (column, wanted) in self.open.iter_mut().zip(&self.wanted) {
            let filled = catching_panics(|| column.fill(self.footer.node(wanted.column), row, rows_left));
            ready = ready.min(filled.map_err(|error| place(error, &self.footer, wanted, row))?);
        }
        Ok(ready)
    }

    /// For each column, from `row()` on, after `fill` has found rows.
    pub fn values(&self) -> Vec<Values<'_>> {
        let columns = self.open.iter().map(OpenColumn::cells).zip(&self.wanted);
        columns
            .map(|(cells, wanted)| Values {
                text: &cells.text,
                spans: cells.unused(),
                scalar: self.footer.node(wanted.column).scalar(),
            })
            .collect()
    }

    /// Moves past some of the rows that are ready.
    pub fn advance(&mut self, rows: usize) -> Result<()> {
        self.rows.start += rows as u64;
        for (column, wanted) in self.open.iter_mut().zip(&self.wanted) {
            column.assembled.as_mut().unwrap_or(&mut column.leaves[0].cells).next += rows;
            if self.rows.start == self.group_end {
                let checked = catching_panics(|| column.check_used_up());
                checked.map_err(|error| place(error, &self.footer, wanted, self.group_end - 1))?;
            }
        }
        Ok(())
    }
}

/// The first values of a column of strings, and none of any other. Damage is left for the load to report.
pub fn first_strings(footer: &Arc<Footer>, file: &SharedBytes<'_>, column: usize) -> Vec<Vec<u8>> {
    const ROWS_MAX: u64 = 4096;
    let mut strings = Vec::new();
    if footer.node(column).scalar() != Some(Scalar::Text) || footer.check_readable(&[column]).is_err() {
        return strings;
    }
    let wanted = Wanted { column, style: Style::default(), screen: Screen::default() };
    let mut reader = RowReader::new(footer.clone(), file.clone(), vec![wanted], 0..footer.rows().min(ROWS_MAX));
    while let Ok(ready @ 1..) = reader.fill() {
        let Values { text, spans, .. } = reader.values()[0];
        strings.extend(spans[..ready].iter().filter_map(|span| span.value(text)).map(<[u8]>::to_vec));
        if reader.advance(ready).is_err() {
            break;
        }
    }
    strings
}

fn place(error: ParquetError, footer: &Footer, wanted: &Wanted, row: u64) -> ParquetError {
    ParquetError { row: error.row.or(Some(row)), ..error.in_column(footer.name(wanted.column)) }
}
