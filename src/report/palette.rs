//! The colours of maps. Matches are blue and mismatches orange, which colour-blind eyes tell apart,
//! and both brighten with the error, so that the picture survives however much of it mismatches.

pub(crate) type Rgb = [u8; 3];

pub(crate) const NON_FINITE: Rgb = [255, 255, 255];
pub(crate) const STRAY: Rgb = [225, 60, 190];
pub(crate) const ORANGE: Rgb = [250, 150, 30];
pub(crate) const BLUE: Rgb = [70, 150, 245];
pub(crate) const BOTH: Rgb = [190, 190, 190];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Ramp {
    Matching,
    Failing,
    /// Where mismatches are not marked.
    Plain,
    Diverging,
}

pub(crate) fn mix(from: Rgb, to: Rgb, along: f32) -> Rgb {
    std::array::from_fn(|i| (f32::from(from[i]) * (1.0 - along) + f32::from(to[i]) * along).round() as u8)
}

impl Ramp {
    /// The colour at `level`, from 0 to 1.
    pub fn colour(self, level: f32) -> Rgb {
        let stops: &[Rgb] = match self {
            Self::Matching => &[[22, 32, 78], [28, 70, 135], [48, 125, 180], [125, 195, 222]],
            Self::Failing => &[[176, 66, 12], [226, 110, 18], [252, 176, 48], [255, 240, 140]],
            Self::Diverging => {
                &[[165, 215, 255], [50, 120, 210], [44, 44, 52], [210, 105, 20], [255, 220, 130]]
            }
            Self::Plain => return colorous::VIRIDIS.eval_continuous(level.into()).into_array(),
        };
        let along = level.clamp(0.0, 1.0) * (stops.len() - 1) as f32;
        let below = (along as usize).min(stops.len() - 2);
        mix(stops[below], stops[below + 1], along - below as f32)
    }
}
