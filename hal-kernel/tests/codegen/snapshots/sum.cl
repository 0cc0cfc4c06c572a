#pragma OPENCL FP_CONTRACT OFF
typedef uint __attribute__((may_alias)) uint_cell;

__kernel __attribute__((reqd_work_group_size(64, 1, 1)))
void umat_sample(__global const uchar* restrict base0, ulong offset0, __global uchar* restrict base1, ulong offset1) {
  __local uint4 shared0[16];
  __global const uchar* buffer0 = base0 + offset0;
  __global uchar* buffer1 = base1 + offset1;
  uint v0;
  uint r0 = get_group_id(0);
  uint r1 = get_local_id(0);
  uint r2 = r0 * 0x40u;
  uint r3 = r1 + r2;
  uint r4 = r3 * 0x4u;
  uint r5 = r1 * 0x4u;
  uint r6 = *(__global const uint_cell*)(buffer0 + r4 + 0u);
  *(__local uint_cell*)((__local uchar*)shared0 + r5 + 0u) = (uint)(r6);
  barrier(CLK_LOCAL_MEM_FENCE);
  v0 = 0x0u;
  for (;;) {
    uint r7 = v0;
    bool r8 = r7 >= r5;
    if (r8) {
      break;
    }
    uint r9 = *(__local uint_cell*)((__local uchar*)shared0 + r7 + 0u);
    uint r10; asm("dp4a.u32.u32 %0, %1, %2, %3;" : "=r"(r10) : "r"(r9), "r"(0x1010101u), "r"(0x0u));
    uint r11 = atomic_add((__global uint*)(buffer1 + r4 + 0u), r10);
    uint r12 = r7 + 0x4u;
    v0 = r12;
  }
}
