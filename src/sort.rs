//! Stable sorting. Each use of a standard sort adds 7 kB to the binary, so all of ours share one.

use std::cmp::Ordering;

pub fn sort_by<T>(items: &mut [T], compare: impl Fn(&T, &T) -> Ordering) {
    let order = order_of(items.len(), &|one, other| compare(&items[one], &items[other]));
    arrange(order, &mut |one, other| items.swap(one, other));
}

/// It makes each key once.
pub fn sort_by_key<T, K: Ord>(items: &mut [T], key: impl FnMut(&T) -> K) {
    let keys: Vec<K> = items.iter().map(key).collect();
    arrange(order_of(keys.len(), &|one, other| keys[one].cmp(&keys[other])), &mut |one, other| items.swap(one, other));
}

/// For each place, where its item is now.
#[inline(never)]
fn order_of(count: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    let mut order: Vec<usize> = (0..count).collect();
    order.sort_by(|&one, &other| compare(one, other));
    order
}

/// Follows each cycle of the order, and marks the places that are filled by making them point to themselves.
#[inline(never)]
fn arrange(mut order: Vec<usize>, swap: &mut dyn FnMut(usize, usize)) {
    for first in 0..order.len() {
        let mut place = first;
        loop {
            let source = std::mem::replace(&mut order[place], place);
            if source == first {
                break;
            }
            swap(place, source);
            place = source;
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    proptest! {
        #[test]
        fn it_sorts_like_the_standard_stable_sort(items: Vec<(bool, u8)>) {
            let [mut expected, mut by_key, mut by_comparing] = [(); 3].map(|()| items.clone());
            expected.sort_by_key(|item| item.1 / 16);
            super::sort_by_key(&mut by_key, |item| item.1 / 16);
            super::sort_by(&mut by_comparing, |one, other| (one.1 / 16).cmp(&(other.1 / 16)));
            prop_assert_eq!([&by_key, &by_comparing], [&expected; 2]);
        }
    }
}
