//! Pictures of a game, in its own coordinates with y upward. `marl-report` draws them.

/// `[x, y]`
pub type Place = [f64; 2];

/// One moment of a game. Later shapes cover earlier ones, and the view fits itself to them.
///
/// ```
/// use marl_core::scene::{Colour, Scene};
///
/// let mut scene = Scene::new("1 left");
/// scene.disc([0.0, 0.0], 10.0, Colour::Neutral).faded(0.3).named("zone");
/// scene.arrow([15.0, 0.0], 0.5, Colour::Team(0)).named("pursuers");
/// assert_eq!(scene.shapes.len(), 2);
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Scene {
    /// A line of text to go with it.
    pub caption: String,
    /// What is in it.
    pub shapes: Vec<Shape>,
}

impl Scene {
    /// A scene without shapes.
    pub fn new(caption: impl Into<String>) -> Self {
        Self { caption: caption.into(), shapes: Vec::new() }
    }

    /// Adds a [`Form::Disc`].
    pub fn disc(&mut self, centre: Place, radius: f64, colour: Colour) -> &mut Shape {
        self.add(Form::Disc { centre, radius }, colour)
    }

    /// Adds a [`Form::Square`].
    pub fn square(&mut self, centre: Place, side: f64, colour: Colour) -> &mut Shape {
        self.add(Form::Square { centre, side }, colour)
    }

    /// Adds a [`Form::Line`].
    pub fn line(&mut self, from: Place, to: Place, colour: Colour) -> &mut Shape {
        self.add(Form::Line { from, to }, colour)
    }

    /// Adds a [`Form::Arrow`].
    pub fn arrow(&mut self, at: Place, heading: f64, colour: Colour) -> &mut Shape {
        self.add(Form::Arrow { at, heading }, colour)
    }

    /// Adds a [`Form::Cross`].
    pub fn cross(&mut self, at: Place, colour: Colour) -> &mut Shape {
        self.add(Form::Cross { at }, colour)
    }

    /// Adds a line named `attention`, as strong as its `weight`, unless that is too faint to see.
    pub fn attention(&mut self, from: Place, to: Place, weight: f32, colour: Colour) {
        if weight >= 0.05 {
            self.line(from, to, colour).faded(weight.into()).named("attention");
        }
    }

    fn add(&mut self, form: Form, colour: Colour) -> &mut Shape {
        self.shapes.push_mut(Shape { form, colour, opacity: 1.0, name: "" })
    }
}

/// One thing in a [`Scene`].
#[derive(Clone, Debug, PartialEq)]
pub struct Shape {
    /// What and where it is.
    pub form: Form,
    /// Its colour.
    pub colour: Colour,
    /// From 0, invisible, to 1.
    pub opacity: f64,
    /// Its entry in the legend, where viewers can hide it. Empty for none.
    pub name: &'static str,
}

impl Shape {
    /// Sets [`opacity`](Self::opacity).
    pub fn faded(&mut self, opacity: f64) -> &mut Self {
        self.opacity = opacity;
        self
    }

    /// Sets [`name`](Self::name).
    pub fn named(&mut self, name: &'static str) -> &mut Self {
        self.name = name;
        self
    }
}

/// The geometry of a [`Shape`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Form {
    /// A filled circle.
    Disc { centre: Place, radius: f64 },
    /// A filled square along the axes.
    Square { centre: Place, side: f64 },
    /// A thin straight line.
    Line { from: Place, to: Place },
    /// A marker of a fixed size on screen, pointing counter-clockwise from +x, in radians.
    Arrow { at: Place, heading: f64 },
    /// A marker of a fixed size on screen.
    Cross { at: Place },
    /// A tiny marker.
    Dot { at: Place },
}

/// A colour by its role.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Colour {
    /// Grey, for the ground and for what is out of play.
    Neutral,
    /// The colour of the team with this number.
    Team(usize),
    /// One of a cycle of distinct colours, for groups and the like.
    Series(usize),
}
