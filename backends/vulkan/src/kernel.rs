//! Compute pipelines and their launches.

use std::io::Cursor;

use ash::vk;
use smallvec::SmallVec;
use umat_hal_api::sdk::{KernelSource, Launch};
use umat_hal_api::{Access, Error, Result};

use crate::device::Device;
use crate::error::During;
use crate::hazard::Use;
use crate::memory::Buffer;
use crate::stream::Stream;

const STAGE: vk::ShaderStageFlags = vk::ShaderStageFlags::COMPUTE;
const BIND_POINT: vk::PipelineBindPoint = vk::PipelineBindPoint::COMPUTE;
const DESCRIPTOR: vk::DescriptorType = vk::DescriptorType::STORAGE_BUFFER;

/// Its handles are null until they are made.
pub(crate) struct Kernel {
    device: &'static Device,
    set_layout: vk::DescriptorSetLayout,
    layout: vk::PipelineLayout,
    /// Holds this pipeline alone, so its data is the kernel's binary.
    cache: vk::PipelineCache,
    pipeline: vk::Pipeline,
    buffers: Vec<Access>,
}

impl Kernel {
    pub fn compile(device: &'static Device, source: &KernelSource<'_>) -> Result<Self> {
        let properties = &device.adapter.properties;
        let (workgroup, largest) = (source.workgroup, properties.limits.max_compute_work_group_size);
        if workgroup.iter().zip(&largest).any(|(side, limit)| side > limit) {
            return Err(Error::unsupported(format!("a workgroup of {workgroup:?} exceeds the device's {largest:?}")));
        }
        let words = ash::util::read_spv(&mut Cursor::new(source.code))
            .map_err(|error| Error::failed(format!("the code is not SPIR-V: {error}")))?;
        if source.parameters.is_some() {
            device.adapter.capabilities.check(&words)?;
        }
        // A driver would ignore such a binary in silence, and the host would never replace it.
        if source.binary.is_some_and(|binary| !is_own_binary(properties, binary)) {
            return Err(Error::failed("the binary is not from this device and driver"));
        }

        let mut kernel = Self {
            device,
            set_layout: vk::DescriptorSetLayout::null(),
            layout: vk::PipelineLayout::null(),
            cache: vk::PipelineCache::null(),
            pipeline: vk::Pipeline::null(),
            buffers: source.buffers.clone(),
        };
        kernel.create_layouts(source)?;
        kernel.create_pipeline(source, &words)?;
        Ok(kernel)
    }

    fn create_layouts(&mut self, source: &KernelSource<'_>) -> Result<()> {
        let raw = self.device.raw;
        let binding = vk::DescriptorSetLayoutBinding::default().descriptor_type(DESCRIPTOR).descriptor_count(1);
        let bindings: Vec<_> =
            (0..source.buffers.len() as u32).map(|index| binding.binding(index).stage_flags(STAGE)).collect();
        let mut request = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
        if self.device.push_descriptors.is_some() {
            request.flags = vk::DescriptorSetLayoutCreateFlags::PUSH_DESCRIPTOR_KHR;
        }
        // SAFETY: the host keeps to the device's `max_buffers`.
        self.set_layout =
            unsafe { raw.create_descriptor_set_layout(&request, None) }.during("vkCreateDescriptorSetLayout")?;

        let scalars = (source.scalar_bytes > 0)
            .then(|| vk::PushConstantRange::default().stage_flags(STAGE).size(source.scalar_bytes));
        let sets = [self.set_layout];
        let request =
            vk::PipelineLayoutCreateInfo::default().set_layouts(&sets).push_constant_ranges(scalars.as_slice());
        // SAFETY: the host keeps to the device's `inline_scalar_bytes`.
        self.layout = unsafe { raw.create_pipeline_layout(&request, None) }.during("vkCreatePipelineLayout")?;
        Ok(())
    }

