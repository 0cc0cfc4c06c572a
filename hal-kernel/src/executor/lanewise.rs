//! Turns a function of one lane into a vectorised loop over a workgroup.

use bytemuck::Pod;

use super::mask::{Ones, WARP};
use super::registers::{Registers, Slot};

/// The slots of one operation.
pub struct Operands {
    pub result: Slot,
    pub sources: [Slot; 4],
}

/// Computes an operation in the given warps.
pub type Lanewise = Box<dyn Fn(&mut Registers, &Operands, Ones) + Send + Sync>;

macro_rules! arity {
    ($name:ident: $($operand:ident $ty:ident $index:literal),*) => {
        pub fn $name<$($ty: Pod,)* R: Pod>(function: impl Fn($($ty),*) -> R + Send + Sync + 'static) -> Lanewise {
            for_this_processor(
                #[inline(always)]
                move |registers, operands, warps| {
                    $(let $operand = registers.source(operands.sources[$index]);)*
                    if $($operand.is_uniform())&&* {
                        let value = function($(registers.read::<$ty>($operand, 0)[0]),*);
                        return registers.write_uniform(operands.result, value);
                    }
                    let result = operands.result;
                    for warp in warps {
                        $(let $operand = registers.read::<$ty>($operand, warp);)*
                        let mut lanes = [R::zeroed(); WARP];
                        let mut lane = 0;
                        while lane < WARP {
                            lanes[lane] = function($($operand[lane]),*);
                            lane += 1;
                        }
                        registers.write(result, warp, lanes);
                    }
                },
            )
        }
    };
}

arity!(unary: a A 0);
arity!(binary: a A 0, b B 1);
arity!(ternary: a A 0, b B 1, c C 2);
arity!(quaternary: a A 0, b B 1, c C 2, d D 3);

/// The x86-64 baseline has no vector rounding, fma or per-lane shifts, so `body` is compiled a second time for AVX2.
fn for_this_processor(body: impl Fn(&mut Registers, &Operands, Ones) + Send + Sync + 'static) -> Lanewise {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma") {
        #[target_feature(enable = "avx2,fma")]
        // The closure is what inherits the features.
        fn with_avx2(body: impl Fn(&mut Registers, &Operands, Ones) + Send + Sync + 'static) -> Lanewise {
            Box::new(move |registers, operands, warps| body(registers, operands, warps))
        }
        // SAFETY: the processor has both features.
        return unsafe { with_avx2(body) };
    }
    Box::new(body)
}
