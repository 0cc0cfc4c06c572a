//! umat's Vulkan backend.
