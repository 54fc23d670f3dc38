//! Globs over tensor names.

use globset::{Glob, GlobMatcher};

use crate::error::{Result, bail, error};

const MAX_GLOB_BYTES: usize = 1024;
const WILDCARDS: [char; 5] = ['*', '?', '[', '{', '\\'];
const SYNTAX_BEYOND_STARS: [char; 5] = ['?', '[', '{', '}', '\\'];

/// A glob over tensor names. `*` crosses `/` and `.`, and a name always matches itself.
#[derive(Clone, Debug)]
pub(crate) struct Pattern {
    pub text: String,
    matcher: Matcher,
}

/// Compiling a glob is slow, and a tolerance file may have thousands. Most need no compiling.
#[derive(Clone, Debug)]
enum Matcher {
    Name,
    StarsOnly,
    Compiled(GlobMatcher),
}

impl Pattern {
    pub fn new(text: &str) -> Result<Self> {
        if !text.contains(WILDCARDS) {
            return Ok(Self::literal(text));
        }
        if text.len() > MAX_GLOB_BYTES {
            bail!("a glob may have at most 1,024 bytes");
        }
        if !text.contains(SYNTAX_BEYOND_STARS) && !text.contains("**") {
            return Ok(Self { text: text.into(), matcher: Matcher::StarsOnly });
        }
        let glob = Glob::new(text).map_err(|cause| error!("`{text}` is not a glob: {}", cause.kind()))?;
        // Unlike a lone matcher, a set reports a pattern that is too complex instead of panicking.
        globset::GlobSet::new([&glob]).map_err(|_| error!("the glob `{text}` is too complex"))?;
        Ok(Self { text: text.into(), matcher: Matcher::Compiled(glob.compile_matcher()) })
    }

    pub fn literal(name: &str) -> Self {
        Self { text: name.into(), matcher: Matcher::Name }
    }

    pub fn is_glob(&self) -> bool {
        !matches!(self.matcher, Matcher::Name)
    }

    pub fn matches(&self, name: &str) -> bool {
        match &self.matcher {
            _ if self.text == name => true,
            Matcher::Name => false,
            Matcher::StarsOnly => self.matches_stars(name),
            Matcher::Compiled(matcher) => matcher.is_match(name),
        }
    }

    fn matches_stars(&self, name: &str) -> bool {
        let mut pieces = self.text.split('*');
        let (Some(first), Some(last)) = (pieces.next(), pieces.next_back()) else { return false };
        let Some(mut rest) = name.strip_prefix(first).and_then(|rest| rest.strip_suffix(last)) else {
            return false;
        };
        for piece in pieces {
            let Some((_, after)) = rest.split_once(piece) else { return false };
            rest = after;
        }
        true
    }

    /// Text that every matching name holds.
    pub(super) fn required_text(&self) -> &str {
        match self.matcher {
            Matcher::Name => &self.text,
            Matcher::StarsOnly => self.text.split('*').max_by_key(|piece| piece.len()).unwrap_or_default(),
            // The slash before `**` may match nothing.
            Matcher::Compiled(_) => {
                self.text.split(WILDCARDS).next().unwrap_or_default().trim_end_matches('/')
            }
        }
    }
}

impl PartialEq for Pattern {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text && self.is_glob() == other.is_glob()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stars_match_as_a_compiled_glob_does() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut word = |letters: &str| -> String {
            (0..random.usize(0..7))
                .filter_map(|_| random.choice(letters.chars().collect::<Vec<_>>()))
                .collect()
        };
        for _ in 0..300 {
            let text = word("ab/é**");
            let pattern = Pattern::new(&text).unwrap();
            let compiled = Glob::new(&text).unwrap().compile_matcher();
            for _ in 0..20 {
                let name = word("ab/é");
                assert_eq!(pattern.matches(&name), compiled.is_match(&name), "{text} on {name}");
                assert!(
                    !pattern.matches(&name) || name.contains(pattern.required_text()),
                    "{text} on {name}"
                );
            }
        }
    }
}
