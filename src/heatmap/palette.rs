//! The colours of maps and plots. Matches are blue and mismatches orange, which colour-blind eyes tell
//! apart. Every ramp brightens with the error.

pub(crate) type Rgb = [u8; 3];

/// Behind a picture that is drawn in pixels.
pub(crate) const BACKGROUND: Rgb = [20, 21, 26];
pub(crate) const WHITE: Rgb = [255, 255, 255];
pub(crate) const ORANGE: Rgb = [250, 150, 30];
pub(crate) const BLUE: Rgb = [70, 150, 245];
/// The density strips, which must not outshine the map.
pub(crate) const STRIP: Rgb = [190, 115, 45];

/// A ramp's highest level. Few levels keep an image small on a slow link, and an even number gives
/// the diverging ramp a middle.
pub(crate) const TOP_LEVEL: u8 = 32;
/// The heat ramp starts here, so that its darkest colour stands out from no error at all.
const HEAT_START: f64 = 0.12;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Ramp {
    Matching,
    Failing,
    /// Errors, where mismatches are not told from matches.
    Heat,
    /// Errors, where nearly everything mismatches and the rest should stand out.
    Muted,
    /// The values themselves.
    Values,
    Diverging,
}

pub(crate) fn mix(from: Rgb, to: Rgb, along: f32) -> Rgb {
    std::array::from_fn(|i| (f32::from(from[i]) * (1.0 - along) + f32::from(to[i]) * along).round() as u8)
}

/// The level of a ramp at a place from 0 to 1.
pub(crate) fn level_at(place: f32) -> u8 {
    // Adding a half rounds without a call into the maths library.
    (place.clamp(0.0, 1.0) * f32::from(TOP_LEVEL) + 0.5) as u8
}

impl Ramp {
    const ALL: [Self; 6] =
        [Self::Matching, Self::Failing, Self::Heat, Self::Muted, Self::Values, Self::Diverging];

    /// The shade at a place from 0 to 1.
    pub fn at(self, place: f32) -> Shade {
        Shade::Level(self, level_at(place))
    }

    fn colour(self, level: u8) -> Rgb {
        let place = f32::from(level) / f32::from(TOP_LEVEL);
        let stops: &[Rgb] = match self {
            Self::Matching => &[[24, 34, 68], [34, 74, 128], [64, 134, 184], [150, 208, 232]],
            Self::Failing => &[[176, 66, 12], [226, 110, 18], [252, 176, 48], [255, 240, 140]],
            Self::Muted => &[[52, 26, 18], [98, 44, 20], [142, 72, 28], [178, 108, 46]],
            Self::Diverging => {
                &[[232, 200, 255], [140, 85, 200], [40, 40, 46], [45, 150, 85], [195, 245, 180]]
            }
            Self::Values => return colorous::VIRIDIS.eval_continuous(place.into()).into_array(),
            Self::Heat => {
                let place = HEAT_START + (1.0 - HEAT_START) * f64::from(place);
                return colorous::MAGMA.eval_continuous(place).into_array();
            }
        };
        let along = place * (stops.len() - 1) as f32;
        let below = (along as usize).min(stops.len() - 2);
        mix(stops[below], stops[below + 1], along - below as f32)
    }
}

/// The colours of lines and marks. Where a cell has room for one, the later wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Ink {
    /// Grid lines, and lines to compare with.
    Guide,
    Passing,
    /// A threshold, or the cursor.
    Bright,
    Failing,
    /// Around what a finding is about.
    Outline,
    /// Behind a bright line, to set it off from a bright map.
    Shadow,
}

impl Ink {
    const ALL: [Self; 6] =
        [Self::Guide, Self::Passing, Self::Bright, Self::Failing, Self::Outline, Self::Shadow];

    pub fn of_verdict(fails: bool) -> Self {
        if fails { Self::Failing } else { Self::Passing }
    }

    pub fn colour(self) -> Rgb {
        match self {
            Self::Guide => [100, 104, 116],
            Self::Passing => BLUE,
            Self::Bright => WHITE,
            Self::Failing => ORANGE,
            Self::Outline => [80, 250, 200],
            Self::Shadow => [0, 0, 0],
        }
    }
}

/// Orders shades by their kind, and within a kind by their degree.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Urgency {
    pub kind: u8,
    degree: u8,
}

/// What one dot of a picture shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shade {
    /// No part of the picture.
    Blank,
    /// Outside the region.
    Outside,
    Masked,
    /// No error at all, or nothing to show.
    Zero,
    Level(Ramp, u8),
    /// Which of a flip map's two kinds lie under the pixel.
    Flip([bool; 2]),
    NonFinite,
    Stray,
    Ink(Ink),
}

