//! A tour of the truck alone as an array, which can be changed in place and changed back.

use super::network::Id;

/// Stops in a circle. Which way is forward may change with every [`exchange`](Self::exchange).
#[derive(Clone)]
pub(super) struct Cycle {
    order: Vec<Id>,
    /// Each stop's place in `order`.
    positions: Vec<u32>,
    /// The exchanges since the last [`accept`](Self::accept).
    exchanges: Vec<[Id; 4]>,
}

impl Cycle {
    pub fn new(order: Vec<Id>) -> Self {
        let mut positions = vec![0; order.len()];
        (0..).zip(&order).for_each(|(position, &stop)| positions[stop as usize] = position);
        Self { order, positions, exchanges: Vec::new() }
    }

    pub fn order(&self) -> &[Id] {
        &self.order
    }

    /// The stop that lies `steps` further on, which are fewer than the stops.
    #[inline(always)]
    pub fn ahead(&self, stop: Id, steps: usize) -> Id {
        let position = self.position(stop) + steps;
        self.order[position.checked_sub(self.order.len()).unwrap_or(position)]
    }

    /// The stop after this one, or else the one before it.
    #[inline(always)]
    pub fn beside(&self, stop: Id, is_forward: bool) -> Id {
        self.ahead(stop, if is_forward { 1 } else { self.order.len() - 1 })
    }

    /// Whether `stop` lies on the way from `first` to `last`, both included.
    #[inline(always)]
    pub fn is_between(&self, first: Id, stop: Id, last: Id, is_forward: bool) -> bool {
        let (first, last) = if is_forward { (first, last) } else { (last, first) };
        self.steps(first, stop) <= self.steps(first, last)
    }

    /// The 2-opt move. The legs a-b and c-d, which run the same way, become a-c and b-d.
    pub fn exchange(&mut self, ends: [Id; 4]) {
        self.reconnect(ends);
        self.exchanges.push(ends);
    }

    /// Keeps the changes.
    pub fn accept(&mut self) {
        self.exchanges.clear();
    }

    /// Goes back to the last accepted tour.
    pub fn reject(&mut self) {
        while let Some([a, b, c, d]) = self.exchanges.pop() {
            self.reconnect([a, c, b, d]);
        }
    }

    /// Either side may turn round, so it turns the shorter one.
    fn reconnect(&mut self, [a, b, c, d]: [Id; 4]) {
        let [a, b, c, d] = if self.ahead(a, 1) == b { [a, b, c, d] } else { [d, c, b, a] };
        let inner = self.steps(b, c) + 1;
        let outer = self.order.len() - inner;
        let (first, last) = if inner <= outer { (b, c) } else { (d, a) };
        let (mut left, mut right) = (self.position(first), self.position(last));
        for _ in 0..inner.min(outer) / 2 {
            self.order.swap(left, right);
            self.positions[self.order[left] as usize] = left as u32;
            self.positions[self.order[right] as usize] = right as u32;
            left = if left + 1 == self.order.len() { 0 } else { left + 1 };
            right = right.checked_sub(1).unwrap_or(self.order.len() - 1);
        }
    }

    #[inline(always)]
    fn position(&self, stop: Id) -> usize {
        self.positions[stop as usize] as usize
    }

    /// How many steps forward lead from one stop to another.
    #[inline(always)]
    fn steps(&self, from: Id, to: Id) -> usize {
        let steps = self.position(to) + self.order.len() - self.position(from);
        steps.checked_sub(self.order.len()).unwrap_or(steps)
    }
}
