#pragma OPENCL FP_CONTRACT OFF
typedef float __attribute__((may_alias)) float_cell;
typedef uchar __attribute__((may_alias)) uchar_cell;
typedef struct { uint words[2]; } Scalars;

__kernel __attribute__((reqd_work_group_size(64, 1, 1)))
void umat_sample(__global const uchar* restrict base0, ulong offset0, __global uchar* restrict base1, ulong offset1, Scalars scalars) {
  __global const uchar* buffer0 = base0 + offset0;
  __global uchar* buffer1 = base1 + offset1;
  uint r0 = get_group_id(0);
  uint r1 = get_local_id(0);
  uint r2 = r0 * 0x40u;
  uint r3 = r1 + r2;
  uint r4 = as_uint(scalars.words[0]);
  float r5 = as_float(scalars.words[1]);
  bool r6 = r3 >= r4;
  if (r6) {
    return;
  }
  uint r7 = *(__global const uchar_cell*)(buffer0 + r3 + 0u);
  float r8 = (float)r7;
  float r9 = r5 * r8;
  float r10 = r9 + as_float(0x3f000000u);
  uint r11 = r3 * 0x4u;
  *(__global float_cell*)(buffer1 + r11 + 0u) = (float)(r10);
}