impl Shade {
    /// `None` lets the background show.
    pub fn colour(self) -> Option<Rgb> {
        match self {
            Self::Blank | Self::Outside | Self::Zero | Self::Flip([false, false]) => None,
            Self::Masked => Some([68, 68, 68]),
            Self::Level(ramp, level) => Some(ramp.colour(level)),
            Self::Flip([true, false]) => Some(ORANGE),
            Self::Flip([false, true]) => Some(BLUE),
            Self::Flip([true, true]) => Some([190, 190, 190]),
            Self::NonFinite => Some(WHITE),
            Self::Stray => Some([225, 60, 190]),
            Self::Ink(ink) => Some(ink.colour()),
        }
    }

    pub fn marks_failure(self) -> bool {
        matches!(self, Self::Level(Ramp::Failing, _) | Self::Flip(_) | Self::NonFinite | Self::Stray)
    }

    /// Where there is room for one of several shades, the most urgent is shown.
    pub fn urgency(self) -> Urgency {
        let (kind, degree) = match self {
            Self::Blank => (0, 0),
            Self::Outside => (0, 1),
            Self::Masked => (0, 2),
            Self::Zero => (1, 0),
            Self::Level(Ramp::Diverging, level) => (2, level.abs_diff(TOP_LEVEL / 2)),
            Self::Level(Ramp::Failing, level) => (3, level),
            Self::Level(_, level) => (2, level),
            Self::Flip(kinds) => (4, 2 * u8::from(kinds[0]) + u8::from(kinds[1])),
            Self::NonFinite => (5, 0),
            Self::Stray => (6, 0),
            Self::Ink(ink) => (7, ink as u8),
        };
        Urgency { kind, degree }
    }
}

/// A shade in one byte. A picture in real pixels has a million, which bytes copy and compare quickly.
#[derive(Clone, Copy, Debug, PartialEq, Eq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
pub(crate) struct Dot(pub u8);

/// The codes of a [`Dot`] are these, then the flips, then the inks, and then the levels of each ramp.
const PLAIN_SHADES: [Shade; 6] =
    [Shade::Blank, Shade::Outside, Shade::Masked, Shade::Zero, Shade::NonFinite, Shade::Stray];
const FIRST_FLIP: u8 = PLAIN_SHADES.len() as u8;
const FIRST_INK: u8 = FIRST_FLIP + 4;
const FIRST_LEVEL: u8 = FIRST_INK + Ink::ALL.len() as u8;
const LEVELS: u8 = TOP_LEVEL + 1;

impl Dot {
    pub const BLANK: Self = Self(0);

    pub fn of(shade: Shade) -> Self {
        Self(match shade {
            Shade::Level(ramp, level) => FIRST_LEVEL + ramp as u8 * LEVELS + level,
            Shade::Ink(ink) => FIRST_INK + ink as u8,
            Shade::Flip([first, second]) => FIRST_FLIP + 2 * u8::from(first) + u8::from(second),
            _ => PLAIN_SHADES.iter().position(|&own| own == shade).expect("the others are plain") as u8,
        })
    }

    pub fn shade(self) -> Shade {
        match self.0 {
            code @ ..FIRST_FLIP => PLAIN_SHADES[usize::from(code)],
            code @ FIRST_FLIP..FIRST_INK => {
                Shade::Flip([code - FIRST_FLIP >= 2, (code - FIRST_FLIP) % 2 == 1])
            }
            code @ FIRST_INK..FIRST_LEVEL => Shade::Ink(Ink::ALL[usize::from(code - FIRST_INK)]),
            code => Shade::Level(
                Ramp::ALL[usize::from((code - FIRST_LEVEL) / LEVELS)],
                (code - FIRST_LEVEL) % LEVELS,
            ),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_shade_has_a_byte_of_its_own() {
        let levels =
            Ramp::ALL.into_iter().flat_map(|ramp| (0..LEVELS).map(move |level| Shade::Level(ramp, level)));
        let flips = [[false, false], [false, true], [true, false], [true, true]].map(Shade::Flip);
        for shade in levels.chain(flips).chain(Ink::ALL.map(Shade::Ink)).chain(PLAIN_SHADES) {
            assert_eq!(Dot::of(shade).shade(), shade);
        }
        assert_eq!(Dot::BLANK.shade(), Shade::Blank);
    }
}
