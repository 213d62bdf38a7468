//! For writing a [`Learner`](crate::run::Learner): networks in training, and their numbers on the way
//! to and from a device or a file.

use burn::prelude::*;
use marl_kernels::{Adam, blend, gradients, parameters, set_parameters, sum_gradients};
use serde::{Deserialize, Serialize};

use crate::settings::within;
use crate::{Error, Result};

/// Refuses a network of over 100 million weights, before any memory is claimed for it.
pub fn check_size(weights: usize) -> Result<()> {
    within("the number of the network's weights", weights, ..=100_000_000)
}

/// Refuses `settings` that need over 16 GB, or more than the system grants this process. The
/// product of `factors` is the count of their `f32`s.
pub fn check_memory(settings: &str, factors: &[usize]) -> Result<()> {
    let bytes = factors.iter().fold(size_of::<f32>(), |all, &factor| all.saturating_mul(factor));
    // Reserving touches no page, so asking is quick. The compiler must not skip it as unused.
    let is_granted = || {
        let mut trial = Vec::<u8>::new();
        trial.try_reserve_exact(bytes).is_ok() && std::hint::black_box(&trial).is_empty()
    };
    let gigabytes = bytes as f64 / 1e9;
    let problem = match gigabytes {
        16.0.. => "the limit is 16 GB",
        _ if is_granted() => return Ok(()),
        _ => "the system grants less",
    };
    Err(Error::Setting(format!("{settings} would take about {gigabytes:.1} GB, and {problem}")))
}

/// Rows of `width` numbers as a tensor.
pub fn upload(values: Vec<f32>, width: usize, device: &Device) -> Tensor<2> {
    let rows = values.len() / width;
    Tensor::from_data(TensorData::new(values, [rows, width]), device)
}

/// A tensor's numbers, row after row. It waits for the device.
pub fn download<const D: usize>(tensor: Tensor<D>) -> Result<Vec<f32>> {
    tensor.try_into_vec_as().map_err(|error| Error::Device(format!("the device failed: {error}")))
}

/// Whole numbers `[rows, 1]` below `count` as rows of zeros with a 1 at that place.
pub fn one_hot(numbers: Tensor<2>, count: usize) -> Tensor<2> {
    let places = upload((0..count).map(|place| place as f32).collect(), count, &numbers.device());
    (numbers - places).equal_elem(0.0).float()
}

