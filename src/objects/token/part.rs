//! Values as the numbers that a token is made of.

/// The numbers that are left of a token.
pub type Numbers<'a> = std::slice::Iter<'a, u64>;

/// A value that can be written as numbers, and read back.
pub(crate) trait Part: Sized {
    fn write(&self, numbers: &mut Vec<u64>);

    fn read(numbers: &mut Numbers<'_>) -> Option<Self>;
}

impl Part for u64 {
    fn write(&self, numbers: &mut Vec<u64>) {
        numbers.push(*self);
    }

    fn read(numbers: &mut Numbers<'_>) -> Option<Self> {
        numbers.next().copied()
    }
}

impl Part for u32 {
    fn write(&self, numbers: &mut Vec<u64>) {
        numbers.push((*self).into());
    }

    fn read(numbers: &mut Numbers<'_>) -> Option<Self> {
        u64::read(numbers)?.try_into().ok()
    }
}

/// tmux counts in 32 bits. A larger number is refused, so that no sum of two can overflow.
impl Part for usize {
    fn write(&self, numbers: &mut Vec<u64>) {
        numbers.push(*self as u64);
    }

    fn read(numbers: &mut Numbers<'_>) -> Option<Self> {
        i32::try_from(u64::read(numbers)?).ok()?.try_into().ok()
    }
}

impl Part for bool {
    fn write(&self, numbers: &mut Vec<u64>) {
        numbers.push((*self).into());
    }

    fn read(numbers: &mut Numbers<'_>) -> Option<Self> {
        u64::read(numbers)
            .filter(|&flag| flag < 2)
            .map(|flag| flag == 1)
    }
}

impl<A: Part, B: Part> Part for (A, B) {
    fn write(&self, numbers: &mut Vec<u64>) {
        self.0.write(numbers);
        self.1.write(numbers);
    }

    fn read(numbers: &mut Numbers<'_>) -> Option<Self> {
        Some((A::read(numbers)?, B::read(numbers)?))
    }
}

/// Makes a struct a [`Part`] that is its fields, in the order given.
macro_rules! part_of_fields {
    ($name:ident { $($field:tt),* }) => {
        impl $crate::objects::token::Part for $name {
            fn write(&self, numbers: &mut Vec<u64>) {
                $($crate::objects::token::Part::write(&self.$field, numbers);)*
            }

            fn read(numbers: &mut $crate::objects::token::Numbers<'_>) -> Option<Self> {
                Some(Self { $($field: $crate::objects::token::Part::read(numbers)?,)* })
            }
        }
    };
}
pub(crate) use part_of_fields;

/// Its length, and then its items.
impl<T: Part> Part for Vec<T> {
    fn write(&self, numbers: &mut Vec<u64>) {
        self.len().write(numbers);
        self.iter().for_each(|item| item.write(numbers));
    }

    fn read(numbers: &mut Numbers<'_>) -> Option<Self> {
        (0..usize::read(numbers)?)
            .map(|_| T::read(numbers))
            .collect()
    }
}
