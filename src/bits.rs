//! Portable ways to look at many bytes at once. The loops are shaped so that the compiler can
//! widen them.

pub const ONES: u64 = u64::MAX / 0xff;

pub const LANE_BYTES: usize = 64;
pub type Lane = [u8; LANE_BYTES];

/// Runs a loop that the compiler has also built for the wider registers of newer processors, where there are any.
/// That reaches only what is inlined into `work`, which should be an `#[inline(always)] move` closure.
#[inline(always)]
pub fn widened<T>(work: impl FnOnce() -> T) -> T {
    #[cfg(target_arch = "x86_64")]
    {
        #[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
        fn run<T>(work: impl FnOnce() -> T) -> T {
            work()
        }
        use std::is_x86_feature_detected as has;
        if has!("avx2") && has!("bmi1") && has!("bmi2") && has!("popcnt") {
            // SAFETY: the processor has every feature that `run` is built for.
            return unsafe { run(work) };
        }
    }
    work()
}

/// Turns eight bytes that are each 0 or 1 into eight bits.
///
/// Multiplying by the constant adds a copy of flag `i` at bit `56 + i`, and no two copies meet, so the
/// top byte of the product holds all eight:
///
/// ```text
/// flags     00 01 00 00 01 00 00 01
/// top byte  0b1001_0010              (read from the right)
/// ```
#[inline(always)]
pub fn gather(flags: u64) -> u64 {
    flags.wrapping_mul(0x0102_0408_1020_4080) >> 56
}

/// Bit `i` says whether byte `i` passes the test.
#[inline(always)]
pub fn mask(lane: &Lane, test: impl Fn(u8) -> bool) -> u64 {
    let mut flags = [0_u8; LANE_BYTES];
    for (flag, &byte) in flags.iter_mut().zip(lane) {
        *flag = u8::from(test(byte));
    }
    let words = flags.as_chunks::<8>().0;
    (0..8).fold(0, |mask, index| mask | gather(u64::from_le_bytes(words[index])) << (8 * index))
}

/// Swaps bit `i` of byte `j` with bit `j` of byte `i`: across the diagonal of each square of 2, of 4, and of 8.
#[inline(always)]
pub fn mirrored(mut square: u64) -> u64 {
    for (distance, corner) in [(7, 0x00aa_00aa_00aa_00aa), (14, 0x0000_cccc_0000_cccc), (28, 0xf0f0_f0f0)] {
        let differing = (square ^ (square >> distance)) & corner;
        square ^= differing ^ (differing << distance);
    }
    square
}

/// The bytes from `at`, filled up past the end of `data`.
#[inline(always)]
pub fn lane_at(data: &[u8], at: usize, filler: u8) -> Lane {
    data[at..].first_chunk().copied().unwrap_or_else(|| {
        let mut lane = [filler; LANE_BYTES];
        lane[..data.len() - at].copy_from_slice(&data[at..]);
        lane
    })
}

/// Sets the bits from each odd quote up to, but without, the next one. `open` carries over.
///
/// The six shifts leave in each bit the parity of the quotes up to it:
///
/// ```text
/// bytes   a , " x , y " , b
/// quotes  . . 1 . . . 1 . .
/// result  . . 1 1 1 1 . . .
/// ```
#[inline(always)]
pub fn between_quotes(quotes: u64, open: &mut bool) -> u64 {
    let parity = [1, 2, 4, 8, 16, 32].iter().fold(quotes, |bits, shift| bits ^ (bits << shift));
    let inside = if *open { !parity } else { parity };
    *open = inside >> 63 == 1;
    inside
}

/// The positions of the set bits, lowest first. Taking 1 from `0b10100` gives `0b10011`, so the two
/// together keep `0b10000`: all but the lowest bit.
#[inline(always)]
pub fn positions(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (bits != 0).then(|| bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        lowest
    })
}

/// The first byte that is one of `wanted`.
#[inline(always)]
pub fn find_any<const N: usize>(data: &[u8], wanted: [u8; N]) -> Option<usize> {
    find_any_or_below(data, wanted, 0)
}

#[inline(always)]
pub fn find_any_or_control<const N: usize>(data: &[u8], wanted: [u8; N]) -> Option<usize> {
    find_any_or_below(data, wanted, b' ')
}

#[inline(always)]
fn find_any_or_below<const N: usize>(data: &[u8], wanted: [u8; N], bound: u8) -> Option<usize> {
    let (words, tail) = data.as_chunks::<8>();
    for (index, word) in words.iter().enumerate() {
        let word = u64::from_le_bytes(*word);
        // Taking `bound` from a smaller byte wraps around and sets its top bit, and `!word` rules out bytes
        // that had it set before. XOR turns a wanted byte into 0, the only one below 1. To find a comma:
        //
        //     bytes      61 2c 62        a , b
        //     XOR 2c     4d 00 4e
        //     minus 01   4c ff 4c        the borrow from the match can flag later bytes, never earlier ones
        //     top bits   00 80 00
        let below = |word: u64, bound: u8| word.wrapping_sub(ONES * u64::from(bound)) & !word & (ONES << 7);
        let hits =
            wanted.iter().fold(below(word, bound), |hits, &byte| hits | below(word ^ (ONES * u64::from(byte)), 1));
        if hits != 0 {
            return Some(8 * index + hits.trailing_zeros() as usize / 8);
        }
    }
    tail.iter().position(|byte| *byte < bound || wanted.contains(byte)).map(|at| 8 * words.len() + at)
}

