//! The colours of maps. Matches are blue and mismatches orange, which colour-blind eyes tell apart,
//! and both brighten with the error, so that the picture survives however much of it mismatches.

pub(crate) type Rgb = [u8; 3];

pub(crate) const NON_FINITE: Rgb = [255, 255, 255];
pub(crate) const STRAY: Rgb = [225, 60, 190];
pub(crate) const ORANGE: Rgb = [250, 150, 30];
/// The density strips, which must not outshine the map.
pub(crate) const STRIP: Rgb = [190, 115, 45];
pub(crate) const BLUE: Rgb = [70, 150, 245];
pub(crate) const BOTH: Rgb = [190, 190, 190];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Ramp {
    Matching,
    Failing,
    /// For mismatches that are everywhere. It is no brighter than `Matching`, so brightness still draws the error.
    Crowded,
    /// Where mismatches are not marked.
    Plain,
    Diverging,
}

pub(crate) fn mix(from: Rgb, to: Rgb, along: f32) -> Rgb {
    std::array::from_fn(|i| (f32::from(from[i]) * (1.0 - along) + f32::from(to[i]) * along).round() as u8)
}

impl Ramp {
    pub fn marks_failure(self) -> bool {
        matches!(self, Self::Failing | Self::Crowded)
    }

    /// The colour at `level`, from 0 to 1.
    pub fn colour(self, level: f32) -> Rgb {
        let stops: &[Rgb] = match self {
            Self::Matching => &[[24, 34, 68], [34, 74, 128], [64, 134, 184], [150, 208, 232]],
            Self::Failing => &[[176, 66, 12], [226, 110, 18], [252, 176, 48], [255, 240, 140]],
            Self::Crowded => &[[58, 28, 14], [124, 62, 20], [205, 124, 36], [255, 222, 130]],
            Self::Diverging => {
                &[[232, 200, 255], [140, 85, 200], [40, 40, 46], [45, 150, 85], [195, 245, 180]]
            }
            Self::Plain => return colorous::VIRIDIS.eval_continuous(level.into()).into_array(),
        };
        let along = level.clamp(0.0, 1.0) * (stops.len() - 1) as f32;
        let below = (along as usize).min(stops.len() - 2);
        mix(stops[below], stops[below + 1], along - below as f32)
    }
}