#[derive(Serialize, Deserialize)]
struct Values(#[serde(with = "marl_files::floats")] Vec<f32>);

/// Flat tensors, all finite.
#[derive(Serialize, Deserialize)]
pub struct Weights(Vec<Values>);

impl Weights {
    /// Those of `module`. It fails if training has diverged.
    pub fn of(module: &impl Module) -> Result<Self> {
        Self::new(parameters(module))
    }

    /// Replaces the weights of a module of the same sizes.
    pub fn load_into(self, module: &mut impl Module) -> Result<()> {
        let tensors = self.shaped_like(&parameters(module))?;
        set_parameters(module, tensors);
        Ok(())
    }

    fn new(tensors: Vec<Tensor<1>>) -> Result<Self> {
        let values = tensors.into_iter().map(|tensor| download(tensor).map(Values));
        let values = values.collect::<Result<Vec<_>>>()?;
        if !values.iter().flat_map(|values| &values.0).all(|value| value.is_finite()) {
            return Err(Error::Diverged("a weight is no longer finite".into()));
        }
        Ok(Self(values))
    }

    fn shaped_like(self, models: &[Tensor<1>]) -> Result<Vec<Tensor<1>>> {
        let saved: Vec<_> = self.0.iter().map(|values| values.0.len()).collect();
        let wanted: Vec<_> = models.iter().map(|model| model.dims()[0]).collect();
        if saved != wanted {
            return Err(Error::Policy(format!(
                "the saved tensors have the lengths {saved:?}, but the network's have {wanted:?}"
            )));
        }
        let tensor = |(values, model): (Values, &Tensor<1>)| {
            Tensor::from_floats(values.0.as_slice(), &model.device())
        };
        Ok(self.0.into_iter().zip(models).map(tensor).collect())
    }
}

/// A module with the optimiser that trains it.
pub struct Trained<M> {
    /// The module, without autodiff.
    pub module: M,
    adam: Adam,
}

/// What a checkpoint holds of a [`Trained`].
#[derive(Serialize, Deserialize)]
pub struct TrainedState {
    weights: Weights,
    moments: Weights,
    steps: u64,
}

impl<M: Module> Trained<M> {
    /// Starts Adam on `module`.
    pub fn new(module: M, learning_rate: f64) -> Self {
        Self { adam: Adam::new(&module, learning_rate as f32), module }
    }

    /// Changes the size of later steps. A checkpoint does not hold it.
    pub fn set_learning_rate(&mut self, learning_rate: f64) {
        self.adam.learning_rate = learning_rate as f32;
    }

    /// Moves the module against its [`gradients`].
    pub fn step(&mut self, gradients: Vec<Tensor<1>>) {
        self.adam.step(&mut self.module, gradients);
    }

    /// The weights and Adam's state.
    pub fn state(&self) -> Result<TrainedState> {
        let moments = Weights::new(self.adam.moments.concat())?;
        Ok(TrainedState { weights: Weights::of(&self.module)?, moments, steps: self.adam.steps })
    }

    /// Goes back to a [`state`](Self::state).
    pub fn restore(&mut self, state: TrainedState) -> Result<()> {
        let moments = state.moments.shaped_like(&self.adam.moments.concat())?;
        (self.adam.moments, self.adam.steps) = (moments.as_chunks().0.to_vec(), state.steps);
        state.weights.load_into(&mut self.module)
    }
}

/// A network's gradients on a batch or a part of one, and a number to report.
pub struct Lesson {
    /// One for each parameter.
    pub gradients: Vec<Tensor<1>>,
    /// Such as the loss.
    pub measure: Tensor<1>,
}

impl Lesson {
    /// The gradients of `loss` for `learning`, a module in training. The loss is the measure.
    pub fn new(learning: &impl Module, loss: Tensor<1>) -> Self {
        Self {
            gradients: gradients(learning, &mut loss.backward()),
            measure: loss.without_autodiff(),
        }
    }

    /// Adds up a batch's parts, in a fixed order.
    ///
    /// # Panics
    /// If there are none.
    pub fn sum(parts: Vec<Self>) -> Self {
        let measure = parts.iter().map(|part| part.measure.clone()).reduce(|sum, part| sum + part);
        let gradients = sum_gradients(parts.into_iter().map(|part| part.gradients).collect());
        Self { gradients, measure: measure.expect("a batch has a part") }
    }
}

/// Moves a running average of the weights toward the `latest`, after `count` updates. At first it
/// follows more closely than `rate`, so that it does not trail the untrained weights.
pub fn follow<M: Module>(average: &mut M, latest: &M, rate: f64, count: u64) {
    blend(average, latest, rate.max(8.0 / (count + 8) as f64) as f32);
}

/// The factor on a step size that falls to a twentieth over `length` and stays there. With a length
/// of 0 it does not fall.
pub fn annealed(done: u64, length: u64) -> f64 {
    if length == 0 { 1.0 } else { 1.0 - 0.95 * (done as f64 / length as f64).min(1.0) }
}

/// The mean of single numbers that stay on the device until it is asked for.
#[derive(Default)]
pub struct RunningMean {
    sum: Option<Tensor<1>>,
    count: u64,
}

impl RunningMean {
    /// Counts one more number.
    pub fn add(&mut self, value: Tensor<1>) {
        self.add_sum(value, 1);
    }

    /// Counts several numbers, by their sum.
    pub fn add_sum(&mut self, sum: Tensor<1>, count: u64) {
        self.sum = self.sum.take().into_iter().chain([sum]).reduce(|sum, more| sum + more);
        self.count += count;
    }

    /// The mean, if there are any.
    pub fn value(&self) -> Result<Option<f64>> {
        let (sum, count) = self.state()?;
        Ok((count > 0).then(|| f64::from(sum) / count as f64))
    }

    /// The mean since the last call, as a metric.
    pub fn take(&mut self, name: &'static str) -> Result<Option<(&'static str, f64)>> {
        Ok(std::mem::take(self).value()?.map(|value| (name, value)))
    }

    /// What a checkpoint needs.
    pub fn state(&self) -> Result<(f32, u64)> {
        let sum = self.sum.clone().map(download).transpose()?;
        Ok((sum.map_or(0.0, |sum| sum[0]), self.count))
    }

    /// The reverse of [`state`](Self::state).
    pub fn from_state((sum, count): (f32, u64), device: &Device) -> Self {
        Self { sum: Some(Tensor::from_floats([sum], device)), count }
    }
}
