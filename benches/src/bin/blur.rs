//! `gaussian_blur` on 4K frames.

use umat::DType;
use umat_benches::report;
use umat_benches::workload::Workload;

const BASE: Workload = Workload {
    name: "11x11",
    operator: "gaussian_blur",
    attributes: &[("ksize", "11"), ("sigma", "3")],
    dtype: DType::U8,
    shape: [2160, 3840, 3],
    inset: 0,
};

fn main() -> std::process::ExitCode {
    report::main(&[
        BASE,
        Workload { name: "5x5", attributes: &[("ksize", "5"), ("sigma", "1.1")], ..BASE },
        Workload { name: "31x31", attributes: &[("ksize", "31"), ("sigma", "5")], ..BASE },
        Workload { name: "101x101", attributes: &[("ksize", "101"), ("sigma", "16")], ..BASE },
        Workload { name: "odd-width", shape: [2160, 3839, 3], ..BASE },
        Workload { name: "unaligned-view", inset: 1, ..BASE },
        Workload { name: "1-channel", shape: [2160, 3840, 1], ..BASE },
        Workload { name: "4-channels", shape: [2160, 3840, 4], ..BASE },
        Workload { name: "u16", dtype: DType::U16, ..BASE },
        Workload { name: "f32", dtype: DType::F32, ..BASE },
    ])
}
