//! Holds what each view remembers, without knowing the views.

use std::any::Any;
use std::cell::OnceCell;

use super::action::View;

/// One value of each type that is asked for, which starts as its default. A view has one such type.
#[derive(Default)]
pub(super) struct States([OnceCell<Box<dyn Any>>; View::ALL.len()]);

const ONE_FOR_EACH_VIEW: &str = "there is a place for each view";

impl States {
    pub fn get<T: Any + Default>(&self) -> &T {
        let mut values = self.0.iter().map(|place| place.get_or_init(|| Box::new(T::default())));
        values.find_map(|value| value.downcast_ref()).expect(ONE_FOR_EACH_VIEW)
    }

    pub fn get_mut<T: Any + Default>(&mut self) -> &mut T {
        self.get::<T>();
        self.0.iter_mut().find_map(|place| place.get_mut()?.downcast_mut()).expect(ONE_FOR_EACH_VIEW)
    }
}