    fn create_pipeline(&mut self, source: &KernelSource<'_>, words: &[u32]) -> Result<()> {
        let raw = self.device.raw;
        let request = vk::PipelineCacheCreateInfo::default().initial_data(source.binary.unwrap_or_default());
        // SAFETY: the data is empty, or this driver wrote it.
        self.cache = unsafe { raw.create_pipeline_cache(&request, None) }.during("vkCreatePipelineCache")?;

        let request = vk::ShaderModuleCreateInfo::default().code(words);
        // SAFETY: the host's code is valid, and needs only the features that the device reports.
        let module = unsafe { raw.create_shader_module(&request, None) }.during("vkCreateShaderModule")?;
        let stage = vk::PipelineShaderStageCreateInfo::default().stage(STAGE).module(module).name(source.entry);
        let request = vk::ComputePipelineCreateInfo::default().stage(stage).layout(self.layout);
        // SAFETY: the code follows the launch convention, as the layout does. A pipeline does not need its module.
        let pipelines = unsafe {
            let pipelines = raw.create_compute_pipelines(self.cache, &[request], None);
            raw.destroy_shader_module(module, None);
            pipelines
        };
        self.pipeline = match pipelines.map_err(|(_, code)| code) {
            // Here it means that the compiler gave up, not that the driver is missing.
            Err(vk::Result::ERROR_INITIALIZATION_FAILED) => return Err(Error::failed("the driver rejects the kernel")),
            pipelines => pipelines.during("vkCreateComputePipelines")?[0],
        };
        Ok(())
    }

    pub fn binary(&self) -> Result<Vec<u8>> {
        // SAFETY: the cache is live.
        unsafe { self.device.raw.get_pipeline_cache_data(self.cache) }.during("vkGetPipelineCacheData")
    }

    pub fn launch(&self, stream: &mut Stream, launch: &Launch<'_, Buffer>) -> Result<()> {
        let (raw, [x, y, z]) = (self.device.raw, launch.grid);
        let ranges: SmallVec<[_; 8]> = launch
            .bindings()
            .map(|binding| vk::DescriptorBufferInfo {
                buffer: binding.buffer.raw,
                offset: binding.buffer.start + binding.offset,
                range: binding.bytes,
            })
            .collect();
        let write = vk::WriteDescriptorSet::default().descriptor_type(DESCRIPTOR);
        let mut writes: SmallVec<[_; 8]> =
            (0..).zip(ranges.chunks(1)).map(|(index, range)| write.dst_binding(index).buffer_info(range)).collect();

        let uses: SmallVec<[_; 8]> = (launch.bindings().zip(&self.buffers))
            .map(|(binding, access)| Use::new(binding.buffer, binding.offset, binding.bytes, access.writes()))
            .collect();

        stream.append(&uses, |batch| {
            let commands = batch.commands;
            // SAFETY: the batch is recording, and the host passes the bindings and scalars that the kernel takes.
            unsafe {
                match &self.device.push_descriptors {
                    _ if writes.is_empty() => {}
                    Some(pusher) => pusher.cmd_push_descriptor_set(commands, BIND_POINT, self.layout, 0, &writes),
                    None => {
                        let set = batch.descriptor_set(self.set_layout, writes.len() as u32)?;
                        writes.iter_mut().for_each(|write| write.dst_set = set);
                        raw.update_descriptor_sets(&writes, &[]);
                        raw.cmd_bind_descriptor_sets(commands, BIND_POINT, self.layout, 0, &[set], &[]);
                    }
                }
                // After all that can fail, so that a failed launch leaves the batch with no use of the kernel.
                raw.cmd_bind_pipeline(commands, BIND_POINT, self.pipeline);
                if !launch.scalars.is_empty() {
                    raw.cmd_push_constants(commands, self.layout, STAGE, 0, launch.scalars);
                }
                raw.cmd_dispatch(commands, x, y, z);
            }
            Ok(())
        })
    }
}

impl Drop for Kernel {
    fn drop(&mut self) {
        let raw = self.device.raw;
        // SAFETY: the host destroys a kernel only when its work has finished, and a null handle is ignored.
        unsafe {
            raw.destroy_pipeline(self.pipeline, None);
            raw.destroy_pipeline_cache(self.cache, None);
            raw.destroy_pipeline_layout(self.layout, None);
            raw.destroy_descriptor_set_layout(self.set_layout, None);
        }
    }
}

/// A pipeline cache's data starts with its header's length and version, and then says who wrote it.
fn is_own_binary(properties: &vk::PhysicalDeviceProperties, binary: &[u8]) -> bool {
    let (vendor, device) = (properties.vendor_id.to_le_bytes(), properties.device_id.to_le_bytes());
    let writer = [&vendor[..], &device, &properties.pipeline_cache_uuid].concat();
    binary.get(8..).is_some_and(|rest| rest.starts_with(&writer))
}
