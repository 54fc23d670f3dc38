//! Runs code that is compiled once for each instruction set.

#[cfg(not(target_arch = "x86_64"))]
pub(crate) use fearless_simd::{dispatch, dispatch as dispatch_widest};

/// As `fearless_simd::dispatch!`, with copies for AVX2 and SSE2 only. One for SSE4.2 would serve only
/// processors from before 2013, and with AVX2 a scan already spends about half its time on reading.
#[cfg(target_arch = "x86_64")]
macro_rules! dispatch {
    ($level:expr, $simd:pat => $work:expr) => {{
        let level: fearless_simd::Level = $level;
        if let Some(avx2) = level.as_avx2() {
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

/// With a copy for AVX-512 too, for a kernel that takes longer than the reading.
#[cfg(target_arch = "x86_64")]
macro_rules! dispatch_widest {
    ($level:expr, $simd:pat => $work:expr) => {
        match $level.as_avx512() {
            Some(avx512) => $crate::simd::dispatch!(@with avx512, $simd => $work),
            None => $crate::simd::dispatch!($level, $simd => $work),
        }
    };
}

#[cfg(target_arch = "x86_64")]
pub(crate) use {dispatch, dispatch_widest};
