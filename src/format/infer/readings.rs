//! Working out from a source's first values how it writes numbers and dates.

use super::clues::Clues;
use crate::format::readings::Readings;
use crate::format::shape::Shape;
use crate::schema::ColumnType;
use crate::value::{DayOrder, Marks, Shown, date_mark, marks_shown_by, order_shown_by};

/// What may stand between the day and the month.
const DATE_MARKS: &[u8] = b"/.- ,";

/// `values` are texts, each with the number of its field. What they do not prove stays as it is.
pub fn infer_readings(shape: &mut Shape, clues: &Clues<'_>, values: &[(usize, Vec<u8>)]) {
    let kinds: Vec<_> =
        shape.fields.iter().map(|field| clues.columns.stores(field).map(|column| &column.kind)).collect();
    let mut by_field = vec![Vec::new(); kinds.len()];
    for (field, value) in values.iter().filter(|(field, _)| *field < kinds.len()) {
        by_field[*field].push(value.trim_ascii());
    }
    let fields_that = |test: fn(&ColumnType) -> bool| -> Vec<Field<'_>> {
        let fields = shape.fields.iter().zip(&kinds).zip(&by_field);
        fields
            .filter_map(|((name, kind), values)| Some(Field { name, kind: kind.filter(|kind| test(kind))?, values }))
            .collect()
    };
    let (numbers, dates) = (fields_that(ColumnType::is_number), fields_that(ColumnType::is_date));
    let (readings, siblings) = (&mut shape.readings, clues.siblings.of(&shape.syntax));
    if clues.stated.decimal.is_none() {
        infer_marks(readings, &numbers, siblings.has_decimal_comma);
    }
    infer_day_orders(readings, &dates, &siblings.day_orders);
}

struct Field<'a> {
    name: &'a String,
    kind: &'a ColumnType,
    values: &'a [&'a [u8]],
}

fn infer_marks(readings: &mut Readings, fields: &[Field<'_>], sibling_has_comma: bool) {
    let (mut has_point, mut has_comma, mut has_groups, mut ungrouped) = (false, false, false, Vec::new());
    for Field { name, kind, values } in fields {
        let mut has_own_comma = false;
        for value in *values {
            match marks_shown_by(value) {
                Shown::Point { .. } => has_point = true,
                Shown::Comma { groups } => (has_own_comma, has_groups) = (true, has_groups || groups),
                Shown::Nothing | Shown::Either => {}
            }
        }
        has_comma |= has_own_comma;
        if !has_own_comma && !matches!(kind, ColumnType::Integer { .. } | ColumnType::Decimal { scale: 0, .. }) {
            ungrouped.push(String::clone(name));
        }
    }
    match (has_point, has_comma) {
        (true, false) => readings.marks = Marks::Point,
        (false, true) if has_groups => (readings.marks, readings.ungrouped) = (Marks::Comma, ungrouped),
        (false, true) => readings.marks = Marks::BareComma,
        (false, false) if sibling_has_comma => readings.marks = Marks::Unsettled,
        _ => {}
    }
}

/// A column's own dates count first. Failing those, one program wrote the file and perhaps its siblings, so what
/// they prove holds for dates with the same mark.
fn infer_day_orders(readings: &mut Readings, fields: &[Field<'_>], of_siblings: &[(u8, DayOrder)]) {
    let proofs_in = |field: &Field<'_>| -> Vec<(u8, DayOrder)> {
        let mut proofs: Vec<_> =
            field.values.iter().filter_map(|date| date_mark(date).zip(order_shown_by(date))).collect();
        proofs.dedup();
        proofs
    };
    let of_fields: Vec<_> = fields.iter().map(proofs_in).collect();
    let of_file = of_fields.concat();
    for (field, own) in fields.iter().zip(&of_fields) {
        let mut marks: Vec<u8> = field.values.iter().filter_map(|date| date_mark(date)).collect();
        marks.dedup();
        if let Some((order, marks)) =
            [own, &of_file, of_siblings].into_iter().find_map(|proofs| order_for(&marks, proofs))
        {
            readings.day_orders.insert(field.name.clone(), order);
            readings.day_marks.insert(field.name.clone(), marks);
        }
    }
}

/// The order for a column whose dates have `own_marks`, and the marks for which no proof speaks against it.
fn order_for(own_marks: &[u8], proofs: &[(u8, DayOrder)]) -> Option<(DayOrder, String)> {
    let relevant = || proofs.iter().filter(|(mark, _)| own_marks.is_empty() || own_marks.contains(mark));
    // Dates with points can do without an order: the day comes first unless something shows otherwise.
    let &(_, order) = relevant().find(|(mark, _)| *mark != b'.').or(relevant().next())?;
    let holds = |&mark: &u8| {
        (proofs.contains(&(mark, order)) || (mark, order) == (b'.', DayOrder::DayFirst))
            && !proofs.contains(&(mark, order.opposite()))
    };
    Some((order, DATE_MARKS.iter().copied().filter(holds).map(char::from).collect()))
}
