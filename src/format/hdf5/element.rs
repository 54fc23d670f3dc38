//! HDF5's element types.

use hdf5_pure::{Datatype, DatatypeByteOrder, FloatingPointLayout};

use crate::tensor::DType;

/// A dtype, and how the file orders its bytes.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Element {
    pub dtype: DType,
    pub is_big_endian: bool,
}

fn float_dtype(size: u32, layout: &FloatingPointLayout) -> Option<DType> {
    let is_usual = layout.bit_offset == 0
        && layout.mantissa_location == 0
        && layout.exponent_location == layout.mantissa_size;
    let dtype = match (size, layout.exponent_size, layout.mantissa_size, layout.exponent_bias) {
        (8, 11, 52, 1023) => DType::F64,
        (4, 8, 23, 127) => DType::F32,
        (2, 5, 10, 15) => DType::F16,
        (2, 8, 7, 127) => DType::Bf16,
        (1, 5, 2, 15) => DType::F8E5M2,
        _ => return None,
    };
    is_usual.then_some(dtype)
}

pub(super) fn element(datatype: &Datatype) -> Option<Element> {
    let (dtype, byte_order) = match datatype {
        Datatype::FloatingPoint { size, byte_order, layout } => (float_dtype(*size, layout)?, byte_order),
        Datatype::FixedPoint { size, byte_order, layout } => {
            let fits = |dtype: &DType| {
                dtype.is_integer()
                    && dtype.is_signed_integer() == layout.signed
                    && dtype.bits() == u32::from(layout.bit_precision)
                    && u64::from(dtype.bits()) == 8 * u64::from(*size)
            };
            (DType::all().find(fits)?, byte_order)
        }
        // h5py writes booleans as an enumeration, and complex numbers as a record.
        Datatype::Enumeration { base_type, members, .. } => {
            let base = element(base_type)?;
            let is_boolean =
                base.dtype.size() == 1 && members.iter().map(|member| &member.name).eq(["FALSE", "TRUE"]);
            return Some(if is_boolean { Element { dtype: DType::Bool, ..base } } else { base });
        }
        Datatype::Compound { size, members } => {
            let [re, im] = &members[..] else { return None };
            let part = element(&re.datatype).filter(|&part| Some(part) == element(&im.datatype))?;
            let dtype = [DType::C64, DType::C128].into_iter().find(|dtype| dtype.part() == part.dtype)?;
            let is_complex = matches!((re.name.as_str(), im.name.as_str()), ("r", "i") | ("real", "imag"))
                && [re.byte_offset, im.byte_offset] == [0, part.dtype.size() as u64]
                && *size as usize == dtype.size();
            return is_complex.then_some(Element { dtype, ..part });
        }
        _ => return None,
    };
    let is_big_endian = *byte_order == DatatypeByteOrder::BigEndian;
    (is_big_endian || *byte_order == DatatypeByteOrder::LittleEndian)
        .then_some(Element { dtype, is_big_endian })
}

pub(super) fn is_string(datatype: &Datatype) -> bool {
    matches!(datatype, Datatype::String { .. } | Datatype::VariableLength { is_string: true, .. })
}