/// `slice::strip_prefix` for short prefixes, where musl's `memcmp` goes a byte at a time.
#[inline(always)]
pub fn strip_prefix<'a>(data: &'a [u8], prefix: &[u8]) -> Option<&'a [u8]> {
    let (head, rest) = data.split_at_checked(prefix.len())?;
    let is_equal = match (head.last_chunk::<4>(), prefix.last_chunk::<4>()) {
        (Some(end), Some(prefix_end)) => {
            end == prefix_end && head.as_chunks::<4>().0.iter().zip(prefix.as_chunks::<4>().0).all(|(a, b)| a == b)
        }
        _ => head.iter().zip(prefix).all(|(a, b)| a == b),
    };
    is_equal.then_some(rest)
}

/// `Vec::extend_from_slice` for short values, where musl's `memcpy` is slow to start. Two copies of
/// a fixed size overlap to cover any length: `abcdef` is `abcd`, and then `cdef` two bytes in.
#[inline(always)]
pub fn append(output: &mut Vec<u8>, value: &[u8]) {
    #[inline(always)]
    fn both_ends<const N: usize>(output: &mut Vec<u8>, value: &[u8]) {
        let start = output.len();
        output.extend_from_slice(&value[..N]);
        output.truncate(start + value.len() - N);
        output.extend_from_slice(&value[value.len() - N..][..N]);
    }
    match value.len() {
        0..4 => value.iter().for_each(|&byte| output.push(byte)),
        4..8 => both_ends::<4>(output, value),
        8..16 => both_ends::<8>(output, value),
        16..32 => both_ends::<16>(output, value),
        32..64 => both_ends::<32>(output, value),
        _ => output.extend_from_slice(value),
    }
}

/// Appends the first bytes of `onwards`. Where more follow, a copy of a fixed size has no branch to guess wrong.
#[inline(always)]
pub fn append_front(output: &mut Vec<u8>, onwards: &[u8], length: usize) {
    match onwards.first_chunk::<{ 2 * LANE_BYTES }>() {
        Some(front) if length <= front.len() => {
            output.extend_from_slice(front);
            output.truncate(output.len() - (front.len() - length));
        }
        _ => output.extend_from_slice(&onwards[..length]),
    }
}

/// The leftmost occurrence of a needle that is not empty.
#[inline(always)]
pub fn find(data: &[u8], needle: &[u8]) -> Option<usize> {
    let mut from = 0;
    loop {
        let at = from + find_any(&data[from..], [needle[0]])?;
        if needle.len() == 1 || data[at..].starts_with(needle) {
            return Some(at);
        }
        from = at + 1;
    }
}

/// Whether any byte passes the test. It looks at all of them, which is the faster way.
#[inline(always)]
pub fn any_byte(data: &[u8], test: impl Fn(u8) -> bool) -> bool {
    data.iter().fold(0, |found, &byte| found | u8::from(test(byte))) != 0
}

pub fn rfind_byte(data: &[u8], wanted: u8) -> Option<usize> {
    const STRIDE: usize = 256;
    let (index, stride) =
        data.rchunks(STRIDE).enumerate().find(|(_, stride)| any_byte(stride, |byte| byte == wanted))?;
    Some(data.len() - index * STRIDE - stride.len() + stride.iter().rposition(|&byte| byte == wanted)?)
}

pub fn count_byte(data: &[u8], wanted: u8) -> u64 {
    let (rows, tail) = data.as_chunks::<LANE_BYTES>();
    let in_rows = widened(
        #[inline(always)]
        move || {
            let mut total = 0;
            // Few enough for a one-byte sum at each place.
            for rows in rows.chunks(u8::MAX.into()) {
                let mut sums = [0_u8; LANE_BYTES];
                for &row in rows {
                    for place in 0..LANE_BYTES {
                        sums[place] += u8::from(row[place] == wanted);
                    }
                }
                total += u64::from(sums.iter().map(|&sum| u16::from(sum)).sum::<u16>());
            }
            total
        },
    );
    in_rows + tail.iter().filter(|&&byte| byte == wanted).count() as u64
}

/// The eight bytes from `at`, if there are so many.
#[inline(always)]
pub fn try_word_at(data: &[u8], at: usize) -> Option<u64> {
    Some(u64::from_le_bytes(*data.get(at..)?.first_chunk()?))
}

/// The same, where they must be there.
#[inline(always)]
pub fn word_at(data: &[u8], at: usize) -> u64 {
    try_word_at(data, at).expect("there is slack")
}

/// The top bit of each byte that is above its limit. Limits are below 128.
///
/// Adding `127 - limit` carries into the top bit exactly then: with the limit 9, `9 + 118` is `0x7f` and
/// `10 + 118` is `0x80`. A byte that overflows has its top bit set already, and can flag only later ones falsely.
#[inline(always)]
pub fn exceeding(word: u64, limits: [u8; 8]) -> u64 {
    (word.wrapping_add(ONES * 127 - u64::from_le_bytes(limits)) | word) & (ONES << 7)
}

/// The top bit of each byte that is no digit. XOR with `0` turns the digits, and only them, into 0 to 9.
#[inline(always)]
pub fn non_digits(word: u64) -> u64 {
    exceeding(word ^ (ONES * u64::from(b'0')), [9; 8])
}

/// How many digits `data` starts with.
#[inline(always)]
pub fn count_digits(data: &[u8]) -> usize {
    let (words, tail) = data.as_chunks::<8>();
    for (index, word) in words.iter().enumerate() {
        let others = non_digits(u64::from_le_bytes(*word));
        if others != 0 {
            return 8 * index + others.trailing_zeros() as usize / 8;
        }
    }
    8 * words.len() + tail.iter().take_while(|byte| byte.is_ascii_digit()).count()
}
