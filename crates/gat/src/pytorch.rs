//! Weights under PyTorch Geometric's names.

use burn::module::Param;
use burn::prelude::*;
use burn::tensor::DType;
use safetensors::{Dtype, SafeTensors};

use crate::layer::Projection;
use crate::{Error, Gat, Version};

impl Gat {
    /// This layer with the weights of a `GATConv` or `GATv2Conv` that has the same options, from
    /// the contents of a safetensors file. It knows the names of PyTorch Geometric 1.7 and later,
    /// and reads floats of 16, 32 or 64 bits.
    ///
    /// `prefix` is the layer's name in the model's `state_dict`, such as `conv1`, or empty for a
    /// layer saved alone. A tensor under it that is missing, left over or of another shape is an
    /// error.
    pub fn load_safetensors(mut self, bytes: &[u8], prefix: &str) -> Result<Self, Error> {
        let mut file = File::new(bytes, prefix)?;
        let config = self.config;
        let names = match config.version {
            Version::GatV2 => GAT_V2,
            Version::Gat if file.has("att_l") => GAT_BEFORE_2_0,
            Version::Gat => GAT,
        };
        if self.target.is_some() {
            file.projection(Some(&mut self.source), names.source)?;
            file.projection(self.target.as_mut(), names.target)?;
        } else {
            file.shared_projection(&mut self.source, &names)?;
        }
        file.projection(self.edge.as_mut(), "lin_edge")?;
        file.projection(self.residual.as_mut(), "res")?;
        for (scorer, name) in self.scorers.iter_mut().zip(names.scorers) {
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

/// What a version of PyTorch Geometric calls a layer's parts.
struct Names {
    /// The projection that serves both ends of an edge, if there is only one.
    shared: &'static str,
    source: &'static str,
    target: &'static str,
    scorers: &'static [&'static str],
    /// How to build a layer whose targets have a projection of their own.
    to_separate: &'static str,
}

const GAT: Names = Names {
    shared: "lin",
    source: "lin_src",
    target: "lin_dst",
    scorers: &["att_src", "att_dst", "att_edge"],
    to_separate: "`with_target_inputs`",
};
const GAT_BEFORE_2_0: Names = Names {
    shared: "lin_l",
    source: "lin_l",
    target: "lin_r",
    scorers: &["att_l", "att_r", "att_edge"],
    ..GAT
};
const GAT_V2: Names =
    Names { scorers: &["att"], to_separate: "without `with_share_weights`", ..GAT_BEFORE_2_0 };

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

    fn has(&self, name: &str) -> bool {
        self.tensors.tensor(&format!("{}{name}", self.prefix)).is_ok()
    }

    /// PyTorch lists a shared projection under each end's name, and safetensors' `save_model`
    /// keeps only one of those. So it is read from whichever is there, and the rest must be copies.
    fn shared_projection(&mut self, shared: &mut Projection, names: &Names) -> Result<(), Error> {
        let mut aliases = [names.shared, names.source, names.target].into_iter();
        let first = aliases.find(|name| self.has(&format!("{name}.weight")));
        let first = first.unwrap_or(names.shared);
        self.projection(Some(shared), first)?;
        for alias in aliases {
            for part in ["weight", "bias"] {
                let original = format!("{}{first}.{part}", self.prefix);
                let copy = format!("{}{alias}.{part}", self.prefix);
                let Some(place) = self.unread.iter().position(|name| *name == copy) else {
                    continue;
                };
                if self.tensors.tensor(&copy).ok() != self.tensors.tensor(&original).ok() {
                    return Err(Error::Weights(format!(
                        "`{copy}` differs from `{original}`, so build the layer {}",
                        names.to_separate
                    )));
                }
                self.unread.remove(place);
            }
        }
        Ok(())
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
        let precision = match view.dtype() {
            Dtype::F16 => DType::F16,
            Dtype::BF16 => DType::BF16,
            Dtype::F32 => DType::F32,
            Dtype::F64 => DType::F64,
            other => {
                return Err(Error::Weights(format!(
                    "`{name}` holds {other}, but must hold floats of 16, 32 or 64 bits"
                )));
            }
        };
        if view.shape() != shape {
            let found = view.shape();
            return Err(Error::Weights(format!(
                "`{name}` has the shape {found:?}, but must have {shape:?}"
            )));
        }
        let saved =
            TensorData::from_bytes_vec(view.data().to_vec(), shape, precision).convert::<f32>();
        *parameter = parameter.clone().map(|old| {
            convert(Tensor::from_data(saved, &old.device())).set_require_grad(old.is_require_grad())
        });
        self.unread.retain(|unread| *unread != name);
        Ok(())
    }
}
