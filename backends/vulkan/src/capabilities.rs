//! The optional parts of SPIR-V that a device offers. All of them are enabled.

use std::ffi::CStr;

use ash::{ext, khr, vk};
use spirv::{Capability, Op};
use umat_hal_api::{Error, Features, Result};

/// Words in a module's header.
const HEADER: usize = 5;

/// No structure here points to another.
#[derive(Clone, Copy, Default)]
pub(crate) struct Capabilities {
    core: vk::PhysicalDeviceFeatures,
    storage_8: vk::PhysicalDevice8BitStorageFeatures<'static>,
    storage_16: vk::PhysicalDevice16BitStorageFeatures<'static>,
    small_types: vk::PhysicalDeviceShaderFloat16Int8Features<'static>,
    dot_product: vk::PhysicalDeviceShaderIntegerDotProductFeatures<'static>,
    scalar_layout: vk::PhysicalDeviceScalarBlockLayoutFeatures<'static>,
    subgroups: vk::SubgroupFeatureFlags,
    keeps_special_floats: bool,
    keeps_denormal_halves: bool,
}

impl Capabilities {
    pub fn of(
        instance: &ash::Instance,
        physical: vk::PhysicalDevice,
        extensions: &[&CStr],
        subgroups: vk::PhysicalDeviceSubgroupProperties<'_>,
        floats: vk::PhysicalDeviceFloatControlsProperties<'_>,
    ) -> Self {
        let mut found = Self { subgroups: subgroups.supported_operations, ..Self::default() };
        let mut all = found.chain(extensions);
        // SAFETY: the chain holds only structures that the device knows.
        unsafe { instance.get_physical_device_features2(physical, &mut all) };
        let vk::PhysicalDeviceFeatures { shader_float64, shader_int64, shader_int16, .. } = all.features;
        found.core = vk::PhysicalDeviceFeatures { shader_float64, shader_int64, shader_int16, ..Default::default() };
        found.keeps_special_floats = extensions.contains(&khr::shader_float_controls::NAME)
            && floats.shader_signed_zero_inf_nan_preserve_float32 == vk::TRUE
            && floats.shader_signed_zero_inf_nan_preserve_float64 >= shader_float64;
        found.keeps_denormal_halves = extensions.contains(&khr::shader_float_controls::NAME)
            && floats.shader_denorm_preserve_float16 == vk::TRUE
            && floats.denorm_behavior_independence == vk::ShaderFloatControlsIndependence::ALL;
        let Self { storage_8, storage_16, small_types, dot_product, scalar_layout, .. } = &mut found;
        let links = [&mut storage_8.p_next, &mut storage_16.p_next, &mut small_types.p_next];
        for link in links.into_iter().chain([&mut dot_product.p_next, &mut scalar_layout.p_next]) {
            *link = std::ptr::null_mut();
        }
        found
    }

    /// Links the structures that a device with these extensions knows.
    pub fn chain(&mut self, extensions: &[&CStr]) -> vk::PhysicalDeviceFeatures2<'_> {
        let optional: [(_, &mut dyn vk::ExtendsPhysicalDeviceFeatures2); 4] = [
            (khr::_8bit_storage::NAME, &mut self.storage_8),
            (khr::shader_float16_int8::NAME, &mut self.small_types),
            (khr::shader_integer_dot_product::NAME, &mut self.dot_product),
            (ext::scalar_block_layout::NAME, &mut self.scalar_layout),
        ];
        let all = vk::PhysicalDeviceFeatures2::default().features(self.core).push_next(&mut self.storage_16);
        let known = optional.into_iter().filter(|(extension, _)| extensions.contains(extension));
        known.fold(all, |all, (_, structure)| all.push_next(structure))
    }

    pub fn features(&self) -> Features {
        Features::PARAMETERS
            .with(Features::F64, self.has(Capability::Float64))
            .with(Features::I64, self.has(Capability::Int64))
            .with(Features::STORAGE_8, self.has(Capability::StorageBuffer8BitAccess))
            .with(Features::STORAGE_16, self.has(Capability::StorageBuffer16BitAccess))
            .with(Features::DOT_PRODUCT, self.has(Capability::DotProduct))
            .with(Features::FLOAT_CONTROLS, self.has(Capability::SignedZeroInfNanPreserve))
            .with(Features::HALF_PAIRS, self.has(Capability::Float16) && self.keeps_denormal_halves)
    }

    fn has(&self, capability: Capability) -> bool {
        use Capability::*;
        let subgroup_operations = GroupNonUniform as u32..=GroupNonUniformQuad as u32;
        let offered = match capability {
            Shader | Matrix => vk::TRUE,
            Float64 => self.core.shader_float64,
            Int64 => self.core.shader_int64,
            Int16 => self.core.shader_int16,
            SignedZeroInfNanPreserve => self.keeps_special_floats.into(),
            Int8 => self.small_types.shader_int8,
            Float16 => self.small_types.shader_float16,
            StorageBuffer8BitAccess => self.storage_8.storage_buffer8_bit_access,
            UniformAndStorageBuffer8BitAccess => self.storage_8.uniform_and_storage_buffer8_bit_access,
            StoragePushConstant8 => self.storage_8.storage_push_constant8,
            StorageBuffer16BitAccess => self.storage_16.storage_buffer16_bit_access,
            UniformAndStorageBuffer16BitAccess => self.storage_16.uniform_and_storage_buffer16_bit_access,
            StoragePushConstant16 => self.storage_16.storage_push_constant16,
            DotProduct | DotProductInputAll | DotProductInput4x8Bit | DotProductInput4x8BitPacked => {
                self.dot_product.shader_integer_dot_product
            }
            // Vulkan's flags are in the order of SPIR-V's numbers.
            other if subgroup_operations.contains(&(other as u32)) => {
                self.subgroups.as_raw() >> (other as u32 - subgroup_operations.start()) & 1
            }
            _ => vk::FALSE,
        };
        offered == vk::TRUE
    }

    /// A driver that is given a module which needs more may do anything.
    pub fn check(&self, words: &[u32]) -> Result<()> {
        let declaration = 2 << 16 | Op::Capability as u32;
        let (instructions, _) = words.get(HEADER..).unwrap_or_default().as_chunks();
        for &[_, number] in instructions.iter().take_while(|[first, _]| *first == declaration) {
            let capability = Capability::from_u32(number);
            if !capability.is_some_and(|capability| self.has(capability)) {
                let name = capability.map_or(number.to_string(), |capability| format!("{capability:?}"));
                return Err(Error::unsupported(format!(
                    "the code needs the capability {name}, which is not available"
                )));
            }
        }
        Ok(())
    }
}
