//! Decodes one block of each quantised type. The arithmetic is f32 in ggml's order, so the bits are ggml's.

use half::f16;

use crate::tensor::power_of_two;

/// What the codes of IQ4_NL and IQ4_XS stand for.
const NON_LINEAR_LEVELS: [i8; 16] =
    [-127, -104, -83, -65, -49, -35, -22, -10, 1, 13, 25, 38, 53, 69, 89, 113];
/// Twice the values of fp4, with +0 in the place of −0.
const DOUBLED_FP4: [i8; 16] = [0, 1, 2, 3, 4, 6, 8, 12, 0, -1, -2, -3, -4, -6, -8, -12];

fn half_at(block: &[u8], at: usize) -> f32 {
    f16::from_le_bytes([block[at], block[at + 1]]).to_f32()
}

/// The fields of `width` bits in `bytes`. Each `run` of bytes gives the lowest field of every byte first,
/// then the next field of every byte, and so on.
#[inline(always)]
fn fields<const N: usize>(bytes: &[u8], width: usize, run: usize) -> [u8; N] {
    let per_byte = 8 / width;
    let mask = (1 << width) - 1;
    let mut fields = [0; N];
    for (nth, pass) in fields.chunks_exact_mut(run).enumerate() {
        let shift = nth % per_byte * width;
        for (field, byte) in pass.iter_mut().zip(&bytes[nth / per_byte * run..][..run]) {
            *field = byte >> shift & mask;
        }
    }
    fields
}

/// Codes whose `low_width` lowest bits are stored apart from the rest.
#[inline(always)]
fn joined<const N: usize>(mut low: [u8; N], low_width: u8, high: [u8; N]) -> [u8; N] {
    for (low, high) in low.iter_mut().zip(high) {
        *low |= high << low_width;
    }
    low
}

/// Writes each code's value. Equal groups of codes take one of `scales` each.
#[inline(always)]
fn fill<S: Copy>(out: &mut [f32], codes: &[u8], scales: &[S], value: impl Fn(S, u8) -> f32) {
    let group_len = codes.len() / scales.len();
    let groups = out.chunks_exact_mut(group_len).zip(codes.chunks_exact(group_len));
    for ((out, codes), &scale) in groups.zip(scales) {
        for (out, &code) in out.iter_mut().zip(codes) {
            *out = value(scale, code);
        }
    }
}

fn centred(code: u8, middle: i16) -> f32 {
    f32::from(i16::from(code) - middle)
}

fn looked_up(levels: &[i8; 16], code: u8) -> f32 {
    f32::from(levels[usize::from(code & 0xf)])
}

fn scaled_less_minimum((scale, minimum): (f32, f32), code: u8) -> f32 {
    scale * f32::from(code) - minimum
}

fn four_bit_codes(bytes: &[u8]) -> [u8; 32] {
    fields(bytes, 4, 16)
}

/// The fifth bits of all the codes come first.
fn five_bit_codes(bytes: &[u8]) -> [u8; 32] {
    joined(four_bit_codes(&bytes[4..]), 4, fields(bytes, 1, 1))
}

pub(super) fn q4_0(block: &[u8], out: &mut [f32]) {
    fill(out, &four_bit_codes(&block[2..]), &[half_at(block, 0)], |scale, code| scale * centred(code, 8));
}

pub(super) fn q4_1(block: &[u8], out: &mut [f32]) {
    fill(out, &four_bit_codes(&block[4..]), &[(half_at(block, 0), -half_at(block, 2))], scaled_less_minimum);
}

pub(super) fn q5_0(block: &[u8], out: &mut [f32]) {
    fill(out, &five_bit_codes(&block[2..]), &[half_at(block, 0)], |scale, code| scale * centred(code, 16));
}

pub(super) fn q5_1(block: &[u8], out: &mut [f32]) {
    fill(out, &five_bit_codes(&block[4..]), &[(half_at(block, 0), -half_at(block, 2))], scaled_less_minimum);
}

