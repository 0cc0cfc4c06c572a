//! Choosing an instruction set at run time, and moving vectors at the ragged end of a slice.

pub(crate) use fearless_simd::Level;
use fearless_simd::prelude::*;

/// Compiles `$body` for each instruction set and runs the best that `$level` allows. Whatever it calls must be
/// `#[inline(always)]`. Plain loops in it are vectorised too.
///
/// Leaving out SSE4.2, which few machines stop at, saves a quarter of the code.
macro_rules! vectorised {
    ($level:expr, $simd:pat => $body:expr) => {{
        let level: $crate::simd::Level = $level;
        #[cfg(target_arch = "x86_64")]
        match (level.as_avx512(), level.as_avx2(), level.as_sse2()) {
            (Some(token), ..) => $crate::simd::vectorised!(@with token, $simd => $body),
            (_, Some(token), _) => $crate::simd::vectorised!(@with token, $simd => $body),
            (.., token) => $crate::simd::vectorised!(@with token.expect("x86-64 has SSE2"), $simd => $body),
        }
        #[cfg(not(target_arch = "x86_64"))]
        fearless_simd::dispatch!(level, $simd => $body)
    }};
    (@with $token:expr, $simd:pat => $body:expr) => {{
        let token = $token;
        fearless_simd::Simd::vectorize(token, #[inline(always)] || { let $simd = token; $body })
    }};
}
pub(crate) use vectorised;

/// The widest vector of any instruction set, in bytes.
pub(crate) const MAX_VECTOR_BYTES: usize = 64;

/// The bytes in one vector at `level`.
pub(crate) fn vector_bytes(level: Level) -> usize {
    fn of<S: Simd>(_: S) -> usize {
        S::u8s::LEN
    }
    vectorised!(level, simd => of(simd))
}

/// The starts of blocks of `block` elements that cover `len`. The last steps back to overlap its neighbour, so it is
/// partial only when it is the only one.
#[inline(always)]
pub(crate) fn block_starts(len: usize, block: usize) -> impl Iterator<Item = usize> {
    let last = len.saturating_sub(block);
    (0..len.div_ceil(block)).map(move |index| (index * block).min(last))
}

/// The vector at `at`, with zeros for lanes past the end.
#[inline(always)]
pub(crate) fn load<S: Simd, V: SimdBase<S>>(simd: S, from: &[V::Element], at: usize) -> V {
    match from.get(at..at.wrapping_add(V::LEN)) {
        Some(whole) => V::from_slice(simd, whole),
        None => {
            let mut padded = V::splat(simd, V::Element::default());
            copy_what_fits(from.get(at..).unwrap_or_default(), padded.as_mut_slice());
            padded
        }
    }
}

/// Stores `vector` at `at`, dropping lanes past the end.
#[inline(always)]
pub(crate) fn store<S: Simd, V: SimdBase<S>>(vector: V, to: &mut [V::Element], at: usize) {
    match to.get_mut(at..at.wrapping_add(V::LEN)) {
        Some(whole) => vector.store_slice(whole),
        None => copy_what_fits(vector.to_array().as_ref(), to.get_mut(at..).unwrap_or_default()),
    }
}

#[cold]
#[inline(never)]
fn copy_what_fits<T: Copy>(from: &[T], to: &mut [T]) {
    let len = from.len().min(to.len());
    to[..len].copy_from_slice(&from[..len]);
}
