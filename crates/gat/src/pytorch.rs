//! Weights under PyTorch Geometric's names.

use burn::module::Param;
use burn::prelude::*;
use safetensors::{Dtype, SafeTensors};

use crate::layer::Projection;
use crate::{Error, Gat, Version};

impl Gat {
    /// This layer with the `float32` weights of a `GATConv` or `GATv2Conv` that has the same
    /// options, from the contents of a safetensors file.
    ///
    /// `prefix` is the layer's name in the model's `state_dict`, such as `conv1`, or empty for a
    /// layer saved alone. A tensor under it that is missing, left over or of another shape is an
    /// error.
    pub fn load_safetensors(mut self, bytes: &[u8], prefix: &str) -> Result<Self, Error> {
        let mut file = File::new(bytes, prefix)?;
        let (config, has_target) = (self.config, self.target.is_some());
        let ([source, target], scorers): (_, &[_]) = match config.version {
            Version::Gat if has_target => {
                (["lin_src", "lin_dst"], &["att_src", "att_dst", "att_edge"])
            }
            Version::Gat => (["lin"; 2], &["att_src", "att_dst", "att_edge"]),
            Version::GatV2 => (["lin_l", "lin_r"], &["att"]),
        };
        file.projection(Some(&mut self.source), source)?;
        file.projection(self.target.as_mut(), target)?;
        if config.share_weights {
            file.discard_copies("lin_l", "lin_r");
        }
        file.projection(self.edge.as_mut(), "lin_edge")?;
        file.projection(self.residual.as_mut(), "res")?;
        for (scorer, name) in self.scorers.iter_mut().zip(scorers) {
            file.replace(scorer, name, [1, config.heads, config.outputs], |saved| {
                saved.squeeze_dim(0)
            })?;
        }
        file.bias(self.bias.as_mut(), "bias")?;
        match file.unread.first() {
            Some(name) => {
                Err(Error::Weights(format!("the layer's options have no use for `{name}`")))
            }
            None => Ok(self),
        }
    }
}

struct File<'a> {
    tensors: SafeTensors<'a>,
    prefix: String,
    unread: Vec<String>,
}

impl<'a> File<'a> {
    fn new(bytes: &'a [u8], prefix: &str) -> Result<Self, Error> {
        let damaged = |error| Error::Weights(format!("this is not a safetensors file ({error})"));
        let tensors = SafeTensors::deserialize(bytes).map_err(damaged)?;
        let prefix = if prefix.is_empty() {
            String::new()
        } else {
            format!("{}.", prefix.trim_end_matches('.'))
        };
        let mut unread: Vec<_> = tensors.names().into_iter().map(str::to_owned).collect();
        unread.retain(|name| name.starts_with(&prefix));
        unread.sort();
        Ok(Self { tensors, prefix, unread })
    }

    fn projection(&mut self, projection: Option<&mut Projection>, name: &str) -> Result<(), Error> {
        let Some(Projection { weight, bias }) = projection else { return Ok(()) };
        let [inputs, outputs] = weight.dims();
        self.replace(weight, &format!("{name}.weight"), [outputs, inputs], Tensor::transpose)?;
        self.bias(bias.as_mut(), &format!("{name}.bias"))
    }

    fn bias(&mut self, bias: Option<&mut Param<Tensor<1>>>, name: &str) -> Result<(), Error> {
        bias.map_or(Ok(()), |bias| self.replace(bias, name, bias.dims(), |saved| saved))
    }

    /// A shared projection may be saved under both of its names.
    fn discard_copies(&mut self, original: &str, copy: &str) {
        let bytes = |name: &str| self.tensors.tensor(name).ok().map(|view| view.data());
        let [original, copy] = [original, copy].map(|name| format!("{}{name}.", self.prefix));
        self.unread.retain(|name| match name.strip_prefix(&copy) {
            Some(part) => bytes(name) != bytes(&format!("{original}{part}")),
            None => true,
        });
    }

    fn replace<const D: usize, const SAVED: usize>(
        &mut self,
        parameter: &mut Param<Tensor<D>>,
        name: &str,
        shape: [usize; SAVED],
        convert: impl FnOnce(Tensor<SAVED>) -> Tensor<D>,
    ) -> Result<(), Error> {
        let name = format!("{}{name}", self.prefix);
        let Ok(view) = self.tensors.tensor(&name) else {
            let mut names = self.tensors.names();
            names.sort_unstable();
            names.truncate(20);
            return Err(Error::Weights(format!("there is no `{name}`; the file has {names:?}")));
        };
        if (view.dtype(), view.shape()) != (Dtype::F32, &shape) {
            let (kind, found) = (view.dtype(), view.shape());
            return Err(Error::Weights(format!(
                "`{name}` is {kind} {found:?}, but must be F32 {shape:?}"
            )));
        }
        let values = view.data().as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes));
        let saved = TensorData::new(values.collect(), shape);
        *parameter = parameter.clone().map(|old| {
            convert(Tensor::from_data(saved, &old.device())).set_require_grad(old.is_require_grad())
        });
        self.unread.retain(|unread| *unread != name);
        Ok(())
    }
}