pub(super) fn q8_0(block: &[u8], out: &mut [f32]) {
    fill(out, &block[2..], &[half_at(block, 0)], |scale, code| scale * f32::from(code as i8));
}

pub(super) fn q2_k(block: &[u8], out: &mut [f32]) {
    let scale = half_at(block, 80);
    let minimum = half_at(block, 82);
    let scales: [_; 16] = std::array::from_fn(|group| {
        (scale * f32::from(block[group] & 0xf), minimum * f32::from(block[group] >> 4))
    });
    fill(out, &fields::<256>(&block[16..], 2, 32), &scales, scaled_less_minimum);
}

pub(super) fn q3_k(block: &[u8], out: &mut [f32]) {
    let scale = half_at(block, 108);
    let scale_codes = joined::<16>(fields(&block[96..], 4, 8), 4, fields(&block[104..], 2, 4));
    let scales = scale_codes.map(|code| scale * centred(code, 32));
    let codes = joined::<256>(fields(&block[32..], 2, 32), 2, fields(block, 1, 32));
    fill(out, &codes, &scales, |scale, code| scale * centred(code, 4));
}

/// The scale and the minimum of each group of Q4_K and Q5_K, which take six bits each.
fn scales_and_minimums(block: &[u8]) -> [(f32, f32); 8] {
    let scale = half_at(block, 0);
    let minimum = half_at(block, 2);
    let packed = &block[4..16];
    std::array::from_fn(|group| {
        let (scale_code, minimum_code) = if group < 4 {
            (packed[group] & 0x3f, packed[group + 4] & 0x3f)
        } else {
            // Their two highest bits fill the bytes of the first four groups.
            let low = packed[group + 4];
            ((low & 0xf) | (packed[group - 4] >> 6 << 4), (low >> 4) | (packed[group] >> 6 << 4))
        };
        (scale * f32::from(scale_code), minimum * f32::from(minimum_code))
    })
}

pub(super) fn q4_k(block: &[u8], out: &mut [f32]) {
    fill(out, &fields::<256>(&block[16..], 4, 32), &scales_and_minimums(block), scaled_less_minimum);
}

pub(super) fn q5_k(block: &[u8], out: &mut [f32]) {
    let codes = joined::<256>(fields(&block[48..], 4, 32), 4, fields(&block[16..], 1, 32));
    fill(out, &codes, &scales_and_minimums(block), scaled_less_minimum);
}

pub(super) fn q6_k(block: &[u8], out: &mut [f32]) {
    let scale = half_at(block, 208);
    let scales: [_; 16] = std::array::from_fn(|group| scale * f32::from(block[192 + group] as i8));
    let codes = joined::<256>(fields(block, 4, 64), 4, fields(&block[128..], 2, 32));
    fill(out, &codes, &scales, |scale, code| scale * centred(code, 32));
}

pub(super) fn iq4_nl(block: &[u8], out: &mut [f32]) {
    let codes = four_bit_codes(&block[2..]);
    fill(out, &codes, &[half_at(block, 0)], |scale, code| scale * looked_up(&NON_LINEAR_LEVELS, code));
}

pub(super) fn iq4_xs(block: &[u8], out: &mut [f32]) {
    let scale = half_at(block, 0);
    let scale_codes = joined::<8>(fields(&block[4..], 4, 1), 4, fields(&block[2..], 2, 1));
    let scales = scale_codes.map(|code| scale * centred(code, 32));
    let codes = fields::<256>(&block[8..], 4, 16);
    fill(out, &codes, &scales, |scale, code| scale * looked_up(&NON_LINEAR_LEVELS, code));
}

pub(super) fn mxfp4(block: &[u8], out: &mut [f32]) {
    // The exponent's bias is 127, and the levels are doubled.
    let scale = power_of_two(i32::from(block[0]) - 128) as f32;
    fill(out, &four_bit_codes(&block[1..]), &[scale], |scale, code| scale * looked_up(&DOUBLED_FP4, code));
}
