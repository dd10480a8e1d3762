//! What the other sources of a load have proved. Those of one format and separator may come from one program, so
//! where a source's first records show nothing, they are not read against what those have proved.

use crate::format::shape::{Shape, Syntax};
use crate::format::stated::Dialect;
use crate::format::text::Text;
use crate::value::DayOrder;

#[derive(PartialEq, Eq)]
enum Family {
    Text { separator: Vec<u8> },
    Json,
    Parquet,
}

impl Family {
    fn of(syntax: &Syntax) -> Option<Family> {
        match syntax {
            Syntax::Text(text) => Some(Family::Text { separator: text.separator.clone() }),
            Syntax::Json(_) => Some(Family::Json),
            Syntax::Parquet(_) => Some(Family::Parquet),
            Syntax::Whole(_) => None,
        }
    }
}

/// What some source of one family has proved.
pub struct Proofs {
    pub has_decimal_comma: bool,
    /// Each with the mark of the dates that proved it.
    pub day_orders: Vec<(u8, DayOrder)>,
    /// A bare empty field is NULL.
    pub has_bare_nulls: bool,
    pub has_header_row: bool,
    /// The fields that are blank wherever any are. It keeps thousands of sparse files from having a shape each.
    pub blank: Option<Vec<String>>,
}

const NOTHING: Proofs = Proofs {
    has_decimal_comma: false,
    day_orders: Vec::new(),
    has_bare_nulls: false,
    has_header_row: false,
    blank: None,
};

impl Proofs {
    fn count_proofs(&self) -> usize {
        let flags = [self.has_decimal_comma, self.has_bare_nulls, self.has_header_row];
        self.day_orders.len() + flags.into_iter().filter(|&is_set| is_set).count()
    }
}

#[derive(Default)]
pub struct Siblings(Vec<(Family, Proofs)>);

impl Siblings {
    pub fn add(&mut self, Shape { syntax, readings, .. }: &Shape) {
        let Some(family) = Family::of(syntax) else { return };
        let place = self.0.iter().position(|(known, _)| *known == family).unwrap_or(self.0.len());
        if place == self.0.len() {
            self.0.push((family, NOTHING));
        }
        let proofs = &mut self.0[place].1;
        proofs.has_decimal_comma |= readings.marks.has_decimal_comma();
        for (field, &order) in &readings.day_orders {
            for mark in readings.day_marks.get(field).into_iter().flat_map(|marks| marks.bytes()) {
                if !proofs.day_orders.contains(&(mark, order)) {
                    proofs.day_orders.push((mark, order));
                }
            }
        }
        if let Syntax::Text(text) = syntax {
            proofs.has_bare_nulls |= text.dialect == Some(Dialect::PostgresCsv);
            proofs.has_header_row |= !text.header.is_empty();
        }
        if !readings.blank.is_empty() {
            proofs.blank = Some(readings.blank.clone());
        }
    }

    /// It grows whenever a source that was inspected earlier might now be read otherwise.
    pub fn count_proofs(&self) -> usize {
        self.0.iter().map(|(_, proofs)| proofs.count_proofs()).sum()
    }

    pub(super) fn of(&self, syntax: &Syntax) -> &Proofs {
        self.of_family(Family::of(syntax))
    }

    pub(super) fn of_text(&self, text: &Text) -> &Proofs {
        self.of_family(Some(Family::Text { separator: text.separator.clone() }))
    }

    fn of_family(&self, family: Option<Family>) -> &Proofs {
        self.0.iter().find(|(known, _)| Some(known) == family.as_ref()).map_or(const { &NOTHING }, |(_, proofs)| proofs)
    }
}
