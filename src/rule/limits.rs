//! The list of checks that hold a figure to a limit.
//!
//! Each line names a threshold, its file in `check/limited/`, its flag and key, the side of the limit that
//! passes, and the values that it takes. Flags, tolerance files, reports, the screen and `tune` all follow
//! from it.

/// Hands the list to the macro `$then`.
macro_rules! with_limits {
    ($then:ident) => {
        $then! {
            MaxError => max_error, "max-error", AtMost, NonNegative;
            Bias => bias, "bias", AtMost, NonNegative;
            Mse => mse, "mse", AtMost, NonNegative;
            MinCosine => cosine, "min-cosine", AtLeast, Correlation;
            MinPcc => pcc, "min-pcc", AtLeast, Correlation;
            MinSqnr => sqnr, "min-sqnr", AtLeast, Decibels;
            MaxNmse => nmse, "max-nmse", AtMost, NonNegative;
            MaxRmsRatio => rms_ratio, "max-rms-ratio", AtMost, NonNegative;
            MaxPeakRatio => peak_ratio, "max-peak-ratio", AtMost, NonNegative;
            MaxKl => kl, "max-kl", AtMost, NonNegative;
            MinTop1 => top1, "min-top1", AtLeast, Share;
        }
    };
}

pub(crate) use with_limits;
