//! Runs code that is compiled once for each instruction set.

#[cfg(not(target_arch = "x86_64"))]
pub(crate) use fearless_simd::dispatch;

/// As `fearless_simd::dispatch!`, without a copy for SSE4.2. That copy is the slowest to compile, and only
/// processors from before 2013 would run it. They run the one for SSE2.
#[cfg(target_arch = "x86_64")]
macro_rules! dispatch {
    ($level:expr, $simd:pat => $work:expr) => {{
        let level: fearless_simd::Level = $level;
        if let Some(avx512) = level.as_avx512() {
            $crate::simd::dispatch!(@with avx512, $simd => $work)
        } else if let Some(avx2) = level.as_avx2() {
            $crate::simd::dispatch!(@with avx2, $simd => $work)
        } else {
            let sse2 = level.as_sse2().expect("every x86-64 processor has SSE2");
            $crate::simd::dispatch!(@with sse2, $simd => $work)
        }
    }};
    (@with $token:ident, $simd:pat => $work:expr) => {{
        let $simd = $token;
        fearless_simd::Simd::vectorize(
            $token,
            #[inline(always)]
            || $work,
        )
    }};
}

#[cfg(target_arch = "x86_64")]
pub(crate) use dispatch;
