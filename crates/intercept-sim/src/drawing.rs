//! The picture of one moment.

use kmeans_grouping::Group;
use marl_core::game::Attention;
use marl_core::scene::{Colour, Scene};

use crate::field::playing;
use crate::sight::Sight;
use crate::{Fate, Field};

const GROUP_MARGIN: f64 = 2.5;

pub(crate) fn scene(field: &Field, sight: &Sight, attention: &Attention) -> Scene {
    let (tagged, breached) = (field.count(Fate::Tagged), field.count(Fate::Breached));
    let intruders = field.intruders.len();
    let mut scene = Scene::new(format!("{tagged} of {intruders} tagged, {breached} breached"));
    scene.disc([0.0, 0.0], field.rules.zone_radius, Colour::Neutral).faded(0.3).named("zone");

    let colour_of = |group: &Group<2>| Colour::Series(group.id.0 as usize);
    for group in sight.groups() {
        let radius = group.spread + GROUP_MARGIN;
        scene.disc(group.centroid, radius, colour_of(group)).faded(0.3).named("groups");
    }
    for (index, pursuer) in playing(&field.pursuers) {
        let edges = sight.targets_of(index).iter().zip(attention.of(index));
        for (target, &weight) in edges {
            let (from, to) = (pursuer.position, field.intruders[target.intruder].position);
            scene.attention(
                from.into(),
                to.into(),
                weight,
                colour_of(sight.group_of(target.intruder)),
            );
        }
    }

    let teams = [(&field.pursuers, "pursuers"), (&field.intruders, "intruders")];
    for (team, (players, name)) in teams.into_iter().enumerate() {
        for player in players {
            let (at, heading) = (player.position.into(), player.heading.y.atan2(player.heading.x));
            match player.fate {
                Fate::Playing => scene.arrow(at, heading, Colour::Team(team)).named(name),
                Fate::Tagged => scene.cross(at, Colour::Neutral).named("tagged"),
                Fate::Breached => scene.cross(at, Colour::Team(team)).named("breached"),
                Fate::Spent => continue,
            };
        }
    }
    scene
}
