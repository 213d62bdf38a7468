//! Choosing where networks run.

use std::str::FromStr;

use burn::prelude::Device;

use crate::{Error, Result};

/// Where networks run. The same code trains on each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum DeviceKind {
    /// burn's `flex` backend, with fused kernels.
    #[default]
    Cpu,
    /// The best adapter that wgpu finds. Needs the `wgpu` feature.
    Gpu,
    /// burn's older and slower CPU backend. Needs the `ndarray` feature.
    Ndarray,
}

impl DeviceKind {
    /// What `--device` calls it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Cpu => "cpu",
            Self::Gpu => "gpu",
            Self::Ndarray => "ndarray",
        }
    }

    /// The device, or why there is none.
    pub fn open(self) -> Result<Device> {
        match self {
            Self::Cpu => Ok(Device::flex()),
            #[cfg(feature = "wgpu")]
            Self::Gpu => {
                // wgpu can be started only once in a process.
                static GPU: std::sync::OnceLock<Result<Device, String>> =
                    std::sync::OnceLock::new();
                let gpu =
                    GPU.get_or_init(|| Device::wgpu_options().init().map_err(|e| e.to_string()));
                gpu.clone().map_err(|cause| {
                    Error::Device(format!(
                        "no GPU adapter is usable; install a Vulkan, Metal or DirectX 12 driver, \
                         or choose the device `cpu` ({cause})"
                    ))
                })
            }
            #[cfg(not(feature = "wgpu"))]
            Self::Gpu => Err(not_built("gpu", "wgpu")),
            #[cfg(feature = "ndarray")]
            #[allow(deprecated)]
            Self::Ndarray => Ok(Device::ndarray()),
            #[cfg(not(feature = "ndarray"))]
            Self::Ndarray => Err(not_built("ndarray", "ndarray")),
        }
    }
}

#[cfg(not(all(feature = "wgpu", feature = "ndarray")))]
fn not_built(device: &str, feature: &str) -> Error {
    Error::Device(format!("the device `{device}` needs a build with `--features {feature}`"))
}

impl FromStr for DeviceKind {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let all = [Self::Cpu, Self::Gpu, Self::Ndarray];
        all.into_iter()
            .find(|kind| kind.name() == name)
            .ok_or_else(|| Error::unknown("device", name, all.map(Self::name)))
    }
}
