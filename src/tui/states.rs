//! Holds what each view remembers, without knowing the views.

use std::any::Any;
use std::cell::OnceCell;

const MOST_TYPES: usize = 32;

/// One value of each type that is asked for, which starts as its default.
#[derive(Default)]
pub(super) struct States([OnceCell<Box<dyn Any>>; MOST_TYPES]);

const HAS_ROOM: &str = "there is a place for each type";

impl States {
    pub fn get<T: Any + Default>(&self) -> &T {
        let mut values = self.0.iter().map(|place| place.get_or_init(|| Box::new(T::default())));
        values.find_map(|value| value.downcast_ref()).expect(HAS_ROOM)
    }

    pub fn get_mut<T: Any + Default>(&mut self) -> &mut T {
        self.get::<T>();
        self.0.iter_mut().find_map(|place| place.get_mut()?.downcast_mut()).expect(HAS_ROOM)
    }
}
