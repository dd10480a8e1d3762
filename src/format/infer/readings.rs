//! Working out from a source's first values how it writes numbers and dates.

use crate::format::columns::Columns;
use crate::format::shape::Shape;
use crate::value::{Marks, Shown, is_dotted, marks_shown_by, order_shown_by};

/// The one item that occurs, however often.
fn only<T: PartialEq>(mut items: impl Iterator<Item = T>) -> Option<T> {
    let first = items.next()?;
    items.all(|item| item == first).then_some(first)
}

/// `values` are texts, each with the number of its field. What they do not prove stays as it is.
pub fn infer_readings(shape: &mut Shape, columns: &Columns, values: &[(usize, Vec<u8>)]) {
    let kinds: Vec<_> = shape.fields.iter().map(|field| columns.stores(field).map(|column| &column.kind)).collect();
    let kind_of = |field: usize| kinds.get(field).copied().flatten();

    let numbers = values.iter().filter(|(field, _)| kind_of(*field).is_some_and(|kind| kind.is_number()));
    let shown: Vec<Shown> = numbers.map(|(_, value)| marks_shown_by(value.trim_ascii())).collect();
    let has_comma = shown.iter().filter_map(|shown| match shown {
        Shown::Point { .. } => Some(false),
        Shown::Comma { .. } => Some(true),
        Shown::Nothing | Shown::Either => None,
    });
    shape.readings.marks = match only(has_comma) {
        Some(true) if shown.contains(&Shown::Comma { groups: true }) => Marks::Comma,
        Some(true) => Marks::BareComma,
        Some(false) => Marks::Point,
        None => shape.readings.marks,
    };

    let dates = values.iter().filter(|(field, _)| kind_of(*field).is_some_and(|kind| kind.is_date()));
    let dates: Vec<(usize, &[u8])> = dates.map(|(field, value)| (*field, value.trim_ascii())).collect();
    // One program wrote the file, so what one column proves holds for another with the same marks.
    let of_file = [false, true].map(|has_points| {
        only(
            dates.iter().filter(|(_, date)| is_dotted(date) == has_points).filter_map(|(_, date)| order_shown_by(date)),
        )
    });
    for (field, name) in
        shape.fields.iter().enumerate().filter(|(field, _)| kind_of(*field).is_some_and(|kind| kind.is_date()))
    {
        let own = || dates.iter().filter(|(of, date)| *of == field && !date.is_empty()).map(|(_, date)| *date);
        let order = own().find_map(order_shown_by).or_else(|| of_file[usize::from(own().any(is_dotted))]);
        shape.readings.day_orders.extend(order.map(|order| (name.clone(), order)));
    }
}
