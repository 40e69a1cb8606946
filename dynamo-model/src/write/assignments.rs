//! The tuples that `set_all` takes.

use super::update::Update;
use crate::Entity;
use crate::expr::role::{FieldOf, Role, Satisfied, Settable};
use crate::expr::{Arg, Field};

/// One `(field, value)` pair.
pub trait Assignment<E, G> {
    type Role: Role;

    fn assign(self, update: Update<E, G>) -> Update<E, G>;
}

impl<E: Entity, G, Of: FieldOf<E>, T, C, P, R: Settable<G>, V: Arg<T, P>> Assignment<E, G>
    for (Field<Of, T, C, P, R>, V)
{
    type Role = R;

    fn assign(self, update: Update<E, G>) -> Update<E, G> {
        update.assign(self.0, self.1)
    }
}

/// Pairs among which is every field that one of them shares a key with. `At` is inferred.
#[diagnostic::on_unimplemented(
    message = "`set_all` takes a tuple of 2 to 8 `(field, value)` pairs",
    note = "for example `.set_all(((Order::REGION, \"eu\"), (Order::STATUS, Status::Paid)))`"
)]
pub trait Assignments<E, G, At> {
    fn assign(self, update: Update<E, G>) -> Update<E, G>;
}

type IdOf<A, E, G> = <<A as Assignment<E, G>>::Role as Role>::Id;
type NeedsOf<A, E, G> = <<A as Assignment<E, G>>::Role as Role>::Needs;

macro_rules! assignments {
    ($(($($pair:ident $at:ident $index:tt),+))+) => {
        $(assignments!(@one ($(IdOf<$pair, E, G>),+); $($pair $at $index),+);)+
    };
    (@one $ids:ty; $($pair:ident $at:ident $index:tt),+) => {
        impl<E, G, $($pair: Assignment<E, G>, $at),+> Assignments<E, G, ($($at),+)> for ($($pair),+)
        where
            $(NeedsOf<$pair, E, G>: Satisfied<$ids, $at>),+
        {
            fn assign(self, update: Update<E, G>) -> Update<E, G> {
                $(let update = self.$index.assign(update);)+
                update
            }
        }
    };
}

assignments! {
    (P0 A0 0, P1 A1 1)
    (P0 A0 0, P1 A1 1, P2 A2 2)
    (P0 A0 0, P1 A1 1, P2 A2 2, P3 A3 3)
    (P0 A0 0, P1 A1 1, P2 A2 2, P3 A3 3, P4 A4 4)
    (P0 A0 0, P1 A1 1, P2 A2 2, P3 A3 3, P4 A4 4, P5 A5 5)
    (P0 A0 0, P1 A1 1, P2 A2 2, P3 A3 3, P4 A4 4, P5 A5 5, P6 A6 6)
    (P0 A0 0, P1 A1 1, P2 A2 2, P3 A3 3, P4 A4 4, P5 A5 5, P6 A6 6, P7 A7 7)
}
