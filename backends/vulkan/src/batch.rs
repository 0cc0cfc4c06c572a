//! A reusable command buffer, with the descriptor sets that its commands use.
//!
//! A barrier parts commands that depend on each other, and ends the batch. It orders all later commands on the queue, in
//! later batches too, and a batch's last one also makes what was written visible to the host. What the host wrote is made
//! visible by the submission.

use ash::vk;
use umat_hal_api::Result;

use crate::error::During;
use crate::hazard::{Hazards, Use};

const SETS_PER_POOL: u32 = 64;
const DESCRIPTORS_PER_POOL: u32 = 256;

pub(crate) struct Batch {
    device: &'static ash::Device,
    pool: vk::CommandPool,
    pub commands: vk::CommandBuffer,
    /// How many commands it holds.
    pub length: u32,
    hazards: Hazards,
    /// Only for devices without push descriptors.
    descriptor_pools: Vec<DescriptorPool>,
}

struct DescriptorPool {
    raw: vk::DescriptorPool,
    sets: u32,
    descriptors: u32,
}

impl Batch {
    pub fn new(device: &'static ash::Device, queue_family: u32) -> Result<Self> {
        let request = vk::CommandPoolCreateInfo::default().queue_family_index(queue_family);
        // SAFETY: the device has a queue of this family.
        let pool = unsafe { device.create_command_pool(&request, None) }.during("vkCreateCommandPool")?;
        let mut batch = Self {
            device,
            pool,
            commands: vk::CommandBuffer::null(),
            length: 0,
            hazards: Hazards::default(),
            descriptor_pools: Vec::new(),
        };
        let request = vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
        // SAFETY: the pool is ours alone.
        batch.commands = unsafe { device.allocate_command_buffers(&request) }.during("vkAllocateCommandBuffers")?[0];
        Ok(batch)
    }

    /// Empties a batch that is new or has finished, and starts recording.
    pub fn begin(&mut self) -> Result<()> {
        self.length = 0;
        self.hazards.clear();
        // SAFETY: the pool is ours alone, and its commands are not pending.
        unsafe { self.device.reset_command_pool(self.pool, Default::default()) }.during("vkResetCommandPool")?;
        for pool in self.descriptor_pools.iter_mut().filter(|pool| pool.sets > 0) {
            // SAFETY: only this batch's commands used the sets.
            unsafe { self.device.reset_descriptor_pool(pool.raw, Default::default()) }
                .during("vkResetDescriptorPool")?;
            (pool.sets, pool.descriptors) = (0, 0);
        }
        let request = vk::CommandBufferBeginInfo::default().flags(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT);
        // SAFETY: the command buffer was just reset.
        unsafe { self.device.begin_command_buffer(self.commands, &request) }.during("vkBeginCommandBuffer")
    }

    /// Makes way for one more command.
    pub fn advance(&mut self, uses: &[Use]) {
        if self.hazards.add(uses) {
            self.barrier(vk::PipelineStageFlags::empty(), vk::AccessFlags::empty());
        }
        self.length += 1;
    }

    pub fn end(&mut self) -> Result<()> {
        self.barrier(vk::PipelineStageFlags::HOST, vk::AccessFlags::HOST_READ | vk::AccessFlags::HOST_WRITE);
        // SAFETY: the command buffer is recording.
        unsafe { self.device.end_command_buffer(self.commands) }.during("vkEndCommandBuffer")
    }

    /// Orders later kernels and copies, and any other use named, after all earlier kernels and copies.
    fn barrier(&mut self, other_stages: vk::PipelineStageFlags, other_access: vk::AccessFlags) {
        let stages = vk::PipelineStageFlags::COMPUTE_SHADER | vk::PipelineStageFlags::TRANSFER;
        let writes = vk::AccessFlags::SHADER_WRITE | vk::AccessFlags::TRANSFER_WRITE;
        let reads = vk::AccessFlags::SHADER_READ | vk::AccessFlags::TRANSFER_READ;
        let memory =
            [vk::MemoryBarrier::default().src_access_mask(writes).dst_access_mask(reads | writes | other_access)];
        let later = stages | other_stages;
        // SAFETY: the command buffer is recording.
        unsafe {
            self.device.cmd_pipeline_barrier(self.commands, stages, later, Default::default(), &memory, &[], &[])
        };
    }

    /// A set of `descriptors` storage buffers that lasts until the batch begins again.
    pub fn descriptor_set(&mut self, layout: vk::DescriptorSetLayout, descriptors: u32) -> Result<vk::DescriptorSet> {
        let has_room =
            |pool: &DescriptorPool| pool.sets < SETS_PER_POOL && pool.descriptors + descriptors <= DESCRIPTORS_PER_POOL;
        let index = self.descriptor_pools.iter().position(has_room).unwrap_or(self.descriptor_pools.len());
        if index == self.descriptor_pools.len() {
            let sizes = [vk::DescriptorPoolSize {
                ty: vk::DescriptorType::STORAGE_BUFFER,
                descriptor_count: DESCRIPTORS_PER_POOL,
            }];
            let request = vk::DescriptorPoolCreateInfo::default().max_sets(SETS_PER_POOL).pool_sizes(&sizes);
            // SAFETY: the request is complete.
            let raw = unsafe { self.device.create_descriptor_pool(&request, None) }.during("vkCreateDescriptorPool")?;
            self.descriptor_pools.push(DescriptorPool { raw, sets: 0, descriptors: 0 });
        }
        let (pool, layouts) = (&mut self.descriptor_pools[index], [layout]);
        pool.sets += 1;
        pool.descriptors += descriptors;
        let request = vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool.raw).set_layouts(&layouts);
        // SAFETY: the pool is ours alone, and has room.
        Ok(unsafe { self.device.allocate_descriptor_sets(&request) }.during("vkAllocateDescriptorSets")?[0])
    }
}

impl Drop for Batch {
    fn drop(&mut self) {
        // SAFETY: the queue keeps every batch that it has submitted until that has finished.
        unsafe {
            self.device.destroy_command_pool(self.pool, None);
            self.descriptor_pools.iter().for_each(|pool| self.device.destroy_descriptor_pool(pool.raw, None));
        }
    }
}
