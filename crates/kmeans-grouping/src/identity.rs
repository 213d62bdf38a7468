//! Gives each group's id to the group that its members are in after a regrouping.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};

use crate::GroupId;
use crate::partition::Partition;

/// Who was in which group before a regrouping.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Roll {
    /// The sorted ids of the points that joined their nearest group since the last regrouping.
    guests: Vec<u64>,
    /// For each point, the group that it was in, if any.
    #[serde(skip)]
    former: Vec<Option<GroupId>>,
    #[serde(skip)]
    first_unused_id: u64,
}

/// The points that one group has from one former group.
#[derive(Clone, Copy)]
struct Share {
    former: GroupId,
    label: usize,
    members: usize,
    guests: usize,
}

impl Roll {
    /// Notes the points that are about to join a group without a regrouping. Such a point may lie
    /// far from that group, so it must not carry the id away from those that were there before.
    pub fn admit<const D: usize>(&mut self, partition: &Partition<D>, ids: &[u64]) {
        let points = ids.iter().zip(&partition.labels);
        let guests = points
            .filter(|&(&id, &label)| partition.groups.get(label).is_none() || self.is_guest(id));
        self.guests = guests.map(|(&id, _)| id).collect();
        self.guests.sort_unstable();
    }

    /// Call it before a regrouping.
    pub fn take<const D: usize>(&mut self, partition: &Partition<D>) {
        let group_of = |&label: &usize| partition.groups.get(label).map(|group| group.id);
        self.former.clear();
        self.former.extend(partition.labels.iter().map(group_of));
        self.first_unused_id = partition.next_id;
    }

    /// Call it after the regrouping. The largest shares choose first, so the larger part of a
    /// group that splits keeps its id, and so does the larger of two that merge.
    pub fn hand_on_ids<const D: usize>(&mut self, partition: &mut Partition<D>, ids: &[u64]) {
        if self.is_upset(partition) {
            let mut shares = self.shares(partition, ids);
            shares.sort_unstable_by_key(|share| {
                (Reverse((share.members, share.guests)), share.former, share.label)
            });
            let mut heirs = vec![None; partition.groups.len()];
            for Share { former, label, .. } in shares {
                if heirs[label].is_none() && !heirs.contains(&Some(former)) {
                    heirs[label] = Some(former);
                }
            }
            partition.next_id = self.first_unused_id;
            partition.rename(&heirs);
        }
        self.guests.clear();
    }

    /// Whether any id may have to move. None does while every group is mostly its former self,
    /// which it is when the points that changed groups are under half of the smallest group.
    fn is_upset<const D: usize>(&self, partition: &Partition<D>) -> bool {
        let Partition { groups, labels, .. } = partition;
        let points = self.former.iter().zip(labels);
        let changed = points.filter(|&(&former, &label)| former != Some(groups[label].id)).count();
        groups.iter().any(|group| group.size <= 2 * changed + self.guests.len())
    }

    fn shares<const D: usize>(&self, partition: &Partition<D>, ids: &[u64]) -> Vec<Share> {
        let mut by_label = vec![Vec::<Share>::new(); partition.groups.len()];
        for ((former, &label), &id) in self.former.iter().zip(&partition.labels).zip(ids) {
            let Some(former) = *former else { continue };
            let shares = &mut by_label[label];
            let share = match shares.iter().position(|share| share.former == former) {
                Some(place) => &mut shares[place],
                None => shares.push_mut(Share { former, label, members: 0, guests: 0 }),
            };
            if self.is_guest(id) {
                share.guests += 1;
            } else {
                share.members += 1;
            }
        }
        by_label.concat()
    }

    fn is_guest(&self, id: u64) -> bool {
        self.guests.binary_search(&id).is_ok()
    }
}
