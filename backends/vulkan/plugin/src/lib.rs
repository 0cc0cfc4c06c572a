//! umat's Vulkan backend as a shared library.
