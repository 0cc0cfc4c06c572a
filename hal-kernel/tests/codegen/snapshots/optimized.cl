#pragma OPENCL FP_CONTRACT OFF
typedef uchar __attribute__((may_alias)) uchar_cell;

__kernel __attribute__((reqd_work_group_size(64, 1, 1)))
void umat_sample(__global const uchar* restrict base0, ulong offset0, __global uchar* restrict base1, ulong offset1) {
  __global const uchar* buffer0 = base0 + offset0;
  __global uchar* buffer1 = base1 + offset1;
  uint r0 = get_group_id(0);
  uint r1 = get_local_id(0);
  uint r2 = r0 * 0x40u;
  uint r3 = r1 + r2;
  uint r4 = mul_hi(r3, 0xaaaaaaabu);
  uint r5 = r4 >> 0x1u;
  uint r6 = r5 * 0x3u;
  uint r7 = r3 - r6;
  *(__global uchar_cell*)(buffer1 + r5 + 0u) = (uchar)(r7);
}
