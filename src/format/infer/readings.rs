//! Working out from a source's first values how it writes numbers and dates.

use crate::format::columns::Columns;
use crate::format::shape::Shape;
use crate::value::{DayOrder, Marks, Shown, marks_shown_by, order_shown_by};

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
    let shown: Vec<(usize, (Option<DayOrder>, Option<DayOrder>))> =
        dates.map(|(field, value)| (*field, order_shown_by(value.trim_ascii()))).collect();
    // One program wrote the file, so what one column proves holds for another that proves nothing.
    let of_file = only(shown.iter().filter_map(|(_, (proved, _))| *proved));
    for (field, name) in
        shape.fields.iter().enumerate().filter(|(field, _)| kind_of(*field).is_some_and(|kind| kind.is_date()))
    {
        let own = || shown.iter().filter(|(of, _)| *of == field).map(|(_, shown)| shown);
        let order =
            own().find_map(|(proved, _)| *proved).or(of_file).or_else(|| own().find_map(|(_, suggested)| *suggested));
        shape.readings.day_orders.extend(order.map(|order| (name.clone(), order)));
    }
}
