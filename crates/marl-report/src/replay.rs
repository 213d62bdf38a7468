//! An episode as an animation.

use std::path::Path;

use askama::Template;
use marl_core::scene::{Form, Scene, Shape};

use crate::canvas::Canvas;
use crate::error::check_output;
use crate::{Error, Report};

const EXTENSIONS: &[&str] = &["html", "gif", "svg"];
const FRAME_MILLISECONDS: usize = 80;
/// A loop rests on the result.
const LAST_FRAME_MILLISECONDS: usize = 1500;

/// The scenes of one episode, drawn. See the [crate's example](crate).
#[derive(Clone, Debug)]
pub struct Replay {
    pub(crate) title: String,
    pub(crate) canvas: Canvas,
    pub(crate) frames: Vec<Frame>,
}

#[derive(Clone, Debug)]
pub(crate) struct Frame {
    pub caption: String,
    /// SVG elements.
    pub shapes: String,
    pub milliseconds: usize,
}

#[derive(Template)]
#[template(path = "replay.svg")]
struct AnimatedSvg<'a> {
    replay: &'a Replay,
    milliseconds: usize,
}

impl AnimatedSvg<'_> {
    /// When a frame appears and goes, as shares of the loop.
    fn key_times(&self, &step: &usize) -> String {
        let start = step * FRAME_MILLISECONDS;
        let times = [0, start, start + self.replay.frames[step].milliseconds];
        times.map(|time| format!("{:.6}", time as f64 / self.milliseconds as f64)).join(";")
    }
}

impl Replay {
    /// Draws `scenes`, such as those from [`marl_core::evaluation::record`].
    pub fn new(title: impl Into<String>, mut scenes: Vec<Scene>) -> Self {
        if scenes.is_empty() {
            scenes.push(Scene::default());
        }
        let (canvas, last) = (Canvas::fit(&scenes), scenes.len() - 1);
        let frames = scenes.into_iter().enumerate().map(|(step, scene)| Frame {
            shapes: canvas.draw(&scene),
            caption: scene.caption,
            milliseconds: if step == last { LAST_FRAME_MILLISECONDS } else { FRAME_MILLISECONDS },
        });
        Self { title: title.into(), frames: frames.collect(), canvas }
    }

    /// One picture of a whole episode: the path of each arrow, under the last scene.
    pub fn paths(title: impl Into<String>, mut scenes: Vec<Scene>) -> Self {
        let mut picture = Scene::default();
        let last = scenes.pop().unwrap_or_default();
        for shape in scenes.iter().flat_map(|scene| &scene.shapes) {
            if let Form::Arrow { at, .. } = shape.form {
                picture.shapes.push(Shape {
                    form: Form::Dot { at },
                    opacity: 0.5,
                    ..shape.clone()
                });
            }
        }
        picture.shapes.extend(last.shapes);
        Self::new(title, vec![Scene { caption: last.caption, ..picture }])
    }

    /// Fails now if [`save`](Self::save) would refuse this path.
    pub fn check_output(path: &Path) -> Result<(), Error> {
        check_output(path, EXTENSIONS).map(drop)
    }

    /// Writes a page with a player (`.html`), or a looping picture (`.gif` or `.svg`).
    pub fn save(&self, path: &Path) -> Result<(), Error> {
        let contents = match check_output(path, EXTENSIONS)? {
            "gif" => crate::gif::encode(self)?,
            "svg" => {
                let milliseconds = self.frames.iter().map(|frame| frame.milliseconds).sum();
                AnimatedSvg { replay: self, milliseconds }.render().map_err(Error::drawing)?.into()
            }
            _ => return Report::new("Replay").with_replay(self.clone()).save(path),
        };
        Ok(marl_files::write(path, contents)?)
    }
}
