//! Networks of comparisons that find the medians of small squares, in vectors on the CPU and in kernels alike.
//!
//! They start from sorted lines, which neighbouring windows share. This is not a public interface.

/// A value with a least and a greatest of two. Whichever of them a network does not use, the compiler drops.
pub trait Ordered: Copy {
    fn least(self, other: Self) -> Self;
    fn greatest(self, other: Self) -> Self;
}

macro_rules! network {
    ($values:ident: $($low:literal $high:literal),*) => {{
        $(($values[$low], $values[$high]) = ($values[$low].least($values[$high]), $values[$low].greatest($values[$high]));)*
        $values
    }};
}

/// The two steps for a square of side `N`.
pub trait Network<const N: usize> {
    fn sort<T: Ordered>(line: [T; N]) -> [T; N];
    /// The median of sorted lines. Most of its work is on all but the last, which two windows can therefore share.
    fn median<T: Ordered>(lines: [[T; N]; N]) -> T;
}

/// Has a [`Network`] for sides of 3 and 5.
pub struct Square;

impl Network<3> for Square {
    #[inline(always)]
    fn sort<T: Ordered>(mut line: [T; 3]) -> [T; 3] {
        network!(line: 0 1, 1 2, 0 1)
    }

    #[inline(always)]
    fn median<T: Ordered>([a, b, c]: [[T; 3]; 3]) -> T {
        let middle = Self::sort([a[1], b[1], c[1]])[1];
        Self::sort([a[0].greatest(b[0]).greatest(c[0]), middle, a[2].least(b[2]).least(c[2])])[1]
    }
}

impl Network<5> for Square {
    #[inline(always)]
    fn sort<T: Ordered>(mut line: [T; 5]) -> [T; 5] {
        network!(line: 0 1, 3 4, 2 4, 2 3, 0 3, 0 2, 1 4, 1 3, 1 2)
    }

    #[inline(always)]
    fn median<T: Ordered>([a, b, c, d, last]: [[T; 5]; 5]) -> T {
        let [first, second] = [merge(a, b), merge(c, d)];
        let mut all = [first[0]; 20];
        all[..10].copy_from_slice(&first);
        all[10..].copy_from_slice(&second);
        // Sorts only the middle six: whatever the last line holds, seven lie below the median and seven above.
        let all = network!(all:
        2 18, 2 10, 6 14, 6 10, 14 18, 4 12, 0 16, 8 16, 8 12, 8 10, 12 14, 3 19, 3 11,
        7 15, 7 11, 5 13, 1 17, 9 17, 1 5, 9 13, 5 7, 9 11, 7 8, 9 10, 11 12);
        let mut median = all[12];
        for rank in 0..5 {
            median = median.least(all[11 - rank].greatest(last[rank]));
        }
        median
    }
}

#[inline(always)]
fn merge<T: Ordered>(a: [T; 5], b: [T; 5]) -> [T; 10] {
    let mut both = [a[0], a[1], a[2], a[3], a[4], b[0], b[1], b[2], b[3], b[4]];
    network!(both: 0 5, 4 9, 4 5, 2 7, 2 4, 5 7, 1 6, 3 8, 3 6, 1 2, 3 4, 5 6, 7 8)
}

/// A network that is right for all zeros and ones is right for all values.
#[cfg(test)]
mod tests {
    use std::array::from_fn;

    use super::*;

    impl Ordered for bool {
        fn least(self, other: Self) -> Self {
            self & other
        }

        fn greatest(self, other: Self) -> Self {
            self | other
        }
    }

    fn check<const N: usize>()
    where
        Square: Network<N>,
    {
        let sorted = |ones: usize| from_fn(|rank| rank + ones >= N);
        for bits in 0..1u32 << N {
            assert_eq!(Square::sort(from_fn(|bit| bits >> bit & 1 == 1)), sorted(bits.count_ones() as usize));
        }
        for digits in 0..(N + 1).pow(N as u32) {
            let ones: [usize; N] = from_fn(|line| digits / (N + 1).pow(line as u32) % (N + 1));
            assert_eq!(Square::median(ones.map(sorted)), ones.iter().sum::<usize>() > N * N / 2, "{ones:?}");
        }
    }

    #[test]
    fn the_networks_are_right_for_every_input() {
        check::<3>();
        check::<5>();
    }
}
